"""POST /extract and POST /extract/batch."""

from collections.abc import Sequence
from typing import Annotated, Any, TypedDict

from fastapi import APIRouter, Query, Request
from fastapi import Response as HttpResponse
from pydantic_core import to_json

from qa4ie.api.bodies import JSON_MEDIA_TYPE, JsonBody, parse_media_type, read_json_body
from qa4ie.api.openapi import BATCH_EXAMPLES, EXTRACT_EXAMPLES, PROBLEM_RESPONSES, describe_json_request
from qa4ie.api.problems import Problem, build_problem
from qa4ie.api.routes.export import EXPORT_RESPONSES, get_accepted_format, stream_export
from qa4ie.api.uploads import FILE_BODY_SCHEMAS, QueryOptions, read_upload
from qa4ie.api.worker import Worker
from qa4ie.converters.types import InputDocument, RowError
from qa4ie.core.errors import ErrorCode, InputError, ServiceError
from qa4ie.exporters.facts import convert_responses
from qa4ie.schemas.response import Response
from qa4ie.schemas.validation import BatchBody, ExtractBody, parse_batch

router = APIRouter(tags=["extraction"], responses=PROBLEM_RESPONSES | EXPORT_RESPONSES)

OptionsQuery = Annotated[QueryOptions, Query()]
type DocumentResults = Sequence[Response | Exception]

_EXTRACT_BODY = describe_json_request(ExtractBody, EXTRACT_EXAMPLES)
_EXTRACT_BODY["requestBody"]["content"] |= FILE_BODY_SCHEMAS


class BatchError(TypedDict):
    error: Problem


class BatchResponse(TypedDict):
    results: list[Response | BatchError]


@router.post("/extract", response_model=Response | BatchResponse, openapi_extra=_EXTRACT_BODY)
async def extract_document(request: Request, options: OptionsQuery) -> HttpResponse:
    """Extracts entities and linked triples from one document, with confidences and evidence.

    The body is JSON or a file. A row file, such as CSV, gets a batch response.
    """
    worker: Worker = request.app.state.worker
    overrides = options.get_request_fields()
    if _is_json(request):
        response = await worker.extract(request, _apply_overrides(await read_json_body(request), overrides))
    elif isinstance(upload := await read_upload(request, options), InputDocument):
        response = upload.complete_response(await worker.extract(request, upload.build_request(overrides)))
    else:
        return _build_batch_response(request, options, await _extract_rows(request, upload, overrides))
    return _build_export_response(request, options, [response]) or _build_json_response(response)


@router.post(
    "/extract/batch", response_model=BatchResponse, openapi_extra=describe_json_request(BatchBody, BATCH_EXAMPLES)
)
async def extract_batch(request: Request, options: OptionsQuery, body: JsonBody) -> HttpResponse:
    """Returns one result per document, in order. An invalid document gets a problem document as its result."""
    if options.id is not None:
        raise InputError(ErrorCode.INVALID_REQUEST, "id: not allowed for a batch. Set `id` on each document.")
    overrides = options.get_request_fields()
    documents = [_apply_overrides(document, overrides) for document in parse_batch(body)]
    return _build_batch_response(request, options, await request.app.state.worker.extract_batch(request, documents))


def _is_json(request: Request) -> bool:
    return parse_media_type(request.headers.get("content-type")) == JSON_MEDIA_TYPE


def _apply_overrides(body: Any, overrides: dict[str, Any]) -> Any:
    return InputDocument(body).build_request(overrides) if isinstance(body, dict) else body


async def _extract_rows(
    request: Request, rows: Sequence[InputDocument | RowError], overrides: dict[str, Any]
) -> DocumentResults:
    bodies = parse_batch(
        {"documents": [row.build_request(overrides) for row in rows if isinstance(row, InputDocument)]}
    )
    document_results = iter(await request.app.state.worker.extract_batch(request, bodies))

    def get_row_result(row: InputDocument | RowError) -> Response | Exception:
        if isinstance(row, RowError):
            return InputError(ErrorCode.INVALID_REQUEST, f"Line {row.line}: {row.detail}")
        result: Response | Exception = next(document_results)
        if isinstance(result, InputError):
            return InputError(result.code, f"Line {row.line}: {result}")
        return result if isinstance(result, Exception) else row.complete_response(result)

    return [get_row_result(row) for row in rows]


def _build_batch_response(request: Request, options: QueryOptions, document_results: DocumentResults) -> HttpResponse:
    results = [
        BatchError(error=build_problem(result)) if isinstance(result, Exception) else result
        for result in document_results
    ]
    return _build_export_response(request, options, document_results) or _build_json_response({"results": results})


def _build_json_response(content: Response | BatchResponse) -> HttpResponse:
    return HttpResponse(to_json(content), media_type=JSON_MEDIA_TYPE)


def _build_export_response(
    request: Request, options: QueryOptions, document_results: DocumentResults
) -> HttpResponse | None:
    """Returns None for JSON. Export formats cannot represent errors, so the first is raised. Warnings are a header."""
    if not (format_ := options.format or get_accepted_format(request)):
        return None
    responses = [result for result in document_results if not isinstance(result, Exception)]
    for index, result in enumerate(document_results):
        if isinstance(result, ServiceError) and (stored_count := sum(r["stored"] != "no" for r in responses)):
            detail = f"The document at index {index} failed, and {stored_count} others were stored. Its error: {result}"
            raise ServiceError(result.code, detail, **result.extra)
        if isinstance(result, Exception):
            raise result
    http_response = stream_export(convert_responses(responses), format_, provenance=options.provenance)
    if codes := sorted({warning["code"] for response in responses for warning in response["warnings"]}):
        http_response.headers["QA4IE-Warnings"] = ", ".join(codes)
    return http_response
