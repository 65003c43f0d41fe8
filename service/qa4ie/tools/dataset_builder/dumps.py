"""Opens a plain or compressed dump as a text stream."""

import io
import lzma
import zlib
from collections.abc import Buffer, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from qa4ie.core.errors import SetupError
from qa4ie_linker.importers import DECOMPRESSORS


@dataclass(frozen=True)
class Dump:
    path: Path
    # Called with the location of an invalid line and a message. If it is None, an invalid line is fatal.
    on_skip: Callable[[str, str], None] | None = None
    on_read: Callable[[int], None] = lambda _: None  # called with the number of bytes in each read

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        decompress = DECOMPRESSORS.get(self.path.suffix.lower(), _pass_through)
        try:
            with (
                _ProgressFile(self.path, self.on_read) as file,
                io.TextIOWrapper(decompress(io.BufferedReader(file, 2**18)), encoding="utf-8-sig") as text,
            ):
                yield text
        except UnicodeError as error:
            raise SetupError(
                f"{self.path} is not UTF-8 text. If it is compressed, its name must end in {', '.join(DECOMPRESSORS)}."
            ) from error
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise SetupError(f"Cannot read {self.path}: {getattr(error, 'strerror', None) or error}.") from error

    def report_bad_line(self, line_number: int, message: str) -> None:
        if self.on_skip is None:
            raise SetupError(f"{self.path}, line {line_number}: {message}. Fix it, or pass --skip-bad-rows.")
        self.on_skip(f"{self.path}, line {line_number}", f"skipped: {message}.")


def _pass_through(file: IO[bytes]) -> IO[bytes]:
    return file


class _ProgressFile(io.FileIO):
    def __init__(self, path: Path, on_read: Callable[[int], None]) -> None:
        super().__init__(path)
        self._on_read = on_read

    def readinto(self, buffer: Buffer, /) -> int:
        size = super().readinto(buffer)
        self._on_read(size)
        return size
