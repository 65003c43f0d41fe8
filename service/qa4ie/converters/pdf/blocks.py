"""Assembles the lines of a PDF into paragraphs and table rows."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from qa4ie.converters.pdf.lines import BULLET, LINE_END_HYPHEN, NUMBERING, Line
from qa4ie.converters.pdf.notes import separate_notes
from qa4ie.converters.pdf.tables import Table, split_tables_and_prose
from qa4ie.converters.pdf.wrapping import WrapAnalyzer
from qa4ie.converters.tables import Cell, format_table_rows

Block = list[tuple[int, str]]  # (page index, text) fragments


def assemble_text(pages: Sequence[list[Line]]) -> tuple[str, tuple[int, ...]]:
    """Return the text and the start offset of each page."""
    fragments: list[str] = []
    page_offsets = [0]
    length = 0
    for block in _iterate_page_blocks(pages):
        if fragments:
            fragments.append("\n\n")
            length += 2
        for page, text in block:
            page_offsets += [length] * (page + 1 - len(page_offsets))
            fragments.append(text)
            length += len(text)
    return "".join(fragments).replace(LINE_END_HYPHEN, "-"), tuple(page_offsets)


def _iterate_page_blocks(pages: Sequence[list[Line]]) -> Iterator[Block]:
    """Yield the body's blocks and each page's notes. These precede a paragraph that continues on the next page."""
    body, notes = separate_notes(pages)
    wrap_analyzer = WrapAnalyzer([line for lines in (body, *notes) for line in lines])
    pending_notes = deque(page_notes for page_notes in notes if page_notes)
    for block in _iterate_blocks(body, wrap_analyzer):
        first_page, last_page = block[0][0], block[-1][0]
        while pending_notes and pending_notes[0][0].page < first_page + (last_page > first_page):
            yield from _split_paragraphs(pending_notes.popleft(), wrap_analyzer)
        yield block
    for page_notes in pending_notes:
        yield from _split_paragraphs(page_notes, wrap_analyzer)


def _iterate_blocks(lines: list[Line], wrap_analyzer: WrapAnalyzer) -> Iterator[Block]:
    caption = ""
    for part in split_tables_and_prose(lines, wrap_analyzer):
        if isinstance(part, Table):
            yield from _format_rows(part, caption, wrap_analyzer)
        else:
            caption = part[-1].text if part else ""
            yield from _split_paragraphs(part, wrap_analyzer)


def _format_rows(table: Table, caption: str, wrap_analyzer: WrapAnalyzer) -> Iterator[Block]:
    def build_cell(stack: list[Line]) -> Cell:
        return Cell("".join(text for _, text in _join_lines(stack, wrap_analyzer)), all(line.is_bold for line in stack))

    texts = format_table_rows([[build_cell(stack) for stack in row] for row in table.rows], caption)
    for row, text in zip(table.rows, texts, strict=True):
        if text:
            yield [(next(stack[0].page for stack in row if stack), text)]


def _split_paragraphs(prose: list[Line], wrap_analyzer: WrapAnalyzer) -> Iterator[Block]:
    lines = _merge_fragments(prose)
    ends = [
        index + 1
        for index in range(len(lines))
        if index + 1 == len(lines) or not wrap_analyzer.continues_paragraph(lines, index)
    ]
    for start, end in pairwise([0, *ends]):
        first = lines[start]
        marker = BULLET.match(first.text) or NUMBERING.match(first.text)
        if text := first.text[marker.end() if marker else 0 :] or first.text * (end > start + 1):
            yield _join_lines([replace(first, text=text), *lines[start + 1 : end]], wrap_analyzer)


def _merge_fragments(fragments: list[Line]) -> list[Line]:
    """Merge fragments on one baseline. Outside a table, a wide gap is a tab or justification."""
    lines: list[Line] = []
    for fragment in fragments:
        if lines and lines[-1].is_on_same_baseline(fragment) and fragment.left >= lines[-1].right:
            lines[-1] = replace(lines[-1], text=f"{lines[-1].text} {fragment.text}", right=fragment.right)
        else:
            lines.append(fragment)
    return lines


def _join_lines(lines: list[Line], wrap_analyzer: WrapAnalyzer) -> Block:
    wrapped = [
        (line.page, wrap_analyzer.format_line_end(line.text, following.text)) for line, following in pairwise(lines)
    ]
    return wrapped + [(line.page, line.text) for line in lines[-1:]]
