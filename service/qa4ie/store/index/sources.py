"""Derives the rows of `sources` from one document."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from pydantic_core import to_json
from sqlalchemy import Connection

from qa4ie.pipeline.inverses import Fact
from qa4ie.pipeline.response_builder import build_passages
from qa4ie.store.corrections.anchors import CorrectedDocument
from qa4ie.store.index.facts import FactChanges
from qa4ie.store.index.ids import Triple, compute_fact_id, get_fact_digest
from qa4ie.store.index.summaries import SourceGroup
from qa4ie.store.merging import canonicalize_triple, serialize_qualifiers
from qa4ie.store.sql import execute_many, run_query, select_in

_COLUMNS = "confidence, is_stated, is_confident, review, date, statements, evidence"


class _SourceRow(NamedTuple):
    confidence: float
    is_stated: int
    is_confident: int
    review: int
    date: bytes
    statements: bytes
    evidence: bytes


def group_facts_by_triple(document: CorrectedDocument, nodes: Mapping[int, int]) -> dict[Triple, list[Fact]]:
    """Return the document's facts under their stored triples. `nodes` has the node of each entity index."""
    facts_by_triple = defaultdict(list)
    for fact in document.result.facts:
        # Distinct entities can share a node, as "Poland" and "Polish" do. Skip the resulting self-loops.
        if nodes[fact.subject] != nodes[fact.object]:
            facts_by_triple[canonicalize_triple(nodes[fact.subject], fact.relation, nodes[fact.object])].append(fact)
    return facts_by_triple


def write_sources(
    connection: Connection,
    number: int,
    document: CorrectedDocument | None,
    nodes: Mapping[int, int],
    changes: FactChanges,
    *,
    is_new: bool,
) -> None:
    """Replace the sources of the document with row number `number`, and note the affected facts in `changes`."""
    new_rows = {}
    if document:
        for triple, facts in group_facts_by_triple(document, nodes).items():
            digest = get_fact_digest(compute_fact_id(triple))
            new_rows[digest] = triple, _build_row(document, facts)
    query = f"SELECT number, fact, {_COLUMNS} FROM sources WHERE document = ?"
    outdated_numbers = []
    for source_number, digest, *columns in () if is_new else run_query(connection, query, number):
        if digest in new_rows and new_rows[digest][1] == tuple(columns):
            del new_rows[digest]
        else:
            outdated_numbers.append(source_number)
            changes.stale.add(digest)
    select_in(connection, "DELETE FROM sources WHERE number IN (??)", outdated_numbers)
    insert = f"INSERT INTO sources (document, fact, {_COLUMNS}) VALUES ({', '.join('?' * 9)})"
    execute_many(connection, insert, [(number, digest, *row) for digest, (_, row) in new_rows.items()])
    for digest, (triple, row) in new_rows.items():
        changes.triples[digest], date = triple, row.date.decode()
        changes.added_sources[digest].append(
            SourceGroup(
                row.is_confident, row.is_stated, row.statements.decode(), row.confidence, date, date, row.review, 1
            )
        )


def _build_row(document: CorrectedDocument, facts: list[Fact]) -> _SourceRow:
    record = document.record

    def get_reliability(fact: Fact) -> tuple[bool, bool]:
        return fact.confidence >= record.threshold, not fact.inferred

    top_fact = max(facts, key=lambda fact: (get_reliability(fact), fact.confidence))
    is_confident, is_stated = reliability = get_reliability(top_fact)
    statements = {
        serialize_qualifiers(fact.qualifiers)
        for fact in facts
        if fact.qualifiers and get_reliability(fact) == reliability
    }
    return _SourceRow(
        confidence=float(top_fact.confidence),
        is_stated=int(is_stated),
        is_confident=int(is_confident),
        review=max(map(document.get_review, facts)),
        date=(record.reading.date or record.stored_at).encode(),
        statements=f"[{','.join(sorted(statements))}]".encode(),
        evidence=to_json(build_passages(record.text, top_fact.evidence, record.pages)),
    )
