"""Parses dates and quantities. An ambiguous or relative expression has no value."""

import re
from datetime import datetime
from decimal import Decimal
from functools import lru_cache

from dateutil import parser
from text_to_num import alpha2digit

MAX_VALUE_LENGTH = 80  # characters

_YEAR = re.compile(r"(?<!\d)\d{3,4}(?!\d)")
_VAGUE_PREFIX = re.compile(r"^(?:(?:the|early|mid|late|spring|summer|autumn|fall|of|year)[ -]+)+", re.IGNORECASE)
_SEASON = re.compile(r"\d\d(\d\d) ?[-–/] ?(\d\d?)")
_TIME_OF_DAY = re.compile(r"\d\s*(?:[hms]|hours?|minutes?|seconds?)\b", re.IGNORECASE)
# A date component is unstated if parsing with these two defaults gives different values. Both are 31-day months of
# leap years, so every valid day parses with both.
_DEFAULT_DATES = datetime(2000, 1, 1), datetime(2004, 3, 9)

SCALES = {
    name: exponent
    for exponent, names in {
        2: "hundred",
        3: "thousand",
        5: "lakhs lakh",
        6: "million mln mil mio mn",
        7: "crores crore",
        9: "billion milliard bln bil bn",
        12: "trillion trln trn tln",
        15: "quadrillion",
    }.items()
    for name in names.split()
}
# Scales only with a currency: "5 m" is metres.
_MONEY_SCALES = {"k": 3, "grand": 3, "m": 6, "mm": 6, "cr": 7, "b": 9, "t": 12, "tn": 12}
CURRENCY_PREFIX_PATTERN = r"(?:(?:[A-Z]{1,3}|U\.S\.) ?)?[$€£¥₹₩₽₺₦₪₱฿₫₴]|[A-Z]{3}|Rs\.?"
_CURRENCY_SUFFIX = re.compile(r"[$€£]|[A-Z]{3}|(?:\S+ )*(?:dollars?|euros?|pounds?|yen|yuan|rupees?|francs?|pesos?)")
_RATE_SUFFIX = re.compile(r"(?:per|an?|each|annually)\b|/")
# An abbreviation before another word ("2.4m people") or in capitals ("5MM") may be a scale or a unit.
_AMBIGUOUS_SCALE = re.compile(r"\w*illion\b|(?:MM|[KMB])$|(?i:[kmb]|mm) (?:people|\w{3,}s)$")
_QUANTITY = re.compile(
    r"(?:(?i:about|around|approximately|roughly|some) |~ ?)?"
    rf"(?P<sign>[-−])?(?P<currency>{CURRENCY_PREFIX_PATTERN})? ?"
    r"(?P<number>(?:\d{1,3}(?:,\d{3})+|\d{1,3}(?: \d{3})+|\d+)(?:\.\d+)?|\.\d+)"
    rf"(?:[ -]?(?P<scale>(?i:{'|'.join(SCALES)}))\b\.?)?"
    r"[ -]?(?P<unit>(?:[^\W\d]|[%°$€£])(?:[^\W\d]|[ ./])*[23]?)?"
)
_VAGUE_AMOUNT = re.compile(r"\b(?:ten|hundred|thousand|\w+illion)s\b", re.IGNORECASE)
_INVALID_UNIT = re.compile(
    rf"(?:st|nd|rd|th|s)\b|(?:and|or|to|dozen|thirds?|quarters?|{'|'.join(SCALES)})\b", re.IGNORECASE
)


@lru_cache(maxsize=4096)
def parse_date(text: str) -> str | None:
    """Return `text` as an ISO 8601 date at its stated precision, or None if it is ambiguous or relative."""
    text = _VAGUE_PREFIX.sub("", text)
    years = _YEAR.findall(text)
    if len(text) > MAX_VALUE_LENGTH or len(years) != 1 or _TIME_OF_DAY.search(text) or _is_season(text):
        return None
    # A leading year is followed by the month. Otherwise day-first and month-first parsing must agree.
    day_first = not text.startswith(years[0])
    try:
        first_parse = parser.parse(text, default=_DEFAULT_DATES[0], ignoretz=True)
        second_parse = parser.parse(text, default=_DEFAULT_DATES[1], ignoretz=True, dayfirst=day_first)
    except ValueError, ArithmeticError:
        return None
    if not first_parse.year == second_parse.year == int(years[0]):
        return None
    if first_parse.month != second_parse.month:
        return (
            f"{first_parse.year:04}" if text == years[0] or text.replace(years[0], "").strip() in ("AD", "CE") else None
        )
    return first_parse.date().isoformat()[: 10 if first_parse.day == second_parse.day else 7]


def _is_season(text: str) -> bool:
    """Return whether `text` may be a range of years: `2011-12` is either December 2011 or 2011 to 2012."""
    match = _SEASON.fullmatch(text)
    return match is not None and (int(match[2]) > int(match[1]) or not re.fullmatch(r"\d{4}-\d\d", text))


@lru_cache(maxsize=4096)
def parse_quantity(text: str) -> tuple[int | float | None, str | None]:
    """Return the number in `text` and its unit or currency as written, or (None, None) if it is not one number."""
    if len(text) > MAX_VALUE_LENGTH or _VAGUE_AMOUNT.search(text):
        return None, None
    match = _QUANTITY.fullmatch(text) or _QUANTITY.fullmatch(alpha2digit(text, "en", 0))
    if not match or _INVALID_UNIT.match(match["unit"] or ""):
        return None, None
    unit, exponent = match["unit"], SCALES.get((match["scale"] or "").lower(), 0)
    abbreviation, _, remainder = (unit or "").partition(" ")
    is_money = match["currency"] or _CURRENCY_SUFFIX.fullmatch(remainder)
    if is_money and not exponent and (exponent := _MONEY_SCALES.get(abbreviation.lower().rstrip("."), 0)):
        unit = remainder
    if match["currency"]:
        if unit and not (_CURRENCY_SUFFIX.fullmatch(unit) or _RATE_SUFFIX.match(unit)):
            return None, None  # an unknown scale
        unit = match["currency"]
    elif unit and _AMBIGUOUS_SCALE.match(unit):
        return None, None
    number = Decimal(re.sub("[, ]", "", match["number"])).scaleb(exponent) * (-1 if match["sign"] else 1)
    return int(number) if number == int(number) else float(number), unit
