"""Converts formats with one document per row: CSV, XLSX, JSON Lines and JSON."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import IO, Any

from qa4ie.converters.cell_markup import convert_cell_markup
from qa4ie.converters.decoding import open_text
from qa4ie.converters.detection import InputFormat
from qa4ie.converters.office import open_archive
from qa4ie.converters.types import FileOptions, InputDocument, RowError, join_blocks
from qa4ie.core import limits
from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.schemas.dates import normalize_iso_date
from qa4ie.schemas.response import ResponseWarning
from qa4ie.schemas.validation import ExtractBody
from qa4ie_linker import KnowledgeBaseError
from qa4ie_linker.importers.json_rows import read_json_rows
from qa4ie_linker.importers.rows import Row, normalize_column_name
from qa4ie_linker.importers.tables import read_delimited_rows, read_workbook_rows

csv.field_size_limit(limits.MAX_TEXT_CHARACTERS)  # a cell contains a whole document

_MAX_CONSECUTIVE_ERRORS = 100
# An array of objects or an indented object, as opposed to one object per line.
_JSON_DOCUMENT_START = re.compile(rb"[^\w\[{]*(?:\[\s*\{|\{[ \t\r]*\n)")
_TEXT_COLUMN_HINT = "Specify the text column with --text-column, or text_column= in the query."


@dataclass(frozen=True)
class _DocumentLayout:
    """Implements the linker's `TableLayout` protocol for document files."""

    options: FileOptions

    @property
    def sheet(self) -> str | None:
        return self.options.sheet

    @property
    def text_columns(self) -> list[str]:
        return [normalize_column_name(name) for name in self.options.text_columns or ["text"]]

    @property
    def id_column(self) -> str:
        return normalize_column_name(self.options.id_column or "id")

    def is_header(self, headings: Sequence[str]) -> bool:
        return self.text_columns[0] in headings

    def get_required_columns(self, headings: Sequence[str]) -> Sequence[str]:
        ids = [self.id_column] if self.options.id_column or self.id_column in headings else []
        return *self.text_columns, *ids, *map(normalize_column_name, self.options.metadata_columns)

    def build_missing_header_error(self, detail: str) -> Exception:
        return InputError(
            ErrorCode.UNREADABLE_FILE,
            f"No header has the column {self.text_columns[0]!r}. {detail} {_TEXT_COLUMN_HINT}",
        )


def read_row_documents(
    file: IO[bytes], head: bytes, input_format: InputFormat, options: FileOptions
) -> Iterator[InputDocument | RowError]:
    """Yield a document or an error for each row.

    Raises:
        InputError: The file is unreadable, or so many consecutive rows are invalid that the format must be wrong.
    """
    layout = _DocumentLayout(options)
    pending_errors: list[RowError] = []

    def report_error(line: int, message: str) -> None:
        pending_errors.append(RowError(line, f"The row cannot be read: {message}."))
        if len(pending_errors) > _MAX_CONSECUTIVE_ERRORS:
            first = pending_errors[0]
            detail = f"From line {first.line} on, the file is not {input_format.name}. {first.detail}"
            raise InputError(ErrorCode.UNREADABLE_FILE, detail)

    try:
        for line, row in _read_rows(file, head, input_format, layout, report_error):
            yield from pending_errors
            pending_errors.clear()
            try:
                yield _build_document(row, line, layout, is_json=input_format in (InputFormat.JSON, InputFormat.JSONL))
            except InputError as error:
                yield RowError(line, str(error))
    except KnowledgeBaseError as error:
        raise InputError(ErrorCode.UNREADABLE_FILE, str(error)) from None
    yield from pending_errors


def _read_rows(
    file: IO[bytes],
    head: bytes,
    input_format: InputFormat,
    layout: _DocumentLayout,
    report_error: Callable[[int, str], None],
) -> Iterator[tuple[int, Row]]:
    if input_format == InputFormat.XLSX:
        with open_archive(file, "Excel workbook") as archive:
            yield from read_workbook_rows(archive, layout, report_error)
        return
    with open_text(file, head, layout.options.encoding) as text:
        if input_format == InputFormat.CSV:
            yield from read_delimited_rows(text, layout, report_error)
        else:
            may_be_indented = input_format == InputFormat.JSON or _JSON_DOCUMENT_START.match(head.replace(b"\0", b""))
            yield from read_json_rows(text, report_error, may_be_indented=bool(may_be_indented))


def _build_document(row: Row, line: int, layout: _DocumentLayout, *, is_json: bool) -> InputDocument:
    options = layout.options
    cells = {normalize_column_name(heading): _to_json_value(value) for heading, value in row.items()}
    texts = [cells[column] for column in layout.text_columns if cells.get(column) is not None]
    if is_json and not all(isinstance(text, str) for text in texts):
        raise InputError(ErrorCode.INVALID_REQUEST, f"The row's {layout.text_columns[0]!r} must be a string.")
    # A JSON row is a request, unless the user specified the text columns. Its offsets refer to the text as it is.
    is_request = is_json and not options.text_columns
    if not (text := join_blocks(str(text) if is_request else convert_cell_markup(str(text)) for text in texts)).strip():
        hint = "" if layout.text_columns[0] in cells else f" Its fields are {list(row)!r:.300}. {_TEXT_COLUMN_HINT}"
        raise InputError(ErrorCode.INVALID_REQUEST, f"The row has no {layout.text_columns[0]!r}.{hint}")
    if options.id_column and layout.id_column not in cells:
        raise InputError(ErrorCode.INVALID_REQUEST, f"The row has no {options.id_column!r}.")

    request = {field: value for field, value in row.items() if is_request and field in ExtractBody.model_fields}
    request.pop("id", None)
    request.pop("date", None)
    metadata = {
        name: cells[normalize_column_name(name)]
        for name in options.metadata_columns
        if normalize_column_name(name) in cells
    }
    row_id = cells.get(layout.id_column)
    if (row_id := row_id.strip() if isinstance(row_id, str) else row_id) not in (None, ""):
        request["id"], metadata["id"] = f"{options.collection}#{row_id}", row_id
    if metadata and isinstance(row_metadata := request.get("metadata") or {}, dict):
        request["metadata"] = row_metadata | metadata
    warnings: tuple[ResponseWarning, ...] = ()
    if date_text := str(cells.get("date") or "").strip():
        if iso_date := normalize_iso_date(date_text):
            request["date"] = iso_date
        else:
            detail = f"The row's date {date_text[:50]!r} is not ISO 8601, such as 2024-02-01, so it was ignored."
            warnings = ({"code": "invalid-date", "detail": detail},)
    return InputDocument(request | {"text": text}, line, warnings)


def _to_json_value(value: Any) -> Any:
    """Convert a workbook's dates and times to strings."""
    if isinstance(value, datetime | date | time | timedelta):
        return str(value).removesuffix(" 00:00:00")
    return value
