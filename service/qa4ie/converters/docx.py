"""Converts DOCX to text by way of HTML. Tracked changes are accepted; headers, footers and comments are omitted."""

from dataclasses import dataclass
from html import escape
from typing import IO, Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.parser import parse_xml

from qa4ie.converters.html import convert_html
from qa4ie.converters.office import open_archive

Element = Any

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_HTML_BY_TAG = {f"{_W}tab": " ", f"{_W}ptab": " ", f"{_W}br": "<br>", f"{_W}cr": "<br>", f"{_W}noBreakHyphen": "-"}
_IGNORED_TAGS = frozenset(
    {f"{_W}{name}" for name in ("del", "moveFrom", "pPr", "rPr", "tcPr", "sdtPr", "rt")}
    | {"{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"}  # legacy copy of a text box
)
_HIDING_PROPERTIES = f"{_W}vanish", f"{_W}strike", f"{_W}dstrike"
_ENABLED_VALUES = "", "1", "true", "on"
_NOTE_RELATIONSHIPS = RELATIONSHIP_TYPE.FOOTNOTES, RELATIONSHIP_TYPE.ENDNOTES


@dataclass
class _Cell:
    tag: str
    content: str
    column_span: int
    row_span: int = 1


def convert_docx(file: IO[bytes]) -> str:
    """Return the body text followed by the footnotes and endnotes, or raise `InputError` if `file` is invalid."""
    with open_archive(file, "Word document") as archive:
        document = docx.Document(archive)
        notes = [
            parse_xml(link.target_part.blob)
            for link in document.part.rels.values()
            if link.reltype in _NOTE_RELATIONSHIPS
        ]
        roots = [document.element, *notes]
        for link in document.part.rels.values():
            if link.reltype == RELATIONSHIP_TYPE.STYLES:
                _apply_superscript_styles(link.target_part.element, roots)
        markup = "".join(map(_render_blocks, roots))
    return convert_html(markup)


def _apply_superscript_styles(styles: Element, roots: list[Element]) -> None:
    """Mark the runs whose character style raises them, as "Footnote Reference" does, as superscripts."""
    style_ids = {
        alignment.getparent().getparent().get(f"{_W}styleId")
        for alignment in styles.iter(f"{_W}vertAlign")
        if alignment.get(f"{_W}val") == "superscript"
    }
    for reference in [reference for root in roots for reference in root.iter(f"{_W}rStyle")]:
        if reference.get(f"{_W}val") in style_ids:
            reference.getparent().append(reference.makeelement(f"{_W}vertAlign", {f"{_W}val": "superscript"}))


def _render_blocks(parent: Element) -> str:
    text_boxes: list[Element] = []
    return _render_children(parent, text_boxes) + "".join(map(_render_blocks, text_boxes))


def _render_children(parent: Element, text_boxes: list[Element]) -> str:
    """Render the children of `parent`. Text boxes are appended to `text_boxes`, to follow their anchor paragraph."""
    parts = []
    for child in parent:
        tag = child.tag
        if tag == f"{_W}t":
            parts.append(escape(child.text or ""))
        elif tag == f"{_W}p":
            parts.append(f"<div>{_render_blocks(child)}</div>")
        elif tag == f"{_W}tbl":
            parts.append(_render_table(child))
        elif tag == f"{_W}txbxContent":
            text_boxes.append(child)
        elif tag in _HTML_BY_TAG:
            parts.append(_HTML_BY_TAG[tag])
        elif tag == f"{_W}r":
            parts.append(_render_run(child, text_boxes))
        elif tag == f"{_W}ffData":
            parts.append(_render_form_field(child))
        elif tag not in _IGNORED_TAGS and not (tag == f"{_W}sdt" and _is_enabled(child, "sdtPr", "showingPlcHdr")):
            parts.append(_render_children(child, text_boxes))
    return "".join(parts)


def _render_run(run: Element, text_boxes: list[Element]) -> str:
    properties: dict[str, str] = {}
    for group in run.iterchildren(f"{_W}rPr"):
        for element in group:
            properties.setdefault(element.tag, element.get(f"{_W}val", ""))
    if any(properties.get(tag) in _ENABLED_VALUES for tag in _HIDING_PROPERTIES):
        return ""
    content = _render_children(run, text_boxes)
    is_raised = properties.get(f"{_W}vertAlign") == "superscript"
    return f"<sup>{content}</sup>" if is_raised and content else content


def _render_form_field(field: Element) -> str:
    """Render a legacy drop-down list or check box, whose value is not in the text."""
    if entries := [entry.get(f"{_W}val", "") for entry in field.iter(f"{_W}listEntry")]:
        index = _get_int_property(field, "ddList", "result", _get_int_property(field, "ddList", "default", 0))
        return escape("".join(entries[index : index + 1]))
    if field.find(f"{_W}checkBox") is None:
        return ""
    name = "default" if _get_property(field, "checkBox", "checked") is None else "checked"
    return "☒" if _is_enabled(field, "checkBox", name) else "☐"


def _render_table(table: Element) -> str:
    rows = []
    above: dict[int, _Cell] = {}
    for row in _find_children(table, "tr"):
        column = _get_int_property(row, "trPr", "gridBefore", 0)
        cells = [_Cell("td", "", column)] if column else []
        for element in _find_children(row, "tc"):
            column_span = _get_int_property(element, "tcPr", "gridSpan", 1)
            if _get_property(element, "tcPr", "vMerge") in ("", "continue") and column in above:
                above[column].row_span += 1
            else:
                is_header = _is_enabled(row, "trPr", "tblHeader") or _is_header_cell(element)
                above[column] = _Cell("th" if is_header else "td", _render_blocks(element), column_span)
                cells.append(above[column])
            column += column_span
        rows.append(cells)
    rendered_rows = (
        "".join(f"<{cell.tag} colspan={cell.column_span} rowspan={cell.row_span}>{cell.content}" for cell in row)
        for row in rows
    )
    return f"<table>{''.join(f'<tr>{row}' for row in rendered_rows)}</table>"


def _find_children(parent: Element, name: str) -> list[Element]:
    """Return the children with the tag `name`, including those wrapped in content controls."""
    return [match for child in parent for match in ([child] if child.tag == _W + name else _find_children(child, name))]


def _is_header_cell(cell: Element) -> bool:
    has_heading_style = any(
        "Head" in (_get_property(paragraph, "pPr", "pStyle") or "") for paragraph in cell.iter(f"{_W}p")
    )
    texts = list(cell.iter(f"{_W}t"))
    return has_heading_style or (bool(texts) and all(_is_enabled(text.getparent(), "rPr", "b") for text in texts))


def _get_property(element: Element, properties: str, name: str) -> str | None:
    """Return the value of a property: None if it is absent, or an empty string if it has no value."""
    for group in element.iterchildren(_W + properties):
        for match in group.iterchildren(_W + name):
            return str(match.get(f"{_W}val", ""))
    return None


def _is_enabled(element: Element, properties: str, name: str) -> bool:
    return _get_property(element, properties, name) in _ENABLED_VALUES


def _get_int_property(element: Element, properties: str, name: str, default: int) -> int:
    return int(_get_property(element, properties, name) or default)
