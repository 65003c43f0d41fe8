"""Atomic creation of the output directory, with a lock and cleanup after a killed build."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from qa4ie.core.errors import SetupError


@contextmanager
def stage_directory(output_directory: Path) -> Iterator[Path]:
    """left by a killed build"""
    target = output_directory.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise SetupError(f"{output_directory} already exists and will not be overwritten. Specify a new directory.")
    if target.is_mount() or target == Path.cwd():
        raise SetupError(f"{output_directory} is a mount point or the working directory. Specify a new subdirectory.")
    staging_root = target.with_name(f".{target.name}.building")
    staging_root.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(staging_root / "lock").acquire(blocking=False)
    except Timeout:
        raise SetupError(f"Another build is writing {output_directory}.") from None
    with lock:
        try:
            shutil.rmtree(staging_root / "scratch", ignore_errors=True)  # what a killed build left
            directory = staging_root / "scratch" / "result"
            directory.mkdir(parents=True)
            yield directory
            directory.rename(target)
        finally:
            shutil.rmtree(staging_root, ignore_errors=True)
