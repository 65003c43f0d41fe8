"""What a document says about each name: the facts about it, and the words next to its mentions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from qa4ie_linker.ranking.categories import OBJECT_TYPE_BY_RELATION, SUBJECT_TYPE_BY_RELATION
from qa4ie_linker.ranking.queries import LinkQuery
from qa4ie_linker.types import DocumentEntity, Fact

_START_DATE_RELATIONS = ("P569", "P571")  # date of birth, inception
_CONTAINMENT_RELATIONS = ("P131", "P17", "P159", "P27", "P1376")
_MAX_MENTIONS = 6
_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?![\ds])")
_LOCATIVE_BEFORE = re.compile(r"\b(?:in|near|across|outside|throughout) $", re.IGNORECASE)
_ARTICLE_BEFORE = re.compile(r"\bthe $", re.IGNORECASE)
_NOUN_AFTER = re.compile(
    r" (?!(?:and|are|as|at|but|by|for|from|ha[sdv]e?|in|is|of|on|or|said|says|that|to|was|were|when|wh[oi]\w*|will|"
    r"with|would|\w+ed)\b)[a-z]"
)
_STAFF_ROLE = (
    r"\b(?:[Oo]ur|[Mm]y) (?:[a-z-]+ ){0,2}(intern|trainee|apprentice|colleague|co-?worker|employee|hire|assistant|"
    r"receptionist|accountant|bookkeeper|analyst|engineer|developer|technician|contractor|driver|customer|client|"
    r"patient|student|tenant|landlord|neighbou?r|plumber|dentist)"
)
_STAFF_ROLE_BEFORE = re.compile(rf"{_STAFF_ROLE},? $")
_STAFF_ROLE_AFTER = re.compile(rf"(?:,| is| \() ?{_STAFF_ROLE}\b")


@dataclass(slots=True)
class Evidence:
    """Fractions are of the first few mentions."""

    locative_fraction: float
    article_fraction: float
    modifier_fraction: float
    quoted_fraction: float
    staff_role: str  # the "intern" of "our new intern, Ada Brenner"
    role_types: set[str] = field(default_factory=set)  # the entity types that its facts imply
    start_years: set[int] = field(default_factory=set)  # of birth or founding
    containers: list[LinkQuery] = field(default_factory=list)  # its stated places and countries


def collect_evidence(
    text: str, entities: Sequence[DocumentEntity], queries: Sequence[LinkQuery | None], facts: Sequence[Fact]
) -> dict[LinkQuery, Evidence]:
    """Return the evidence for each query. `queries` has one item per entity, and `facts` index both."""
    evidence = {query: _describe_mentions(text, query) for query in dict.fromkeys(queries) if query}
    for subject_index, relation, object_index in facts:
        subject, object_ = queries[subject_index], queries[object_index]
        if object_ and (role_type := OBJECT_TYPE_BY_RELATION.get(relation)):
            evidence[object_].role_types.add(role_type)
        if not subject:
            continue
        if role_type := SUBJECT_TYPE_BY_RELATION.get(relation):
            evidence[subject].role_types.add(role_type)
        if relation in _START_DATE_RELATIONS:
            evidence[subject].start_years.update(map(int, _YEAR.findall(" ".join(entities[object_index].names))))
        elif relation in _CONTAINMENT_RELATIONS and object_:
            evidence[subject].containers.append(object_)
    return evidence


def _describe_mentions(text: str, query: LinkQuery) -> Evidence:
    spans = query.spans[:_MAX_MENTIONS]
    locative = article = modifier = quoted = 0
    staff_role = ""
    for start, end in spans:
        if query.type == "PER" and (
            match := _STAFF_ROLE_BEFORE.search(text, max(start - 50, 0), start) or _STAFF_ROLE_AFTER.match(text, end)
        ):
            staff_role = match[1]
        before = text[max(start - 12, 0) : start]
        locative += bool(_LOCATIVE_BEFORE.search(before))
        article += bool(_ARTICLE_BEFORE.search(before))
        modifier += bool(_NOUN_AFTER.match(text, end))
        quoted += before.endswith(('"', "“", "‘", " '")) and any(mark in text[end : end + 2] for mark in "\"”’'")
    count = max(len(spans), 1)
    return Evidence(locative / count, article / count, modifier / count, quoted / count, staff_role)
