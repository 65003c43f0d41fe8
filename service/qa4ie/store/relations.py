"""Queries for saved custom relations and entity types."""

from dataclasses import replace

from pydantic import TypeAdapter
from sqlalchemy import Connection

from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.schemas.entity_types import CustomEntityType
from qa4ie.schemas.relations import CustomRelation
from qa4ie.store import documents
from qa4ie.store.corrections.history import remove_correction
from qa4ie.store.corrections.records import CORRECTION_ADAPTER
from qa4ie.store.index.update import IndexUpdate
from qa4ie.store.records import select_record
from qa4ie.store.sql import run_query, select_column

CUSTOM_RELATION_ADAPTER = TypeAdapter(CustomRelation)
ENTITY_TYPE_ADAPTER = TypeAdapter(CustomEntityType)
_UPSERT = "INSERT INTO {} VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET definition = excluded.definition"


def list_relations(connection: Connection) -> list[CustomRelation]:
    definitions = select_column(connection, "SELECT definition FROM relations ORDER BY id")
    return list(map(CUSTOM_RELATION_ADAPTER.validate_json, definitions))


def list_entity_types(connection: Connection) -> list[CustomEntityType]:
    definitions = select_column(connection, "SELECT definition FROM entity_types ORDER BY id")
    return list(map(ENTITY_TYPE_ADAPTER.validate_json, definitions))


def upsert_relation(connection: Connection, relation: CustomRelation) -> None:
    run_query(
        connection, _UPSERT.format("relations"), relation.id.encode(), CUSTOM_RELATION_ADAPTER.dump_json(relation)
    )


def upsert_entity_type(connection: Connection, type_: CustomEntityType) -> None:
    run_query(connection, _UPSERT.format("entity_types"), type_.id.encode(), ENTITY_TYPE_ADAPTER.dump_json(type_))


def delete_relation(update: IndexUpdate, id_: str, *, delete_facts: bool) -> None:
    """Delete a relation and its corrections. Raises `InputError` if it has facts and `delete_facts` is false."""
    connection = update.connection
    if not delete_facts:
        (fact_count,) = select_column(connection, "SELECT count(*) FROM facts WHERE relation = ?", id_.encode())
        if fact_count:
            detail = f"Stored facts of {id_!r}: {fact_count:,}. Add ?delete_facts=true to delete them."
            raise InputError(ErrorCode.RELATION_IN_USE, detail)
    for number, body in run_query(connection, "SELECT number, body FROM corrections"):
        if CORRECTION_ADAPTER.validate_json(body).relation == id_:
            remove_correction(update, number)
    query = "SELECT DISTINCT document FROM facts JOIN sources ON fact = digest WHERE relation = ?"
    for number in select_column(connection, query, id_.encode()):
        record = select_record(connection, number)
        result = record.reading.with_facts([fact for fact in record.reading.facts if fact.relation != id_])
        documents.upsert_record(update, replace(record, reading=result), documents.StoredDocument(number, record))
    run_query(connection, "DELETE FROM relations WHERE id = ?", id_.encode())


def delete_entity_type(connection: Connection, id_: str) -> None:
    """Delete a saved type. Raises `InputError` if it is unknown or a saved relation names it."""
    if not run_query(connection, "DELETE FROM entity_types WHERE id = ? RETURNING id", id_.encode(errors="replace")):
        raise make_unknown_type_error(id_)
    for relation in list_relations(connection):
        if id_ in (*relation.subjects, *relation.objects):
            detail = f"The saved relation {relation.id!r} names the type {id_!r}. Change or delete that first."
            raise InputError(ErrorCode.ENTITY_TYPE_IN_USE, detail)


def make_unknown_type_error(id_: str) -> InputError:
    detail = f"No saved entity type has the id {id_[:200]!r}. GET /ontology/entity-types lists them."
    return InputError(ErrorCode.NO_SUCH_ENTITY_TYPE, detail)
