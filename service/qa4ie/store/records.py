"""The stored record of a document. Its JSON is persisted in databases and backups, so fields may only be added."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection

from qa4ie.pipeline.ontology import Ontology
from qa4ie.pipeline.result import ExtractionResult
from qa4ie.schemas.entity_types import CustomEntityType
from qa4ie.schemas.request import ExtractionRequest
from qa4ie.store.sql import select_column
from qa4ie_linker import Link
from qa4ie_model.entities import Entity


@dataclass(frozen=True, slots=True)
class RequestOptions:
    """The options that restricted a request, stored so that the extraction can be repeated."""

    relations: tuple[str, ...] | None = None
    subjects: tuple[str, ...] | None = None
    entities: tuple[Entity, ...] | None = None
    links: tuple[tuple[int, Link], ...] = ()

    @classmethod
    def from_request(cls, request: ExtractionRequest, ontology: Ontology) -> RequestOptions:
        requested_ids = ontology.resolve_relations(request.relations).requested_ids
        relations = None if requested_ids is None else tuple(sorted(requested_ids))
        return cls(relations, request.subjects, request.entities, tuple(request.links.items()))


DEFAULT_OPTIONS = RequestOptions()


@dataclass(frozen=True, slots=True)
class Record:
    id: str
    text: str | None
    text_digest: str
    metadata: dict[str, Any]
    pages: tuple[int, ...] | None
    options: tuple[RequestOptions, ...]  # of each request that contributed to the record, in order
    reading: ExtractionResult
    threshold: float  # the reader's threshold; facts above it are evidence of identity
    stored_at: str
    entity_types: tuple[str | CustomEntityType, ...] | None = None  # of the last request

    def get_result(self, options: RequestOptions) -> ExtractionResult | None:
        """Return the result of the last request, if it had `options` and is separable from earlier results."""
        if self.options == (options,):
            return self.reading
        if self.options[-1] != options or options.entities is not None:
            return None
        extracted, relations = self.reading.extracted_entities, options.relations
        facts = [fact for fact in self.reading.facts if options.subjects is None or extracted[fact.subject].is_subject]
        return self.reading.with_facts([fact for fact in facts if relations is None or fact.relation in relations])


RECORD_ADAPTER = TypeAdapter(Record)


def select_record(connection: Connection, number: int) -> Record:
    """Return the record of the stored document with row number `number`."""
    (body,) = select_column(connection, "SELECT record FROM documents WHERE number = ?", number)
    return RECORD_ADAPTER.validate_json(body)


def get_timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
