"""Accepts, rejects, adds and removes facts."""

from sqlalchemy import Connection

from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.exporters.facts import to_node
from qa4ie.pipeline.inverses import Fact
from qa4ie.pipeline.ontology import Ontology
from qa4ie.schemas.dates import normalize_iso_date
from qa4ie.schemas.facts import Node
from qa4ie.schemas.graph import CorrectedFact, FactBody, ReviewBody, ValueBody
from qa4ie.store import documents, entities
from qa4ie.store.corrections.anchors import Anchor, insert_anchor
from qa4ie.store.corrections.history import remove_correction
from qa4ie.store.corrections.records import Correction, select_corrections
from qa4ie.store.corrections.view import load_document_view
from qa4ie.store.fact_loading import load_facts
from qa4ie.store.facts import FactRow
from qa4ie.store.index.ids import compute_fact_id, compute_key_id, get_node_key
from qa4ie.store.index.sources import group_facts_by_triple
from qa4ie.store.index.update import IndexUpdate, resolve_key
from qa4ie.store.lookup import find_entries, select_fact
from qa4ie.store.merging import canonicalize_triple
from qa4ie.store.records import select_record
from qa4ie.store.sql import select_column
from qa4ie.store.store import Store
from qa4ie_linker import KnowledgeBase

_MAX_ANCHORED_SOURCES = 100  # the review applies to the others through the keys of the fact's entities


def review_fact(store: Store, fact_id: str, body: ReviewBody) -> CorrectedFact:
    """Accept or reject a fact, or remove its reviews. Returns the fact.

    Raises:
        InputError: No fact has this id.
    """
    ontology = store.get_ontology(None)
    with store.begin_update() as update:
        connection = update.connection
        row, filters = select_fact(connection, ontology, fact_id)
        (before,) = load_facts(connection, [row], filters)
        correction = None
        if body.review is None:
            _remove_reviews(update, row)
        elif body.review != before["review"] or body.note:
            keys = get_node_key(before["subject"]), get_node_key(before["object"])
            correction = Correction("review", keys, body.note, row.relation, body.review)
            _anchor_review(update, update.add_correction(correction), row)
        update.apply()
        try:
            return _load_corrected_fact(connection, ontology, fact_id, correction)
        except InputError:  # only its acceptance had kept it, after another reader no longer found it
            return CorrectedFact(**before | {"review": None, "source_count": 0, "sources": []}, correction=None)


def add_fact(store: Store, knowledge_base: KnowledgeBase, body: FactBody) -> CorrectedFact:
    """Add a user's own fact, and return it. Adding it again with other qualifiers adds a statement.

    Raises:
        InputError: An entity, the relation or the document is unknown, or both ends are one entity.
    """
    ontology = store.get_ontology([body.relation])
    relation = ontology.get_relation_id(body.relation)
    qualifiers = body.qualifiers.to_qualifiers() if body.qualifiers else {}
    with store.begin_update() as update:
        connection = update.connection
        ends = [_resolve_end(connection, knowledge_base, end) for end in (body.subject, body.object)]
        subject, object_ = (resolve_key(connection, key) or compute_key_id(key) for key, _ in ends)
        if subject == object_:
            raise InputError(ErrorCode.INVALID_REQUEST, "subject and object are the same entity.")
        keys, descriptions = tuple(key for key, _ in ends), tuple(node for _, node in ends if node)
        correction = Correction("add", keys, body.note, relation, qualifiers=qualifiers, descriptions=descriptions)
        fact_id = compute_fact_id(canonicalize_triple(subject, relation, object_))
        if (
            not body.note
            and body.document is None
            and (existing := _find_equal_addition(connection, ontology, fact_id, correction))
        ):
            return _load_corrected_fact(connection, ontology, fact_id, existing)
        _anchor_addition(connection, update.add_correction(correction), subject, relation, object_, body.document)
        update.apply()
        return _load_corrected_fact(connection, ontology, fact_id, correction)


def delete_fact(store: Store, fact_id: str) -> None:
    """Remove a fact that a user added. What documents state of it stays.

    Raises:
        InputError: No fact has this id, or no user added it.
    """
    ontology = store.get_ontology(None)
    with store.begin_update() as update:
        row, _ = select_fact(update.connection, ontology, fact_id)
        stored = select_corrections(update.connection, "fact", [row.digest])
        if not (numbers := [number for number, (_, correction) in stored.items() if correction.kind == "add"]):
            detail = 'Only an added fact can be deleted. Reject this one: PATCH it with {"review": "rejected"}.'
            raise InputError(ErrorCode.EXTRACTED_FACT, detail)
        for number in numbers:
            remove_correction(update, number)


