"""Compares a store's incrementally maintained index with one that is built from its documents and corrections."""

import json
import tempfile
from contextlib import closing
from pathlib import Path

from qa4ie.core.settings import Settings
from qa4ie.store.backup import restore_backup, write_backup
from qa4ie.store.database import Database
from qa4ie.store.sql import run_query

# Row numbers differ after a rebuild, so documents and corrections are identified by their ids.
_QUERIES = {
    "documents": "SELECT id, metadata, stored_at, date FROM documents",
    "terms": "SELECT id FROM document_terms LEFT JOIN documents ON number = document_terms.rowid",
    "corrections": "SELECT id, fact, body FROM corrections",
    "correction_keys": "SELECT key, id FROM correction_keys LEFT JOIN corrections ON number = correction",
    "anchors": """SELECT documents.id, corrections.id, anchors.body FROM anchors
        LEFT JOIN documents ON documents.number = document LEFT JOIN corrections ON corrections.number = correction""",
    "keys": "SELECT id, key, rank, node FROM entity_keys",
    "variants": "SELECT * FROM variants",
    "variant_names": "SELECT * FROM variant_names",
    "occurrences": """SELECT id, entity_index, is_visible, variant, node FROM occurrences
        LEFT JOIN documents ON number = document""",
    "nodes": "SELECT * FROM nodes",
    "names": "SELECT * FROM names",
    "facts": """SELECT digest, pair, subject, relation, object, confidence, implied, any_confidence, any_implied,
        review, first_seen, last_seen FROM facts""",
    "sources": """SELECT id, fact, confidence, is_stated, is_confident, review > 0, review % 2, sources.date,
        statements, evidence FROM sources LEFT JOIN documents ON documents.number = document""",
}


def dump_tables(database):
    with database.begin_read() as connection:
        return {name: sorted(map(_normalize_row, run_query(connection, query))) for name, query in _QUERIES.items()}


def _normalize_row(row):
    """The keys of a JSON object may be in any order."""
    return tuple(
        json.dumps(json.loads(c), sort_keys=True) if isinstance(c, bytes) and c.startswith(b"{") else c for c in row
    )


def assert_equals_rebuilt(database):
    """Restore a backup, which holds nothing derived, into a new store and compare every table."""
    with (
        tempfile.TemporaryDirectory() as name,
        closing(Database(Settings(data_dir=Path(name), database_url=None))) as rebuilt,
    ):
        write_backup(database, Path(name, "kb"), Path(name, "backup.zip"))
        restore_backup(rebuilt, Path(name, "kb"), Path(name, "backup.zip"))
        actual, expected = dump_tables(database), dump_tables(rebuilt)
    for table in _QUERIES:
        assert actual[table] == expected[table], table
