"""Merges, splits, renames and relinks entities."""

import re
import secrets
from collections.abc import Iterable

from sqlalchemy import Connection

from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.pipeline.entity_keys import make_local_key
from qa4ie.schemas.facts import Node
from qa4ie.schemas.graph import CorrectedEntity, EntityBody, MergeBody, SplitBody
from qa4ie.store import documents, entities
from qa4ie.store.corrections import records
from qa4ie.store.corrections.anchors import Anchor, insert_anchor
from qa4ie.store.corrections.history import remove_correction
from qa4ie.store.corrections.records import Correction
from qa4ie.store.corrections.view import load_document_view
from qa4ie.store.document_search import select_entity_documents
from qa4ie.store.index.ids import get_node_key
from qa4ie.store.index.update import IndexUpdate
from qa4ie.store.lookup import find_entries
from qa4ie.store.records import select_record
from qa4ie.store.sql import select_column
from qa4ie.store.store import Store
from qa4ie_linker import KnowledgeBase
from qa4ie_linker.types import WIKIDATA

_WIKIDATA_ID = re.compile(f"(?:{WIKIDATA}:)?(Q[0-9]{{1,18}})")


def merge_entities(store: Store, body: MergeBody) -> CorrectedEntity:
    """Merge entities into the linked one, or else the one with the most documents, or else the first.

    Raises:
        InputError: A key is unknown.
    """
    with store.begin_update() as update:
        connection = update.connection
        nodes = list(dict.fromkeys(entities.get_node_by_key(connection, key) for key in body.keys))
        ranked = sorted(
            entities.load_summaries(connection, nodes), key=lambda e: (not e["kb_id"], -e["document_count"])
        )
        keys = tuple(map(get_node_key, ranked))
        corrections = [Correction("merge", keys, body.note)] if len(keys) > 1 else []
        for correction in corrections:
            update.add_correction(correction)
        return _describe_result(update, keys[0], corrections)


def split_entity(store: Store, body: SplitBody) -> CorrectedEntity:
    """Move the mentions that some documents have of an entity to a new, unlinked entity, and return that.

    Raises:
        InputError: The entity or a document is unknown, a document does not name the entity, or no other one does.
    """
    with store.begin_update() as update:
        connection = update.connection
        node = entities.get_node_by_key(connection, body.key)
        (entity,) = entities.load_summaries(connection, [node])
        numbers = {documents.get_document_number(connection, id_): id_ for id_ in body.documents}
        if unrelated := numbers.keys() - set(select_entity_documents(connection, node)):
            detail = f"documents: {numbers[min(unrelated)][:200]!r} does not name this entity."
            raise InputError(ErrorCode.INVALID_REQUEST, detail)
        if len(numbers) == entity["document_count"] and not entity["kb_id"]:
            raise InputError(ErrorCode.INVALID_REQUEST, "documents: these are all that name the entity. Leave one out.")
        target = _make_target(entity, key=None)
        correction = Correction("split", note=body.note, source_key=get_node_key(entity), target=target)
        _move_mentions(update, update.add_correction(correction), node, numbers)
        return _describe_result(update, get_node_key(target), [correction])


def update_entity(store: Store, knowledge_base: KnowledgeBase, key: str, body: EntityBody) -> CorrectedEntity:
    """Set an entity's link, its name or both. Each is one correction.

    Raises:
        InputError: The entity or `kb_id` is unknown.
    """
    with store.begin_update() as update:
        connection = update.connection
        node = entities.get_node_by_key(connection, key)
        entity = entities.load_nodes(connection, [node])[node]
        key, corrections = get_node_key(entity), []
        if "kb_id" in body.model_fields_set and (body.kb_id or entity["kb_id"]):
            target = _find_link_target(connection, knowledge_base, entity, body.kb_id)
            if get_node_key(target) != key:
                corrections.append(_link_entity(update, node, entity, target, body.note))
                key = get_node_key(target)
        if body.name:
            corrections.append(Correction("rename", (key,), body.note, name=body.name))
            update.add_correction(corrections[-1])
        elif "name" in body.model_fields_set:
            _remove_renames(update, key)
        return _describe_result(update, key, corrections)


