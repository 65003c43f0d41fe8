"""File uploads to POST /extract, as the raw body or a form field, with options in the query string."""

import hashlib
import io
from dataclasses import replace
from itertools import islice
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import Request
from pydantic import BaseModel, ConfigDict, Field
from python_multipart.multipart import parse_options_header

from qa4ie.api.arguments import parse_relation_arguments
from qa4ie.api.bodies import JSON_MEDIA_TYPE, parse_media_type, read_body
from qa4ie.api.forms import BINARY_SCHEMA, FORM_MEDIA_TYPE, Upload, read_form
from qa4ie.converters.detection import InputFormat
from qa4ie.converters.files import InputFile
from qa4ie.converters.types import FileOptions, InputDocument, RowError, RowIdRegistry
from qa4ie.core import limits
from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.exporters.formats import ExportFormat
from qa4ie.schemas.arguments import parse_entity_type_arguments
from qa4ie.schemas.validation import parse_json
from qa4ie.store.store import Store
from qa4ie.store.uploads import register_upload

FILE_BODY_SCHEMAS: dict[str, Any] = {
    FORM_MEDIA_TYPE: {"schema": {"type": "object", "properties": {"file": BINARY_SCHEMA}, "required": ["file"]}},
    **{name: {"schema": {"type": "string"}} for name in ("text/plain", "text/markdown", "text/html", "text/csv")},
    "application/pdf": {"schema": BINARY_SCHEMA},
}
CONVERSION_LIMITER = CapacityLimiter(2)  # conversion takes many times the file's size in memory


class QueryOptions(BaseModel):
    """Query parameters. `id` to `store` override the fields of the same name in the JSON body."""

    model_config = ConfigDict(extra="forbid")

    id: str | None = None
    metadata: str | None = Field(None, description="A JSON object.")
    threshold: float | None = Field(None, ge=0, le=1)
    relations: list[str] = Field([], description="An id, a label, or a new relation as JSON; may be repeated.")
    entity_types: list[str] = Field([], description="An id, `ID=LABEL`, or a new type as JSON; may be repeated.")
    subjects: list[str] = Field([], description="May be repeated.")
    date: str | None = Field(None, description="The document's ISO 8601 date. Overrides a file's publication date.")
    inferred: bool | None = None
    inverses: bool | None = None
    store: bool | None = None
    format: ExportFormat | None = Field(None, description="The response format. Overrides `Accept`.")
    provenance: bool = Field(True, description="Whether RDF carries each fact's confidence and source.")
    input_format: InputFormat | None = Field(
        None, description="For a file whose name and media type do not identify its format."
    )
    encoding: str | None = Field(None, description="For a file that is not UTF-8 and declares no encoding.")
    text_column: list[str] = Field([], description="For a file of rows: by default `text`; may be repeated.")
    id_column: str | None = Field(None, description="By default `id`, if there is one.")
    metadata_column: list[str] = Field([], description="May be repeated.")
    sheet: str | None = Field(None, description="The sheet of a workbook that has several tables.")
    collection: str | None = Field(None, description="The namespace of row ids. Defaults to a hash of the file.")

    def get_request_fields(self) -> dict[str, Any]:
        request_fields = self.model_dump(
            include={"id", "threshold", "subjects", "date", "inferred", "inverses", "store"}, exclude_defaults=True
        )
        if self.metadata is not None:
            request_fields["metadata"] = parse_json(self.metadata)
        if self.relations:
            request_fields["relations"] = parse_relation_arguments(self.relations)
        if self.entity_types:
            request_fields["entity_types"] = parse_entity_type_arguments(self.entity_types)
        return request_fields

    def get_file_options(self) -> FileOptions:
        return FileOptions.from_arguments(
            input_format=self.input_format,
            encoding=self.encoding,
            text_column=self.text_column,
            id_column=self.id_column,
            metadata_column=self.metadata_column,
            sheet=self.sheet,
            collection=self.collection,
        )


async def read_upload(request: Request, options: QueryOptions) -> InputDocument | list[InputDocument | RowError]:
    content_type = request.headers.get("content-type", "")
    # Clients send these media types by default, so the body may be a JSON request.
    if parse_media_type(content_type) in ("", "application/x-www-form-urlencoded") and not options.input_format:
        detail = f"Set Content-Type to the body's type, such as {JSON_MEDIA_TYPE}, text/plain or application/pdf."
        raise InputError(ErrorCode.UNSUPPORTED_MEDIA_TYPE, detail)
    upload = Upload(await read_body(request), "", content_type)
    if parse_media_type(content_type) == FORM_MEDIA_TYPE:
        upload = await _read_form_file(request, upload.content)
    converted = await to_thread.run_sync(_convert_upload, upload, options, limiter=CONVERSION_LIMITER)
    if isinstance(converted, InputDocument) or options.collection or options.store is False:
        return converted
    return await to_thread.run_sync(_warn_about_earlier_uploads, request.app.state.store, upload.name, converted)


async def _read_form_file(request: Request, body: bytes) -> Upload:
    hint = "Send one file, in the field `file`, and the options in the query string."
    match await read_form(request, body, max_files=1, hint=hint):
        case [("file", Upload() as upload)]:
            return upload
        case fields:
            names = [name for name, _ in fields]
            raise InputError(ErrorCode.INVALID_REQUEST, f"The form has the fields {names!r:.200}. {hint}")


def _warn_about_earlier_uploads(
    store: Store, file_name: str, rows: list[InputDocument | RowError]
) -> list[InputDocument | RowError]:
    """A file with an earlier one's name and row ids may be a correction or unrelated, so it replaces nothing."""
    ids = [row.request["id"] for row in rows if isinstance(row, InputDocument) and "id" in row.request]
    earlier_collections = register_upload(store.database, file_name, ids)

    def add_warning(row: InputDocument | RowError) -> InputDocument | RowError:
        if isinstance(row, RowError) or not (collection := earlier_collections.get(row.request.get("id", ""))):
            return row
        detail = (
            "An earlier upload with the same file name has a row with this id, and both rows are now stored. "
            f"To replace rows, upload each version with the same `collection`. The earlier one's is {collection}."
        )
        return replace(row, warnings=(*row.warnings, {"code": "earlier-upload", "detail": detail}))

    return list(map(add_warning, rows))


def _convert_upload(upload: Upload, query: QueryOptions) -> InputDocument | list[InputDocument | RowError]:
    options = query.get_file_options()
    if not options.encoding and (charset := parse_options_header(upload.content_type)[1].get(b"charset")):
        options = replace(options, encoding=charset.decode("latin-1"))
    file = InputFile(io.BytesIO(upload.content), upload.name, parse_media_type(upload.content_type), options)
    if not file.has_rows:
        return file.read_document()
    if query.id is not None:
        raise InputError(ErrorCode.INVALID_REQUEST, "id: each row has its own id. Use `collection` instead.")
    default_collection = hashlib.sha256(upload.content).hexdigest()[:32]
    rows = list(islice(file.read_rows(default_collection, RowIdRegistry()), limits.MAX_BATCH_DOCUMENTS + 1))
    if len(rows) > limits.MAX_BATCH_DOCUMENTS:
        detail = f"The file has more than {limits.MAX_BATCH_DOCUMENTS:,} rows. Split it, or use `qa4ie extract --url`."
        raise InputError(ErrorCode.TOO_LARGE, detail)
    return rows
