"""Reads JSON and JSON Lines files, gzipped or not, with any byte-order mark and line endings."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qa4ie_model.errors import ModelError

_GZIP_MAGIC = b"\x1f\x8b"
_VALUE_START = re.compile(r"[^\s\ufeff]")  # concatenated files contain byte-order marks between values


def read_json_values(path: Path) -> Iterator[tuple[int, Any]]:
    """Read the top-level values of a file.

    Args:
        path: A JSON or JSON Lines file, optionally gzipped.

    Returns:
        An iterator of (line number, value) pairs.

    Raises:
        ModelError: The file is unreadable, or is not valid JSON.
    """
    try:
        return parse_json_values(decompress_gzip(path.read_bytes(), str(path)), str(path))
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}") from error


def decompress_gzip(content: bytes, source_name: str, max_bytes: int = -1) -> bytes:
    """Decompress `content` if it is gzipped.

    Args:
        content: The file's bytes.
        source_name: The file name for error messages.
        max_bytes: The maximum number of bytes to decompress; -1 is no limit.

    Returns:
        The decompressed bytes, or `content` if it is not gzipped.

    Raises:
        ModelError: The gzip stream is corrupt.
    """
    try:
        return (
            gzip.GzipFile(fileobj=io.BytesIO(content)).read(max_bytes) if content.startswith(_GZIP_MAGIC) else content
        )
    except (OSError, EOFError, zlib.error) as error:
        raise ModelError(f"Cannot read {source_name}: {error}") from error


def parse_json_values(content: bytes, source_name: str) -> Iterator[tuple[int, Any]]:
    """Parse consecutive JSON values.

    Args:
        content: The file's decompressed bytes.
        source_name: The file name for error messages.

    Yields:
        The line number on which each value begins, and the value.

    Raises:
        ModelError: `content` cannot be decoded, or is not valid JSON.
    """
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeError as error:
        raise ModelError(f"Cannot read {source_name}: it is not JSON in UTF-8 ({error})") from error
    decoder, line_number, start, end = json.JSONDecoder(), 1, 0, 0
    while match := _VALUE_START.search(text, end):
        line_number += text.count("\n", start, match.start())
        start = match.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise ModelError(f"{source_name}, line {line_number}: this is not valid JSON ({error})") from error
        yield line_number, value
