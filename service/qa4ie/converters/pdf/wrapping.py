"""Distinguishes wrapped lines from paragraph ends, and joins wrapped lines."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from qa4ie.converters.pdf.lines import BULLET, LINE_END_HYPHEN, NUMBERING, Line

_MID_SENTENCE_ENDING = re.compile(
    rf"(?:[,{LINE_END_HYPHEN}]|\w-| (?:an?|the|of|in|on|at|by|to|for|from|with|and|or|was|is))$"
)
_COMPOUND_WORD = re.compile(r"\w+(?:-\w+)+")
_COMPOUND_PREFIXES = frozenset(["co", "vice", "self", "well", "non", "half", "best", "long", "then", "year"])
_COMPOUND_SUFFIXES = frozenset(["born", "based", "owned", "known", "backed", "listed", "winning", "speaking", "old"])
_SENTENCE_TERMINATORS = ".", "!", "?"
_CONTEXT_SIZE = 20  # lines
_MAX_LINE_SPACING = 2.6  # lines, as in double spacing
_SPACING_TOLERANCE = 0.15  # lines; spacing beyond the usual by more than this separates paragraphs


class WrapAnalyzer:
    """Classifies line breaks using the line spacing and hyphenated compounds of one document."""

    def __init__(self, lines: Sequence[Line]) -> None:
        spacing_counts: dict[int, Counter[float]] = {}
        for line, following in pairwise(lines):
            if _is_below(line, following) and is_mid_sentence(line, following):
                spacing_counts.setdefault(round(line.height), Counter())[
                    round(line.get_line_distance(following), 2)
                ] += 1
        self._spacing_by_height = {height: counts.most_common(1)[0][0] for height, counts in spacing_counts.items()}
        self._compounds = {
            word.lower() for line in lines if "-" in line.text for word in _COMPOUND_WORD.findall(line.text)
        }

    def is_next_line(self, line: Line, following: Line) -> bool:
        """Return whether `following` is directly below `line`, in the same font size and at the usual spacing."""
        usual_spacing = self._spacing_by_height.get(round(line.height), 1.2)
        return (
            _is_below(line, following)
            and is_same_size(line, following)
            and line.get_line_distance(following) < usual_spacing + _SPACING_TOLERANCE
        )

    def continues_paragraph(self, lines: Sequence[Line], index: int) -> bool:
        """Return whether the line after `lines[index]` belongs to the same paragraph."""
        line, following = lines[index], lines[index + 1]
        has_break = following.page != line.page or following.bottom < line.bottom  # page or column break
        if BULLET.match(following.text) or not (has_break or _is_below(line, following)):
            return False
        is_unfinished = is_mid_sentence(line, following) and not line.text.endswith(_SENTENCE_TERMINATORS)
        if is_unfinished and is_same_size(line, following) and not NUMBERING.match(following.text):
            return True
        is_next = is_same_size(line, following) if has_break else self.is_next_line(line, following)
        is_full = line.right + line.height / 2 + following.first_word_width > _estimate_right_margin(lines, index)
        return is_next and is_full and not (has_break and line.text.endswith(_SENTENCE_TERMINATORS))

    def format_line_end(self, text: str, following: str) -> str:
        """Return `text` ready for concatenation with `following`: add a space, or keep or remove its hyphen."""
        if not re.search(rf"\w[-\u00ad{LINE_END_HYPHEN}]$", text[-2:]):
            return f"{text} "
        before, after = re.split(r"\W", text[:-1])[-1], re.split(r"\W", following)[0]
        is_compound = (
            not (after.islower() or (before + after).isupper())
            or not before.isalpha()
            or f"{before}-{after}".lower() in self._compounds
            or (before in _COMPOUND_PREFIXES and len(after) > 5)
            or after in _COMPOUND_SUFFIXES
        )
        return text[:-1] + "-" * is_compound


def _is_below(line: Line, following: Line) -> bool:
    return (
        line.page == following.page
        and line.overlaps(following)
        and 0.5 < line.get_line_distance(following) < _MAX_LINE_SPACING
    )


def is_same_size(line: Line, following: Line) -> bool:
    return abs(line.height - following.height) < line.height * 0.12


def is_mid_sentence(line: Line, following: Line) -> bool:
    return following.text[0].islower() or _MID_SENTENCE_ENDING.search(line.text[-6:]) is not None


def _estimate_right_margin(lines: Sequence[Line], index: int) -> float:
    """Estimate the right margin of the column from nearby lines that end mid-sentence."""
    line = lines[index]
    nearby_lines = lines[max(index - _CONTEXT_SIZE, 0) : index + _CONTEXT_SIZE]
    wrap_positions = [
        current.right
        for current, other in pairwise(nearby_lines)
        if current.overlaps(line) and is_mid_sentence(current, other)
    ]
    min_margin = line.left + 12 * line.height
    return (
        median(wrap_positions)
        if wrap_positions
        else max(min_margin, *(current.right for current in nearby_lines if current.overlaps(line) or current is line))
    )
