"""Atomic replacement of files and directories."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yields a temporary path at which the caller creates a file or a directory.

    It replaces `path` when the block succeeds, and is removed when the block raises.
    """
    temporary_path = path.with_name(f".{path.name[:64]}.{token_hex(4)}.part")
    try:
        yield temporary_path
        if temporary_path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        temporary_path.replace(path)
    finally:
        shutil.rmtree(temporary_path, ignore_errors=True)
        with suppress(OSError):
            temporary_path.unlink()
