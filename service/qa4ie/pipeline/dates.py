"""Finds the dates at a span of a text. The surrounding words complete a date, or make it a bound or part of a range."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from qa4ie.pipeline import relative_dates
from qa4ie.pipeline.values import MAX_VALUE_LENGTH, parse_date
from qa4ie.schemas.dates import normalize_iso_date
from qa4ie_model.entities import Span

_MONTH_NAMES = "January February March April May June July August September October November December".split()  # noqa: SIM905
_MONTH_NUMBERS = {name[:3].lower(): number for number, name in enumerate(_MONTH_NAMES, 1)}
_MONTH = "|".join(
    spelling
    for name in (*_MONTH_NAMES, "Sept", *(name[:3] for name in _MONTH_NAMES))
    for spelling in (name, name.upper())
)
_ORDINAL = r"(?:st|nd|rd|th)?"
_YEAR_END = r"(?![^\W_]|['’]s|[.,]\d|\s?(?:B\.?C|%))"
_DASH = r"[-‐‑–—−/]"
DATE_PATTERN = re.compile(
    rf"""
    (?<![a-z\d])(?=\w)(?:  # rejects most offsets before any alternative is tried
    (?<![\w.])(?P<numeric>\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}})(?!\d)
    | \b(?:(?P<modifier>(?i:last|next|this))\s+)?
      (?:(?:{relative_dates.WEEKDAY_PATTERN})\s?,?\s+(?:the\s+)?)?
      (?:(?P<day>[0-3]?\d){_ORDINAL}\s+(?:of\s+)?(?!\w+\.?\s\d\d?,\s\d{{4}}))?
      (?P<month>{_MONTH})\b(?:\.(?=\s*\d))?
      (?(day)|(?:\s+(?P<trailing_day>\d\d?){_ORDINAL}(?!\w|[.,:]\d))?)
      (?:\s?,?\s+(?:of\s+)?(?:(?P<year>[12]\d{{3}}){_YEAR_END}|(?P<relative_year>(?:last|this|next)\s+year)\b))?
    | \b(?P<relative>{relative_dates.RELATIVE_PATTERN})\b
    | (?<![\d$€£¥])(?<!\d[.,])(?P<bare_year>1\d{{3}}|2[01]\d\d){_YEAR_END}
    # The abbreviated end of a range: "3-5 May", and "May 3-5, 1999" or "2014-19".
    | \b(?P<first_day>\d\d?){_ORDINAL}(?=\s?(?:{_DASH}|to|and)\s?\d\d?{_ORDINAL}\s+(?:{_MONTH})\b)
    | \b(?P<last_part>\d\d?){_ORDINAL}(?!\w|[.,:]\d)(?:\s?,\s+(?P<last_year>[12]\d{{3}}){_YEAR_END})?
    )""",
    re.VERBOSE,
)
_RANGE_CONNECTOR = re.compile(rf"\s*(?:(?P<dash>{_DASH})|to|until|till|through|(?P<conjunction>and))\s*")
_BOUND_PREFIX = re.compile(
    r"\b(?:before|after|by|prior to|ahead of|(?:earlier|later) than|as (?:early|late) as|at least|pre|post)[\s-]+"
    r"(?:(?:about|around|circa|c\.|early|mid|late|the year|(?:the )?(?:end|start|beginning|middle) of)[\s-]*)*$",
    re.IGNORECASE,
)
_BOUND_SUFFIX = re.compile(r"\s+(?:or (?:earlier|later|before|after)|at the (?:earliest|latest))\b")
_BETWEEN = re.compile(
    r"(?P<is_instant>\b(?:born|died|founded|established|published|released|sometime|some time|some point)\s+)?"
    r"\bbetween\s+$",
    re.IGNORECASE,
)
_EARLIER_ERA = re.compile(r"\s?B\.?C")
_CONTEXT_CHARACTERS = 40


@dataclass(frozen=True, slots=True)
class DateMention:
    """A date expression.

    Attributes:
        value: The ISO 8601 date, or None if it is ambiguous, invalid or relative to an unknown date.
        is_bound: Whether the text gives it as a limit ("before 1900"), not as the date itself.
        range_end: The other end of the range that it starts.
        is_between: Whether it is an end of "between ... and ...".
    """

    start: int
    end: int
    value: str | None
    is_bound: bool = False
    range_end: DateMention | None = None
    is_between: bool = False


@dataclass(slots=True)
class _DateParts:
    match: re.Match[str]
    year: int | None
    month: int | None
    day: int | None
    is_range_end: bool = False


def find_dates(text: str, span: Span, document_date: str | None) -> list[DateMention]:
    """Return the date expressions of `text` at and near `span`, in text order.

    Args:
        text: The document text.
        span: The offsets around which to search.
        document_date: The ISO 8601 date against which relative dates are resolved.
    """
    start, end = max(span[0] - _CONTEXT_CHARACTERS, 0), min(span[1], span[0] + MAX_VALUE_LENGTH) + _CONTEXT_CHARACTERS
    all_parts = [_parse_parts(match) for match in DATE_PATTERN.finditer(text, start, end)]
    for first, last in pairwise(all_parts):
        _complete_range(text, first, last)
    mentions: list[DateMention] = []
    for parts in all_parts:
        if parts.match["last_part"] and not parts.is_range_end:
            continue  # a number that ends no range
        start, end = parts.match.span()
        mention = DateMention(
            start, end, _get_value(parts, document_date), get_bound_span(text, (start, end)) is not None
        )
        if parts.is_range_end and mentions:
            mentions[-1:] = _join_range(text, mentions[-1], mention)
        else:
            mentions.append(mention)
    return mentions


def get_bound_span(text: str, span: Span) -> Span | None:
    """Return `span` extended by the words that make its date a bound, or None if it is not a bound."""
    if prefix := _BOUND_PREFIX.search(text, max(span[0] - 40, 0), span[0]):
        return prefix.start(), span[1]
    suffix = _BOUND_SUFFIX.match(text, span[1], span[1] + 30)
    return (span[0], suffix.end()) if suffix else None


def is_before_common_era(text: str, span: Span) -> bool:
    """Return whether "BC" or "BCE" follows `span`."""
    return _EARLIER_ERA.match(text, span[1]) is not None


def _parse_parts(match: re.Match[str]) -> _DateParts:
    year = match["year"] or match["bare_year"] or match["last_year"]
    day = match["day"] or match["trailing_day"] or match["first_day"] or match["last_part"]
    month = _MONTH_NUMBERS[match["month"][:3].lower()] if match["month"] else None
    return _DateParts(match, int(year) if year else None, month, int(day) if day else None)


def _complete_range(text: str, first: _DateParts, last: _DateParts) -> None:
    """If `first` and `last` are the ends of a range, copy to each the components that only the other states."""
    connector = _RANGE_CONNECTOR.fullmatch(text, first.match.end(), last.match.start())
    if not connector or first.match["last_part"]:
        return
    if last.match["last_part"]:
        if first.match["bare_year"] and connector["dash"] and first.year and len(last.match[0]) == 2:
            number = int(last.match[0])
            if connector[0] == "-" and 1 <= number <= min(first.year % 100, 12):  # 1999-03
                first.month = number
                return
            last.year, last.day = first.year + (number - first.year) % 100, None
        elif first.match["trailing_day"] and not first.year and (connector["dash"] or last.year):
            last.month = first.month
        else:
            return
    if first.match["first_day"]:
        first.month = last.month
    if first.month and last.month and last.year and not first.year:
        first.year = last.year - (first.month > last.month)
    last.is_range_end = not connector["conjunction"] or _find_between(text, first.match.start()) is not None


def _find_between(text: str, start: int) -> re.Match[str] | None:
    return _BETWEEN.search(text, max(start - 40, 0), start)


def _join_range(text: str, first: DateMention, last: DateMention) -> tuple[DateMention, DateMention]:
    if between := _find_between(text, first.start):
        # "born between 1890 and 1895" gives two bounds of an instant, but "ruled between ..." gives a period.
        is_bound = between["is_instant"] is not None
        first, last = (replace(mention, is_between=True, is_bound=is_bound) for mention in (first, last))
    return replace(first, range_end=last), last


def _get_value(parts: _DateParts, document_date: str | None) -> str | None:
    match = parts.match
    if match["numeric"]:
        return parse_date(match["numeric"])
    if parts.year:
        components = [f"{number:02}" for number in (parts.year, parts.month, parts.day) if number is not None]
        return normalize_iso_date("-".join(components))
    is_first_name = match["month"] and not parts.day and match["month"].title() not in _MONTH_NAMES  # "Jan"
    if document_date is None or is_first_name:
        return None
    context = relative_dates.DateContext(match.string, match.span(), document_date)
    if parts.month:
        return context.resolve_month(parts.month, parts.day, match["relative_year"] or match["modifier"])
    return context.resolve_phrase(match["relative"]) if match["relative"] else None
