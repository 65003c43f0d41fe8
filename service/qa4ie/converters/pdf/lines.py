"""Extracts the lines of a page in content stream order."""

import ctypes
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise, repeat
from statistics import median_high
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from qa4ie.converters.superscripts import SUPERSCRIPT_END, SUPERSCRIPT_START, resolve_superscripts

LINE_END_HYPHEN = "\x02"  # PDFium's marker for a hyphen at the end of a line
BULLET = re.compile(r"[•◦▪▫■●○‣∙·\ue000-\uf8ff]\s*")  # word processors use Private Use Area bullets
NUMBERING = re.compile(r"(?:\d{1,2}|[a-z])[.)](?:\s+|$)")

_WORD = re.compile(rf"[^\s{LINE_END_HYPHEN}]+{LINE_END_HYPHEN}?")
_LAST_MARK_CHARACTER = re.compile(r"(?:[\d*†‡]|(?<=\d)[a-z])(?=\W*$)")
_INVALID_CHARACTER = re.compile("[\0\x01\x03-\x08\x0e-\x1f\ud800-\udfff]")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
# Minimum gaps between cells, as fractions of the font size. The narrow gap applies if the file has explicit
# space characters and the gap contains none.
_WIDE_GAP, _NARROW_GAP = 0.9, 0.3
_MAX_WORD_RUNS = 4  # a word with more baselines is slanted


@dataclass(frozen=True, slots=True)
class Line:
    """A line of a paragraph or cell. Coordinates are in points, rightwards and downwards in the text's orientation."""

    text: str
    page: int
    left: float
    right: float
    bottom: float  # the baseline
    height: float  # the font size
    first_word_width: float
    is_bold: bool

    def is_on_same_baseline(self, other: Line) -> bool:
        return self.page == other.page and abs(self.bottom - other.bottom) < max(self.height, other.height) / 2

    def overlaps(self, other: Line) -> bool:
        return self.left < other.right and other.left < self.right

    def get_line_distance(self, other: Line) -> float:
        """Return the vertical distance down to `other`, in multiples of the font size."""
        return (other.bottom - self.bottom) / self.height


class _Word(NamedTuple):
    text: str
    start: int
    left: float
    right: float
    bottom: float
    height: float


def extract_lines(text_page: Any, page: int) -> list[Line]:
    """Return the lines of a PDFium text page, split at gaps that may separate table cells."""
    count = pdfium.FPDFText_CountChars(text_page)
    codes = map(pdfium.FPDFText_GetUnicode, repeat(text_page), range(count))
    text = "".join([chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes])
    words = list(_extract_words(text_page, text))
    has_explicit_spaces = any(
        text[word.start - 1] == " " and not pdfium.FPDFText_IsGenerated(text_page, word.start - 1)
        for word in words[1:50]
    )

    def is_boundary(before: _Word, word: _Word) -> bool:
        height = max(before.height, word.height)
        gap = (word.left - before.right) / height
        if abs(word.bottom - before.bottom) > height / 2 or gap < -1:
            return True
        if gap < _NARROW_GAP or BULLET.fullmatch(before.text):
            return False
        return gap > _WIDE_GAP or (has_explicit_spaces and pdfium.FPDFText_IsGenerated(text_page, word.start - 1) == 1)

    groups: list[list[_Word]] = []
    for word in words:
        if groups and not is_boundary(groups[-1][-1], word):
            groups[-1].append(word)
        else:
            groups.append([word])
    return [line for group in groups if (line := _build_line(text_page, group, page)).text]


