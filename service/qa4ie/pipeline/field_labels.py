"""Drops facts that contradict a table's header: the reader takes any large number beside a place for its population."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache

from qa4ie.pipeline.inverses import Fact
from qa4ie_model.entities import Entity

_LABEL_PATTERNS = {
    relation: re.compile(rf"\b(?:{words})", re.IGNORECASE)
    for relation, words in {
        "P1082": r"pop(?:ul|\b)|inhabitant|resident|people|persons|census|citizens",
        "P1083": "capacity|seat|spectator",
        "P1128": "employ|staff|headcount|workforce|worker|personnel|people|FTE",
        "P1198": "unemploy|jobless",
        "P2043": "length|long|distance|span",
        "P2044": "elev|alt|height|sea level",
        "P2046": "area|size|surface|km|sq|hectare|acre",
        "P2048": r"height|tall|ht\b",
        "P2139": "rev|sales|turnover|income",
    }.items()
}
_MAX_FIELD_LENGTH = 80  # characters before the value
_MAX_CAPTION_LENGTH = 500  # characters
# The forms in which the converters write a cell: "Permits: 5,214", or "Maine; 5,214" if the table has no header.
_FIELD_START = re.compile(r"(?:(?:^|; )(?P<label>(?:[^\s;:]+ ){0,7}[^\s;:]+): |; )[$€£¥₹]?\Z", re.MULTILINE)
_FIELD_END = re.compile(r"(?: [^\s;]+)?(?:;|\.?\r?$)", re.MULTILINE)
_GENERIC_LABEL = re.compile(r"(?:\W|\d|totals?|number|count|value|amount|estimate|est|FY|Q)*", re.IGNORECASE)


def remove_mislabelled_facts(text: str, entities: Sequence[Entity], facts: Sequence[Fact]) -> list[Fact]:
    """Return `facts` without those whose quantity occurs only in table cells that measure something else."""

    @cache
    def find_prose_lines() -> list[re.Match[str]]:
        return [line for line in re.finditer(".+", text) if "; " not in line[0] and not line[0].isspace()]

    def get_context(start: int) -> str:
        """Return the lines above the table, and the start of the row."""
        count = bisect_right(find_prose_lines(), start, key=lambda line: line.start())
        captions = [line[0][:_MAX_CAPTION_LENGTH] for line in find_prose_lines()[max(count - 2, 0) : count]]
        return " ".join([*captions, text[max(start - _MAX_CAPTION_LENGTH, 0) : start].rpartition("\n")[2]])

    def is_supported(relation: str, start: int, end: int) -> bool:
        field = _FIELD_END.match(text, end) and _FIELD_START.search(text, max(start - _MAX_FIELD_LENGTH, 0), start)
        if not field:
            return True
        label = field["label"] or ""
        description = get_context(start) if _GENERIC_LABEL.fullmatch(label) else label
        return _LABEL_PATTERNS[relation].search(description) is not None

    return [
        fact
        for fact in facts
        if fact.relation not in _LABEL_PATTERNS
        or any(is_supported(fact.relation, mention[0][0], mention[-1][1]) for mention in entities[fact.object].mentions)
    ]
