"""Decodes bytes using the byte-order mark, else the declared encoding, else UTF-8."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import webencodings

from qa4ie.core.errors import ErrorCode, InputError

# These codecs skip the byte-order mark, also after a seek to the start.
_CODECS_BY_MARK = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


@contextmanager
def open_text(file: IO[bytes], head: bytes, encoding: str | None) -> Iterator[IO[str]]:
    """Open `file` as a text stream.

    Args:
        file: The content, positioned at its start.
        head: A copy of the first bytes of `file`.
        encoding: The declared encoding. A byte-order mark overrides it.

    Raises:
        InputError: `encoding` is unknown, or the content cannot be decoded.
    """
    declared = webencodings.lookup(encoding or "utf-8")
    if declared is None:
        raise InputError(ErrorCode.UNREADABLE_FILE, f"Unknown encoding {encoding!r}. Try utf-8 or windows-1252.")
    detected = webencodings.iter_decode([head[:4]], declared)[1]
    decode_error = InputError(
        ErrorCode.UNREADABLE_FILE,
        f"The file is not {detected.name} text. Save it as UTF-8, or specify its encoding "
        "(--encoding, or encoding= in the query): older Windows programs write windows-1252.",
    )
    if "\0" in detected.codec_info.decode(head, "replace")[0]:
        raise decode_error
    codec = next((name for mark, name in _CODECS_BY_MARK.items() if head.startswith(mark)), detected.codec_info.name)
    try:
        with io.TextIOWrapper(file, codec, newline="") as text:
            yield text
    except UnicodeError:
        raise decode_error from None
