"""Selects rows of `facts` by filter, in pages."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection

from qa4ie.pipeline.ontology import Ontology
from qa4ie.schemas.graph import Direction, FactOrder, ReviewFilter
from qa4ie.store.index.summaries import parse_summary
from qa4ie.store.merging import canonicalize_triple
from qa4ie.store.sql import run_index_ordered_query, run_query
from qa4ie.store.statements import is_valid_at
from qa4ie_model.relations import INVERSES, SYMMETRIC

type Position = tuple[float, int]  # the confidence and the number of a row

# `review <> 0` lets the planner use the partial index.
_REVIEW_CONDITIONS: dict[ReviewFilter | None, str] = {
    None: "review + 0 >= 0",
    "unreviewed": "review + 0 = 0",
    "accepted": "review <> 0 AND review = 1",
    "rejected": "review <> 0 AND review = -1",
}
_END_COLUMNS = {"out": ("subject",), "in": ("object",), "both": ("subject", "object")}


class FactRow(NamedTuple):
    confidence: float  # with inferred sources, if the filter includes them
    number: int
    digest: int
    subject: int
    relation: str
    object: int
    stated_confidence: float
    review: int
    first_seen: str
    last_seen: str
    summary: bytes

    @property
    def position(self) -> Position:
        return self.confidence, self.number


@dataclass(frozen=True)
class FactFilter:
    ontology: Ontology
    threshold: float
    relations: frozenset[str] | None = None  # ids as requested, which may be inverses of the stored ones
    document: int | None = None
    inferred: bool = False
    inverses: bool = False
    review: ReviewFilter | None = None
    valid_at: str | None = None
    since: str | None = None
    until: str | None = None

    @property
    def confidence_column(self) -> str:
        return "any_confidence" if self.inferred else "confidence"

    @property
    def columns(self) -> str:
        """The SQL columns of `FactRow`."""
        return (
            f"{self.confidence_column} AS sort_confidence, number, digest, subject, relation, object, "
            "confidence AS stated_confidence, review, first_seen, last_seen, summary"
        )

    def get_stored_relations(self) -> list[str]:
        return sorted({canonicalize_triple(0, relation, 1)[1] for relation in self.relations or ()})

    def build_condition(self, *, with_relations: bool = True) -> tuple[str, list[Any]]:
        """Return the SQL condition on `facts` and its parameters. `matches` must then check each row."""
        conditions = [f"{self.confidence_column} >= ?", _REVIEW_CONDITIONS[self.review]]
        parameters: list[Any] = [self.threshold]
        if self.relations is None and not self.inverses and self.review != "rejected":
            conditions.append("any_implied < ?" if self.inferred else "implied < ?")
            parameters.append(self.threshold)
        if self.relations is not None and with_relations:
            relations = self.get_stored_relations()
            conditions.append(f"relation IN ({', '.join('?' * len(relations))})")
            parameters += [relation.encode() for relation in relations]
        if self.document is not None:
            is_eligible = "(sources.confidence >= ? AND is_stated >= ?) OR sources.review % 2 = 1"
            conditions.append(f"digest IN (SELECT fact FROM sources WHERE document = ? AND ({is_eligible}))")
            parameters += [self.document, self.threshold, int(not self.inferred)]
        if self.since:  # a date of lower precision matches if it contains `since`
            conditions.append("(last_seen >= ? OR last_seen IN (?, ?))")
            parameters += [self.since[:length].encode() for length in (10, 7, 4)]
        if self.until:  # "~" sorts after every continuation of the date
            conditions.append("first_seen <= ?")
            parameters.append(f"{self.until}~".encode())
        return " AND ".join(conditions), parameters

    def matches(self, row: FactRow) -> bool:
        return self.valid_at is None or is_valid_at(parse_summary(row.summary), self.valid_at)


def to_fact_row(columns: Sequence[Any]) -> FactRow:
    confidence, number, digest, subject, relation, object_, stated, review, first_seen, last_seen, summary = columns
    dates = first_seen.decode(), last_seen.decode()
    return FactRow(confidence, number, digest, subject, relation.decode(), object_, stated, review, *dates, summary)


def select_page(
    connection: Connection,
    filters: FactFilter,
    order: FactOrder,
    after: Position | None,
    limit: int,
    nodes: Collection[int] | None = None,
    direction: Direction = "both",
) -> list[FactRow]:
    """Return the first `limit` matching facts that follow the position `after`. `nodes` restricts their ends."""
    rows: list[FactRow] = []
    while len(rows) < limit:
        batch = _select_candidates(connection, filters, order, after, limit, nodes, direction)
        rows += filter(filters.matches, batch)
        if len(batch) < limit:
            break
        after = batch[-1].position
    return rows[:limit]


def select_by_digests(connection: Connection, filters: FactFilter, digests: Collection[int]) -> list[FactRow]:
    """Return the facts that have these digests and match `filters`."""
    condition, parameters = filters.build_condition()
    query = f"SELECT {filters.columns} FROM facts WHERE digest IN (??) AND ({condition}) = TRUE"
    return list(filter(filters.matches, map(to_fact_row, run_query(connection, query, list(digests), *parameters))))


def select_top_facts(
    connection: Connection, filters: FactFilter, nodes: Collection[int], column: str, relation: str | None, limit: int
) -> list[FactRow]:
    """Return, for each of `nodes`, the `limit` most confident candidates that have it in `column`."""
    return _select_per_node(connection, filters, nodes, column, relation, "confidence", None, limit)


def get_search_columns(filters: FactFilter, direction: Direction) -> list[tuple[str, str | None]]:
    """Return the (column, stored relation) pairs in which to search for a node. None matches any relation."""
    columns = _END_COLUMNS[direction]
    opposite = _END_COLUMNS[{"out": "in", "in": "out", "both": "both"}[direction]]
    if filters.relations is None:
        invertible = {canonicalize_triple(0, r, 1)[1] for r in INVERSES} if filters.inverses else SYMMETRIC
        reversed_relations = [] if direction == "both" else [(opposite[0], relation) for relation in invertible]
        return [*((column, None) for column in columns), *reversed_relations]
    targets: list[tuple[str, str | None]] = []
    for requested in filters.relations:
        stored = canonicalize_triple(0, requested, 1)[1]
        search_columns = (
            _END_COLUMNS["both"] if requested in SYMMETRIC else columns if requested == stored else opposite
        )
        targets += [(column, stored) for column in search_columns]
    return list(dict.fromkeys(targets))


def _select_candidates(
    connection: Connection,
    filters: FactFilter,
    order: FactOrder,
    after: Position | None,
    limit: int,
    nodes: Collection[int] | None,
    direction: Direction,
) -> list[FactRow]:
    if nodes is None:
        condition, parameters = filters.build_condition()
        if order == "stored" or filters.document is not None or filters.review in ("accepted", "rejected"):
            condition = condition.replace("confidence >= ?", "confidence + 0 >= ?", 1)  # another index is better
        ordering, position = _build_ordering(filters, order, after)
        query = f"SELECT {filters.columns} FROM facts WHERE {condition} {ordering} LIMIT ?"
        return list(map(to_fact_row, run_query(connection, query, *parameters, *position, limit)))
    rows = {
        row
        for column, relation in get_search_columns(filters, direction)
        for row in _select_per_node(connection, filters, nodes, column, relation, order, after, limit)
    }
    if order == "stored":
        return sorted(rows, key=lambda row: row.number)[:limit]
    return sorted(rows, reverse=order == "confidence")[:limit]


def _select_per_node(
    connection: Connection,
    filters: FactFilter,
    nodes: Collection[int],
    column: str,
    relation: str | None,
    order: FactOrder,
    after: Position | None,
    limit: int,
) -> list[FactRow]:
    """Each node has its own index scan, so one with many facts costs no more than one with `limit`."""
    condition, parameters = filters.build_condition(with_relations=False)
    if relation is not None:
        condition += " AND relation = ?"
        parameters.append(relation.encode())
    ordering, position = _build_ordering(filters, order, after)
    scan = f"FROM facts WHERE {column} = ends.value AND {condition} {ordering} LIMIT ?"
    if connection.dialect.name == "sqlite":
        tables = "json_each(?) AS ends CROSS JOIN facts"
        query = f"SELECT {filters.columns} FROM {tables} WHERE number IN (SELECT number {scan})"
    else:
        query = (
            f"SELECT top.* FROM unnest(?::bigint[]) AS ends(value), LATERAL (SELECT {filters.columns} {scan}) AS top"
        )
    run = run_query if order == "stored" or filters.inferred else run_index_ordered_query
    return list(map(to_fact_row, run(connection, query, list(nodes), *parameters, *position, limit)))


def _build_ordering(filters: FactFilter, order: FactOrder, after: Position | None) -> tuple[str, Sequence[Any]]:
    """Return the SQL that continues a WHERE clause to start after a position and sort, and its parameters."""
    if order == "stored":
        return "AND number > ? ORDER BY number", [after[1] if after else 0]
    column = filters.confidence_column
    comparison, sort_order = ("<", "DESC") if order == "confidence" else (">", "ASC")
    start = f"AND ({column}, number) {comparison} (?, ?)" if after else ""
    return f"{start} ORDER BY {column} {sort_order}, number {sort_order}", after or ()
