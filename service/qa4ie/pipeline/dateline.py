"""Finds a document's date in its first lines."""

import re

from qa4ie.pipeline.dates import DATE_PATTERN, find_dates

_MAX_HEADER_CHARACTERS = 600
_MAX_HEADER_LINES = 6
_YEAR = re.compile(r"\d{4}")
_NAME = r"[A-Z][\w.'’/&-]*(?:,?\s(?:[A-Z][\w.'’/&-]*|and|de))*"
_AGENCY = r"\([A-Z][\w .-]{1,30}\)|/[A-Z][\w .-]{1,40}/"
# What may precede the date on its line: a label, a byline or a place.
_PREFIX = re.compile(
    rf"[\s*_#(\[]*(?:(?:By\s+)?{_NAME}\s*(?:{_AGENCY})?\s*[,|·•–—-]+\s*)?"
    r"(?:(?i:(?:first |last )?(?:published|posted|updated)(?: on)?|(?:publication |release )?date|dated|sent)[:*\s]+)?"
)
# What may follow it: a time, then the end of the line, an agency, or a dash that does not start a range.
_SUFFIX = re.compile(
    r"[*_)\]]*(?:[,T\s|·]*(?:at\s+)?\d\d?[:.]\d\d[\w:.+ -]{0,20})?"
    rf"\s*(?:\.?$|{_AGENCY}|[|·•]|[–—:-]++\s*+(?!\d|present|[A-Z][a-z]+\.? \d))"
)
_FIELD_LABEL = re.compile(r".*:|(?i:born|died|founded|established|released|date of \w+)")


def find_dateline_date(text: str) -> str | None:
    """Return the ISO 8601 day of a dateline such as "LONDON, March 3, 2024 (Reuters) -", or None if there is none."""
    lines = [line.strip() for line in text[:_MAX_HEADER_CHARACTERS].splitlines() if line.strip()]
    for previous, line in zip(["", *lines], lines[:_MAX_HEADER_LINES], strict=False):
        # The search for a year is much cheaper than the one for a date.
        if not _YEAR.search(line, 0, 120) or not (match := DATE_PATTERN.search(line, 0, 140)):
            continue
        if _PREFIX.fullmatch(line, 0, match.start()) and _SUFFIX.match(line, match.end()):
            dates = find_dates(match[0], (0, len(match[0])), None)
            value = dates[0].value if dates else None
            if value and len(value) == 10 and not _FIELD_LABEL.fullmatch(previous):
                return value
    return None
