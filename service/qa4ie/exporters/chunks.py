"""Groups lines into chunks, because a streaming response switches threads per chunk, which costs more than a line."""

from collections.abc import Iterable, Iterator

_CHUNK_CHARACTERS = 2**17  # a size and not a line count: a fact with its sources can take megabytes


def encode_chunks(lines: Iterable[str]) -> Iterator[bytes]:
    """Yield `lines` as UTF-8, in chunks that exceed a fixed size by less than one line."""
    chunk: list[str] = []
    size = 0
    for line in lines:
        chunk.append(line)
        size += len(line)
        if size >= _CHUNK_CHARACTERS:
            yield "".join(chunk).encode()
            chunk, size = [], 0
    if chunk:
        yield "".join(chunk).encode()
