"""Converts the spans that the reader points at to qualifier values. A span may be a word short or long."""

import re
from collections.abc import Iterable
from typing import Literal, cast

from qa4ie.pipeline.dates import DateMention, find_dates, get_bound_span, is_before_common_era
from qa4ie.pipeline.quantities import read_amount
from qa4ie.schemas.response import Qualifiers
from qa4ie_model.entities import Span

type _TimeKey = Literal["start_time", "end_time", "point_in_time"]

_EARLY_YEAR = re.compile(r"(?:AD )?([1-9]\d\d)(?: AD| CE)?")
_PERIOD_PREFIX = re.compile(r"\b(?:(?P<start_time>since)|(?P<end_time>until|till))\s+$", re.IGNORECASE)
_NEGATION = re.compile(r"\bnot\b|n['’]t\b")  # "was not finished until 1990" gives a point in time


def parse_qualifiers(
    text: str, spans: Iterable[tuple[str, Span]], document_date: str | None, *, former: bool = False
) -> Qualifiers:
    """Return the values of a fact's qualifiers. One that is a bound or cannot be resolved is omitted.

    Args:
        text: The document text.
        spans: The key and the span of each qualifier.
        document_date: The ISO 8601 date against which relative dates are resolved.
        former: Whether the fact no longer holds.
    """
    times: dict[_TimeKey, str] = {}
    amount = None
    for key, span in spans:
        if key == "amount":
            amount = read_amount(text, span)
            continue
        for found_key, value in _read_times(text, cast("_TimeKey", key), span, document_date).items():
            if value and (found_key == key or found_key not in times):
                times[found_key] = value
    start, end = times.get("start_time", ""), times.get("end_time", "")
    if start[: len(end)] > end[: len(start)]:  # at least one is wrong
        del times["start_time"], times["end_time"]

    qualifiers = Qualifiers()
    for time_key in ("start_time", "end_time", "point_in_time"):
        if time_key in times:
            qualifiers[time_key] = times[time_key]
    if amount:
        qualifiers["amount"] = amount
    if former:
        qualifiers["former"] = True
    return qualifiers


def _read_times(text: str, key: _TimeKey, span: Span, document_date: str | None) -> dict[_TimeKey, str | None]:
    def get_overlap(mention: DateMention | None) -> int:
        return 0 if mention is None else min(mention.end, span[1]) - max(mention.start, span[0])

    dates = find_dates(text, span, document_date)
    mention = max(dates, key=get_overlap, default=None)
    if mention is None or get_overlap(mention) < -1:
        return {key: _read_early_year(text, span)}
    first = next(
        (date for date in dates if date.range_end and get_overlap(date) > 0 < get_overlap(date.range_end)), None
    )
    if mention.is_bound or (mention.is_between and key == "point_in_time"):
        return {}
    if first and first.range_end:
        period: dict[_TimeKey, str | None] = {"start_time": first.value, "end_time": first.range_end.value}
        if _is_season(text, first, first.range_end):  # "joined in the 2011-12 season" does not end in 2012
            return {key: period.get(key, first.value)}
        return period
    context = max(mention.start - 30, 0), mention.start
    prefix = _PERIOD_PREFIX.search(text, *context) if key == "point_in_time" else None
    if prefix and not _NEGATION.search(text, *context):
        key = cast("_TimeKey", prefix.lastgroup)
    return {key: mention.value}


def _is_season(text: str, first: DateMention, last: DateMention) -> bool:
    years = first.value or "", last.value or ""
    is_consecutive = all(len(year) == 4 for year in years) and int(years[1]) - int(years[0]) == 1
    return is_consecutive and (last.end - last.start == 2 or "season" in text[last.end : last.end + 20])


def _read_early_year(text: str, span: Span) -> str | None:
    """A three-digit number is a year only if it is the whole span."""
    match = _EARLY_YEAR.fullmatch(text, *span)
    if not match or get_bound_span(text, span) or is_before_common_era(text, span):
        return None
    return f"0{match[1]}"
