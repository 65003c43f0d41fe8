"""Converts HTML to blocks of text. The Markdown and DOCX converters use it too."""

import re
from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from qa4ie.converters.superscripts import SUPERSCRIPT_END, SUPERSCRIPT_START, resolve_superscripts
from qa4ie.converters.tables import Cell, format_table_rows, is_labelled_field
from qa4ie.converters.types import join_blocks
from qa4ie.core import limits
from qa4ie.core.errors import ErrorCode, InputError

_INVISIBLE_SELECTOR = (
    "script, style, noscript, template, svg, iframe, object, canvas, audio, video, textarea, button, rt, rp, "
    "annotation, option:not([selected]), option[disabled], option[value=''], del, s, strike, "
    "[hidden]:not([hidden=until-found]), [style*='display:none'], [style*='display: none']"
)
_BLOCK_TAGS = frozenset(
    re.findall(
        r"\w+",
        "address article aside blockquote caption center dd details div dl dt fieldset figcaption figure footer form "
        "h1 h2 h3 h4 h5 h6 header hr legend li main menu nav ol p pre section summary table td th tr ul",
    )
)
_HEADING_TAGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_BLOCK_STYLE = re.compile(r"display\s*:\s*(?:block|flex|grid|list-item|table)\b", re.IGNORECASE)
_RAISED_STYLE = re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE)
_WORD_CHARACTER = re.compile(r"\w")
_CONTAINER_TAG = re.compile(
    r"<(/?)(?:div|section|article|aside|header|footer|blockquote|[uod]l|table|sup)\b", re.IGNORECASE
)
_FOOTNOTE_MARKER = re.compile(r"\s*(?:\[[^\]]{1,20}\]\s*)+")
_MAX_CELL_LENGTH = 600  # characters; a table with longer cells is a layout table
_MIN_WRAPPED_LINE_LENGTH = 50  # characters


class Block(NamedTuple):
    """A paragraph, heading, list item or table row."""

    text: str
    tag: str  # of the innermost block element
    is_link: bool = False  # all of its words are in links to other pages

    @property
    def is_heading(self) -> bool:
        return self.tag in _HEADING_TAGS


def convert_html(markup: str) -> str:
    """Return the visible text of `markup`, or raise `InputError` if it exceeds a limit."""
    return join_blocks(block.text for block in extract_blocks(get_visible_body(parse_html(markup))))


def parse_html(markup: str) -> LexborHTMLParser:
    """Return the document tree, or raise `InputError` if `markup` is nested too deeply."""
    # Parsing time is quadratic in the nesting depth.
    if (
        max(accumulate(-1 if slash else 1 for slash in _CONTAINER_TAG.findall(markup)), default=0)
        > limits.MAX_NESTED_TAGS
    ):
        raise InputError(ErrorCode.TOO_LARGE, f"The document nests its tags more than {limits.MAX_NESTED_TAGS:,} deep.")
    return LexborHTMLParser(markup, scripting=True)


def get_visible_body(tree: LexborHTMLParser) -> LexborNode:
    """Remove invisible elements and linked footnote markers from `tree`, and return its body element."""
    body = tree.body or tree.create_node("body")
    markers = [
        marker
        for marker in body.css("sup")
        if _FOOTNOTE_MARKER.fullmatch(marker.text()) or marker.css_first("a[href^='#']") is not None
    ]
    # The body may be hidden until a script has run, so it is never removed.
    remove_nodes([node for node in body.css(_INVISIBLE_SELECTOR) if node.tag != "body"])
    remove_nodes(markers)
    for node in body.css("span[style], a[style], b[style], strong[style], em[style], i[style], label[style]"):
        if _BLOCK_STYLE.search(style := node.attributes.get("style") or ""):
            node.insert_before(tree.create_node("hr"))
            node.insert_after(tree.create_node("hr"))
        elif _RAISED_STYLE.search(style):
            node.insert_before(SUPERSCRIPT_START)
            node.insert_after(SUPERSCRIPT_END)
    return body


def remove_nodes(nodes: list[LexborNode]) -> None:
    for node in nodes:
        node.decompose(recursive=False)


def extract_blocks(*roots: LexborNode) -> list[Block]:
    """Return the blocks of the subtrees at `roots`, or raise `InputError` if they exceed a limit."""
    try:
        return [block for root in roots for block in _merge_labelled_items(_extract_blocks(root))]
    except RecursionError:
        raise InputError(ErrorCode.TOO_LARGE, "The document's tables are nested too deeply.") from None