def _load_corrected_fact(
    connection: Connection, ontology: Ontology, fact_id: str, correction: Correction | None
) -> CorrectedFact:
    row, filters = select_fact(connection, ontology, fact_id)
    (fact,) = load_facts(connection, [row], filters)
    return CorrectedFact(**fact, correction=correction.id if correction else None)


def _anchor_review(update: IndexUpdate, correction_number: int, row: FactRow) -> None:
    query = "SELECT document FROM sources WHERE fact = ? ORDER BY confidence DESC, document DESC LIMIT ?"
    for number in select_column(update.connection, query, row.digest, _MAX_ANCHORED_SOURCES):
        record = select_record(update.connection, number)
        view = load_document_view(update.connection, number, record)
        facts = group_facts_by_triple(view.document, view.nodes)[row.subject, row.relation, row.object]
        insert_anchor(update.connection, number, correction_number, Anchor.from_facts(view.document.result, facts))
        update.stage_document(number, record, record)


def _remove_reviews(update: IndexUpdate, row: FactRow) -> None:
    """Each removal may uncover an earlier review that is anchored in a source."""
    query = "SELECT DISTINCT review / 2 FROM sources WHERE fact = ? AND review > 0"
    while True:
        stored = select_corrections(update.connection, "fact", [row.digest])
        numbers = {number for number, (_, correction) in stored.items() if correction.kind == "review"}
        if not (numbers := numbers.union(select_column(update.connection, query, row.digest))):
            return
        remove_correction(update, max(numbers))


def _find_equal_addition(
    connection: Connection, ontology: Ontology, fact_id: str, correction: Correction
) -> Correction | None:
    """Return the correction that makes a retried request redundant."""
    try:
        row, _ = select_fact(connection, ontology, fact_id)
    except InputError:
        return None
    stored = (other for _, other in select_corrections(connection, "fact", [row.digest]).values())
    equal = (other for other in stored if other.kind == "add" and other.qualifiers == correction.qualifiers)
    return next(equal, None) if row.review > 0 else None


def _anchor_addition(
    connection: Connection, correction_number: int, subject: int, relation: str, object_: int, document_id: str | None
) -> None:
    """Anchor an added fact in the given document, or else in the only one that names both ends."""
    if document_id is None:
        documents_of_node = "SELECT document FROM occurrences WHERE node = ? AND is_visible = 1"
        numbers = select_column(
            connection, f"{documents_of_node} INTERSECT {documents_of_node} LIMIT 2", subject, object_
        )
        if len(numbers) != 1:
            return
        number = numbers[0]
    else:
        number = documents.get_document_number(connection, document_id)
    view = load_document_view(connection, number, select_record(connection, number))
    result = view.document.result
    literals = {compute_key_id(get_node_key(to_node(e))): i for i, e in enumerate(result.entities) if not e["key"]}
    indexes = literals | {node: index for index, node in reversed(view.nodes.items())}
    if subject not in indexes or object_ not in indexes:
        raise InputError(ErrorCode.INVALID_REQUEST, "document: it does not name both the subject and the object.")
    fact = Fact(indexes[subject], relation, indexes[object_], 1.0, ())
    insert_anchor(connection, number, correction_number, Anchor.from_facts(result, [fact]))


def _resolve_end(
    connection: Connection, knowledge_base: KnowledgeBase, end: str | ValueBody
) -> tuple[str, Node | None]:
    """Return the key of a subject or object, and its description if it needs no document to exist."""
    if isinstance(end, ValueBody):
        value = _describe_value(end)
        if value["type"] == "VALUE":
            words = entities.load_nodes(connection, entities.find_by_name(connection, value["name"])).values()
            if key := next((node["key"] for node in words if node["type"] == "VALUE"), None):
                return key, None
        return get_node_key(value), value
    entries = find_entries(knowledge_base, end)
    if len(entries) == 1 and not entities.find_by_id(connection, end):
        return get_node_key(entries[0]), entries[0]
    (node,) = entities.load_nodes(connection, [entities.get_node_by_key(connection, end)]).values()
    return get_node_key(node), next(iter(find_entries(knowledge_base, node["key"] or "")), None)


def _describe_value(body: ValueBody) -> Node:
    value = body.value
    if isinstance(value, str):
        date = normalize_iso_date(value)
        type_, value = ("TIME", date) if date else ("VALUE", value)
        if body.unit:
            raise InputError(ErrorCode.INVALID_REQUEST, "object.unit: only a number has a unit.")
    else:
        type_, value = "NUM", int(value) if isinstance(value, float) and value.is_integer() else value
    return Node(
        key=None,
        name=f"{value} {body.unit or ''}".strip(),
        type=type_,
        custom_type=None,
        kb_id=None,
        kb_label=None,
        kb_source=None,
        same_as=None,
        value=None if type_ == "VALUE" else value,
        unit=body.unit,
    )
