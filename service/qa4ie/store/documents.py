"""Writes and reads the `documents` table. Functions that take a `Connection` run in the caller's transaction."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from pydantic_core import to_json
from sqlalchemy import ColumnElement, Connection, bindparam, func, select

from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.core.hashing import compute_digest
from qa4ie.pipeline.ontology import Ontology
from qa4ie.pipeline.result import MIN_STORED_CONFIDENCE, ExtractionResult
from qa4ie.schemas.request import ExtractionRequest
from qa4ie.schemas.response import ResponseEntity, StorageStatus
from qa4ie.store.corrections.cleanup import detach_corrections
from qa4ie.store.database import Database
from qa4ie.store.index.terms import get_searchable_texts, write_terms
from qa4ie.store.index.update import IndexUpdate
from qa4ie.store.merging import merge_results, normalize_result
from qa4ie.store.records import DEFAULT_OPTIONS, RECORD_ADAPTER, Record, RequestOptions, get_timestamp
from qa4ie.store.sql import run_query, select_column
from qa4ie.store.tables import documents

_COLUMNS = "id_digest, id, metadata, stored_at, model, kb, date, record"
_PLACEHOLDERS = ", ".join("?" * 8)

# A version column and its current value. It selects the documents stored with any other value.
type StaleFilter = tuple[Literal["model", "kb"], str]


class StoredDocument(NamedTuple):
    number: int
    record: Record


class SavedResult(NamedTuple):
    status: StorageStatus
    document: StoredDocument
    result: ExtractionResult  # the request's result, with the links that the record has
    has_removed_text: bool


def find_document(connection: Connection, id_: str) -> StoredDocument | None:
    query = "SELECT number, record FROM documents WHERE id_digest = ?"
    for number, body in run_query(connection, query, compute_digest(id_).encode()):
        return StoredDocument(number, RECORD_ADAPTER.validate_json(body))
    return None


def get_document(connection: Connection, id_: str) -> StoredDocument:
    """Return the document with this id, or raise `InputError` if it is not stored."""
    if (document := find_document(connection, id_)) is None:
        raise make_not_found_error(id_)
    return document


def get_document_number(connection: Connection, id_: str) -> int:
    """Return the row number of a document, or raise `InputError` if it is not stored."""
    query = "SELECT number FROM documents WHERE id_digest = ?"
    if not (numbers := select_column(connection, query, compute_digest(id_).encode())):
        raise make_not_found_error(id_)
    return int(numbers[0])


def find_request_document(connection: Connection, request: ExtractionRequest) -> tuple[str, StoredDocument | None]:
    """Return the id under which `request` is stored, and the document that has it now.

    Without an `id`, a text that is stored with other metadata or another date is a second document.
    """
    existing = find_document(connection, request.document_id)
    if request.id is not None or not (request.metadata or request.date):
        return request.document_id, existing
    second_id = compute_digest(request.text_digest, json.dumps([request.metadata or {}, request.date], sort_keys=True))
    second = find_document(connection, second_id)
    pairs = (
        ((existing.record.metadata, request.metadata), (existing.record.reading.date, request.date)) if existing else ()
    )
    if second or any(stored and given and stored != given for stored, given in pairs):
        return second_id, second
    return request.document_id, existing


def insert_record(connection: Connection, record: Record) -> int:
    """Insert a document without indexing it, and return its row number."""
    query = f"INSERT INTO documents ({_COLUMNS}) VALUES ({_PLACEHOLDERS}) RETURNING number"
    return int(select_column(connection, query, *_serialize_record(record))[0])


def upsert_record(update: IndexUpdate, record: Record, existing: StoredDocument | None) -> int:
    """Insert or replace a record, update the index, and return the row number.

    A replaced document keeps its row number, so `iterate_records` yields it only once.
    """
    connection = update.connection
    if existing is None:
        number, previous = insert_record(connection, record), None
    else:
        number, previous = existing
        query = f"UPDATE documents SET ({_COLUMNS}) = ({_PLACEHOLDERS}) WHERE number = ?"
        run_query(connection, query, *_serialize_record(record), number)
        if previous.text_digest != record.text_digest:
            detach_corrections(update, number, previous)
    if previous is None or get_searchable_texts(previous) != get_searchable_texts(record):
        write_terms(connection, number, record, is_new=previous is None)
    update.stage_document(number, record, previous)
    update.apply()
    return number


def delete_record(update: IndexUpdate, document: StoredDocument) -> None:
    """Delete a document, and stage the removal of its index rows."""
    detach_corrections(update, *document)
    update.stage_document(document.number, None, document.record)
    write_terms(update.connection, document.number, None, is_new=False)
    run_query(update.connection, "DELETE FROM documents WHERE number = ?", document.number)


def count_documents(database: Database, *, stale: StaleFilter | None = None) -> int:
    """Count all documents, or only those that match `stale`."""
    conditions = _build_conditions(stale)
    with database.begin_read() as connection:
        return connection.execute(select(func.count()).select_from(documents).where(*conditions)).scalar_one()


def iterate_records(database: Database, *, stale: StaleFilter | None = None) -> Iterator[Record]:
    """Yield all records, or only those that match `stale`, each from its own transaction."""
    conditions = _build_conditions(stale)
    query = select(documents.c.number, documents.c.record).where(documents.c.number > bindparam("after"), *conditions)
    query, after = query.order_by(documents.c.number).limit(1), 0
    while True:
        with database.begin_read() as connection:
            row = connection.execute(query, {"after": after}).first()
        if row is None:
            return
        after = row.number
        yield RECORD_ADAPTER.validate_json(row.record)


def filter_storable_facts(result: ExtractionResult, ontology: Ontology, unsaved_ids: set[str]) -> ExtractionResult:
    """Drop the facts below the storage threshold and those whose relation is in `unsaved_ids`."""
    min_confidence = min(MIN_STORED_CONFIDENCE, ontology.threshold)
    return result.with_facts(
        [f for f in result.facts if f.confidence >= min_confidence and f.relation not in unsaved_ids]
    )


def save_result(
    update: IndexUpdate,
    request: ExtractionRequest,
    result: ExtractionResult,
    ontology: Ontology,
    unsaved_ids: set[str],
    store_text: bool,
) -> SavedResult:
    """Store an extraction result, merging it with the stored one if the request is restricted.

    Omitted metadata, pages and date are retained only if the text is the same.
    """
    id_, existing = find_request_document(update.connection, request)
    options = RequestOptions.from_request(request, ontology)
    same_text = existing.record if existing and existing.record.text_digest == request.text_digest else None
    if same_text and request.date is None and same_text.reading.date:
        result = replace(result, date=same_text.reading.date)
    history = [o for o in same_text.options if o != options] if same_text and options != DEFAULT_OPTIONS else []
    combined = merge_results(same_text.reading, result, options, ontology.defaults) if same_text and history else result
    record = Record(
        id=id_,
        text=request.text if store_text else None,
        text_digest=request.text_digest,
        metadata=(same_text.metadata if same_text else {}) if request.metadata is None else request.metadata,
        pages=same_text.pages if same_text and request.pages is None else request.pages,
        options=(*history, options),
        reading=filter_storable_facts(combined, ontology, unsaved_ids),
        threshold=ontology.threshold,
        stored_at=get_timestamp(),
        entity_types=request.entity_types,
    )
    status: StorageStatus = "replaced" if existing else "created"
    if same_text and _get_comparable_content(same_text) == _get_comparable_content(record):
        status = "unchanged"
        record = replace(record, stored_at=same_text.stored_at)
    number = existing.number if existing and existing.record == record else upsert_record(update, record, existing)
    entities = list(map(_copy_mentions, combined.entities, result.entities, strict=False))
    has_removed_text = existing is not None and (
        same_text is None or (same_text.text, same_text.metadata) != (record.text, record.metadata)
    )
    return SavedResult(status, StoredDocument(number, record), result.with_entities(entities), has_removed_text)


def make_not_found_error(id_: str) -> InputError:
    return InputError(ErrorCode.UNKNOWN_DOCUMENT, f"No document has the id {id_[:200]!r}. GET /documents lists them.")


def _serialize_record(record: Record) -> list[bytes]:
    versions = record.reading.versions
    texts = record.stored_at, versions["model"], versions["kb"], record.reading.date or ""
    identity = compute_digest(record.id).encode(), record.id.encode(errors="replace")
    return [*identity, to_json(record.metadata), *(text.encode() for text in texts), RECORD_ADAPTER.dump_json(record)]


def _build_conditions(stale: StaleFilter | None) -> list[ColumnElement[bool]]:
    if stale is None:
        return []
    column, current_version = stale
    return [documents.c[column] != current_version]


def _copy_mentions(entity: ResponseEntity, source: ResponseEntity) -> ResponseEntity:
    return source if entity is source else entity | {"mentions": source["mentions"]}


def _get_comparable_content(record: Record) -> object:
    return record.text, to_json(record.metadata), record.pages, normalize_result(record.reading)
