"""Deletes documents by date or collection."""

from collections.abc import Iterator

from qa4ie.schemas.graph import PruneQuery, PruneSummary
from qa4ie.store.database import Database
from qa4ie.store.sql import run_query
from qa4ie.store.store import Store

_SCAN_BATCH_SIZE = 1000
_DELETE_BATCH_SIZE = 50  # per transaction, so that other writers wait only briefly
_MAX_LISTED_DOCUMENTS = 20


def prune_documents(store: Store, query: PruneQuery) -> PruneSummary:
    """Delete the documents that match all filters of `query`, or with `dry_run` only count them."""
    summary = PruneSummary(document_count=0, documents=[], dry_run=query.dry_run)
    for ids in _iterate_id_batches(store.database, query):
        if not query.dry_run:
            # A document may have been replaced since the scan.
            ids = store.delete_documents(ids, lambda r: _is_match(query, r.id, r.reading.date or r.stored_at))
        summary["document_count"] += len(ids)
        summary["documents"] = [*summary["documents"], *ids][:_MAX_LISTED_DOCUMENTS]
    if not query.dry_run:
        store.database.erase_deleted_data(vacuum=True)
    return summary


def _iterate_id_batches(database: Database, query: PruneQuery) -> Iterator[list[str]]:
    statement, after = "SELECT number, id, date, stored_at FROM documents WHERE number > ? ORDER BY number LIMIT ?", 0
    while True:
        with database.begin_read() as connection:
            rows = run_query(connection, statement, after, _SCAN_BATCH_SIZE)
        if not rows:
            return
        after = rows[-1][0]
        ids = [
            id_.decode()
            for _, id_, date, stored_at in rows
            if _is_match(query, id_.decode(), (date or stored_at).decode())
        ]
        yield from (ids[start : start + _DELETE_BATCH_SIZE] for start in range(0, len(ids), _DELETE_BATCH_SIZE))


def _is_match(query: PruneQuery, document_id: str, date: str) -> bool:
    """A document dated only "2024" is not before "2024-06"."""
    is_old = query.before is None or date[: len(query.before)] < query.before[: len(date)]
    return is_old and (query.collection is None or document_id.startswith(f"{query.collection}#"))
