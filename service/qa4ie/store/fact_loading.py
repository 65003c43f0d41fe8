"""Turns rows of `facts` into the facts of responses, with their nodes, statements and sources."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from pydantic_core import from_json
from sqlalchemy import Connection

from qa4ie.schemas.facts import FactSource, Node, Review, StoredFact
from qa4ie.schemas.graph import Direction
from qa4ie.store.entities import load_nodes
from qa4ie.store.facts import FactFilter, FactRow, Position
from qa4ie.store.index.ids import compute_fact_id
from qa4ie.store.index.summaries import parse_summary
from qa4ie.store.sql import run_index_ordered_query, run_query, select_in
from qa4ie.store.statements import MAX_STATEMENTS, build_statements
from qa4ie_model.relations import INVERSES, SYMMETRIC

MAX_LISTED_SOURCES = 5
INVERSE_ID_SUFFIX = "-inverse"
_REVIEWS: dict[int, Review] = {1: "accepted", -1: "rejected"}
_SOURCE_COLUMNS = "fact, confidence, document, is_stated, statements, evidence"


def load_facts(
    connection: Connection,
    rows: Sequence[FactRow],
    filters: FactFilter,
    max_sources: int = MAX_LISTED_SOURCES,
    queried_nodes: Collection[int] = (),
    direction: Direction = "both",
) -> list[StoredFact]:
    """Load the facts of `rows`, each with its `max_sources` most confident sources.

    A fact has the direction that `filters` names, and with `filters.inverses` its inverse follows it. A symmetric fact
    is oriented so that it has `direction` relative to `queried_nodes`.
    """
    nodes = load_nodes(connection, {node for row in rows for node in (row.subject, row.object)})
    counts, sources = _load_top_sources(connection, rows, filters, max_sources)
    facts = []
    for row in rows:
        fact = _build_fact(row, filters, nodes, counts[row.digest], sources.get(row.digest, []))
        queried_end, other_end = (row.object, row.subject) if direction == "in" else (row.subject, row.object)
        is_opposite = other_end in queried_nodes and queried_end not in queried_nodes
        inverse, named = INVERSES.get(row.relation), filters.relations
        is_inverse_requested = inverse in (filters.ontology.relations if named is None else named)
        if named is not None and row.relation not in named:
            facts.append(_invert_fact(fact, filters))
        elif filters.inverses and is_inverse_requested:
            inverse_fact = _invert_fact(fact, filters) | {"id": fact["id"] + INVERSE_ID_SUFFIX}
            facts += [fact, inverse_fact] if direction == "both" else [inverse_fact if is_opposite else fact]
        elif is_opposite and (row.relation in SYMMETRIC or (direction != "both" and is_inverse_requested)):
            facts.append(_invert_fact(fact, filters))
        else:
            facts.append(fact)
    return facts


def select_source_page(
    connection: Connection, row: FactRow, filters: FactFilter, after: Position | None, limit: int
) -> tuple[list[FactSource], Position | None]:
    """Return up to `limit` sources of a fact, most confident first, and the position of the last if more follow."""
    query = f"""SELECT {_SOURCE_COLUMNS} FROM sources WHERE fact = ? AND confidence >= ? AND is_stated >= ?
        AND (confidence, document) < (?, ?) ORDER BY confidence DESC, document DESC LIMIT ?"""
    rows = run_query(
        connection, query, row.digest, *_get_source_bounds(filters, row.review), *(after or (2.0, 0)), limit + 1
    )
    position = (rows[limit - 1][1], rows[limit - 1][2]) if len(rows) > limit else None
    return _build_sources(connection, rows[:limit]).get(row.digest, []), position


def count_listed_sources(row: FactRow, max_sources: int) -> int:
    """Return an upper bound of the number of sources that `load_facts` loads for `row`."""
    return min(max_sources, sum(group.source_count for group in parse_summary(row.summary)))


def _get_source_bounds(filters: FactFilter, review: int) -> tuple[float, int]:
    """Return the minimum `confidence` and `is_stated` of a source. Every source of an accepted fact counts."""
    return (0.0, 0) if review > 0 else (filters.threshold, int(not filters.inferred))


def _load_top_sources(
    connection: Connection, rows: Sequence[FactRow], filters: FactFilter, max_sources: int
) -> tuple[dict[int, int], dict[int, list[FactSource]]]:
    """Return the source count and the top sources of each fact, by digest."""
    counts, source_rows = {row.digest: 0 for row in rows}, list[Any]()
    condition = "confidence >= ? AND is_stated >= ?" + " AND document = ?" * (filters.document is not None)
    for bounds in {_get_source_bounds(filters, row.review) for row in rows}:
        parameters = bounds if filters.document is None else (*bounds, filters.document)
        selected = [row for row in rows if _get_source_bounds(filters, row.review) == bounds]
        large = {row.digest for row in selected if count_listed_sources(row, max_sources + 1) > max_sources}
        query = f"SELECT {_SOURCE_COLUMNS} FROM sources WHERE fact IN (??) AND {condition}"
        for source_row in run_query(connection, query, {row.digest for row in selected} - large, *parameters):
            counts[source_row[0]] += 1
            source_rows.append(source_row)
        if large:
            query = f"SELECT fact, count(*) FROM sources WHERE fact IN (??) AND {condition} GROUP BY fact"
            counts |= dict(run_query(connection, query, large, *parameters))
            source_rows += run_index_ordered_query(
                connection, _build_top_sources_query(connection, condition), large, *parameters, max_sources
            )
    return counts, _build_sources(connection, source_rows)


def _build_top_sources_query(connection: Connection, condition: str) -> str:
    scan = f"FROM sources WHERE fact = digests.value AND {condition} ORDER BY confidence DESC, document DESC LIMIT ?"
    if connection.dialect.name == "sqlite":
        tables = "json_each(?) AS digests CROSS JOIN sources"
        return f"SELECT {_SOURCE_COLUMNS} FROM {tables} WHERE number IN (SELECT number {scan})"
    return f"SELECT top.* FROM unnest(?::bigint[]) AS digests(value), LATERAL (SELECT {_SOURCE_COLUMNS} {scan}) AS top"


def _build_sources(connection: Connection, source_rows: Iterable[Sequence[Any]]) -> dict[int, list[FactSource]]:
    """A document's metadata is parsed once and shared by its sources."""
    source_rows = list(source_rows)
    query = "SELECT number, id, metadata, date FROM documents WHERE number IN (??)"
    documents = {
        number: (id_.decode(), from_json(metadata), date.decode() or None)
        for number, id_, metadata, date in select_in(connection, query, {row[2] for row in source_rows})
    }
    sources: dict[int, list[FactSource]] = {}
    for digest, confidence, number, is_stated, statements, evidence in source_rows:
        id_, metadata, date = documents[number]
        source = FactSource(
            document=id_, metadata=metadata, date=date, confidence=confidence, evidence=from_json(evidence)
        )
        if source_statements := from_json(statements):
            source["statements"] = source_statements
        if not is_stated:
            source["inferred"] = True
        sources.setdefault(digest, []).append(source)
    for fact_sources in sources.values():
        fact_sources.sort(key=lambda source: (-source["confidence"], source["document"]))
    return sources


