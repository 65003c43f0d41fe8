"""Reports training progress."""

import time
from collections.abc import Iterator, Sequence
from datetime import timedelta

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

LOG_SECONDS = 60


class ProgressReporter:
    """Writes progress to standard error: a bar on a terminal, otherwise one line a minute."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)

    def log(self, message: str) -> None:
        self._console.print(message)

    def track[T](self, name: str, items: Sequence[T], total: int | None = None) -> Iterator[T]:
        """Yield `items` and report progress under `name`. In a resumed run, they are the last of `total` items."""
        total = total or len(items)
        on_terminal = self._console.is_terminal
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        started_at = logged_at = time.monotonic()
        with Progress(*columns, console=self._console, transient=True, disable=not on_terminal) as bar:
            task = bar.add_task(name, total=total, completed=total - len(items))
            for count, item in enumerate(items, 1):
                yield item
                bar.advance(task)
                if not on_terminal and (now := time.monotonic()) - logged_at > LOG_SECONDS:
                    remaining = timedelta(seconds=round((now - started_at) / count * (len(items) - count)))
                    self.log(f"{name}: {total - len(items) + count} of {total}, {remaining} left")
                    logged_at = now
