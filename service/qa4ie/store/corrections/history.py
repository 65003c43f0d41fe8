"""Lists and undoes corrections."""

from sqlalchemy import Connection

from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.pipeline.ontology import Ontology
from qa4ie.schemas.graph import CorrectionPage, CorrectionResponse, CorrectionsQuery
from qa4ie.store.corrections.records import CORRECTION_ADAPTER, Correction, find_correction_number
from qa4ie.store.cursors import NumberRange
from qa4ie.store.entities import load_nodes
from qa4ie.store.index.ids import compute_fact_id, get_node_key
from qa4ie.store.index.update import IndexUpdate, resolve_key
from qa4ie.store.records import select_record
from qa4ie.store.sql import run_query, select_column

_MAX_LISTED_DOCUMENTS = 20


def list_corrections(connection: Connection, ontology: Ontology, query: CorrectionsQuery) -> CorrectionPage:
    """Return one page of corrections."""
    numbers = NumberRange.from_cursor(query.cursor, query.order)
    statement = f"SELECT number, fact, body FROM corrections WHERE {numbers.build_sql('number')} LIMIT ?"
    rows = run_query(connection, statement, numbers.after, query.limit + 1)
    corrections = [
        _describe_correction(connection, ontology, number, digest, CORRECTION_ADAPTER.validate_json(body))
        for number, digest, body in rows[: query.limit]
    ]
    return CorrectionPage(
        corrections=corrections, next=str(rows[query.limit - 1][0]) if len(rows) > query.limit else None
    )


def undo_correction(update: IndexUpdate, id_: str) -> None:
    """Undo the correction with this id, or raise `InputError` if there is none."""
    if (number := find_correction_number(update.connection, id_)) is None:
        raise InputError(
            ErrorCode.UNKNOWN_CORRECTION, f"No correction has the id {id_[:200]!r}. GET /corrections lists them."
        )
    remove_correction(update, number)


def remove_correction(update: IndexUpdate, number: int) -> None:
    """Delete a correction with its anchors, and update the index."""
    connection = update.connection
    correction = update.remove_correction(number)
    for document in select_column(connection, "DELETE FROM anchors WHERE correction = ? RETURNING document", number):
        record = select_record(connection, document)
        update.stage_document(document, record, record)
    if correction.target and correction.source_key:
        redirected = filter(None, (find_correction_number(connection, id_) for id_ in correction.redirected))
        update.replace_key(get_node_key(correction.target), correction.source_key, list(redirected))
    update.apply()


def _describe_correction(
    connection: Connection, ontology: Ontology, number: int, digest: int, correction: Correction
) -> CorrectionResponse:
    keys = (
        [correction.source_key or "", get_node_key(correction.target)] if correction.target else list(correction.keys)
    )
    node_ids = [resolve_key(connection, key) for key in keys]
    nodes = load_nodes(connection, [node for node in node_ids if node is not None])
    query = "SELECT id FROM anchors JOIN documents ON number = document WHERE correction = ? ORDER BY document LIMIT ?"
    response = CorrectionResponse(
        id=correction.id,
        kind=correction.kind,
        created_at=correction.created_at,
        note=correction.note,
        entities=[None if node is None else nodes[node] for node in node_ids],
        documents=[id_.decode() for id_ in select_column(connection, query, number, _MAX_LISTED_DOCUMENTS)],
    )
    if correction.relation:
        # After a split, a review applies only through its anchors.
        query = """SELECT subject, relation, object FROM facts WHERE digest IN (SELECT ? UNION
            SELECT fact FROM anchors JOIN sources USING (document) WHERE correction = ? AND review / 2 = correction)
            ORDER BY digest <> ?, number LIMIT 1"""
        triples = run_query(connection, query, digest, number, digest)
        response["fact"] = next((compute_fact_id((s, relation.decode(), o)) for s, relation, o in triples), None)
        response["relation"] = {"id": correction.relation, "label": ontology.get_label(correction.relation)}
    else:
        response["keys"] = keys
    if correction.review:
        response["review"] = correction.review
    if correction.qualifiers is not None:
        response["qualifiers"] = correction.qualifiers
    if correction.name:
        response["name"] = correction.name
    return response
