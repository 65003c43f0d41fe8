"""The Python API of the fact store. Each method validates and answers as the HTTP route that it names."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self, TypedDict, Unpack

from pydantic import BaseModel, ValidationError

from qa4ie.core.errors import SetupError
from qa4ie.core.settings import Settings
from qa4ie.schemas import graph
from qa4ie.schemas.facts import Review, StoredFact
from qa4ie.schemas.response import Qualifiers
from qa4ie.schemas.validation import validate_body
from qa4ie.store import changes, document_search, entities, lookup, traversal
from qa4ie.store.corrections import entities as entity_corrections
from qa4ie.store.corrections import facts as fact_corrections
from qa4ie.store.corrections import history
from qa4ie.store.corrections.corpus import iterate_corpus_rows
from qa4ie.store.pruning import prune_documents
from qa4ie.store.store import Store
from qa4ie_linker import Linker
from qa4ie_model.errors import ModelError


class ConfidenceOptions(TypedDict, total=False):
    threshold: float | None
    inferred: bool


class PageOptions(TypedDict, total=False):
    limit: int
    cursor: str | None


class FactFilters(ConfidenceOptions, total=False):
    """The filters of every query for facts. `docs/store.md` describes them."""

    relation: str | Sequence[str] | None
    inverses: bool
    review: graph.ReviewFilter | None
    valid_at: str | None
    since: str | None
    until: str | None


class PagedConfidenceOptions(ConfidenceOptions, PageOptions):
    pass


class PagedFactFilters(FactFilters, PageOptions, total=False):
    direction: graph.Direction


class EntityChanges(TypedDict, total=False):
    name: str | None
    kb_id: str | None
    note: str | None


class FactStore:
    """Queries and corrects stored facts. Create one with `qa4ie.open_store()`. Thread-safe.

    Results are dictionaries that equal the JSON of the HTTP responses. Every method raises `InputError` for an invalid
    argument or an unknown id, and `UnavailableError` if the database is unavailable.
    """

    def __init__(self, store: Store, linker: Linker) -> None:
        self._store, self._linker = store, linker

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the database connections."""
        self._store.close()

    def get_relations(self, entity: str, **options: Unpack[PagedFactFilters]) -> graph.LookupResponse:
        """GET /relations/{entity}: an entity, given by key, id or name, and one page of its facts."""
        return lookup.look_up_entity(self._store, self._linker.snapshot(), entity, _parse(graph.LookupQuery, options))

    def list_facts(
        self,
        *,
        entity: str | None = None,
        document: str | None = None,
        order: graph.FactOrder | None = None,
        **options: Unpack[PagedFactFilters],
    ) -> graph.FactPage:
        """GET /facts: one page of the facts that match the filters."""
        query = _parse(graph.FactsQuery, options, entity=entity, document=document, order=order)
        return lookup.list_facts(self._store, self._linker.snapshot(), query)

    def iterate_facts(
        self, *, entity: str | None = None, document: str | None = None, **options: Unpack[FactFilters]
    ) -> Iterator[StoredFact]:
        """GET /export: all facts that match the filters, lazily, each with up to 100 sources."""
        query = _parse(graph.FactsQuery, options, entity=entity, document=document)
        return lookup.iterate_facts(self._store, self._linker.snapshot(), **query.model_dump())

    def get_fact(self, id: str, **options: Unpack[PagedConfidenceOptions]) -> graph.FactResponse:
        """GET /facts/{id}: one fact with one page of its sources."""
        return lookup.get_fact(self._store, id, _parse(graph.FactQuery, options))

    def review_fact(self, id: str, review: Review | None, *, note: str | None = None) -> graph.CorrectedFact:
        """PATCH /facts/{id}: accept or reject a fact. None removes its review."""
        return fact_corrections.review_fact(self._store, id, _parse(graph.ReviewBody, {}, review=review, note=note))

    def add_fact(
        self,
        subject: str,
        relation: str,
        object: str | Mapping[str, Any],
        *,
        qualifiers: Qualifiers | None = None,
        document: str | None = None,
        note: str | None = None,
    ) -> graph.CorrectedFact:
        """POST /facts: add your own fact. `subject` is a key, and `object` a key or `{"value": …, "unit": …}`."""
        triple = {
            "subject": subject,
            "relation": relation,
            "object": dict(object) if isinstance(object, Mapping) else object,
        }
        body = _parse(graph.FactBody, triple, qualifiers=qualifiers, document=document, note=note)
        return fact_corrections.add_fact(self._store, self._linker.snapshot(), body)

    def delete_fact(self, id: str) -> None:
        """DELETE /facts/{id}: remove a fact that `add_fact` added."""
        fact_corrections.delete_fact(self._store, id)

    def search_entities(self, q: str | None = None, **options: Unpack[PageOptions]) -> graph.EntityPage:
        """GET /entities: stored entities by prefix or near spelling, or all of them."""
        query = _parse(graph.SearchQuery, options, q=q)
        with self._store.database.begin_read() as connection:
            return entities.search_entities(connection, query)

    def get_entity(self, key: str) -> graph.EntityResponse:
        """GET /entities/{key}: an entity with its names, former keys and namesakes."""
        with self._store.database.begin_read() as connection:
            return entities.describe_entity(connection, entities.get_node_by_key(connection, key))

    def merge_entities(self, keys: Sequence[str], *, note: str | None = None) -> graph.CorrectedEntity:
        """POST /entities/merge: merge entities, and return the one that remains."""
        return entity_corrections.merge_entities(self._store, _parse(graph.MergeBody, {}, keys=keys, note=note))

    def split_entity(self, key: str, documents: Sequence[str], *, note: str | None = None) -> graph.CorrectedEntity:
        """POST /entities/split: move the mentions in `documents` to a new entity, and return that."""
        body = _parse(graph.SplitBody, {}, key=key, documents=documents, note=note)
        return entity_corrections.split_entity(self._store, body)

    def update_entity(self, key: str, **changes: Unpack[EntityChanges]) -> graph.CorrectedEntity:
        """PATCH /entities/{key}: set `name`, `kb_id` or both. None restores the name, or removes the link."""
        body = _parse(graph.EntityBody, changes)
        return entity_corrections.update_entity(self._store, self._linker.snapshot(), key, body)

    def list_corrections(
        self, *, order: graph.ListOrder = "oldest", **options: Unpack[PageOptions]
    ) -> graph.CorrectionPage:
        """GET /corrections: one page of corrections."""
        query, ontology = _parse(graph.CorrectionsQuery, options, order=order), self._store.get_ontology(None)
        with self._store.database.begin_read() as connection:
            return history.list_corrections(connection, ontology, query)

    def iterate_corpus(self) -> Iterator[dict[str, Any]]:
        """GET /corrections?format=corpus: the corrected documents as rows for `qa4ie train` and `qa4ie evaluate`."""
        return iterate_corpus_rows(self._store.database)

    def undo_correction(self, id: str) -> None:
        """DELETE /corrections/{id}."""
        with self._store.begin_update() as update:
            history.undo_correction(update, id)

    def get_graph(
        self,
        entity: str,
        *,
        to: str | None = None,
        depth: int | None = None,
        limit: int = 200,
        **options: Unpack[FactFilters],
    ) -> graph.GraphResponse:
        """GET /graph: the neighbourhood of `entity`, or with `to` the shortest paths between the two."""
        query = _parse(graph.GraphQuery, options, entity=entity, to=to, depth=depth, limit=limit)
        return traversal.query_graph(self._store, self._linker.snapshot(), query)

    def list_documents(
        self,
        q: str | None = None,
        *,
        entity: str | None = None,
        order: graph.ListOrder = "oldest",
        **options: Unpack[PageOptions],
    ) -> graph.DocumentPage:
        """GET /documents: one page of documents. With `q`, those that have all its words and quoted phrases."""
        query = _parse(graph.DocumentsQuery, options, q=q, entity=entity, order=order)
        with self._store.database.begin_read() as connection:
            return document_search.list_documents(connection, query)

    def get_document(
        self, id: str, *, inverses: bool = False, **options: Unpack[ConfidenceOptions]
    ) -> graph.DocumentResponse:
        """GET /documents/{id}: a document's text, entities and triples."""
        return self._store.get_document(id, _parse(graph.DocumentQuery, options, inverses=inverses))

    def delete_document(self, id: str) -> None:
        """DELETE /documents/{id}."""
        self._store.delete_document(id)

    def list_changes(
        self, cursor: str | None = None, *, limit: int = 1000, **options: Unpack[ConfidenceOptions]
    ) -> graph.ChangePage:
        """GET /changes: the facts that were added, changed and removed after `cursor`. Without one, all facts."""
        return changes.list_changes(self._store, _parse(graph.ChangesQuery, options, cursor=cursor, limit=limit))

    def prune_documents(
        self, *, before: str | None = None, collection: str | None = None, dry_run: bool = False
    ) -> graph.PruneSummary:
        """Delete the documents that are dated before `before` and whose id starts with `collection` and "#".

        One of the two may be omitted. A document without a date counts by the time when it was stored.
        """
        query = _parse(graph.PruneQuery, {}, before=before, collection=collection, dry_run=dry_run)
        return prune_documents(self._store, query)


