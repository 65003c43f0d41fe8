"""Data goes to standard output. Messages and the progress bar go to standard error."""

import os
import shutil
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from qa4ie.core.errors import SetupError
from qa4ie_model.files import atomic_write

_EXIT_BROKEN_PIPE = 141  # the status that a shell reports for SIGPIPE


def escape_control_characters(text: str) -> str:
    """Escapes control characters, so that a document cannot inject terminal escape sequences."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


class ProgressReporter:
    """Prints messages and counts failures. As a context manager, shows a progress bar if stderr is a terminal."""

    def __init__(self, unit: str, *, has_total: bool, show_bar: bool = True) -> None:
        self.failure_count = self.completed_count = 0
        self._unit = unit
        self._console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
        self._bar = Progress(
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.description}"),
            *([TimeRemainingColumn(), TextColumn("left")] if has_total else []),
            console=self._console,
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
            refresh_per_second=4,
            disable=not (show_bar and sys.stderr.isatty()),
        )
        self._task = self._bar.add_task("", total=1 if has_total else None)
        self._start_time = time.monotonic()

    def __enter__(self) -> ProgressReporter:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def advance(self, progress_fraction: float = 0, count: int = 1) -> None:
        self.completed_count += count
        rate = self.completed_count / max(time.monotonic() - self._start_time, 1e-3)
        self._bar.update(
            self._task,
            advance=progress_fraction,
            description=f"{self.completed_count:,} {self._unit}, {rate:,.1f} a second",
        )

    def log(self, location: str, message: str) -> None:
        self._console.print(escape_control_characters(f"{location}: {message}"))

    def log_failure(self, location: str, message: str) -> None:
        self.failure_count += 1
        self.log(location, message)


def write_output(chunks: Iterable[bytes], output: Path | None = None) -> None:
    """Writes to `output`, or to standard output if it is None. A regular file is replaced atomically."""
    try:
        if output is None:
            _write_stream(chunks, sys.stdout.buffer)
        elif output.exists() and not output.is_file():
            with output.open("wb") as pipe:
                _write_stream(chunks, pipe)
        else:
            _replace_file(output.resolve(), chunks)
    except BrokenPipeError:
        # The consumer closed the pipe, as `head` does. Redirect stdout, or the flush at exit would raise again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit(_EXIT_BROKEN_PIPE) from None


def _write_stream(chunks: Iterable[bytes], stream: IO[bytes]) -> None:
    for chunk in chunks:
        stream.write(chunk)
        stream.flush()


def _replace_file(path: Path, chunks: Iterable[bytes]) -> None:
    """Replaces `path` atomically and preserves its mode, so that a failed run leaves the previous file."""
    if not path.parent.is_dir():
        raise SetupError(f"Cannot write {path}: its directory does not exist.")
    with atomic_write(path) as temporary_path, temporary_path.open("wb") as file:
        if path.exists():
            shutil.copymode(path, temporary_path)
        file.writelines(chunks)
