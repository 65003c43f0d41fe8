"""Parses the cursors of paginated queries."""

import math
from typing import NamedTuple

from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.schemas.graph import ListOrder


class NumberRange(NamedTuple):
    """The row numbers that follow `after`, in ascending or descending order."""

    after: int = 0
    is_descending: bool = False

    @classmethod
    def from_cursor(cls, cursor: str | None, order: ListOrder) -> NumberRange:
        is_descending = order == "newest"
        return cls(2**63 - 1 if is_descending and not cursor else parse_number_cursor(cursor), is_descending)

    def build_sql(self, column: str) -> str:
        """Return a condition with one parameter for `after`, followed by ORDER BY."""
        return f"{column} < ? ORDER BY {column} DESC" if self.is_descending else f"{column} > ? ORDER BY {column}"


def parse_number_cursor(cursor: str | None, *, first: int = 0) -> int:
    """Return the integer in `cursor`, or `first` if there is no cursor. It is never less than `first`."""
    try:
        number = int(cursor) if cursor else first
    except ValueError:
        raise make_cursor_error() from None
    if not first <= number < 2**63:
        raise make_cursor_error()
    return number


def parse_confidence_cursor(cursor: str | None) -> tuple[float, int] | None:
    """Return the confidence and the row number of the previous page's last item."""
    if not cursor:
        return None
    text, _, number = cursor.partition("_")
    try:
        confidence = float(text)
    except ValueError:
        confidence = math.nan
    if not (0 <= confidence <= 1 and number):
        raise make_cursor_error()
    return confidence, parse_number_cursor(number)


def make_cursor_error() -> InputError:
    return InputError(ErrorCode.INVALID_REQUEST, "cursor: expected the `next` value of the previous page.")
