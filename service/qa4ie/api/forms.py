"""Parses multipart forms."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass

from fastapi import Request
from python_multipart.exceptions import FormParserError
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from qa4ie.core.errors import ErrorCode, InputError

FORM_MEDIA_TYPE = "multipart/form-data"
BINARY_SCHEMA = {"type": "string", "format": "binary"}


@dataclass(frozen=True)
class Upload:
    content: bytes
    name: str
    content_type: str


async def read_form(request: Request, body: bytes, *, max_files: int, hint: str) -> list[tuple[str, str | Upload]]:
    async def stream_body() -> AsyncGenerator[bytes]:
        yield body

    try:
        form = await MultiPartParser(request.headers, stream_body(), max_files=max_files).parse()
    except (MultiPartException, FormParserError) as error:
        raise InputError(ErrorCode.INVALID_REQUEST, f"The form cannot be parsed ({error}). {hint}") from None
    try:
        return [(name, await _read_field(value)) for name, value in form.multi_items()]
    finally:
        await form.close()


async def _read_field(value: str | UploadFile) -> str | Upload:
    if isinstance(value, str):
        return value
    return Upload(await value.read(), value.filename or "", value.content_type or "")
