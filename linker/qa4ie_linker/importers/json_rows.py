"""Reads rows from JSON: one object per line (JSON Lines, Wikidata dumps) or a single indented document."""

from collections.abc import Iterator
from typing import IO

from pydantic_core import from_json

from qa4ie_linker.importers.rows import Row
from qa4ie_linker.types import ErrorCallback, KnowledgeBaseError

MAX_DOCUMENT_LENGTH = 200_000_000  # characters; a document is loaded into memory, so a dump must not qualify


def read_json_rows(text: IO[str], on_error: ErrorCallback, *, may_be_indented: bool) -> Iterator[tuple[int, Row]]:
    """Yield (line number, object) pairs. With `may_be_indented`, fall back to parsing `text` as one document."""
    for line, content in enumerate(text, 1):
        content = content.strip().removesuffix(",")
        if content in ("", "[", "]"):
            continue
        try:
            value = from_json(content)
        except ValueError as error:
            if may_be_indented:
                break
            on_error(line, f"invalid JSON: {str(error).replace('line 1 ', '')}")
            continue
        if may_be_indented and (isinstance(value, list) or (isinstance(value, dict) and "entities" in value)):
            break
        may_be_indented = False
        yield from _validate_row(line, value, on_error)
    else:
        return
    text.seek(0)
    if len(document := text.read(MAX_DOCUMENT_LENGTH + 1)) > MAX_DOCUMENT_LENGTH:
        raise KnowledgeBaseError(f"Line {line} is not a JSON object. A file this large must have one object per line.")
    yield from _read_document_rows(document, on_error)


def _read_document_rows(text: str, on_error: ErrorCallback) -> Iterator[tuple[int, Row]]:
    """Yield each object with its 1-based position as the line number."""
    try:
        document = from_json(text)
    except ValueError as error:
        raise KnowledgeBaseError(f"The file is not JSON: {error}.") from error
    if isinstance(document, dict) and isinstance(document.get("entities"), dict):  # a Wikidata web API response
        document = list(document["entities"].values())
    for position, value in enumerate(document if isinstance(document, list) else [document], 1):
        yield from _validate_row(position, value, on_error)


def _validate_row(line: int, value: object, on_error: ErrorCallback) -> Iterator[tuple[int, Row]]:
    if isinstance(value, dict):
        yield line, value
    else:
        on_error(line, "not a JSON object")
