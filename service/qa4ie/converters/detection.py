"""Detects a file's format from its signature, else its suffix or media type, else its content."""

import re
from enum import StrEnum
from pathlib import PurePath

from qa4ie.core.errors import ErrorCode, InputError

HEAD_BYTES = 4096


class InputFormat(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    HTML = "html"
    PDF = "pdf"
    DOCX = "docx"
    CSV = "csv"
    XLSX = "xlsx"
    JSONL = "jsonl"
    JSON = "json"


ROW_FORMATS = frozenset({InputFormat.CSV, InputFormat.XLSX, InputFormat.JSONL, InputFormat.JSON})
_OFFICE_MEDIA_TYPE_PREFIX = "application/vnd.openxmlformats-officedocument"
_NAMES = {
    InputFormat.TEXT: ".txt .text text/plain",
    InputFormat.MARKDOWN: ".md .markdown text/markdown text/x-markdown",
    InputFormat.HTML: ".html .htm .xhtml text/html application/xhtml+xml",
    InputFormat.PDF: ".pdf application/pdf",
    InputFormat.DOCX: f".docx {_OFFICE_MEDIA_TYPE_PREFIX}.wordprocessingml.document",
    InputFormat.CSV: ".csv .tsv text/csv text/tab-separated-values",
    InputFormat.XLSX: f".xlsx {_OFFICE_MEDIA_TYPE_PREFIX}.spreadsheetml.sheet",
    InputFormat.JSONL: ".jsonl .ndjson application/jsonl application/x-ndjson application/x-jsonlines",
    InputFormat.JSON: ".json application/json",
}
FORMATS_BY_NAME = {
    name: format_ for format_, names in _NAMES.items() for name in names.split()
}  # by suffix and by media type
# Unsupported document formats. In a directory they are reported, whereas images and programs are skipped silently.
UNSUPPORTED_SUFFIXES = frozenset(
    {".doc", ".odt", ".rtf", ".pages", ".ppt", ".pptx", ".xls", ".ods", ".epub", ".mht", ".mhtml", ".eml", ".msg"}
)
_CONVERSION_HINT = "Save it as text, Markdown, HTML, PDF, DOCX, CSV, XLSX or JSON Lines."
_UNSUPPORTED_SIGNATURES = {
    (b"\xd0\xcf\x11\xe0",): "a legacy or password-protected Office file",
    (b"{\\rtf",): "RTF",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\0", b"MM\0*"): "an image, which requires OCR",
    (b"\x1f\x8b",): "compressed with gzip",
}
_CONTENT_PATTERNS = {
    InputFormat.HTML: re.compile(
        rb"[^<\w]*(?:<\?xml[^>]*>\s*|<!--.*?-->\s*){0,5}<(?:!doctype html|html)", re.IGNORECASE | re.DOTALL
    ),
    InputFormat.JSONL: re.compile(rb'[^{\w]*\{\s*"[^"]*"\s*:'),
}


def detect_format(head: bytes, name: str, media_type: str, requested: InputFormat | None) -> InputFormat:
    """Return the format of a file.

    Args:
        head: The first `HEAD_BYTES` bytes.
        name: The file name, or an empty string.
        media_type: The media type, or an empty string.
        requested: The format that the user specified, which overrides `name` and `media_type`.

    Raises:
        InputError: The format is unsupported or unknown.
    """
    for signatures, description in _UNSUPPORTED_SIGNATURES.items():
        if head.startswith(signatures):
            raise InputError(ErrorCode.UNSUPPORTED_MEDIA_TYPE, f"The file is {description}. {_CONVERSION_HINT}")
    suffix = PurePath(name).suffix.lower()
    declared = requested or FORMATS_BY_NAME.get(suffix) or FORMATS_BY_NAME.get(media_type)
    if head.startswith(b"%PDF-"):
        return InputFormat.PDF
    if head.startswith(b"PK\3\4") and declared not in (InputFormat.DOCX, InputFormat.XLSX):
        if suffix or media_type == "application/zip":
            raise InputError(
                ErrorCode.UNSUPPORTED_MEDIA_TYPE, f"The file is an unsupported type of zip archive. {_CONVERSION_HINT}"
            )
        return InputFormat.XLSX if b"xl/" in head else InputFormat.DOCX
    if declared:
        return declared
    if unknown := suffix or media_type.removeprefix("application/octet-stream"):
        hint = "If it already is, specify the format with --input-format, or input_format= in the query."
        raise InputError(ErrorCode.UNSUPPORTED_MEDIA_TYPE, f"Unknown format {unknown[:100]}. {_CONVERSION_HINT} {hint}")
    return next(
        (format_ for format_, pattern in _CONTENT_PATTERNS.items() if pattern.match(head.replace(b"\0", b""))),
        InputFormat.TEXT,
    )
