"""Moves the scale and currency of a table's header or caption into its cells: `48.2` under `Revenue ($m)`."""

import re
from dataclasses import dataclass
from functools import lru_cache

_MAX_LABEL_LENGTH = 200  # characters
_SCALE_PATTERNS = {
    "trillion": r"trillions?|trn|tn",
    "billion": r"billions?|bns?|bln|bil",
    "million": r"millions?|mns?|mln|mil|mio|(?:[x×] ?1|['’])?,?000,000s?",
    "thousand": r"thousands?|ths|(?:[x×] ?|in )1,?000s?|1,?000s|(?<![\d,.] )(?<![\d,.])['’]?000['’]?s?",
    "crore": r"crores?|cr",
    "lakh": r"lakhs?",
}
_SCALE = re.compile(
    "|".join(rf"(?<![^\W\d])(?P<{name}>{pattern})(?!\w)" for name, pattern in _SCALE_PATTERNS.items()), re.IGNORECASE
)
# Without a currency or a count, "m" is metres.
_SHORT_SCALES = {"k": "thousand", "m": "million", "mm": "million", "b": "billion"}
_SHORT_SCALE = re.compile(r"(?:(?<![^\W\d])|(?<=USD|EUR|GBP))(?:k|mm?|b)(?!\w)", re.IGNORECASE)
_CURRENCY = re.compile(
    r"(?:\b(?:US|A|C|HK|NZ|S))?[$€£¥₹]|\b(?:USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|CAD|AUD|SEK|NOK|DKK|Rs)(?=m?\b|bn\b)|"
    r"(?i:\b(?:dollars|euros)\b)"
)
_CURRENCY_SYMBOLS = {"dollars": "$", "euros": "€"}
_COUNT_LABEL = re.compile(r"population|inhabitants|employees|staff|revenue|sales|turnover|users", re.IGNORECASE)
_RATIO = re.compile(r"\bper\b|%|\bpercent|\b(?:rate|ratio|margin|density|EPS)\b", re.IGNORECASE)
_UNSCALED_LABEL = re.compile(
    r"\b(?:years?|founded|established|born|died|date|rank|no|id|notes?|age|code|price)\b|#", re.IGNORECASE
)
_PERSON_COUNT_LABEL = re.compile(r"employees|staff|headcount|population|number of", re.IGNORECASE)
# The unit ends the label: in brackets, after a comma or "in", or as a currency or scale word.
_UNIT_SUFFIX = re.compile(r"[(\[][^()\[\]]*[)\]]|(?:,|\bin\b|(?:US)?[$€£¥₹]|\b[A-Z]{3}(?=m?\b|bn\b)|['’]000)[^()]*$")
_CAPTION_UNIT = re.compile(
    r"[(\[][^()\[\]]*[)\]]|\bin (?:\S+ )?(?:thousands|[mb]illions|crores|lakhs)\b.*|^[$€£]\S*(?: \w+)?$", re.IGNORECASE
)
_NUMBER = re.compile(r"(?P<sign>[-−(])?(?P<currency>[$€£¥₹])? ?(?P<number>\d[\d,]*(?:\.\d+)?)\)?")


@dataclass(frozen=True, slots=True)
class Unit:
    scale: str = ""
    currency: str = ""

    def __bool__(self) -> bool:
        return bool(self.scale or self.currency)


def parse_caption_unit(caption: str) -> Unit:
    """Return the unit that a caption such as "(in millions of dollars)" gives the whole table."""
    phrases = _CAPTION_UNIT.findall(caption) if len(caption) <= _MAX_LABEL_LENGTH else []
    units = (_parse_unit(re.split(r"\bexcept\b", phrase)[0], "") for phrase in phrases)
    return next((unit for unit in units if unit.scale), Unit())


def format_field(label: str, value: str, table_unit: Unit) -> str:
    """Return `label: value`. The unit in `label`, else `table_unit`, is written with a numeric `value`."""
    label = label.removesuffix(":")
    if (match := _NUMBER.fullmatch(value)) and len(label) <= _MAX_LABEL_LENGTH:
        short_label, unit = _resolve_label_unit(label, table_unit)
        if unit:
            sign = "-" if match["sign"] else ""  # accountants put negative amounts in parentheses
            label, value = short_label, f"{sign}{match['currency'] or unit.currency}{match['number']} {unit.scale}"
    return f"{label}: {value.strip()}" if label else value.strip()


@lru_cache(maxsize=256)
def _resolve_label_unit(label: str, table_unit: Unit) -> tuple[str, Unit]:
    """Return `label` without its unit, and the unit of the numbers under it."""
    for match in _UNIT_SUFFIX.finditer(label):
        if unit := _parse_unit(match[0], label):
            # A phrase such as "(million tonnes)" says more than the scale, so it stays.
            remainder = _SHORT_SCALE.sub("", _SCALE.sub("", _CURRENCY.sub("", match[0])))
            is_unit_only = not re.sub(r"\b(?:in|of|US|U\.S)\b|\W", "", remainder)
            short_label = " ".join(label.replace(match[0], " ").split()) if is_unit_only else label
            is_scaled = table_unit.scale and not (unit.scale or _RATIO.search(label) or _UNSCALED_LABEL.search(label))
            return short_label, Unit(table_unit.scale, unit.currency) if is_scaled else unit
    if (scale := _SCALE.search(label)) and scale.end() == len(label) and not _RATIO.search(label):
        return label[: scale.start()].strip(), Unit(scale.lastgroup or "")
    is_exempt = _RATIO.search(label) or _UNSCALED_LABEL.search(label) or label.endswith(")")
    if is_exempt or (table_unit.currency and _PERSON_COUNT_LABEL.search(label)):
        return label, Unit()
    return label, table_unit


def _parse_unit(phrase: str, label: str) -> Unit:
    phrase = re.split(r"\bper\b|/", phrase)[0]  # "per million" is a denominator
    currency = match[0] if (match := _CURRENCY.search(phrase)) else ""
    remainder = phrase.replace(currency, " ") if currency else phrase
    scale = (match.lastgroup or "") if (match := _SCALE.search(remainder)) else ""
    if not scale and (currency or _COUNT_LABEL.search(label)) and (match := _SHORT_SCALE.search(remainder)):
        scale = _SHORT_SCALES[match[0].lower()]
    currency = _CURRENCY_SYMBOLS.get(currency.lower(), currency)
    return Unit(scale, f"{currency} " if currency.isalpha() else currency)
