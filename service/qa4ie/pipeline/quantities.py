"""Finds the number or sum of money at a span of a text. The surrounding words can scale it, or make it a bound."""

import re

from qa4ie.pipeline.currencies import find_currency
from qa4ie.pipeline.values import CURRENCY_PREFIX_PATTERN, MAX_VALUE_LENGTH, SCALES, parse_quantity
from qa4ie.schemas.response import Amount
from qa4ie_model.entities import Span

_NUMBER_WORD = (
    "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    "|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)
_SCALE_WORD = rf"(?i:\w*illion|{'|'.join(SCALES)})"
# A word with no vowel after a price is a scale, whether or not it is a known one.
_QUANTITY = re.compile(
    rf"""
    (?<![\w.,])(?=\S)(?:(?P<currency>{CURRENCY_PREFIX_PATTERN})\s?)?
    (?P<number>
        \d{{1,3}}(?:[ ,\u00a0\u202f]\d{{3}})+(?!\d)(?:\.\d+)?|\d+(?:[.,]\d+)*
        | (?i:(?:{_NUMBER_WORD})\b(?:[\s-](?:and\s)?(?:{_NUMBER_WORD}|hundred)\b)*|(?:half\s)?a(?=\s{_SCALE_WORD}))
    )
    (?P<scale>(?:[\s-]?{_SCALE_WORD}\b)+|[kmbKMB][mM]?\b|(?(currency)\s?(?:[b-df-hj-np-tv-xz]{{1,4}}|MM?|B|grand)\b|(?!)))?
    """,
    re.VERBOSE,
)
# A caret is included because neither part of a power, as in "10^6", is the number.
_BOUND_PREFIX = re.compile(
    r"(?:\b(?:(?:more|less|fewer|greater|higher|lower) than|at (?:least|most)|up to|upwards? of|in excess of|exceeding"
    r"|as (?:much|many|high|little|low) as"
    r"|(?<!took )(?<!take )(?<!taken )(?<!hand )(?<!handed )over|under)\s+|[<>≤≥^]\s?)$",
    re.IGNORECASE,
)
_BOUND_SUFFIX = re.compile(r"\+|\^|-plus\b|\s+or (?:more|less|fewer)\b")
_RANGE_CONNECTOR = re.compile(r"(?P<dash>\s?[-–]\s?)|\s+(?:to|or|and)\s+")
_CONNECTOR_ENDS = "-", "–", "to", "or", "and"
_BETWEEN = re.compile(r"\bbetween\s+$", re.IGNORECASE)
_CONTEXT_CHARACTERS = 32


def read_quantity(text: str, span: Span) -> tuple[int | float | None, str | None]:
    """Return the value and the unit, as written, of the mention at `span`, with any scale that follows it.

    Both are None for a bound, an end of a range, and anything that is not one number.
    """
    start, end = span
    if match := _find_quantity(text, span, max_distance=-1):
        if not _is_exact(text, match):
            return None, None
        is_symbol = match["currency"] and not match["currency"].isalpha()
        start, end = min(start, match.start()) if is_symbol else start, max(end, match.end())
    return parse_quantity(" ".join(text[start:end].split()))


def read_amount(text: str, span: Span) -> Amount | None:
    """Return the sum of money that `span` overlaps or adjoins, or None if there is none or it is not exact."""
    match = _find_quantity(text, span, max_distance=1)
    if not match or not _is_exact(text, match):
        return None
    currency = find_currency(match["currency"], text[match.end() : match.end() + _CONTEXT_CHARACTERS])
    number = {"a": "1", "half a": "0.5"}.get(match["number"].lower(), match["number"])
    # The symbol selects the scales of money, whatever the currency.
    expression = f"{number}{match['scale'] or ''}"
    value, _ = parse_quantity(" ".join(("$" * number[0].isdigit() + expression).split()))
    return None if currency is None or value is None else Amount(value=value, unit=currency.code)


def _find_quantity(text: str, span: Span, max_distance: int) -> re.Match[str] | None:
    """Return the match that overlaps `span` most, if it is at most `max_distance` characters away."""

    def get_overlap(match: re.Match[str]) -> int:
        return min(match.end(), span[1]) - max(match.start(), span[0])

    end = min(span[1], span[0] + MAX_VALUE_LENGTH) + _CONTEXT_CHARACTERS
    match = max(_QUANTITY.finditer(text, max(span[0] - _CONTEXT_CHARACTERS, 0), end), key=get_overlap, default=None)
    return match if match and -get_overlap(match) <= max_distance else None


def _is_exact(text: str, match: re.Match[str]) -> bool:
    start, end = match.span()
    context_start = max(start - _CONTEXT_CHARACTERS, 0)
    if _BOUND_PREFIX.search(text, context_start, start) or _BOUND_SUFFIX.match(text, end, end + _CONTEXT_CHARACTERS):
        return False
    if not _RANGE_CONNECTOR.match(text, end) and not text[context_start:start].rstrip().endswith(_CONNECTOR_ENDS):
        return True
    neighbours = _QUANTITY.finditer(text, context_start, end + _CONTEXT_CHARACTERS)
    return not any(_is_range(text, match, other) or _is_range(text, other, match) for other in neighbours)


def _is_range(text: str, first: re.Match[str], last: re.Match[str]) -> bool:
    """True for "5-6", "$5 to $6 million" and "between 5 and 6". "From $5 million to $6 million" is a change."""
    connector = _RANGE_CONNECTOR.fullmatch(text, first.end(), last.start()) if first.end() < last.start() else None
    if connector is None:
        return False
    is_year = len(first[0]) == 4 and first[0].isdecimal()
    return bool(
        (not is_year and (connector["dash"] or (last["scale"] and not first["scale"] and "and" not in connector[0])))
        or _BETWEEN.search(text, max(first.start() - 20, 0), first.start())
    )