def _describe_result(update: IndexUpdate, key: str, corrections: Iterable[Correction]) -> CorrectedEntity:
    update.apply()
    entity = entities.describe_entity(update.connection, entities.get_node_by_key(update.connection, key))
    return CorrectedEntity(**entity, corrections=[correction.id for correction in corrections])


def _link_entity(update: IndexUpdate, node: int, entity: Node, target: Node, note: str | None) -> Correction:
    """An unlinked entity is merged into `target`, with its future documents.

    A wrong link moves only the present mentions, because a later document may really be about the old entry.
    """
    key, target_key = get_node_key(entity), get_node_key(target)
    if entity["kb_id"] is None:
        correction = Correction("link", (target_key, key), note, descriptions=(target,))
        update.add_correction(correction)
        return correction
    if not (document_numbers := select_entity_documents(update.connection, node)):
        raise InputError(
            ErrorCode.INVALID_REQUEST, "kb_id: no document names this entity, so it has no link to change."
        )
    query = "SELECT correction FROM correction_keys WHERE key = ?"
    stored = records.select_corrections(update.connection, "number", select_column(update.connection, query, node))
    redirected = {number: other.id for number, (_, other) in stored.items() if not other.is_merge}
    correction = Correction("link", note=note, source_key=key, target=target, redirected=tuple(redirected.values()))
    _move_mentions(update, update.add_correction(correction), node, document_numbers)
    update.replace_key(key, target_key, list(redirected))
    update.apply()
    return correction


def _move_mentions(update: IndexUpdate, correction_number: int, node: int, document_numbers: Iterable[int]) -> None:
    for number in document_numbers:
        record = select_record(update.connection, number)
        view = load_document_view(update.connection, number, record)
        moved = (view.document.result.extracted_entities[index] for index, other in view.nodes.items() if other == node)
        insert_anchor(update.connection, number, correction_number, Anchor(tuple(moved)))
        update.stage_document(number, record, record)


def _remove_renames(update: IndexUpdate, key: str) -> None:
    update.apply()
    node = entities.get_node_by_key(update.connection, key)
    key_ids = set(select_column(update.connection, "SELECT id FROM entity_keys WHERE node = ?", node))
    for number, correction in records.select_corrections_by_keys(
        update.connection, key_ids, is_about_fact=False
    ).items():
        if correction.kind == "rename":
            remove_correction(update, number)


def _find_link_target(connection: Connection, knowledge_base: KnowledgeBase, entity: Node, kb_id: str | None) -> Node:
    """Return the entry `kb_id`. An id that only stored documents have, or any Wikidata id, is accepted too."""
    if kb_id is None:
        return _make_target(entity, key=None)
    if len(entries := find_entries(knowledge_base, kb_id)) > 1:
        keys = ", ".join(str(entry["key"]) for entry in entries)
        raise InputError(ErrorCode.INVALID_REQUEST, f"kb_id: several entries have this id. Use a key: {keys}.")
    if entries:
        return entries[0]
    if match := _WIKIDATA_ID.fullmatch(kb_id):
        return _make_target(entity, key=f"{WIKIDATA}:{match[1]}")
    for stored in entities.load_nodes(connection, entities.find_by_id(connection, kb_id)).values():
        if stored["kb_id"]:
            return _make_target(entity, stored["key"]) | {"same_as": stored["same_as"]}
    raise InputError(
        ErrorCode.INVALID_REQUEST, f"kb_id: no knowledge base has {kb_id[:200]!r}. GET /kb/search finds ids."
    )


def _make_target(entity: Node, key: str | None) -> Node:
    """Describe a linked entity, or without `key` a new unlinked one. It has no name, which is a document's text."""
    source, _, id_ = (key or "").partition(":")
    return Node(
        key=key or make_local_key(secrets.token_hex()),
        name="",
        type=entity["type"],
        custom_type=None,
        kb_id=id_ or None,
        kb_label=None,
        kb_source=source or None,
        same_as=None,
        value=None,
        unit=None,
    )
