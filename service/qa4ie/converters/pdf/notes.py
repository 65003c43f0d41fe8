"""Separates footnotes and unrepeated page headers from the body, so that they do not interrupt its sentences."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from qa4ie.converters.pdf.lines import Line
from qa4ie.converters.pdf.margins import find_edge_lines
from qa4ie.converters.pdf.wrapping import is_mid_sentence, is_same_size

_NOTE_START = re.compile(r"(?:\d{1,3}[.)]?|[*†‡§])(?:\s|$)")
_ATTACHED_NOTE_NUMBER = re.compile(r"^\d{1,3}(?=[A-Z][a-z])")
_SENTENCE_END = re.compile(r"[.!?:][\"”’)]*$")
_MAX_NOTE_SIZE = 0.93  # as a fraction of the body's font size
_MIN_PROSE_WORDS = 5  # in a line that wraps
_MIN_GAP = 1.4  # lines between the body and a footnote, header or footer


def separate_notes(pages: Sequence[list[Line]]) -> tuple[list[Line], list[list[Line]]]:
    """Return the body lines of the document, and the other lines of each page."""
    body_size = _find_body_size(pages)
    notes = [_find_footnotes(lines, body_size) for lines in pages]
    bodies = [_subtract(lines, page_notes) for lines, page_notes in zip(pages, notes, strict=True)]
    notes = [[replace(line, text=_ATTACHED_NOTE_NUMBER.sub(r"\g<0> ", line.text)) for line in lines] for lines in notes]
    for index in range(1, len(pages)):
        footer, header = _find_interruption(bodies[index - 1], bodies[index])
        for page_index, lines in (index - 1, footer), (index, header):
            bodies[page_index] = _subtract(bodies[page_index], lines)
            notes[page_index] += lines
    return [line for body in bodies for line in body], notes


def _find_body_size(pages: Sequence[list[Line]]) -> float:
    """Return the largest common font size. In legal writing, the footnotes may have more text than the body."""
    lengths: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            lengths[round(line.height * 2) / 2] += len(line.text)
    longest = max(lengths.values(), default=0)
    return max((size for size, length in lengths.items() if length * 3 >= longest), default=0)


def _find_footnotes(lines: list[Line], body_size: float) -> list[Line]:
    """Return the lines in small type that have body text above them and none below."""
    body = [line for line in lines if line.height > body_size * _MAX_NOTE_SIZE]
    if len(body) == len(lines) or not any(line.text.count(" ") + 1 >= _MIN_PROSE_WORDS for line in body):
        return []
    body.sort(key=lambda line: -line.bottom)
    wide_body = [line for line in body if " " in line.text] or body  # a page number is not body text

    def is_footnote(line: Line) -> bool:
        lowest = next((other for other in wide_body if other.overlaps(line)), wide_body[0])
        return line.bottom > lowest.bottom + lowest.height / 2

    notes = [line for line in lines if line.height <= body_size * _MAX_NOTE_SIZE and is_footnote(line)]
    if not notes or any(
        0 < other.get_line_distance(notes[0]) < _MIN_GAP and other.overlaps(notes[0]) for other in body
    ):
        return []
    # Tables and program listings are set in small type too.
    cell_count = sum(
        previous.is_on_same_baseline(line) and not _NOTE_START.fullmatch(previous.text)
        for previous, line in pairwise(notes)
    )
    is_table = cell_count > 1 and cell_count * 3 >= len(notes)
    is_prose = len(notes) <= 2 or any(line.text.endswith(".") for line in notes)
    return notes if is_prose and not is_table else []


def _find_interruption(page: list[Line], next_page: list[Line]) -> tuple[list[Line], list[Line]]:
    """Return the footer of `page` and the header of `next_page` that are inside a sentence which spans both."""
    if not page or not next_page:
        return [], []
    footer, header = _find_detached_lines(page, at_top=False), _find_detached_lines(next_page, at_top=True)
    for candidate in ([], []), ([], header), (footer, []), (footer, header):
        last, first = _subtract(page, candidate[0])[-1], _subtract(next_page, candidate[1])[0]
        is_unfinished = last.text.count(" ") + 1 >= _MIN_PROSE_WORDS and not _SENTENCE_END.search(last.text)
        is_edge = last in footer or (first in header and not first.text[0].islower())
        if is_unfinished and is_same_size(last, first) and not is_edge:
            is_continued = is_mid_sentence(last, first) or last.right >= median(line.right for line in page) * 0.9
            return candidate if is_continued else ([], [])
    return [], []


def _find_detached_lines(lines: list[Line], *, at_top: bool) -> list[Line]:
    baselines = sorted({round(line.bottom) for line in lines})
    gaps = [below - above for above, below in pairwise(baselines)]
    edge = find_edge_lines(lines, at_top=at_top)
    if not edge:
        return []
    gap = min(abs(line.bottom - edge[-1].bottom) for line in _subtract(lines, edge))
    is_sentence_end = at_top and _SENTENCE_END.search(edge[-1].text) and len(edge[-1].text.split()) > 1
    return edge if (len(gaps) < 3 or gap > median(gaps) * _MIN_GAP) and not is_sentence_end else []


def _subtract(lines: list[Line], removed: list[Line]) -> list[Line]:
    removed_ids = set(map(id, removed))
    return [line for line in lines if id(line) not in removed_ids] if removed else lines
