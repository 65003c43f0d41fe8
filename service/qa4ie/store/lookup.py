"""Queries for facts: by entity, by filter and by id."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from sqlalchemy import Connection

from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.pipeline.ontology import Ontology
from qa4ie.schemas.facts import Node, StoredFact
from qa4ie.schemas.graph import (
    FactFilterFields,
    FactOrder,
    FactPage,
    FactQuery,
    FactResponse,
    FactsQuery,
    LookupQuery,
    LookupResponse,
)
from qa4ie.schemas.response import RelationRef
from qa4ie.schemas.validation import validate_body
from qa4ie.store import documents, entities
from qa4ie.store.cursors import parse_confidence_cursor
from qa4ie.store.fact_loading import INVERSE_ID_SUFFIX, count_listed_sources, load_facts, select_source_page
from qa4ie.store.facts import FactFilter, FactRow, Position, select_page, to_fact_row
from qa4ie.store.index.ids import FACT_ID_LENGTH, compute_fact_id, compute_key_id, get_fact_digest, get_node_key
from qa4ie.store.index.update import resolve_key
from qa4ie.store.sql import run_query
from qa4ie.store.store import Store
from qa4ie_linker import KnowledgeBase
from qa4ie_linker.knowledge_base import SearchResult

_MAX_SUGGESTIONS = 5
_MAX_SEARCH_NAME_LENGTH = 300
_STREAM_PAGE_FACTS = 1000
_STREAM_PAGE_SOURCES = 2000  # each may have its own metadata
_FACT_ID = re.compile(f"[0-9a-f]{{{FACT_ID_LENGTH}}}")


def look_up_entity(store: Store, knowledge_base: KnowledgeBase, entity: str, query: LookupQuery) -> LookupResponse:
    """Return an entity and one page of its facts, by descending confidence.

    Args:
        store: The fact store.
        knowledge_base: Resolves ids and names that no stored document uses.
        entity: A knowledge base id, an entity key or a name.
        query: The filters and the page.

    Returns:
        The matching entities, the relations that apply to the best match, the facts and the next cursor.

    Raises:
        InputError: `entity` or a relation is unknown, or the cursor is invalid.
    """
    filters = build_filter(store, query)
    with store.database.begin_read() as connection:
        matches = find_matches(connection, knowledge_base, entity)
        page = _load_page(connection, filters, "confidence", query, matches)
    best = next(iter(matches.values()))
    candidates = _propose_relations(best, knowledge_base, filters.ontology)
    return LookupResponse(entity=best, matches=list(matches.values()), candidates=candidates, **page)


def list_facts(store: Store, knowledge_base: KnowledgeBase, query: FactsQuery) -> FactPage:
    """Return one page of the facts that match `query`.

    Raises:
        InputError: The entity, the document or a relation is unknown, or the cursor is invalid.
    """
    filters = build_filter(store, query)
    with store.database.begin_read() as connection:
        filters, nodes = _resolve_scope(connection, knowledge_base, filters, query)
        return _load_page(connection, filters, _get_order(query), query, nodes)


def iterate_facts(
    store: Store,
    knowledge_base: KnowledgeBase,
    *,
    relations: Sequence[str] | None = None,
    max_sources: int = 100,
    **fields: Any,
) -> Iterator[StoredFact]:
    """Stream the stored facts that match the filters, in bounded memory.

    Args:
        store: The fact store.
        knowledge_base: Resolves `entity`.
        relations: Relation ids or labels. None selects all non-redundant relations.
        max_sources: The maximum number of sources listed per fact.
        **fields: The other filters of `FactsQuery`.

    Returns:
        An iterator that holds no transaction between items, so any thread may advance it.

    Raises:
        InputError: A filter is invalid or names something unknown. Raised by the call, not during iteration.
    """
    query = validate_body(FactsQuery, {"relation": list(relations or ()), **fields})
    filters, order = build_filter(store, query), _get_order(query)
    with store.database.begin_read() as connection:
        filters, nodes = _resolve_scope(connection, knowledge_base, filters, query)

    def generate_facts() -> Iterator[StoredFact]:
        after, page_size = None, _STREAM_PAGE_FACTS
        while True:
            with store.database.begin_read() as connection:
                rows = select_page(connection, filters, order, after, page_size, nodes, query.direction)
                totals = accumulate(count_listed_sources(row, max_sources) for row in rows)
                rows = rows[: max(sum(total <= _STREAM_PAGE_SOURCES for total in totals), 1)]
                page = load_facts(connection, rows, filters, max_sources)
            if not rows:
                return
            yield from page
            after, page_size = rows[-1].position, min(2 * len(rows), _STREAM_PAGE_FACTS)

    return generate_facts()


def get_fact(store: Store, fact_id: str, query: FactQuery) -> FactResponse:
    """Return one fact, whatever its confidence and review, with one page of its sources.

    Raises:
        InputError: No fact has this id, or the cursor is invalid.
    """
    after = parse_confidence_cursor(query.cursor)
    ontology = store.get_ontology(None)
    with store.database.begin_read() as connection:
        row, filters = select_fact(connection, ontology, fact_id, query.threshold, inferred=query.inferred)
        (fact,) = load_facts(connection, [row], filters, max_sources=1)
        fact["sources"], position = select_source_page(connection, row, filters, after, query.limit)
    return FactResponse(**fact, next=_format_cursor(position))


def select_fact(
    connection: Connection, ontology: Ontology, fact_id: str, threshold: float | None = None, *, inferred: bool = False
) -> tuple[FactRow, FactFilter]:
    """Return a fact's row and the filter for its sources, which is relaxed if it would exclude the fact itself."""
    stored_id = fact_id.removesuffix(INVERSE_ID_SUFFIX)
    threshold = ontology.threshold if threshold is None else threshold
    if _FACT_ID.fullmatch(stored_id):
        for filters in (FactFilter(ontology, threshold, inferred=inferred), FactFilter(ontology, 0.0, inferred=True)):
            query = f"SELECT {filters.columns} FROM facts WHERE digest = ?"
            for row in map(to_fact_row, run_query(connection, query, get_fact_digest(stored_id))):
                is_same = compute_fact_id((row.subject, row.relation, row.object)) == stored_id
                if is_same and row.confidence >= filters.threshold:
                    return row, filters
    detail = f"No fact has the id {fact_id[:200]!r}. A fact gets a new id when one of its entities is merged or split."
    raise InputError(ErrorCode.UNKNOWN_FACT, detail)


