"""Reads request bodies, with limits on their size, their count of JSON values and the time between their chunks."""

import asyncio
import io
import json
from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from qa4ie.core import limits
from qa4ie.core.errors import ErrorCode, InputError, ServiceError
from qa4ie.schemas.validation import parse_json

JSON_MEDIA_TYPE = "application/json"
SMALL_BODY_BYTES = 8192  # parsing a smaller body takes less time than dispatching it to a thread
CHUNK_TIMEOUT_SECONDS = 60
_BYTES_PER_JSON_VALUE = 32  # the mean size after parsing
_SCAN_BYTES = 2**18


def parse_media_type(header: str | None) -> str:
    return (header or "").partition(";")[0].strip().lower()


async def read_json_body(request: Request) -> Any:
    if parse_media_type(request.headers.get("content-type")) != JSON_MEDIA_TYPE:
        raise InputError(ErrorCode.UNSUPPORTED_MEDIA_TYPE, "Send JSON, with the header Content-Type: application/json.")
    content = await read_json_bytes(request)
    return parse_json(content) if len(content) < SMALL_BODY_BYTES else await run_in_threadpool(parse_json, content)


async def read_json_bytes(request: Request) -> bytes:
    """Returns the body unparsed, after checking that there is memory to parse it."""
    content = await read_body(request)
    if len(content) >= SMALL_BODY_BYTES:
        value_count = await run_in_threadpool(count_json_values, content, limits.MAX_JSON_VALUES)
        if value_count > limits.MAX_JSON_VALUES:
            detail = f"The body exceeds the limit of {limits.MAX_JSON_VALUES:,} JSON values. Send smaller parts."
            raise InputError(ErrorCode.TOO_LARGE, detail)
        request.state.body_reservation.resize(len(content) + value_count * _BYTES_PER_JSON_VALUE)
    return content


async def read_body(request: Request) -> bytes:
    """Streams the body, so that one over a limit is rejected before it is fully buffered."""
    _check_body_size(int(request.headers.get("content-length", 0)))
    loop = asyncio.get_running_loop()
    # Closing frees the buffer at once. An exception's traceback would keep it until a garbage collection.
    with io.BytesIO() as content:
        try:
            async with asyncio.timeout(CHUNK_TIMEOUT_SECONDS) as timeout:
                async for chunk in request.stream():
                    content.write(chunk)
                    _check_body_size(content.tell())
                    request.state.body_reservation.resize(content.tell())
                    timeout.reschedule(loop.time() + CHUNK_TIMEOUT_SECONDS)
        except ClientDisconnect:
            raise InputError(ErrorCode.MALFORMED_JSON, "The client disconnected before the end of the body.") from None
        except TimeoutError:
            detail = f"No part of the body arrived for {CHUNK_TIMEOUT_SECONDS} s. Send the request again."
            raise ServiceError(ErrorCode.REQUEST_TIMEOUT, detail) from None
        return content.getvalue()


def count_json_values(content: bytes, max_count: int) -> int:
    """Counts the commas and opening brackets outside strings, without parsing. Stops once past `max_count`."""
    if not (encoding := json.detect_encoding(content)).startswith("utf-8"):
        content = content.decode(encoding, errors="replace").encode()
    content = content.replace(b"\\\\", b"").replace(b'\\"', b"")
    value_count = in_string = 0
    for start in range(0, len(content), _SCAN_BYTES):
        parts = content[start : start + _SCAN_BYTES].split(b'"')
        value_count += sum(map(b"".join(parts[in_string::2]).count, (b",", b"[", b"{")))
        in_string ^= (len(parts) - 1) % 2
        if value_count > max_count:
            break
    return value_count


def _check_body_size(byte_count: int) -> None:
    if byte_count > limits.MAX_BODY_BYTES:
        detail = f"The body exceeds the limit of {limits.MAX_BODY_BYTES:,} bytes. Send smaller parts."
        raise InputError(ErrorCode.TOO_LARGE, detail)


JsonBody = Annotated[Any, Depends(read_json_body)]
