"""Merges extraction results: a restricted request for a stored text replaces only the facts in its scope."""

import json
from collections import Counter
from dataclasses import replace

from qa4ie.pipeline.entities import get_fragments
from qa4ie.pipeline.inverses import Fact
from qa4ie.pipeline.result import ExtractedEntity, ExtractionResult
from qa4ie.schemas.response import Qualifiers
from qa4ie.store.records import RequestOptions
from qa4ie_model.relations import INVERSE_FORMS, INVERSES, SYMMETRIC

_NON_CANONICAL_RELATIONS = frozenset(INVERSE_FORMS.values())


def canonicalize_triple(subject: int, relation: str, object_: int) -> tuple[int, str, int]:
    """Return the canonical form in which both a triple and its inverse are stored."""
    if relation in _NON_CANONICAL_RELATIONS or (relation in SYMMETRIC and subject > object_):
        return object_, INVERSES[relation], subject
    return subject, relation, object_


def serialize_qualifiers(qualifiers: Qualifiers) -> str:
    """Return JSON that is equal for equal qualifiers, whatever the order of their keys."""
    return json.dumps(qualifiers, sort_keys=True) if qualifiers else "{}"


def merge_results(
    old: ExtractionResult, new: ExtractionResult, options: RequestOptions, defaults: frozenset[str]
) -> ExtractionResult:
    """Merge `new` into `old`, preserving the entity indexes of `new`.

    Args:
        old: The stored result for the same text.
        new: The result of the restricted request.
        options: The restrictions of that request.
        defaults: The ids of the relations that are extracted when a request specifies none.

    Returns:
        The facts of `new`, and those of `old` that were outside the scope of the request.
    """
    extracted, index_map = _merge_entities(old, new)
    relations = defaults if options.relations is None else frozenset(options.relations)

    def is_in_scope(subject: int, relation: str | None, object_: int) -> bool:
        has_both_entities = subject < len(new.extracted_entities) and (
            object_ < len(new.extracted_entities) or extracted[object_].is_answer
        )
        return (
            relation in relations and has_both_entities and (options.subjects is None or extracted[subject].is_subject)
        )

    facts = list(new.facts)
    for fact in old.facts:
        subject, object_ = index_map[fact.subject], index_map[fact.object]
        if not (
            is_in_scope(subject, fact.relation, object_) or is_in_scope(object_, INVERSES.get(fact.relation), subject)
        ):
            facts.append(replace(fact, subject=subject, object=object_))
    facts.sort(key=lambda fact: -fact.confidence)
    # Keep the old versions, because part of the result was not recomputed.
    return ExtractionResult(tuple(extracted), tuple(facts), new.absent_subjects, old.versions, new.date or old.date)


def normalize_result(result: ExtractionResult) -> object:
    """Return a value that is equal for results that differ only in order or in the direction of inverse facts."""
    order = sorted(
        range(len(result.extracted_entities)),
        key=lambda index: list(map(get_fragments, result.extracted_entities[index].entity["mentions"])),
    )
    rank = {index: position for position, index in enumerate(order)}
    top_facts: dict[object, Fact] = {}
    for fact in result.facts:
        triple = canonicalize_triple(rank[fact.subject], fact.relation, rank[fact.object])
        top_facts.setdefault((triple, fact.inferred, serialize_qualifiers(fact.qualifiers)), fact)
    # The store assigns the key of an unlinked entity, so the one in the result does not matter.
    entities = [result.extracted_entities[index].entity | {"link_confidence": None, "key": None} for index in order]
    return entities, result.date, {key: (fact.confidence, fact.evidence) for key, fact in top_facts.items()}


def _merge_entities(old: ExtractionResult, new: ExtractionResult) -> tuple[list[ExtractedEntity], list[int]]:
    """Return the union of the entities, and the index in it of each old entity.

    An old entity maps to the new entity that shares most of its mentions.
    """
    index_by_mention = {
        get_fragments(mention): index for index, entity in enumerate(new.entities) for mention in entity["mentions"]
    }
    extracted, index_map, matched = list(new.extracted_entities), [], set()
    for previous in old.extracted_entities:
        mentions = previous.entity["mentions"]
        votes = Counter(
            index_by_mention[get_fragments(mention)]
            for mention in mentions
            if get_fragments(mention) in index_by_mention
        )
        if not votes:
            index_map.append(len(extracted))
            extracted.append(replace(previous, is_subject=False))
            continue
        ((index, _),) = votes.most_common(1)
        index_map.append(index)
        # The old link was chosen with more context. Only an explicit link or a new knowledge base overrides it.
        is_same = index not in matched and extracted[index].entity["type"] == previous.entity["type"]
        is_overridden = extracted[index].has_given_link or not (
            previous.has_given_link or _has_same_knowledge_base(old, new)
        )
        preferred = previous if is_same and not is_overridden else extracted[index]
        unmatched_mentions = [mention for mention in mentions if get_fragments(mention) not in index_by_mention]
        entity = preferred.entity | {
            "mentions": sorted(extracted[index].entity["mentions"] + unmatched_mentions, key=get_fragments)
        }
        extracted[index] = ExtractedEntity(
            entity,
            previous.is_answer and extracted[index].is_answer,
            extracted[index].is_subject,
            preferred.has_given_link,
        )
        matched.add(index)
    return extracted, index_map


def _has_same_knowledge_base(old: ExtractionResult, new: ExtractionResult) -> bool:
    return old.versions["kb"] == new.versions["kb"]
