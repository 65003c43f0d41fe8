"""Maps currency symbols and English currency names to ISO 4217 codes."""

import re
from functools import cache
from typing import NamedTuple

# The usual meaning in English text of the symbols and names that CLDR lacks or that several currencies share.
_CONVENTIONAL_CODES = {
    name: code
    for code, names in {
        "USD": "us$, u.s.$, dollar, dollars, u.s. dollar, u.s. dollars, american dollars",
        "AUD": "au$",
        "CAD": "c$, can$, cdn$",
        "SGD": "s$, sg$",
        "GBP": "gb£, uk£, pound, pounds, sterling",
        "JPY": "yen",
        "CNY": "rmb, yuan, renminbi",
        "INR": "rs, rs., rupee, rupees",
        "KRW": "won, korean won",
        "RUB": "₽, ruble, rubles, rouble, roubles",
        "TRY": "₺",
        "NGN": "₦, naira",
        "THB": "฿, baht",
        "UAH": "₴, hryvnia, hryvnias",
        "BRL": "reais",
        "ZAR": "rand",
        "PLN": "zloty, zlotys",
        "MYR": "ringgit",
        "IDR": "rupiah",
        "ILS": "shekel, shekels",
        "HUF": "forint, forints",
        "VND": "dong",
    }.items()
    for name in names.split(", ")
}
_MAX_NAME_WORDS = 4
_WORD = re.compile(r"U\.S\.|[^\W\d]+|\S")


class Currency(NamedTuple):
    code: str | None  # None if the name is ambiguous: "pesos"


def find_currency(prefix: str | None, following_text: str) -> Currency | None:
    """Return the currency of a number, or None if it is not a sum of money.

    Args:
        prefix: The symbol or code before the number.
        following_text: The text after the number and its scale.
    """
    codes, words = _load_codes(), _WORD.findall(following_text.lstrip("-"))
    prefix = (prefix or "").replace(" ", "")
    symbol = prefix if prefix.lower() in codes or prefix in codes else prefix[-1:] * (not prefix.isalpha())
    for length in range(min(_MAX_NAME_WORDS, len(words)), 0, -1):
        name = " ".join(words[:length])
        # After a symbol, only a code or a full name is more specific: "$5 million CAD", but not "$5 million won".
        if name in codes and name.isupper():
            return Currency(codes[name])
        if name.lower() in codes and (length > 1 or not symbol):
            return Currency(codes[name.lower()])
    if not symbol:
        return None
    # An unknown prefix, as in "Z$", is not the usual currency of its symbol.
    return Currency(codes.get(symbol, codes.get(symbol.lower())) if symbol == prefix else None)


@cache
def _load_codes() -> dict[str, str | None]:
    """Return the code of each ISO code, and of each symbol and name in lower case."""
    from babel import Locale  # its data takes a while to load, and most documents have no amount
    from babel.numbers import get_currency_name

    locale = Locale("en")
    names = {
        get_currency_name(code, count, locale).lower(): code
        for code in map(str, locale.currencies)
        for count in (1, 2)
        if not code.startswith("X") or code in ("XAF", "XCD", "XOF", "XPF")  # the others are metals and bond units
    }
    nouns = dict.fromkeys(name.split()[-1] for name in names if name.endswith("s") or "kron" in name)
    symbols = {symbol.lower(): str(code) for code, symbol in locale.currency_symbols.items() if not symbol.isalpha()}
    return nouns | names | symbols | {code: code for code in names.values()} | _CONVENTIONAL_CODES
