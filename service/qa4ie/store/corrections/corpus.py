"""Exports the corrected documents in the corpus format, which `qa4ie train` and `qa4ie evaluate` read."""

from collections.abc import Iterator
from typing import Any

from qa4ie.pipeline.entities import get_fragments
from qa4ie.pipeline.inverses import Fact
from qa4ie.store.corrections.view import DocumentView, load_document_view
from qa4ie.store.database import Database
from qa4ie.store.records import select_record
from qa4ie.store.sql import select_column

_SELECT_NEXT_DOCUMENT = "SELECT min(document) FROM anchors WHERE document > ?"


def iterate_corpus_rows(database: Database) -> Iterator[dict[str, Any]]:
    """Yield a row for each document that has a correction and its text, each from its own transaction."""
    number = 0
    while True:
        with database.begin_read() as connection:
            if (number := select_column(connection, _SELECT_NEXT_DOCUMENT, number)[0]) is None:
                return
            view = load_document_view(connection, number, select_record(connection, number))
        if view.document.record.text is not None:
            yield _build_row(view)


def _build_row(view: DocumentView) -> dict[str, Any]:
    """The format has no negative label. A rejected fact is one that is absent although its relation is `exhaustive`.

    The reader's unreviewed facts are `doubtful`, so that they count as neither true nor false.
    """
    document, result = view.document, view.document.result
    accepted = [*document.added_facts, *(fact for fact in result.facts if view.get_review(fact) > 0)]
    triples = {(fact.subject, fact.relation, fact.object): _serialize_fact(fact) for fact in accepted}
    unreviewed = {(f.subject, f.relation, f.object): _serialize_fact(f) for f in result.facts if not view.get_review(f)}
    return {
        "id": document.record.id,
        "text": document.record.text,
        "entities": [
            {
                "type": entity["type"],
                "mentions": [[offset for span in get_fragments(m) for offset in span] for m in entity["mentions"]],
                "kb_id": entity.get("same_as") or entity["kb_id"],
            }
            for entity in view.correct_entities(result.entities)
        ],
        "triples": list(triples.values()),
        "exhaustive": sorted({fact.relation for fact in result.facts if view.get_review(fact) < 0}),
        "doubtful": [triple for key, triple in unreviewed.items() if key not in triples],
    }


def _serialize_fact(fact: Fact) -> dict[str, Any]:
    evidence = [list(span) for span in fact.evidence]
    return {"subject": fact.subject, "relation": fact.relation, "object": fact.object, "evidence": evidence}
