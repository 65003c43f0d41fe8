"""An occurrence ties one entity of one document to a variant and a node."""

from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection

from qa4ie.pipeline.entity_keys import fold_lookup_name
from qa4ie.store.corrections.anchors import CorrectedDocument, MentionIndex
from qa4ie.store.identity.profiles import ProfileBuilder
from qa4ie.store.index.variants import Variant, build_moved_variant, build_variant
from qa4ie.store.records import Record
from qa4ie.store.sql import execute_many, run_query


class Occurrence(NamedTuple):
    """An entity that a correction moved has two: its original one is not visible, but still counts for grouping."""

    entity_index: int
    is_visible: int
    variant: int
    node: int = 0


def build_variants(document: CorrectedDocument) -> dict[tuple[int, int], Variant]:
    """Return the variant of each (entity index, is_visible). A date or number counts only if a fact has it."""
    record, result = document.record, document.result
    # The facts that reviews restored are no evidence, so that a review never regroups entities.
    profiles = ProfileBuilder(
        replace(result, facts=record.reading.facts), record.text, record.text_digest, record.threshold
    )
    used_indexes = {index for fact in result.facts for index in (fact.subject, fact.object)}
    variants = {}
    for index, extracted in enumerate(result.extracted_entities):
        if extracted.entity["key"] or index in used_indexes:
            target = document.move_targets.get(index)
            variants[index, int(target is None)] = build_variant(extracted, index, profiles)
            if target:
                variants[index, 1] = build_moved_variant(extracted.entity, target)
    return variants


def match_entities(previous: Record, document: CorrectedDocument) -> dict[int, int]:
    """Return the new index of each previous entity: by its mentions in the same text, and else by its name."""
    old_entities, new_entities = previous.reading.entities, document.result.entities
    if previous.text_digest == document.record.text_digest:
        mention_index = MentionIndex(new_entities)
        matches = ((index, mention_index.find_matches(entity)) for index, entity in enumerate(old_entities))
        return {index: new_indexes[0] for index, new_indexes in matches if new_indexes}
    indexes_by_name = {
        (e["type"], fold_lookup_name(e["name"])): i for i, e in enumerate(new_entities) if not e["kb_id"]
    }
    return {
        index: indexes_by_name[name]
        for index, entity in enumerate(old_entities)
        if not entity["kb_id"] and (name := (entity["type"], fold_lookup_name(entity["name"]))) in indexes_by_name
    }


def select_occurrences(connection: Connection, document_number: int) -> list[Occurrence]:
    query = "SELECT entity_index, is_visible, variant, node FROM occurrences WHERE document = ?"
    return sorted(map(Occurrence._make, run_query(connection, query, document_number)))


def replace_occurrences(connection: Connection, number: int, old: list[Occurrence], new: list[Occurrence]) -> None:
    delete = "DELETE FROM occurrences WHERE document = ? AND entity_index = ? AND is_visible = ?"
    execute_many(connection, delete, [(number, *occurrence[:2]) for occurrence in set(old) - set(new)])
    insert = "INSERT INTO occurrences VALUES (?, ?, ?, ?, ?)"
    execute_many(connection, insert, [(number, *occurrence) for occurrence in sorted(set(new) - set(old))])


def get_original_variants(occurrences: list[Occurrence]) -> dict[int, int]:
    """Return the variant that each entity index has without corrections."""
    return {occurrence.entity_index: occurrence.variant for occurrence in sorted(occurrences, reverse=True)}


def get_visible_nodes(occurrences: list[Occurrence]) -> dict[int, int]:
    return {occurrence.entity_index: occurrence.node for occurrence in occurrences if occurrence.is_visible}