def open_store(data_dir: str | os.PathLike[str] | None = None, *, database_url: str | None = None) -> FactStore:
    """Open the fact store, without loading the reader. It may be in use by the service at the same time.

    Args:
        data_dir: The directory of the SQLite store and the knowledge base. By default, QA4IE_DATA_DIR or the user's
            data directory.
        database_url: A PostgreSQL URL. By default, QA4IE_DATABASE_URL.

    Returns:
        The store. Close it with `close()` or a `with` block.

    Raises:
        SetupError: An argument or environment variable is invalid, or the database cannot be opened.

    Example:
        >>> with qa4ie.open_store() as store:
        ...     store.list_facts(entity="Marie Curie", relation="place of birth")["facts"][0]["object"]["name"]
        'Warsaw'
    """
    arguments: dict[str, Any] = {"data_dir": data_dir, "database_url": database_url}
    try:
        settings = Settings(**{name: value for name, value in arguments.items() if value is not None})
        return FactStore(Store(settings), Linker(settings.data_dir))
    except ValidationError as validation_error:
        error = validation_error.errors()[0]
        field = str(error["loc"][0])
        name = field if arguments.get(field) else f"QA4IE_{field.upper()}"
        raise SetupError(f"{name}: {error['msg'].removeprefix('Value error, ')}.") from None
    except ModelError as error:
        raise SetupError(str(error)) from error


def _parse[Model: BaseModel](model: type[Model], options: Mapping[str, Any], **arguments: Any) -> Model:
    fields = {
        name: list(value) if isinstance(value, tuple) else value for name, value in {**options, **arguments}.items()
    }
    if "relation" in fields and issubclass(model, graph.FactFilterFields):
        relation = fields["relation"]
        fields["relation"] = [relation] if isinstance(relation, str) else relation or []
    return validate_body(model, fields)
