"""Loads labelled documents from a request body, an upload, a file or a dataset name."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from qa4ie.core import limits
from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.evaluation.labels import get_labelled_relations
from qa4ie_model.data.corpus import LabelledDocument, parse_documents
from qa4ie_model.data.json_files import decompress_gzip, parse_json_values
from qa4ie_model.errors import ModelError

SAMPLE_DATASET_NAME = "sample"
_SAMPLE_PATH = Path(__file__).with_name("sample.jsonl")
_SUFFIXES = (".jsonl", ".json", ".jsonl.gz", ".json.gz")


@dataclass(frozen=True)
class Dataset:
    name: str
    documents: tuple[LabelledDocument, ...]
    labels_inferred_facts: bool = False  # its labels include facts that the text only suggests


def parse_inline_dataset(rows: list[Any]) -> Dataset:
    """Parse the `documents` of a request.

    Raises:
        InputError: A document is invalid, or a limit is exceeded.
    """
    with translate_model_errors(ErrorCode.INVALID_REQUEST):
        return replace(_parse_dataset([(1, rows)], "documents", is_request=True), name="inline")


def parse_uploaded_dataset(content: bytes, name: str) -> Dataset:
    """Parse the uploaded file `name`, which may be gzipped.

    Raises:
        InputError: `content` is invalid, or a limit is exceeded.
    """
    with translate_model_errors(ErrorCode.UNREADABLE_FILE):
        return _parse_dataset(parse_uploaded_values(content, name), name, is_request=True)


def parse_uploaded_values(content: bytes, name: str) -> Iterator[tuple[int, Any]]:
    """Return the line number and value of each JSON value in the uploaded file `name`, which may be gzipped.

    Raises:
        InputError: The decompressed size exceeds the limit.
        ModelError: `content` is not valid gzip or JSON.
    """
    content = decompress_gzip(content, name, limits.MAX_BODY_BYTES + 1)
    if len(content) > limits.MAX_BODY_BYTES:
        raise _build_too_large_error(f"{name} unpacks to more than {limits.MAX_BODY_BYTES:,} bytes.")
    return parse_json_values(content, name)


def load_dataset_file(path: Path, name: str) -> Dataset:
    """Load the dataset at `path`. Error messages use `name`, so that they reveal no server path.

    Raises:
        InputError: The file is unreadable or invalid.
    """
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(ErrorCode.UNREADABLE_FILE, f"Cannot read {name}: {error.strerror}.") from error
    with translate_model_errors(ErrorCode.UNREADABLE_FILE):
        return _parse_dataset(parse_json_values(decompress_gzip(content, name), name), name, is_request=False)


def load_named_dataset(name: str, directory: Path | None) -> Dataset:
    """Load the dataset `name`, which is matched against a listing of `directory` and is never used in a path.

    Raises:
        InputError: `name` does not match exactly one dataset, or its file is invalid.
    """
    files = list_dataset_files(directory)
    matches = [file for file in files if file == name] or [file for file in files if _get_dataset_stem(file) == name]
    if len(matches) != 1:
        detail = f"{name[:200]!r} does not name one data set. Choose from {', '.join((matches or list(files))[:50])}."
        raise InputError(ErrorCode.UNKNOWN_DATASET, detail)
    return load_dataset_file(files[matches[0]], matches[0])


def list_dataset_files(directory: Path | None) -> dict[str, Path]:
    """Return the path of each dataset by name: the built-in sample, then the files in `directory`."""
    paths = sorted(directory.glob("[!.]*")) if directory else []
    return {SAMPLE_DATASET_NAME: _SAMPLE_PATH} | {
        path.name: path for path in paths if _get_dataset_stem(path.name) and path.is_file()
    }


@contextmanager
def translate_model_errors(code: ErrorCode) -> Iterator[None]:
    """Re-raise a ModelError as an InputError with `code`."""
    try:
        yield
    except ModelError as error:
        raise InputError(code, f"{error}.") from error


def _get_dataset_stem(name: str) -> str | None:
    return next((name.removesuffix(suffix) for suffix in _SUFFIXES if name.endswith(suffix)), None)


def _parse_dataset(values: Iterable[tuple[int, Any]], name: str, *, is_request: bool) -> Dataset:
    """DocRED and Re-DocRED label inferred facts. They are recognized by their format or by `name`."""
    is_docred = "docred" in Path(name).name.lower()

    def detect_format() -> Iterator[tuple[int, Any]]:
        nonlocal is_docred
        for line_number, value in values:
            is_docred |= isinstance(value, list) and any(isinstance(row, dict) and "sents" in row for row in value[:1])
            yield line_number, value

    parsed = _parse_and_validate(detect_format(), name)
    documents = tuple(_enforce_request_limits(parsed) if is_request else parsed)
    return Dataset(name, documents, is_docred)


def _parse_and_validate(values: Iterable[tuple[int, Any]], name: str) -> Iterator[LabelledDocument]:
    """Parse the documents, and apply the limits of POST /extract to each."""
    for number, document in enumerate(parse_documents(values, name), 1):
        lengths = [mention[-1][1] - mention[0][0] for entity in document.entities for mention in entity.mentions]
        ids = document.id, *get_labelled_relations(document), *(entity.kb_id or "" for entity in document.entities)
        for quantity_name, count, max_count in (
            ("characters in one id", max(map(len, ids)), limits.MAX_ID_CHARACTERS),
            ("characters", len(document.text), limits.MAX_TEXT_CHARACTERS),
            ("mentions", len(lengths), limits.MAX_REQUEST_MENTIONS),
            ("characters in one mention", max(lengths, default=0), limits.MAX_NAME_CHARACTERS),
            ("triples", len(document.triples) + len(document.unanswerable), limits.MAX_EVALUATED_TRIPLES),
            ("exhaustive relations", len(document.exhaustive), limits.MAX_RELATIONS),
        ):
            if count > max_count:
                detail = f"{name}, document {number}: found {count:,} {quantity_name}, and the limit is {max_count:,}."
                raise InputError(ErrorCode.TOO_LARGE, detail)
        yield document


def _enforce_request_limits(documents: Iterable[LabelledDocument]) -> Iterator[LabelledDocument]:
    """A SQuAD paragraph is encoded once per question, so the body size does not bound the work."""
    characters = 0
    for count, document in enumerate(documents, 1):
        characters += len(document.text)
        if count > limits.MAX_EVALUATED_DOCUMENTS:
            raise _build_too_large_error(f"There are more than {limits.MAX_EVALUATED_DOCUMENTS:,} documents.")
        if characters > limits.MAX_EVALUATED_CHARACTERS:
            raise _build_too_large_error(
                f"The documents have more than {limits.MAX_EVALUATED_CHARACTERS:,} characters in total."
            )
        yield document


def _build_too_large_error(cause: str) -> InputError:
    return InputError(ErrorCode.TOO_LARGE, f"{cause} Use `qa4ie evaluate`, or a data set in QA4IE_DATASETS_DIR.")
