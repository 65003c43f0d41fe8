"""Builds the index of many documents at once, for a migration or a restore."""

from collections.abc import Iterator, Sequence

from sqlalchemy import Connection

from qa4ie.store.index.component import KeyRank
from qa4ie.store.index.entities import regroup_entities
from qa4ie.store.index.feed import restart_feed
from qa4ie.store.index.ids import compute_key_id
from qa4ie.store.index.occurrences import get_original_variants, replace_occurrences, select_occurrences
from qa4ie.store.index.terms import write_terms
from qa4ie.store.index.update import IndexUpdate
from qa4ie.store.records import Record, select_record
from qa4ie.store.sql import execute_many, run_query, select_column

# The unlinked keys that belong to a document's entities: entity index, key and `KeyRank`.
type OwnedKeys = Sequence[tuple[int, str, int]]

_BATCH_SIZE = 500
_INSERT_KEY = "INSERT INTO entity_keys SELECT ?, ?, id, ?, node FROM variants WHERE id = ? ON CONFLICT DO NOTHING"


class IndexBuilder:
    """Indexes documents in an empty index. Entities are grouped once, when all are known, and keep their keys."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.update = IndexUpdate(connection, write_feed=False)

    def add_document(self, number: int, record: Record, owned_keys: OwnedKeys | None = None) -> None:
        """Add a stored document, after its anchors. By default, its entities own the keys in its record."""
        if owned_keys is None:
            entities = enumerate(record.reading.entities)
            owned_keys = [(index, e["key"], KeyRank.CURRENT) for index, e in entities if e["key"] and not e["kb_id"]]
        occurrences = self.update.stage_document(number, record, None)
        self.update.write_variants()
        self.update.discard_staged_documents()
        replace_occurrences(self._connection, number, [], occurrences)
        variants = get_original_variants(occurrences)
        rows = [(compute_key_id(key), key.encode(), int(rank), variants[index]) for index, key, rank in owned_keys]
        execute_many(self._connection, _INSERT_KEY, rows)
        write_terms(self._connection, number, record, is_new=True)

    def finish(self) -> None:
        """Group the entities and write the facts."""
        self.update.write_variants()
        query, after = "SELECT id FROM variants WHERE id > ? AND base = 0 ORDER BY id LIMIT ?", -(2**63)
        while variant_ids := select_column(self._connection, query, after, _BATCH_SIZE):
            regroup_entities(
                self._connection,
                variant_ids,
                (),
                key_hints={},
                successors={},
                has_corrections=self.update.has_corrections,
            )
            after = variant_ids[-1]
        for number in iterate_document_numbers(self._connection):
            self.update.write_document(number, {})
        self.update.write_facts()
        restart_feed(self._connection)
        if self._connection.dialect.name == "postgresql":
            self._connection.exec_driver_sql(
                "ANALYZE facts, sources, nodes, names, variants, occurrences, document_terms"
            )


def rebuild_migrated_index(connection: Connection) -> None:
    """Index the documents of a store whose index tables a migration has just created."""
    builder = IndexBuilder(connection)
    for number in iterate_document_numbers(connection):
        record = select_record(connection, number)
        run_query(
            connection, "UPDATE documents SET date = ? WHERE number = ?", (record.reading.date or "").encode(), number
        )
        builder.add_document(number, record)
    builder.finish()


def select_owned_keys(connection: Connection, number: int) -> OwnedKeys:
    """Return what `IndexBuilder.add_document` needs to give a document's entities their present keys."""
    occurrences = select_occurrences(connection, number)
    indexes_by_variant = {variant: index for index, variant in get_original_variants(occurrences).items()}
    query = f"""SELECT variant, key, rank FROM entity_keys
        WHERE node IN (??) AND rank IN ({KeyRank.FORMER}, {KeyRank.CURRENT}) ORDER BY id"""
    rows = run_query(connection, query, {occurrence.node for occurrence in occurrences})
    return [
        (indexes_by_variant[variant], key.decode(), rank)
        for variant, key, rank in rows
        if variant in indexes_by_variant
    ]


def iterate_document_numbers(connection: Connection) -> Iterator[int]:
    query, after = "SELECT number FROM documents WHERE number > ? ORDER BY number LIMIT ?", 0
    while numbers := select_column(connection, query, after, _BATCH_SIZE):
        yield from numbers
        after = numbers[-1]
