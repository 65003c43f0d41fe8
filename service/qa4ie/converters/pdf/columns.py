"""Restores the reading order of prose that would be mistaken for a table: numbered lines and interleaved columns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import median

from qa4ie.converters.pdf.lines import Line
from qa4ie.converters.pdf.wrapping import is_mid_sentence

_LINE_NUMBER = re.compile(r"[0-9]{1,4}")
_SPEAKER_MARK = re.compile(r"[QA][.:]?")  # in a transcript
_SENTENCE_END = re.compile(r"[a-z\d)”\"][.!?](?:\s|$)")
_MIN_LINE_NUMBERS = 3
_MIN_FULL_PAGE_LINES = 20
_MIN_PROSE_WORDS = 4  # per line
_MAX_GUTTERS = 4  # per page


def remove_line_numbers(lines: list[Line]) -> list[Line]:
    """Return a page without the numbers in its margin, as in a court filing, a bill or a manuscript."""
    numbers = [line for line in lines if _LINE_NUMBER.fullmatch(line.text)]
    if len(numbers) < _MIN_LINE_NUMBERS or len(numbers) == len(lines):
        return lines
    top, bottom = min(line.bottom for line in numbers), max(line.bottom for line in numbers)
    text_lines = [line for line in lines if not _LINE_NUMBER.fullmatch(line.text)]
    body = [line for line in text_lines if top - line.height <= line.bottom <= bottom + line.height] or text_lines
    left, right = min(line.left for line in body), max(line.right for line in body)
    for margin in [line for line in numbers if line.right < left], [line for line in numbers if line.left > right]:
        sequence = _find_number_sequence(sorted(margin, key=lambda line: line.bottom))
        if sequence and _is_numbered_prose(sequence, lines):
            dropped = set(sequence)
            return [line for line in lines if line not in dropped]
    return lines


def _find_number_sequence(numbers: list[Line]) -> list[Line]:
    """Return the longest run of `numbers` that counts in steps of 1, 5 or 10. A page number is not part of it."""
    runs: list[list[Line]] = [[]]
    for step, group in groupby(pairwise(numbers), lambda pair: int(pair[1].text) - int(pair[0].text)):
        pairs = list(group)
        if step in (1, 5, 10):
            runs.append([pairs[0][0], *(line for _, line in pairs)])
    run = max(runs, key=len)
    is_years = bool(run) and 1000 <= int(run[0].text) <= 2100
    return run if len(run) >= _MIN_LINE_NUMBERS and not is_years else []


def _is_numbered_prose(numbers: list[Line], lines: Sequence[Line]) -> bool:
    """Return whether the lines beside `numbers` are running text, as opposed to the cells of a ranked table."""
    number_set = set(numbers)
    top, bottom = numbers[0].bottom - numbers[0].height, numbers[-1].bottom + numbers[-1].height
    beside = [
        line
        for line in lines
        if top < line.bottom < bottom and line not in number_set and not _SPEAKER_MARK.fullmatch(line.text)
    ]
    if not beside:
        return len(numbers) >= _MIN_FULL_PAGE_LINES
    baseline_count = len({round(line.bottom) for line in beside})
    return len(beside) < baseline_count * 1.4 and _get_median_word_count(beside) >= _MIN_PROSE_WORDS


def reorder_columns(lines: list[Line]) -> list[Line]:
    """Return a page with each column's lines together, if the file draws the columns of prose line by line."""
    starts = Counter(
        round(line.left)
        for previous, line in pairwise(lines)
        if previous.right < line.left and line.text.count(" ") + 1 >= _MIN_PROSE_WORDS - 1
    )
    for start in sorted(start for start, count in starts.most_common(_MAX_GUTTERS) if count > 1):
        lines = _reorder_at_gutter(lines, start - 1)
    return lines


def _reorder_at_gutter(lines: list[Line], gutter: float) -> list[Line]:
    ordered = []
    for crosses_gutter, group in groupby(lines, lambda line: line.left < gutter < line.right):
        run = list(group)
        left, right = [line for line in run if line.left < gutter], [line for line in run if line.left >= gutter]
        return_count = sum(line.left < gutter <= previous.left for previous, line in pairwise(run))
        ordered += left + right if not crosses_gutter and return_count and _are_prose_columns(left, right) else run
    return ordered


def _are_prose_columns(left: list[Line], right: list[Line]) -> bool:
    """Return whether both sides are wrapped sentences of similar width. The right side may have several columns."""
    widths = [median(line.right - line.left for line in side) for side in (left, right)]
    return (
        min(widths) > max(widths) * 0.6
        and all(_get_median_word_count(side) >= _MIN_PROSE_WORDS for side in (left, right))
        and all(_is_wrapped(side) for side in (left, right))
        and any(_SENTENCE_END.search(line.text) for line in left + right)
    )


def _is_wrapped(lines: list[Line]) -> bool:
    left = min(line.left for line in lines)
    first_right = min(line.right for line in lines)
    column = [line for line in lines if line.left < max(first_right, left + 4 * line.height)]
    return len(column) > 1 and sum(is_mid_sentence(*pair) for pair in pairwise(column)) * 3 >= len(column) - 1


def _get_median_word_count(lines: Sequence[Line]) -> float:
    return median(line.text.count(" ") + 1 for line in lines)
