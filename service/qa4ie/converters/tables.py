"""Linearizes a table to text in which each row repeats its headers. All formats share this."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, repeat, zip_longest

from qa4ie.converters.table_units import Unit, format_field, parse_caption_unit
from qa4ie.converters.types import join_blocks
from qa4ie.core import limits
from qa4ie.core.errors import ErrorCode, InputError

_MAX_LABEL_WORDS = 6  # words
_SAMPLE_ROWS = 50
# Common field names. They indicate a table's orientation and, without marked header cells, its header.
_FIELD = re.compile(
    r"\b(?:name|person|company|title|born|died|birth\w*|date|year|place|city|country|location|found\w+|headquarters|"
    r"owner|parent|ceo|spouse|children|occupation|employer|nationality|education|industry|author|director|type|"
    r"capital|continent|currency|languages?|population|area|revenues?|sales|profit|income|employees|president|"
    r"established|residence|party|genre|publisher|developer|manufacturer|released|height|length|elevation)\b",
    re.IGNORECASE,
)
_VALUE = re.compile(r"\d|[A-Z][a-z]+ [A-Z]")  # a number or a name
_NAME_BEFORE_FIELD = re.compile(r"[A-Z][a-z]+ (?:City|Company|Place|Party|Capital|Area|Foundation)$")
_LABELLED_FIELD = re.compile(r"([^:.]{1,40}): [^:]{1,100}")


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    is_header: bool = False  # marked as a header, or entirely bold


Row = Sequence[Cell]


def format_table_rows(rows: Sequence[Row], caption: str = "") -> list[str]:
    """Return one text block per row, empty for header rows.

    If each column has one subject, the blocks of the columns are joined and take the place of the first data row.

    Args:
        rows: The table. A merged cell is the same object at every position that it spans.
        caption: The caption or the preceding block, which may state the scale of the numbers.

    Raises:
        InputError: The text exceeds `limits.MAX_TEXT_CHARACTERS`.
    """
    multi_cell_rows = [row for row in rows if len(_get_distinct_texts(row)) > 1]
    unit = _find_table_unit(rows, caption)
    if _is_key_value_table(multi_cell_rows):
        pairs = map(_get_distinct_texts, rows)
        return [format_field(pair[0], pair[1], unit) if len(pair) > 1 else "".join(pair) for pair in pairs]
    if _has_subjects_in_columns(multi_cell_rows):
        labels, *columns = zip_longest(*multi_cell_rows, fillvalue=Cell(""))
        headers = ["" if parse_caption_unit(labels[0].text) else labels[0].text, *(cell.text for cell in labels[1:])]
        text = join_blocks(_limit_length(_format_row(headers, column, unit) for column in columns))
        other_texts = [texts[0] if len(texts) == 1 else "" for texts in map(_get_distinct_texts, rows)]
        return [text if row is multi_cell_rows[1] else other for row, other in zip(rows, other_texts, strict=True)]
    header_rows = _find_header_rows(multi_cell_rows)
    headers = [" ".join(_get_distinct_texts(column)) for column in zip_longest(*header_rows, fillvalue=Cell(""))]
    header_texts = {tuple(_get_distinct_texts(row)) for row in header_rows}  # headers repeat on each page
    return _limit_length(
        "" if tuple(_get_distinct_texts(row)) in header_texts else _format_row(headers, row, unit) for row in rows
    )


def is_labelled_field(text: str) -> bool:
    """Return whether `text` is a field name and a short value, as "Born: Leeds" is."""
    match = _LABELLED_FIELD.fullmatch(text)
    return match is not None and _is_field_name(match[1])


def _limit_length(blocks: Iterable[str]) -> list[str]:
    """Collect `blocks`, whose repeated headers can make them much longer than the file."""
    collected, length = [], 0
    for block in blocks:
        collected.append(block)
        if (length := length + len(block)) > limits.MAX_TEXT_CHARACTERS:
            raise InputError(
                ErrorCode.TOO_LARGE, f"A table exceeds the limit of {limits.MAX_TEXT_CHARACTERS:,} characters."
            )
    return collected


def _find_table_unit(rows: Sequence[Row], caption: str) -> Unit:
    """Return the unit in the top left cell, in a row of one cell near the top, or in `caption`."""
    texts = [texts[0] for texts in map(_get_distinct_texts, rows[:3]) if len(texts) == 1]
    corner = [cell.text for row in rows[:1] for cell in row[:1] if not _is_field_name(cell.text)]
    return next(filter(None, map(parse_caption_unit, [*corner, *texts, caption])), Unit())


def _has_subjects_in_columns(rows: Sequence[Row]) -> bool:
    """Return whether the first row names the subjects and the first column names their fields."""
    if len(rows) < 2 or len(rows[0]) < 2:
        return False
    subjects, labels = _get_distinct_texts(rows[0][1:]), [row[0].text for row in rows[1:]]
    if sum(map(_is_field_name, subjects)) * 2 >= len(subjects) or any(len(row) > len(rows[0]) for row in rows):
        return False
    if not all(_VALUE.search(text) or (text[0].isupper() and len(text.split()) == 1) for text in subjects):
        return False
    return sum(map(_is_field_name, labels[:_SAMPLE_ROWS])) * 2 >= min(len(labels), _SAMPLE_ROWS)


def _get_distinct_texts(cells: Row) -> list[str]:
    return [cell.text for cell in {id(cell): cell for cell in cells}.values() if cell.text]


def _is_key_value_table(rows: Sequence[Row]) -> bool:
    """Return whether each row is a label and a value, as in an infobox."""
    if not rows or any(len(_get_distinct_texts(row)) != 2 for row in rows) or _is_header_row(rows[0]):
        return False
    if not rows[0][0].text:  # an empty corner, followed by two subjects
        return False
    labels = [row[0] for row in rows]
    if all(label.is_header or label.text.endswith(":") for label in labels):
        return True
    return sum(_is_field_name(label.text) for label in labels[1:]) * 2 >= max(len(labels) - 1, 1)


def _find_header_rows(rows: Sequence[Row]) -> Sequence[Row]:
    if len(rows) < 2:
        return []
    first, second = rows[:2]
    if _is_header_row(first):
        is_spanning = len(_get_distinct_texts(first)) < sum(bool(cell.text) for cell in first)
        return rows[:2] if is_spanning and _is_header_row(second) and len(rows) > 2 else [first]
    texts = _get_distinct_texts(first)
    has_labels = all(len(text.split()) <= _MAX_LABEL_WORDS for text in texts) and not any(map(_VALUE.search, texts))
    starts_with_value = _VALUE.search(first[0].text) and not _is_field_name(first[0].text)
    return [first] if has_labels or (any(map(_is_field_name, texts)) and not starts_with_value) else []


def _is_header_row(row: Row) -> bool:
    return all(cell.is_header for cell in row if cell.text)


def _is_field_name(text: str) -> bool:
    is_label = len(text.split()) <= _MAX_LABEL_WORDS and _FIELD.search(text) is not None
    return is_label and not (_NAME_BEFORE_FIELD.search(text) and not _FIELD.match(text))


def _format_row(headers: Sequence[str], row: Row, unit: Unit) -> str:
    if len(texts := _get_distinct_texts(row)) <= 1:
        return "".join(texts)
    fields: dict[int, str] = {}
    for header, cell in zip(chain(headers, repeat("")), row, strict=False):
        if cell.text:
            fields.setdefault(id(cell), format_field(header, cell.text, unit) if header else cell.text)
    return "; ".join(fields.values()).removesuffix(".") + "."
