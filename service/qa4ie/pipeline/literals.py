"""The values of TIME and NUM entities, which depend on the words around their mentions."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from qa4ie.pipeline.dates import find_dates, get_bound_span, is_before_common_era
from qa4ie.pipeline.quantities import read_quantity
from qa4ie.pipeline.values import MAX_VALUE_LENGTH, parse_date, parse_quantity
from qa4ie.schemas.response import Value
from qa4ie_model.entities import Entity, Mention, Span, get_mention_text

LITERAL_TYPES = ("TIME", "NUM")

# Words that a mention may have beside a date without changing it.
_NEUTRAL_WORDS = re.compile(
    r"(?:\W|\b(?:on|in|of|the|early|earlier|mid|late|later|morning|afternoon|evening|night|s)\b)*+", re.IGNORECASE
)


class Literal(NamedTuple):
    name: str
    value: Value = None
    unit: str | None = None


def read_literal(text: str, type_: str, mention: Mention, document_date: str | None) -> Literal:
    """Return the name, value and unit of a TIME or NUM mention. The name of a bound is "before 1900", not "1900"."""
    name = get_mention_text(text, mention)
    if len(mention) > 1 or len(name) > MAX_VALUE_LENGTH:
        return _parse_name(type_, name)
    if type_ == "NUM":
        return Literal(name, *read_quantity(text, mention[0]))
    if bound := get_bound_span(text, mention[0]):
        return Literal(get_mention_text(text, (bound,)))
    return Literal(name, _read_date(text, name, mention[0], document_date))


def split_literal_entities(text: str, entities: Sequence[Entity], document_date: str | None) -> list[Entity]:
    """Separate the mentions of one entity whose contexts give different values: "in 1900" and "before 1900"."""
    separated = []
    for entity in entities:
        if entity.type not in LITERAL_TYPES or len(entity.mentions) == 1:
            separated.append(entity)
            continue
        groups: defaultdict[object, list[Mention]] = defaultdict(list)
        for mention in entity.mentions:
            literal = read_literal(text, entity.type, mention, document_date)
            is_context_free = literal == _parse_name(entity.type, get_mention_text(text, mention))
            groups[None if is_context_free else literal.value or literal].append(mention)
        separated += [replace(entity, mentions=tuple(mentions)) for mentions in groups.values()]
    return separated


def _parse_name(type_: str, name: str) -> Literal:
    return Literal(name, parse_date(name)) if type_ == "TIME" else Literal(name, *parse_quantity(name))


def _read_date(text: str, name: str, span: Span, document_date: str | None) -> str | None:
    dates = [date for date in find_dates(text, span, document_date) if date.start < span[1] and span[0] < date.end]
    if any(date.is_bound for date in dates) or is_before_common_era(text, span):
        return None
    if len(dates) == 1 and dates[0].value and (dates[0].start, dates[0].end) == span:
        return dates[0].value
    if (value := parse_date(name)) or len(dates) != 1:
        return value
    remainder = f"{text[span[0] : dates[0].start]} {text[dates[0].end : span[1]]}"
    return dates[0].value if _NEUTRAL_WORDS.fullmatch(remainder) else None
