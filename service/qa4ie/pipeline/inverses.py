"""Resolves inverse, symmetric and redundant relations, so that each fact is reported in the requested directions."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from qa4ie.pipeline.redundancy import is_redundant
from qa4ie.schemas.response import Qualifiers
from qa4ie_linker import Link
from qa4ie_model.entities import Span
from qa4ie_model.relations import INVERSE_FORMS, INVERSES, SYMMETRIC

_SECOND_FORMS = frozenset(INVERSE_FORMS.values())

type _TripleKey = tuple[int, str, int]


@dataclass(frozen=True, slots=True)
class Fact:
    """A predicted triple. `subject` and `object` are entity indexes."""

    subject: int
    relation: str
    object: int
    confidence: float
    evidence: tuple[Span, ...]
    qualifiers: Qualifiers = field(default_factory=Qualifiers)
    inferred: bool = False  # the text suggests the fact without stating it


def merge_duplicates(facts: Iterable[Fact], confident_threshold: float) -> list[Fact]:
    """Return each triple once, by descending confidence. A fact and its inverse get the qualifiers of both.

    A stated fact supersedes an inferred one. Only the best form, and those at `confident_threshold`, give qualifiers.
    """
    facts_by_key: dict[_TripleKey, Fact] = {}
    qualifiers_by_key: dict[_TripleKey, Qualifiers] = {}
    for fact in sorted(facts, key=lambda fact: (fact.inferred, -fact.confidence)):
        key = fact.subject, fact.relation, fact.object
        inverse_key = fact.object, INVERSES.get(fact.relation, ""), fact.subject
        best = facts_by_key.get(key) or facts_by_key.get(inverse_key) or fact
        if fact.qualifiers and fact.confidence >= min(best.confidence, confident_threshold):
            qualifiers_by_key[key] = qualifiers_by_key[inverse_key] = fact.qualifiers | qualifiers_by_key.get(key, {})
        facts_by_key.setdefault(key, fact)
    for key in qualifiers_by_key.keys() & facts_by_key.keys():
        facts_by_key[key] = replace(facts_by_key[key], qualifiers=qualifiers_by_key[key])
    return sorted(facts_by_key.values(), key=lambda fact: -fact.confidence)


def resolve_inverses(
    facts: Sequence[Fact],
    *,
    known_relations: Container[str],
    relations: frozenset[str] | None,
    subjects: set[int] | None,
    inverses: bool,
    confident_threshold: float,
    links: Sequence[Link | None] = (),
) -> list[Fact]:
    """Add or remove the inverse and redundant forms of `facts`.

    Args:
        facts: The predicted facts, by descending confidence.
        known_relations: The ids of the reader's relations. Only these are added as inverses.
        relations: The relation ids in the request, if any.
        subjects: The entity indexes of the subjects in the request, if any.
        inverses: Whether to return both directions, and redundant facts. If false, a fact is returned once for each of
            its periods, even when two entities with the same link ("Poland", "Polish") both state it.
        confident_threshold: The confidence at which a fact always supersedes its redundant form.
        links: The knowledge base link of each entity.

    Returns:
        The facts to report, by descending confidence.
    """
    first_index_by_link: dict[Hashable, int] = {}
    canonical_index = {
        index: first_index_by_link.setdefault((link.source, link.id), index)
        for index, link in enumerate(links)
        if link and not inverses
    }
    facts_by_key: defaultdict[_TripleKey, list[Fact]] = defaultdict(list)
    for fact in sorted(facts, key=lambda fact: fact.inferred):
        subject = canonical_index.get(fact.subject, fact.subject)
        object_ = canonical_index.get(fact.object, fact.object)
        if subject == object_:
            continue
        _add_statement(facts_by_key[subject, fact.relation, object_], fact)
        inverse = INVERSES.get(fact.relation, "")
        if inverse in (known_relations if relations is None else relations) and (
            subjects is None or fact.object in subjects
        ):
            inverse_fact = replace(fact, subject=fact.object, relation=inverse, object=fact.subject)
            _add_statement(facts_by_key[object_, inverse, subject], inverse_fact)

    def is_omitted(key: _TripleKey, fact: Fact) -> bool:
        subject, relation, object_ = key
        if relation in SYMMETRIC:
            return subjects is None and subject > object_ and (object_, relation, subject) in facts_by_key
        if relations is not None:
            return False
        if relation in _SECOND_FORMS:
            return subjects is None and (object_, INVERSES[relation], subject) in facts_by_key

        def get_confidence(other_key: _TripleKey) -> float:
            # A requested subject keeps its facts, whatever is returned about their objects.
            if other_key not in facts_by_key or (subjects is not None and other_key[0] != subject):
                return -1
            other = facts_by_key[other_key][0]
            return -1 if other.inferred and not fact.inferred else other.confidence

        # An uncertain "father" must not supersede a confident "child": filtering by confidence would lose both.
        return is_redundant(key, min(fact.confidence, confident_threshold), get_confidence)

    retained = (
        fact
        for key, statements in facts_by_key.items()
        if inverses or not is_omitted(key, statements[0])
        for fact in statements
    )
    return sorted(retained, key=lambda fact: -fact.confidence)


def _add_statement(statements: list[Fact], fact: Fact) -> None:
    """Add `fact` to the more confident `statements` of its triple, if it is the first or has new qualifiers."""
    if not statements:
        statements.append(fact)
    elif fact.qualifiers and fact.inferred == statements[0].inferred:
        if not statements[0].qualifiers:
            statements[0] = replace(statements[0], qualifiers=fact.qualifiers)
        elif not any(fact.qualifiers.items() <= other.qualifiers.items() for other in statements):
            statements.append(fact)
