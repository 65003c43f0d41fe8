"""Finds and reads the input documents of `qa4ie extract`."""

import gzip
import hashlib
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, cast

from qa4ie.converters.detection import FORMATS_BY_NAME, UNSUPPORTED_SUFFIXES
from qa4ie.converters.files import InputFile
from qa4ie.converters.types import FileOptions, InputDocument, RowError, RowIdRegistry
from qa4ie.core.errors import InputError

_STANDARD_INPUT = Path("-")
_MAX_SPOOL_BYTES = 32 * 2**20
_DOCUMENT_SUFFIXES = {*FORMATS_BY_NAME, *UNSUPPORTED_SUFFIXES}  # an unsupported one is reported, not skipped

type MessageCallback = Callable[[str, str], None]  # location, message


@dataclass(frozen=True)
class InputItem:
    location: str
    document: InputDocument
    progress_fraction: float  # of the total input size


def find_input_files(paths: Sequence[Path], on_error: MessageCallback, on_warning: MessageCallback) -> list[Path]:
    """Expands directories to the document files in them, and removes duplicates."""
    files = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        visible_files = sorted(_walk_visible_files(path, on_error))
        documents = [file for file in visible_files if _get_suffix(file) in _DOCUMENT_SUFFIXES]
        skipped_files = set(visible_files) - set(documents)
        if skipped_suffixes := sorted({_get_suffix(file) or "no suffix" for file in skipped_files}):
            on_warning(str(path), f"Skipped files with unknown extensions: {', '.join(skipped_suffixes)}.")
        if not documents:
            on_error(str(path), "The directory has no documents.")
        files += documents
    return list(dict.fromkeys(files))


def _walk_visible_files(directory: Path, on_error: MessageCallback) -> Iterator[Path]:
    """Skips hidden files, Word's lock files, and the asset directory that a browser saves next to a page."""
    walk = os.walk(directory, onerror=lambda error: on_error(error.filename, error.strerror or ""))
    for parent, subdirectories, names in walk:
        asset_directories = {f"{Path(name).stem}_files" for name in names if name.endswith((".html", ".htm"))}
        subdirectories[:] = [
            name for name in subdirectories if not name.startswith((".", "__MACOSX")) and name not in asset_directories
        ]
        yield from (Path(parent, name) for name in names if not name.startswith((".", "~$")))


def read_input_documents(files: Sequence[Path], options: FileOptions, on_error: MessageCallback) -> Iterator[InputItem]:
    """Yields the documents of each file. Passes unreadable files and rows to `on_error`, and continues."""
    id_registry = RowIdRegistry()
    sizes = [max(file.stat().st_size if file.is_file() else 0, 1) for file in files]
    total_size = sum(sizes)
    for path, size in zip(files, sizes, strict=True):
        name = "standard input" if path == _STANDARD_INPUT else str(path)
        try:
            for document, progress_fraction in _read_file(path, options, id_registry):
                location = name if document.line is None else f"{name}:{document.line}"
                if isinstance(document, RowError):
                    on_error(location, document.detail)
                else:
                    yield InputItem(location, document, progress_fraction * size / total_size)
        except (InputError, OSError, EOFError, zlib.error) as error:
            on_error(name, getattr(error, "strerror", None) or str(error))


def _read_file(
    path: Path, options: FileOptions, id_registry: RowIdRegistry
) -> Iterator[tuple[InputDocument | RowError, float]]:
    """Yields each document with the fraction of the file's bytes that it occupies."""
    with _open_input(path) as (stream, file_id):
        size = stream.seek(0, os.SEEK_END)
        stream.seek(0)
        content = cast(IO[bytes], gzip.open(stream)) if path.suffix.lower() == ".gz" else stream  # noqa: SIM115
        file = InputFile(content, f"file{_get_suffix(path)}", "", options)
        if not file.has_rows:
            document = file.read_document()
            yield replace(document, request=document.request | ({"id": file_id} if _is_regular_file(path) else {})), 1
            return
        previous_position = 0
        for row in file.read_rows(file_id, id_registry):
            position = size if stream.closed else stream.tell()
            yield row, (position - previous_position) / size
            previous_position = position


@contextmanager
def _open_input(path: Path) -> Iterator[tuple[IO[bytes], str]]:
    """Yields a seekable stream and its id: the resolved path of a file, or the content hash of a pipe."""
    if _is_regular_file(path):
        with path.open("rb") as file:
            yield file, str(path.resolve())
        return
    with tempfile.SpooledTemporaryFile(_MAX_SPOOL_BYTES) as spool:
        with sys.stdin.buffer if path == _STANDARD_INPUT else path.open("rb") as pipe:
            shutil.copyfileobj(pipe, spool)
        spool.seek(0)
        yield spool, hashlib.file_digest(spool, "sha256").hexdigest()[:32]


def _get_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _is_regular_file(path: Path) -> bool:
    """False for a pipe, whose path does not identify its content."""
    return path != _STANDARD_INPUT and path.is_file()
