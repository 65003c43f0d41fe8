"""File system helpers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qa4ie_linker.types import KnowledgeBaseError


@contextmanager
def atomic_write(path: Path, temporary_path: Path | None = None) -> Iterator[Path]:
    """Yield an empty file of mode 0600, and rename it to `path` if the block raises no exception.

    Args:
        path: The file to create or replace.
        temporary_path: A path on the same file system that no other writer uses; `path` plus ".tmp" by default.
            A file that a killed process left there is overwritten.
    """
    temporary_path = temporary_path or path.with_name(f"{path.name}.tmp")
    try:
        temporary_path.unlink(missing_ok=True)
        temporary_path.touch(mode=0o600)
        yield temporary_path
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def create_private_directory(directory: Path) -> None:
    """Create `directory` and its missing parents with mode 0700.

    Raises:
        KnowledgeBaseError: A directory cannot be created.
    """
    try:
        for path in [*reversed(directory.parents), directory]:
            if not path.is_dir():
                path.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise KnowledgeBaseError(f"Cannot create {directory}: {error.strerror}. Set QA4IE_DATA_DIR.") from error
