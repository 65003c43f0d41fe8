"""Opens DOCX and XLSX files, which are zip archives of XML parts and images."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO
from zipfile import ZipFile

from qa4ie.core import limits
from qa4ie.core.errors import ErrorCode, InputError
from qa4ie_linker import KnowledgeBaseError

_STRICT_NAMESPACE = re.compile(rb"""(?<=["'])http://purl\.oclc\.org/ooxml/(\w+)/""")


@contextmanager
def open_archive(file: IO[bytes], description: str) -> Iterator[IO[bytes]]:
    """Check the size limits of an archive, and translate parser errors raised in the `with` block.

    Args:
        file: The archive.
        description: The name of the format, for error messages.

    Yields:
        The archive in Transitional Open XML, since the parsers do not support Strict Open XML.

    Raises:
        InputError: The archive exceeds a limit or is corrupt.
    """
    try:
        with ZipFile(file) as archive:
            parts = archive.infolist()
            if len(parts) > limits.MAX_ARCHIVE_PARTS:
                raise InputError(ErrorCode.TOO_LARGE, f"The file has more than {limits.MAX_ARCHIVE_PARTS:,} parts.")
            size = sum(part.file_size for part in parts)
        if size > limits.MAX_UNPACKED_BYTES:
            raise InputError(
                ErrorCode.TOO_LARGE,
                f"The file decompresses to {size:,} bytes, and the limit is "
                f"{limits.MAX_UNPACKED_BYTES:,}. Split it, or save it without images.",
            )
        yield _convert_to_transitional(file)
    except InputError, KnowledgeBaseError:
        raise
    except Exception as error:  # the parsers raise arbitrary exceptions on corrupt parts
        detail = f"The file is corrupt or is not a valid {description}. Open it and save it again."
        raise InputError(ErrorCode.UNREADABLE_FILE, detail) from error


def _convert_to_transitional(file: IO[bytes]) -> IO[bytes]:
    """Return `file`, or a copy if it is Strict Open XML, whose text differs only in its namespaces."""
    with ZipFile(file) as archive:
        if not _STRICT_NAMESPACE.search(archive.read("_rels/.rels")):
            return file
        converted = io.BytesIO()
        with ZipFile(converted, "w") as output:
            for name in dict.fromkeys(archive.namelist()):
                content = archive.read(name)
                if name.endswith((".xml", ".rels")):
                    content = _STRICT_NAMESPACE.sub(rb"http://schemas.openxmlformats.org/\1/2006/", content)
                output.writestr(name, content)
    return converted
