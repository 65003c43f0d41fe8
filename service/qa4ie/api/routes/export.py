"""GET /export for stored facts, and POST /export to convert extraction responses."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi import Response as HttpResponse
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic_core import SchemaValidator
from starlette.concurrency import run_in_threadpool

from qa4ie.api.bodies import JSON_MEDIA_TYPE, parse_media_type, read_json_bytes
from qa4ie.api.dependencies import PipelineDependency, StoreDependency
from qa4ie.api.openapi import PROBLEM_RESPONSES
from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.exporters.facts import convert_responses
from qa4ie.exporters.formats import FORMATS_BY_MEDIA_TYPE, ExportFormat, export_facts
from qa4ie.schemas.facts import StoredFact
from qa4ie.schemas.graph import FactFilterFields
from qa4ie.schemas.response import Response
from qa4ie.store.lookup import iterate_facts

router = APIRouter(tags=["store"], responses=PROBLEM_RESPONSES)

EXPORT_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"content": {format_.media_type: {} for format_ in ExportFormat}}
}
_QUALITY_VALUE = re.compile(r";\s*q=([01](?:\.\d*)?)")
_RESPONSES_BODY = {
    "required": True,
    "content": {JSON_MEDIA_TYPE: {"schema": {"type": "array", "items": {"$ref": "#/components/schemas/Response"}}}},
}


class ExportQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt filter must not export everything

    format: ExportFormat | None = Field(None, description="Defaults to the format in `Accept`, or JSON Lines.")
    provenance: bool = Field(True, description="Whether RDF carries each fact's confidence and sources.")

    def build_response(self, request: Request, facts: Iterable[StoredFact]) -> HttpResponse:
        return stream_export(
            facts, self.format or get_accepted_format(request) or ExportFormat.JSONL, provenance=self.provenance
        )


class FilteredExportQuery(FactFilterFields, ExportQuery):
    entity: str | None = Field(None, description="Only facts about this id, key or name.")
    document: str | None = Field(None, description="Only facts of the document with this id.")


@router.get("/export", response_class=StreamingResponse, responses=EXPORT_RESPONSES)
def export_stored_facts(
    request: Request,
    store: StoreDependency,
    pipeline: PipelineDependency,
    query: Annotated[FilteredExportQuery, Query()],
) -> HttpResponse:
    """Streams the stored facts."""
    facts = iterate_facts(store, pipeline.linker.snapshot(), **query.model_dump(exclude=set(ExportQuery.model_fields)))
    return query.build_response(request, facts)


@router.post(
    "/export",
    response_class=StreamingResponse,
    responses=EXPORT_RESPONSES,
    openapi_extra={"requestBody": _RESPONSES_BODY},
)
async def export_responses(request: Request, query: Annotated[ExportQuery, Query()]) -> HttpResponse:
    """Converts a list of `/extract` responses to another format. It extracts and stores nothing."""
    responses = await run_in_threadpool(_parse_responses, await read_json_bytes(request))
    return query.build_response(request, convert_responses(responses))


def get_accepted_format(request: Request) -> ExportFormat | None:
    """Returns the export format that `Accept` prefers, or None if it prefers JSON or lists no supported format."""
    offers = [
        (float(match[1]) if (match := _QUALITY_VALUE.search(offer)) else 1, parse_media_type(offer))
        for offer in request.headers.get("accept", "").split(",")
    ]
    supported = [
        (quality, name)
        for quality, name in offers
        if quality and (name == JSON_MEDIA_TYPE or name in FORMATS_BY_MEDIA_TYPE)
    ]
    return FORMATS_BY_MEDIA_TYPE.get(max(supported, key=lambda offer: offer[0])[1]) if supported else None


def stream_export(facts: Iterable[StoredFact], format_: ExportFormat, *, provenance: bool) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="facts.{format_.suffix}"', "Vary": "Accept"}
    return StreamingResponse(export_facts(facts, format_, provenance=provenance), 200, headers, format_.media_type)


@cache
def _build_responses_validator() -> SchemaValidator:
    """Every list, at any depth, stops at its first invalid item: an error takes far more memory than its item."""

    def enable_fail_fast(schema: Any) -> Any:
        if isinstance(schema, list):
            return list(map(enable_fail_fast, schema))
        if not isinstance(schema, dict):
            return schema
        option = {"fail_fast": True} if schema.get("type") in ("list", "tuple") else {}
        return {key: enable_fail_fast(value) for key, value in schema.items()} | option

    return SchemaValidator(enable_fail_fast(TypeAdapter(list[Response]).core_schema))


def _parse_responses(body: bytes) -> Sequence[Response]:
    hint = "Send a JSON list of unmodified /extract responses."
    try:
        responses: list[Response] = _build_responses_validator().validate_json(body)
    except ValidationError as validation_error:
        error = validation_error.errors(include_input=False)[0]
        raise InputError(ErrorCode.INVALID_REQUEST, f"{list(error['loc'])!r:.200}: {error['msg']}. {hint}") from None
    for response in responses:
        entity_indexes = (triple[role]["entity"] for triple in response["triples"] for role in ("subject", "object"))
        if not all(0 <= index < len(response["entities"]) for index in entity_indexes):
            raise InputError(ErrorCode.INVALID_REQUEST, f"A triple's entity index is out of range. {hint}")
    return responses
