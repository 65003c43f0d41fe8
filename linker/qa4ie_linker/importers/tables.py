"""Reads rows from delimited text files and Excel workbooks, with header and delimiter detection."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any, Protocol
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from qa4ie_linker.importers.rows import Row, normalize_column_name
from qa4ie_linker.types import ErrorCallback, KnowledgeBaseError

Cells = Sequence[Any]

_DELIMITERS = ",;\t|"
_HEADER_SEARCH_LINES = 50


class TableLayout(Protocol):
    """The columns that a table must have. Implemented for catalogues and for tables of documents."""

    @property
    def sheet(self) -> str | None: ...

    def is_header(self, headers: Sequence[str]) -> bool: ...

    def get_required_columns(self, headers: Sequence[str]) -> Sequence[str]:
        """Return the columns that must occur exactly once in `headers`."""

    def build_missing_header_error(self, detail: str) -> Exception: ...


def read_delimited_rows(text: IO[str], layout: TableLayout, on_error: ErrorCallback) -> Iterator[tuple[int, Row]]:
    """Yield (line number, row). The header is the first line that a delimiter splits into the columns."""
    first_lines = list(islice(text, _HEADER_SEARCH_LINES))
    splits = [
        (header_index, delimiter, next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter)))
        for header_index, line in enumerate(first_lines)
        for delimiter in _DELIMITERS
    ]
    for header_index, delimiter, cells in splits:
        if _is_header(cells, layout):
            return _map_records_to_rows(
                _read_csv_records(chain(first_lines[header_index:], text), delimiter, header_index, on_error),
                layout,
                on_error,
            )
    raise _build_missing_header_error([cells for _, _, cells in splits], layout)


def _read_csv_records(
    lines: Iterable[str], delimiter: str, header_index: int, on_error: ErrorCallback
) -> Iterator[tuple[int, Cells]]:
    record_lines: list[str] = []

    def read_lines() -> Iterator[str]:
        for content in lines:
            record_lines.append(content)
            yield content

    # Without strict mode, an unclosed quote silently consumes all following rows.
    reader = csv.reader(read_lines(), delimiter=delimiter, strict=True, skipinitialspace=True)
    while True:
        line = header_index + reader.line_num + 1
        record_lines.clear()
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if delimiter == "\t":  # plain TSV has no quoting, so a cell may start with a quotation mark
                yield from enumerate([content.rstrip("\r\n").split("\t") for content in record_lines], line)
                continue
            last_line = header_index + reader.line_num
            extent = f", which invalidates the lines through {last_line}" if last_line > line else ""
            on_error(line, f"misplaced quotation mark{extent} ({error}); quote the cell and double the inner quotes")


def read_workbook_rows(file: IO[bytes], layout: TableLayout, on_error: ErrorCallback) -> Iterator[tuple[int, Row]]:
    from openpyxl import load_workbook  # slow to import, and only this format needs it

    try:
        sheets = load_workbook(file, read_only=True, data_only=True).worksheets
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        if layout.sheet is not None and not (sheets := [sheet for sheet in sheets if sheet.title == layout.sheet]):
            raise KnowledgeBaseError(f"There is no sheet {layout.sheet!r}. The sheets are: {titles}.")
        first_lines_by_sheet = [
            [cells for _, cells in islice(_read_sheet_records(sheet), _HEADER_SEARCH_LINES)] for sheet in sheets
        ]
        tables = [
            (sheet, header_index)
            for sheet, first_lines in zip(sheets, first_lines_by_sheet, strict=True)
            for header_index in islice(
                (index for index, cells in enumerate(first_lines) if _is_header(cells, layout)), 1
            )
        ]
        if not tables:
            raise _build_missing_header_error(list(chain(*first_lines_by_sheet)), layout)
        if len(tables) > 1:
            raise KnowledgeBaseError(f"Several sheets contain a table. Select one of {titles} with --sheet.")
        sheet, header_index = tables[0]
        yield from _map_records_to_rows(islice(_read_sheet_records(sheet), header_index, None), layout, on_error)
    except (BadZipFile, KeyError, ParseError) as error:
        raise KnowledgeBaseError(f"The file is not an Excel workbook ({error}). Save it as .xlsx or CSV.") from error


def _read_sheet_records(sheet: Any) -> Iterator[tuple[int, Cells]]:
    sheet.reset_dimensions()  # some programs write wrong dimensions, which would truncate the table
    for line, cells in enumerate(sheet.iter_rows(), 1):
        yield line, [_get_displayed_value(cell) for cell in cells]


def _get_displayed_value(cell: Any) -> Any:
    """Restore leading zeros (Excel stores 007 as 7 with the format 000), and map errors such as #N/A to None."""
    if type(cell.value) is int and re.fullmatch("0+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return None if cell.data_type == "e" else cell.value


def _is_blank(cell: Any) -> bool:
    return cell is None or not str(cell).strip()


def _normalize_headers(cells: Cells) -> list[str]:
    return ["" if cell is None else normalize_column_name(str(cell)) for cell in cells]


def _is_header(cells: Cells, layout: TableLayout) -> bool:
    return layout.is_header(_normalize_headers(cells))


def _build_missing_header_error(rows: list[Cells], layout: TableLayout) -> Exception:
    widest = max(([str(cell) for cell in cells if not _is_blank(cell)] for cells in rows), key=len, default=[])
    return layout.build_missing_header_error(
        f"The most likely header is {widest!r:.300}." if widest else "The file is empty."
    )


def _map_records_to_rows(
    records: Iterator[tuple[int, Cells]], layout: TableLayout, on_error: ErrorCallback
) -> Iterator[tuple[int, Row]]:
    """Convert records to dicts keyed by the first record, which is the header."""
    header_line, header = next(records)
    headers = _normalize_headers(header)
    for column in layout.get_required_columns(headers):
        if headers.count(column) > 1:
            raise KnowledgeBaseError(f"The header on line {header_line} has the column {column!r} twice.")
        if column not in headers:
            raise KnowledgeBaseError(f"The header on line {header_line} has no column {column!r}.")
    for line, cells in records:
        if cells == header or all(map(_is_blank, cells)):
            continue
        if all(map(_is_blank, cells[len(headers) :])):
            yield line, dict.fromkeys(headers) | dict(zip(headers, cells, strict=False))
        else:
            message = f"the row has {len(cells)} cells but the header has {len(headers)}"
            on_error(line, f"{message}; quote cells that contain the delimiter")
