"""Parsers for the file formats that `qa4ie kb import` accepts."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from qa4ie_linker.importers.json_rows import read_json_rows
from qa4ie_linker.importers.rows import BadRowError, FileLayout, Row, parse_entry
from qa4ie_linker.importers.tables import read_delimited_rows, read_workbook_rows
from qa4ie_linker.importers.wikidata import convert_entity_to_row, is_wikidata_entity
from qa4ie_linker.types import Entry, ErrorCallback, KnowledgeBaseError

__all__ = ["FileLayout", "derive_source_name", "read_entries"]

DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_DELIMITED_SUFFIXES = (".csv", ".tsv", ".txt")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")


def derive_source_name(path: Path) -> str:
    """Return the file name without suffixes, restricted to the characters that a source name allows."""
    stem = _strip_compression_suffix(path).stem
    return "-".join("".join(c if c.isalnum() or c in "_.-" else " " for c in stem).split()).lstrip("_.-")


def read_entries(
    path: Path, layout: FileLayout, on_error: ErrorCallback, on_progress: Callable[[int], None] = lambda _: None
) -> Iterator[tuple[int, Entry]]:
    """Stream the entries of a knowledge-base file.

    Args:
        path: The file. Its suffixes determine the format and compression.
        layout: Its column names and encoding.
        on_error: Called with the line number and message of each invalid row.
        on_progress: Called periodically with the number of bytes read.

    Yields:
        (line number, entry) pairs.

    Raises:
        KnowledgeBaseError: The file is unreadable, or has an unknown format or no header.
    """
    try:
        with path.open("rb") as file:
            for row_index, (line, row) in enumerate(_read_rows(path, file, layout, on_error)):
                if row_index % 100 == 0:
                    on_progress(file.tell())
                try:
                    if not is_wikidata_entity(row):
                        yield line, parse_entry(row, layout)
                    elif item := convert_entity_to_row(row):
                        yield line, parse_entry(item, FileLayout(type=layout.type))
                except BadRowError as error:
                    on_error(line, str(error))
    except UnicodeError as error:
        raise KnowledgeBaseError(
            f"{path.name} is not {layout.encoding} text. Save it as UTF-8, or pass its encoding: "
            "--encoding cp1252 for Excel's plain CSV, --encoding utf-16 for its Unicode text."
        ) from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise KnowledgeBaseError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def _strip_compression_suffix(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path


def _read_rows(path: Path, file: IO[bytes], layout: FileLayout, on_error: ErrorCallback) -> Iterator[tuple[int, Row]]:
    if decompress := DECOMPRESSORS.get(path.suffix.lower()):
        file = decompress(file)
    suffix = _strip_compression_suffix(path).suffix.lower()
    if suffix in _WORKBOOK_SUFFIXES:
        yield from read_workbook_rows(file, layout, on_error)
    elif suffix in _JSON_SUFFIXES + _DELIMITED_SUFFIXES:
        with io.TextIOWrapper(file, encoding=layout.codec, newline="") as text:
            if suffix in _JSON_SUFFIXES:
                yield from read_json_rows(text, on_error, may_be_indented=suffix == ".json")
            else:
                yield from read_delimited_rows(text, layout, on_error)
    else:
        suffixes = ", ".join(_JSON_SUFFIXES + _DELIMITED_SUFFIXES + _WORKBOOK_SUFFIXES)
        raise KnowledgeBaseError(
            f"Cannot determine the format of {path.name}. Its name must end in {suffixes}, "
            f"followed by {', '.join(DECOMPRESSORS)} if it is compressed."
        )