def build_filter(store: Store, fields: FactFilterFields) -> FactFilter:
    """Resolve the relations and defaults of `fields`. By default, `review=rejected` finds every rejected fact."""
    ontology = store.get_ontology(fields.relation or None)
    is_rejected = fields.review == "rejected"
    default_threshold = 0.0 if is_rejected else ontology.threshold
    return FactFilter(
        ontology,
        threshold=default_threshold if fields.threshold is None else fields.threshold,
        relations=frozenset(map(ontology.get_relation_id, fields.relation)) or None,
        inferred=fields.inferred or is_rejected,
        **fields.model_dump(include={"inverses", "review", "valid_at", "since", "until"}),
    )


def find_matches(connection: Connection, knowledge_base: KnowledgeBase, entity: str) -> dict[int, Node]:
    """Match by id or key, else by name. The knowledge base supplies names that no stored document uses."""
    entries = find_entries(knowledge_base, entity)
    stored = entities.find_by_id(connection, entity)
    if not stored and not entries:
        stored = entities.find_by_name(connection, entity)
        similar = knowledge_base.search(entity) if entity.strip() and len(entity) <= _MAX_SEARCH_NAME_LENGTH else []
        selected = [entry for entry in similar if entry.selected and (entry.match_type == "exact" or not stored)]
        if not stored and not any(entry.match_type == "exact" for entry in selected):
            near = entities.load_nodes(connection, entities.find_similar_nodes(connection, entity)[:_MAX_SUGGESTIONS])
            names = [*(node["name"] for node in near.values()), *(entry.link.label for entry in similar)]
            raise _make_unknown_entity_error(entity, list(dict.fromkeys(names))[:_MAX_SUGGESTIONS])
        entries = list(map(_convert_search_result, selected))
    entry_nodes = (resolve_key(connection, get_node_key(entry)) for entry in entries)
    matches = entities.load_nodes(connection, dict.fromkeys([*stored, *(node for node in entry_nodes if node)]))
    return matches or {compute_key_id(get_node_key(entry)): entry for entry in entries}


def find_entries(knowledge_base: KnowledgeBase, id_or_key: str) -> list[Node]:
    """Return the knowledge base entries that have this id or key."""
    source, _, id_ = id_or_key.partition(":")
    entries = knowledge_base.find_by_id(id_or_key) or [
        entry for entry in knowledge_base.find_by_id(id_) if entry.link.source == source
    ]
    return list(map(_convert_search_result, entries))


def _get_order(query: FactsQuery) -> FactOrder:
    return query.order or ("stored" if query.entity is None or query.document is not None else "confidence")


def _resolve_scope(
    connection: Connection, knowledge_base: KnowledgeBase, filters: FactFilter, query: FactsQuery
) -> tuple[FactFilter, dict[int, Node] | None]:
    if query.document is not None:
        filters = replace(filters, document=documents.get_document_number(connection, query.document))
    return filters, None if query.entity is None else find_matches(connection, knowledge_base, query.entity)


def _load_page(
    connection: Connection, filters: FactFilter, order: FactOrder, query: LookupQuery, nodes: dict[int, Node] | None
) -> FactPage:
    after, direction = parse_confidence_cursor(query.cursor), query.direction if nodes else "both"
    rows = select_page(connection, filters, order, after, query.limit + 1, nodes, direction)
    facts = load_facts(connection, rows[: query.limit], filters, queried_nodes=nodes or (), direction=direction)
    return FactPage(
        facts=facts, next=_format_cursor(rows[query.limit - 1].position if len(rows) > query.limit else None)
    )


def _format_cursor(position: Position | None) -> str | None:
    return None if position is None else f"{position[0]}_{position[1]}"


def _make_unknown_entity_error(entity: str, similar: list[str]) -> InputError:
    hint = f"Did you mean {', '.join(map(repr, similar))}?" if similar else "Extract a document that mentions it first."
    return InputError(ErrorCode.UNKNOWN_ENTITY, f"Unknown entity {entity[:200]!r}. {hint}", near=similar)


def _convert_search_result(entry: SearchResult) -> Node:
    link = entry.link
    return Node(
        key=f"{link.source}:{link.id}",
        name=link.label,
        type=entry.type or "MISC",
        custom_type=link.custom_type,
        kb_id=link.id,
        kb_label=link.label,
        kb_source=link.source,
        same_as=link.same_as,
        value=None,
        unit=None,
    )


def _propose_relations(node: Node, knowledge_base: KnowledgeBase, ontology: Ontology) -> list[RelationRef]:
    entries = knowledge_base.find_by_id(node["kb_id"]) if node["kb_id"] else []
    classes = next((entry.classes for entry in entries if entry.link.source == node["kb_source"]), ())
    types = {node["type"], node["custom_type"]}
    custom = [r for r in ontology.saved.values() if r.default and not types.isdisjoint(r.subjects)]
    proposed = ontology.propose_relations(node["type"], classes, None).relations
    return [RelationRef(id=r.id, label=r.label) for relations in (proposed, custom) for r in relations]