def _extract_words(text_page: Any, text: str) -> Iterator[_Word]:
    quarter_turns = round(pdfium.FPDFText_GetCharAngle(text_page, _find_middle_character(text)) / (math.pi / 2)) % 4
    cos, sin = ((1, 0), (0, 1), (-1, 0), (0, -1))[quarter_turns]
    x, y, box = ctypes.c_double(), ctypes.c_double(), pdfium.FS_RECTF()

    def get_origin(index: int) -> tuple[float, float]:
        pdfium.FPDFText_GetCharOrigin(text_page, index, x, y)
        return x.value * cos - y.value * sin, -x.value * sin - y.value * cos

    def split_at_baseline_shifts(start: int, end: int) -> list[tuple[int, int]]:
        runs = [list(run) for _, run in groupby(range(start, end), lambda index: round(get_origin(index)[1]))]
        return [(run[0], run[-1] + 1) for run in runs] if len(runs) <= _MAX_WORD_RUNS else [(start, end)]

    right = baseline = math.inf
    font_size = 1.0
    for match in _WORD.finditer(text):
        word, spans = match[0], [match.span()]
        left, bottom = get_origin(match.start())
        if not word.isalpha() and len(word) > 1:
            # Only a word that ends or starts like a note mark is checked, because each position is a foreign call.
            mark = _LAST_MARK_CHARACTER.search(word, len(word) - 4)
            if (mark or word[0].isdigit()) and any(
                abs(get_origin(match.start() + index)[1] - bottom) > 1
                for index in {mark.start() if mark else 0, len(word) - 1} - {0}
            ):
                spans = split_at_baseline_shifts(*match.span())
        for start, end in spans:
            if start != match.start():
                left, bottom = get_origin(start)
            if bottom != baseline or left - right > font_size:  # query the font size once per line
                font_size = _get_font_size(text_page, start)
            pdfium.FPDFText_GetLooseCharBox(text_page, end - 1, box)
            right, baseline = (box.right, -box.bottom, -box.left, box.top)[quarter_turns], bottom
            yield _Word(text[start:end], start, left, right, bottom, font_size)


def _get_font_size(text_page: Any, index: int) -> float:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFText_GetMatrix(text_page, index, matrix)
    font_size: float = abs(pdfium.FPDFText_GetFontSize(text_page, index)) * math.hypot(matrix.c, matrix.d)
    return font_size if 1 < font_size < 1000 else 10  # self-scaling fonts report an implausible size


def _find_middle_character(text: str) -> int:
    match = _WORD.search(text, len(text) // 2)
    return match.start() if match else 0


def _build_line(text_page: Any, words: list[_Word], page: int) -> Line:
    first, last = words[0], words[-1]
    bottom, height = median_high(word.bottom for word in words), median_high(word.height for word in words)
    is_level = all(word.bottom == bottom for word in words)
    text = " ".join(word.text for word in words) if is_level else _join_shifted_words(words)
    # PDFium returns characters outside the Basic Multilingual Plane as surrogate pairs.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return Line(
        text=resolve_superscripts(_INVALID_CHARACTER.sub("\ufffd", text.translate(_LIGATURES))).strip(),
        page=page,
        left=first.left,
        right=last.right,
        bottom=bottom,
        height=height,
        first_word_width=first.right - first.left,
        is_bold=_is_bold(text_page, first.start) and _is_bold(text_page, last.start),
    )


def _join_shifted_words(words: list[_Word]) -> str:
    """Join words that have different baselines, and delimit the superscripts."""
    reference = max(words, key=lambda word: word.height)

    def is_raised(word: _Word) -> bool:
        return word.height < reference.height * 0.85 and word.bottom < reference.bottom - reference.height * 0.15

    def format_word(word: _Word) -> str:
        return f"{SUPERSCRIPT_START}{word.text}{SUPERSCRIPT_END}" if is_raised(word) else word.text

    parts = [format_word(words[0])]
    for before, word in pairwise(words):
        # PDFium generates a space or a line break at a change of baseline, even inside a word.
        is_attached = word.start == before.start + len(before.text) or (
            before.bottom != word.bottom and word.left - before.right < reference.height * 0.12
        )
        parts += "" if is_attached or (is_raised(before) and word.text[0] in ".,;:)") else " ", format_word(word)
    return "".join(parts)


def _is_bold(text_page: Any, index: int) -> bool:
    font = ctypes.create_string_buffer(128)
    pdfium.FPDFText_GetFontInfo(text_page, index, font, len(font), None)
    return b"bold" in font.value.lower()