def _extract_blocks(root: LexborNode) -> list[Block]:
    """Traverse iteratively, since unclosed tags can nest thousands of levels deep."""
    blocks: list[Block] = []
    fragments: list[str] = []
    open_tags = [root.tag or ""]
    link_depth = 0
    link_states: set[bool] = set()  # for each fragment that has a word, whether it is in a link
    # A string is the name of an end tag. The empty one ends a block's text before a nested block starts.
    stack: list[LexborNode | str] = ["", *_get_reversed_children(root)]
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            if node == "a":
                link_depth -= 1
            elif node == "sup":
                fragments.append(SUPERSCRIPT_END)
            else:
                tag = open_tags.pop() if node else open_tags[-1]
                if fragments:
                    lines = _split_lines(resolve_superscripts("".join(fragments)))
                    blocks += [Block(line, tag, link_states == {True}) for line in lines if line]
                    fragments.clear()
                    link_states.clear()
        elif node.is_text_node:
            text = (node.text_content or "").replace("\n", " ")
            if fragments or not text.isspace():
                fragments.append(text)
                if _WORD_CHARACTER.search(text):
                    link_states.add(link_depth > 0)
        elif (tag := node.tag or "") == "br":
            fragments.append("\n")
        elif tag not in _BLOCK_TAGS:
            if tag == "a" and not (node.attributes.get("href") or "#").startswith("#"):
                link_depth += 1
                stack.append(tag)
            elif tag == "sup":
                fragments.append(SUPERSCRIPT_START)
                stack.append(tag)
            stack += _get_reversed_children(node)
        elif fragments:
            stack += node, ""
        elif tag == "pre":
            blocks.append(Block(resolve_superscripts(node.text().strip()), tag))
        elif tag == "table" and _is_data_table(node):
            blocks += _format_table(node, blocks[-1].text if blocks else "")
        else:
            open_tags.append(tag)
            stack += tag, *_get_reversed_children(node)
    return [block for block in blocks if block.text]


def _merge_labelled_items(blocks: list[Block]) -> list[Block]:
    """Join a heading and its list of `Label: value` items into one row, so that each value keeps its subject."""
    merged: list[Block] = []
    for is_field, group in groupby(blocks, lambda block: block.tag == "li" and is_labelled_field(block.text)):
        run = list(group)
        if is_field and merged and merged[-1].is_heading:
            fields = [merged.pop().text.removesuffix(":"), *(block.text.removesuffix(".") for block in run)]
            run = [Block("; ".join(fields) + ".", "li")]
        merged += run
    return merged


def _get_reversed_children(node: LexborNode) -> list[LexborNode]:
    return list(node.iter(include_text=True))[::-1]


def _split_lines(text: str) -> list[str]:
    """Split `text` into blocks at line breaks, except those that wrap a sentence."""
    blocks = [""]
    previous = ""
    for line in (" ".join(line.split()) for line in text.split("\n")):
        if (
            previous
            and line
            and (len(previous) >= _MIN_WRAPPED_LINE_LENGTH or line[0].islower())
            and previous[-1] not in ".!?:"
        ):
            blocks[-1] += f" {line}"
        else:
            blocks.append(line)
        previous = line
    return blocks


def _is_data_table(table: LexborNode) -> bool:
    rows = [_get_cells(row) for row in _iterate_rows(table)]
    if table.attributes.get("role") == "presentation" or all(len(row) < 2 for row in rows):
        return False
    cells = [cell for row in rows for cell in row]
    return any(cell.tag == "th" for cell in cells) or not any(
        cell.css_first("table") is not None or len(cell.text(strip=True)) > _MAX_CELL_LENGTH for cell in cells
    )


def _iterate_rows(table: LexborNode) -> Iterator[LexborNode]:
    return (row for section in table.iter() for row in section.iter() if row.tag == "tr")


def _get_cells(row: LexborNode) -> list[LexborNode]:
    return [cell for cell in row.iter() if cell.tag in ("td", "th")]


def _format_table(table: LexborNode, preceding_text: str) -> list[Block]:
    captions = [block for section in table.iter() if section.tag == "caption" for block in _extract_blocks(section)]
    rows = list(_iterate_rows(table))
    grid: list[dict[int, Cell]] = [{} for _ in rows]
    for index, row in enumerate(rows):
        column = 0
        in_head = row.parent is not None and row.parent.tag == "thead"
        for node in _get_cells(row):
            while column in grid[index]:
                column += 1
            cell = _convert_cell(node, in_head=in_head)
            columns = range(column, min(column + _get_span(node, "colspan"), max(limits.MAX_TABLE_SPAN, column + 1)))
            for spanned_row in grid[index : index + _get_span(node, "rowspan")]:
                for spanned_column in columns:
                    spanned_row.setdefault(spanned_column, cell)
            column = columns.stop
    texts = format_table_rows(
        [[row.get(index, Cell("")) for index in range(max(row, default=-1) + 1)] for row in grid],
        " ".join(block.text for block in captions) or preceding_text,
    )
    return captions + [Block(text, "tr") for text in texts]


def _convert_cell(node: LexborNode, *, in_head: bool) -> Cell:
    blocks = [block.text for block in _extract_blocks(node)]
    text = "".join(block + (" " if block[-1] in ".,;:" else ", ") for block in blocks[:-1]) + "".join(blocks[-1:])
    bold = node.css_first("b, strong")
    return Cell(
        text,
        in_head or node.tag == "th" or (bold is not None and bold.text().split() == node.text().split() and bool(text)),
    )


def _get_span(cell: LexborNode, attribute: str) -> int:
    digits = re.match(r"\s*([1-9][0-9]{0,5})", cell.attributes.get(attribute) or "")
    return min(int(digits[1]), limits.MAX_TABLE_SPAN) if digits else 1
