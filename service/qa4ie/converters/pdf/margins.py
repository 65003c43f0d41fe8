"""Removes page numbers, running headers and footers, which would interrupt sentences that span pages."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from qa4ie.converters.pdf.lines import Line

_PAGE_NUMBER = re.compile(r"[-– ]*(?:page )?(?:\d{1,3}|(?-i:[ivx]{1,5}))(?: ?(?:of|/) ?\d{1,4})?[-– ]*", re.IGNORECASE)
_MIN_BODY_DISTANCE = 1.9  # lines between a header or footer and the body
_MAX_EDGE_BASELINES = 3

type _EdgeKey = tuple[tuple[str, int], ...]


def remove_headers_and_footers(pages: Sequence[list[Line]]) -> list[list[Line]]:
    """Return the pages without repeated edge lines. The first page keeps its header, which may be the title."""
    edges = [(find_edge_lines(lines, at_top=True), find_edge_lines(lines, at_top=False)) for lines in pages]
    counts = Counter(key for top, bottom in edges for key in _make_edge_keys(top) | _make_edge_keys(bottom))

    def select_removable(edge: list[Line], *, is_title: bool) -> list[Line]:
        if len(edge) == 1 and _PAGE_NUMBER.fullmatch(edge[0].text):
            return edge
        # Several lines in the same position are more often body text, so they must repeat on most pages.
        is_one_line = all(line.is_on_same_baseline(edge[0]) for line in edge)
        min_count = 2 if is_one_line else max(2, len(pages) * 0.4)
        return edge if not is_title and any(counts[key] >= min_count for key in _make_edge_keys(edge)) else []

    body_pages = []
    for page_index, (lines, (top, bottom)) in enumerate(zip(pages, edges, strict=True)):
        dropped = {*select_removable(top, is_title=page_index == 0), *select_removable(bottom, is_title=False)}
        body_pages.append([line for line in lines if line not in dropped])
    return body_pages


def find_edge_lines(lines: list[Line], *, at_top: bool) -> list[Line]:
    """Return the few topmost or bottommost lines of a page, if whitespace separates them from the body."""
    sorted_lines = sorted(lines, key=lambda line: line.bottom, reverse=not at_top)
    baseline_count = 1
    for index, (line, following) in enumerate(pairwise(sorted_lines), 1):
        if abs(line.get_line_distance(following)) > _MIN_BODY_DISTANCE:
            return sorted_lines[:index] if baseline_count == 1 or index * 2 < len(lines) else []
        baseline_count += not line.is_on_same_baseline(following)
        if baseline_count > _MAX_EDGE_BASELINES:
            break
    return []


def _make_edge_keys(edge: list[Line]) -> set[_EdgeKey]:
    """Return keys of text and vertical position that ignore page numbers but not years."""

    def make_key(line: Line, *, counts_pages: bool) -> tuple[str, int]:
        text = re.sub(r"\b\d{1,3}\b", "", line.text)
        if counts_pages:  # a journal's page numbers have more digits, and rise with the page index
            text = re.sub(r"\b(?!19\d\d\b|20\d\d\b)\d{4,6}\b", lambda match: str(int(match[0]) - line.page), text)
        return text, round(line.bottom)

    return {tuple(sorted(make_key(line, counts_pages=flag) for line in edge)) for flag in (False, True)}
