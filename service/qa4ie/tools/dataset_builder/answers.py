"""The object of a triple and its surface forms."""

import re
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

# `calendar.month_name` depends on the locale.
_MONTHS = re.findall(r"\w+", "January February March April May June July August September October November December")
_DATE = re.compile(r"([+-]?)0*([1-9]\d*)(?:-(\d\d?)(?:-(\d\d?))?)?")
_DISAMBIGUATION = re.compile(r"(?<=\S) \([^()]*\)$")
_MAX_NUMBER_DIGITS = 30  # digits


class Answer(NamedTuple):
    forms: tuple[str, ...] = ()  # empty if the value has no surface form; it still counts as an object
    type: str | None = None
    kb_id: str | None = None
    title: str | None = None  # of the object's article


Queries = dict[str, list[Answer]]  # one subject's objects, by relation


def get_date_forms(date: str) -> tuple[str, ...]:
    """Return the surface forms of `1952`, `1952-03` or `1952-03-11`. A month or day of 0 means unknown."""
    if not (match := _DATE.fullmatch(date)):
        return ()
    year, month, day = match[2] + " BC" * (match[1] == "-"), int(match[3] or 0), int(match[4] or 0)
    if not 1 <= month <= len(_MONTHS):
        return (year,)
    name = _MONTHS[month - 1]
    return (f"{day} {name} {year}", f"{name} {day}, {year}") if day else (f"{name} {year}",)


def get_number_forms(amount: str) -> tuple[str, ...]:
    """Return the surface forms of a decimal number, or none if `amount` is invalid."""
    try:
        number = Decimal(amount)
    except InvalidOperation:
        return ()
    if not number.is_finite() or abs(number.adjusted()) > _MAX_NUMBER_DIGITS:
        return ()
    return tuple(
        dict.fromkeys(format(variant, style) for variant in (number, number.normalize()) for style in (",f", "f"))
    )


def strip_disambiguation(title: str) -> str:
    """Remove a parenthesized suffix: `Mercury (planet)` becomes `Mercury`."""
    return _DISAMBIGUATION.sub("", title)
