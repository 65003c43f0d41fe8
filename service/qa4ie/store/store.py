"""The interface of the store for routes, commands and batch jobs."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from sqlalchemy import Connection

from qa4ie.core import limits
from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.core.metrics import STEP_SECONDS
from qa4ie.core.settings import Settings
from qa4ie.pipeline.ontology import Ontology
from qa4ie.pipeline.response_builder import build_response
from qa4ie.pipeline.result import MIN_STORED_CONFIDENCE, ExtractionResult
from qa4ie.schemas.entity_types import CustomEntityType
from qa4ie.schemas.graph import DocumentQuery, DocumentResponse
from qa4ie.schemas.relations import CustomRelation
from qa4ie.schemas.request import ExtractionRequest
from qa4ie.schemas.response import Response, Versions
from qa4ie.store import documents, relations
from qa4ie.store.corrections.cleanup import erase_orphaned_corrections
from qa4ie.store.corrections.view import load_document_view
from qa4ie.store.database import Database
from qa4ie.store.group_commit import GroupCommitter
from qa4ie.store.index.feed import append_fact_updates, expire_changes
from qa4ie.store.index.update import IndexUpdate
from qa4ie.store.ontology_cache import OntologyCache
from qa4ie.store.records import Record, RequestOptions

type Extraction = tuple[ExtractionRequest, ExtractionResult, Ontology]

_EXPIRY_INTERVAL_SECONDS = 1


class Store:
    """Stores documents, their facts, and the saved relations and entity types.

    Args:
        settings: Specifies the database, Redis and whether to store text.
        built_in: The reader's ontology. By default it is loaded from the reader's configuration.

    Raises:
        SetupError: The database cannot be opened, or a URL in `settings` is invalid.
    """

    def __init__(self, settings: Settings, built_in: Ontology | None = None) -> None:
        built_in = built_in or Ontology.from_reader_directory(settings.model)
        self.database = Database(settings)
        redis_url = settings.redis_url.get_secret_value() if settings.redis_url else None
        self.ontology_cache = OntologyCache(self.database, built_in, redis_url)
        self.stores_text = settings.store_text
        self._committer = GroupCommitter(self.save_results)
        self._next_expiry_time = 0.0

    def close(self) -> None:
        self.ontology_cache.close()
        self.database.close()

    def get_ontology(self, relations: Sequence[object] | None) -> Ontology:
        """Return the ontology, bypassing the cache if `relations` is given: another replica may have just saved one."""
        return self.ontology_cache.get_current(from_database=relations is not None)

    @contextmanager
    def begin_update(self) -> Iterator[IndexUpdate]:
        """Yield an index update in a write transaction, and apply and commit it on success."""
        with self.database.begin_write() as connection:
            update = IndexUpdate(connection)
            yield update
            update.apply()
            if time.monotonic() > self._next_expiry_time:
                expire_changes(connection)
                self._next_expiry_time = time.monotonic() + _EXPIRY_INTERVAL_SECONDS

    def save_result(self, request: ExtractionRequest, result: ExtractionResult, ontology: Ontology) -> Response:
        """Store an extraction result if `request.store` is set, and build the response.

        The calls that wait for the write lock share the next transaction.

        Args:
            request: The request that produced `result`.
            result: The output of the pipeline.
            ontology: The ontology used for the extraction.

        Returns:
            The response, with the entity keys that the store uses and the storage status.

        Raises:
            UnavailableError: The database is unreachable or its disk is full.
        """
        if _is_storable(request):
            return self._committer.submit((request, result, ontology))
        return _build_unstored_response(request, result, ontology)

    def save_results(self, extractions: Sequence[Extraction]) -> list[Response]:
        """Like `save_result` for each of `extractions` in order, but in one transaction: all are stored, or none."""
        saved: dict[int, documents.SavedResult] = {}
        if storable := [index for index, (request, _, _) in enumerate(extractions) if _is_storable(request)]:
            with STEP_SECONDS.labels("store").time(), self.begin_update() as update:
                saved = {index: self._save_extraction(update, *extractions[index]) for index in storable}
        if any(result.has_removed_text for result in saved.values()):
            self.database.erase_deleted_data(vacuum=False)
        return [
            _build_stored_response(request, saved[index], ontology)
            if index in saved
            else _build_unstored_response(request, result, ontology)
            for index, (request, result, ontology) in enumerate(extractions)
        ]

    def get_response_if_unchanged(
        self, request: ExtractionRequest, ontology: Ontology, versions: Versions
    ) -> Response | None:
        """Return the response from the stored record, or None if the extraction must run again."""
        is_below_storage_threshold = request.threshold is not None and request.threshold < MIN_STORED_CONFIDENCE
        if not request.store or request.new_relations or is_below_storage_threshold:
            return None
        with self.database.begin_read() as connection:
            _, document = documents.find_request_document(connection, request)
            if document is None or not self._is_current(document.record, request, versions):
                return None
            if (result := document.record.get_result(RequestOptions.from_request(request, ontology))) is None:
                return None
            result = load_document_view(connection, *document).correct_result(result)
        return _build_stored_response(request, documents.SavedResult("unchanged", document, result, False), ontology)

    def update_result(self, record: Record, result: ExtractionResult, ontology: Ontology) -> bool:
        """Replace the result of `record`. Returns False if the document has since changed or been deleted."""
        with self.begin_update() as update:
            existing = documents.find_document(update.connection, record.id)
            if existing is None or existing.record != record:
                return False
            result = replace(result, date=record.reading.date or result.date)
            result = documents.filter_storable_facts(
                result, ontology, _find_deleted_relations(update.connection, ontology)
            )
            documents.upsert_record(update, replace(record, reading=result, threshold=ontology.threshold), existing)
        return True

    def get_record(self, id_: str) -> Record:
        """Return the record of a document, or raise `InputError` if it is not stored."""
        with self.database.begin_read() as connection:
            return documents.get_document(connection, id_).record

    def get_document(self, id_: str, query: DocumentQuery) -> DocumentResponse:
        """Return a document with its corrected entities and triples, or raise `InputError` if it is not stored."""
        with self.database.begin_read() as connection:
            view = load_document_view(connection, *documents.get_document(connection, id_))
        record = view.document.record
        request = ExtractionRequest(text=record.text or "", id=id_, pages=record.pages, **query.model_dump())
        response = build_response(request, view.correct_result(view.document.result), self.ontology_cache.get_current())
        return DocumentResponse(
            id=record.id,
            metadata=record.metadata,
            date=record.reading.date,
            stored_at=record.stored_at,
            text=record.text,
            entities=response["entities"],
            triples=response["triples"],
            versions=response["versions"],
        )

    def delete_document(self, id_: str) -> None:
        """Delete a document and its facts, or raise `InputError` if it is not stored."""
        if not self.delete_documents([id_], lambda _: True):
            raise documents.make_not_found_error(id_)
        self.database.erase_deleted_data(vacuum=True)

    def delete_documents(self, ids: Sequence[str], is_selected: Callable[[Record], bool]) -> list[str]:
        """Delete the stored documents that `is_selected` accepts, and return their ids. The caller erases the files."""
        with self.begin_update() as update:
            deleted_ids = []
            for id_ in ids:
                if (document := documents.find_document(update.connection, id_)) and is_selected(document.record):
                    documents.delete_record(update, document)
                    deleted_ids.append(id_)
            if deleted_ids:
                self._erase_text(update)
        return deleted_ids

    def save_relation(self, relation: CustomRelation, *, allow_replace: bool) -> bool:
        """Save a custom relation.

        Args:
            relation: The definition to save.
            allow_replace: Whether it may replace a saved relation with the same id.

        Returns:
            True if the relation was created, False if it was replaced.

        Raises:
            InputError: The id or label is in use, or the limit on saved relations is reached.
        """
        with self.database.begin_write() as connection:
            saved = relations.list_relations(connection)
            others = [other for other in saved if other.id != relation.id or not allow_replace]
            if conflicting_id := self.ontology_cache.latest.with_saved(others).find_conflict(relation):
                detail = f"{relation.id!r} or {relation.label!r} already names the relation {conflicting_id}."
                raise InputError(ErrorCode.RELATION_CONFLICT, f"{detail} Choose another.")
            if len(others) >= limits.MAX_SAVED_RELATIONS:
                raise InputError(
                    ErrorCode.TOO_LARGE, f"The limit is {limits.MAX_SAVED_RELATIONS} saved relations. Remove one."
                )
            relations.upsert_relation(connection, relation)
            if any(other.id == relation.id and other.label != relation.label for other in saved):
                append_fact_updates(connection, "relation = ?", relation.id.encode())
        self.ontology_cache.notify_changed()
        return len(others) == len(saved)

    def delete_relation(self, id_: str, *, delete_facts: bool) -> None:
        """Delete a saved relation.

        Args:
            id_: The relation id.
            delete_facts: Whether to delete its stored facts too.

        Raises:
            InputError: The relation is unknown, or it has facts and `delete_facts` is false.
        """
        with self.begin_update() as update:
            if all(relation.id != id_ for relation in relations.list_relations(update.connection)):
                raise InputError(ErrorCode.NO_SUCH_RELATION, f"No saved relation has the id {id_[:200]!r}.")
            relations.delete_relation(update, id_, delete_facts=delete_facts)
        self.ontology_cache.notify_changed()

    def save_entity_type(self, type_: CustomEntityType, *, allow_replace: bool) -> bool:
        """Save a custom entity type. Returns True if it was created, and False if it was replaced.

        Raises:
            InputError: The id is in use and `allow_replace` is false, or the limit on saved types is reached.
        """
        with self.database.begin_write() as connection:
            saved_ids = {saved.id for saved in relations.list_entity_types(connection)}
            if type_.id in saved_ids and not allow_replace:
                raise InputError(
                    ErrorCode.ENTITY_TYPE_CONFLICT, f"The type {type_.id!r} is already saved. PUT changes it."
                )
            if len(saved_ids | {type_.id}) > limits.MAX_ENTITY_TYPES:
                detail = f"entity_types: the limit is {limits.MAX_ENTITY_TYPES} saved types. Remove one."
                raise InputError(ErrorCode.INVALID_REQUEST, detail)
            relations.upsert_entity_type(connection, type_)
        self.ontology_cache.notify_changed()
        return type_.id not in saved_ids

    def delete_entity_type(self, id_: str) -> None:
        """Delete a saved entity type. Stored entities keep their `custom_type`.

        Raises:
            InputError: The type is unknown, or a saved relation names it.
        """
        with self.database.begin_write() as connection:
            relations.delete_entity_type(connection, id_)
        self.ontology_cache.notify_changed()

    def _save_extraction(
        self, update: IndexUpdate, request: ExtractionRequest, result: ExtractionResult, ontology: Ontology
    ) -> documents.SavedResult:
        excluded_ids = {r.id for r in request.new_relations} | _find_deleted_relations(update.connection, ontology)
        update.changed_keys.clear()
        saved = documents.save_result(update, request, result, ontology, excluded_ids, self.stores_text)
        if saved.has_removed_text:
            self._erase_text(update)
        return saved._replace(
            result=load_document_view(update.connection, *saved.document).correct_result(saved.result)
        )

    def _erase_text(self, update: IndexUpdate) -> None:
        update.apply()
        erase_orphaned_corrections(update)
        self.database.request_erasure(update.connection)

    def _is_current(self, record: Record, request: ExtractionRequest, versions: Versions) -> bool:
        return (
            (record.text_digest, record.reading.versions) == (request.text_digest, versions)
            and (record.text is not None, record.entity_types) == (self.stores_text, request.entity_types)
            and request.metadata in (None, record.metadata)
            and request.pages in (None, record.pages)
            and request.date in (None, record.reading.date)
        )


def _is_storable(request: ExtractionRequest) -> bool:
    return request.store and bool(request.text.strip())


def _build_unstored_response(request: ExtractionRequest, result: ExtractionResult, ontology: Ontology) -> Response:
    response = build_response(request, result, ontology)
    if request.store and request.id is not None:
        detail = "The text is blank, so nothing was stored or replaced. DELETE /documents/{id} removes one."
        response["warnings"].append({"code": "blank-text", "detail": detail})
    return response


def _build_stored_response(request: ExtractionRequest, saved: documents.SavedResult, ontology: Ontology) -> Response:
    record = saved.document.record
    stored_request = replace(request, id=record.id, metadata=record.metadata, pages=record.pages)
    response = build_response(stored_request, saved.result, ontology)
    response["stored"] = saved.status
    if unsaved_ids := sorted(relation.id for relation in request.new_relations):
        detail = f"Facts of {', '.join(unsaved_ids)} were not stored. Save a relation: POST /ontology/relations."
        response["warnings"].append({"code": "relation-not-saved", "detail": detail})
    return response


def _find_deleted_relations(connection: Connection, ontology: Ontology) -> set[str]:
    """Return the ids of saved relations that were deleted after `ontology` was loaded."""
    return (
        ontology.saved.keys() - {relation.id for relation in relations.list_relations(connection)}
        if ontology.saved
        else set()
    )