def _build_fact(
    row: FactRow, filters: FactFilter, nodes: dict[int, Node], source_count: int, sources: list[FactSource]
) -> StoredFact:
    groups = parse_summary(row.summary)
    statements = build_statements(groups)[-MAX_STATEMENTS:]
    is_one_source = filters.document is not None and row.review <= 0 and bool(sources)
    fact = StoredFact(
        id=compute_fact_id((row.subject, row.relation, row.object)),
        subject=nodes[row.subject],
        relation={"id": row.relation, "label": filters.ontology.get_label(row.relation)},
        object=nodes[row.object],
        confidence=sources[0]["confidence"] if is_one_source else row.confidence,
        qualifiers=statements[-1] if statements else {},
        statements=statements,
        review=_REVIEWS.get(row.review),
        first_seen=row.first_seen,
        last_seen=row.last_seen,
        source_count=source_count,
        sources=sources,
    )
    if row.relation in filters.ontology.uncalibrated and row.review <= 0:
        fact["calibrated"] = False
    if row.stated_confidence < min(row.confidence, filters.threshold):
        fact["inferred"] = True
    if not all(group.source_count for group in groups):
        fact["added"] = True
    return fact


def _invert_fact(fact: StoredFact, filters: FactFilter) -> StoredFact:
    relation = INVERSES[fact["relation"]["id"]]
    label = filters.ontology.get_label(relation)
    return fact | {"subject": fact["object"], "relation": {"id": relation, "label": label}, "object": fact["subject"]}
