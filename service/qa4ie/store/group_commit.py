"""Commits the writes of concurrent threads together, so that they share one flush to disk."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from qa4ie.core.errors import UnavailableError

MAX_GROUP_SIZE = 64


class GroupCommitter[Item, Result]:
    """The thread that gets the lock writes every waiting item. No thread waits for a group to fill.

    Args:
        write_all: Writes items in one transaction, and returns their results in order.
    """

    def __init__(self, write_all: Callable[[Sequence[Item]], Sequence[Result]]) -> None:
        self._write_all = write_all
        self._waiting: list[tuple[Item, Future[Result]]] = []
        self._condition = threading.Condition()
        self._is_writing = False

    def submit(self, item: Item) -> Result:
        """Return the result of `item` once it is committed, or raise the error of its write."""
        future = Future[Result]()
        with self._condition:
            self._waiting.append((item, future))
        while group := self._wait_for_turn(future):
            try:
                self._write_group(group)
            finally:
                for _, other in group:
                    other.cancel()  # has an effect only after an interrupt
                with self._condition:
                    self._is_writing = False
                    self._condition.notify_all()
        return future.result()

    def _wait_for_turn(self, future: Future[Result]) -> list[tuple[Item, Future[Result]]]:
        """Return the group that this thread must write, or an empty list when `future` is done."""
        with self._condition:
            self._condition.wait_for(lambda: future.done() or not self._is_writing)
            if future.done():
                return []
            group, self._waiting = self._waiting[:MAX_GROUP_SIZE], self._waiting[MAX_GROUP_SIZE:]
            self._is_writing = True
            return group

    def _write_group(self, group: Sequence[tuple[Item, Future[Result]]]) -> None:
        try:
            results = self._write_all([item for item, _ in group])
        except Exception as error:
            for entry in group:
                if len(group) == 1 or isinstance(error, UnavailableError):
                    entry[1].set_exception(error)
                else:  # only the item that caused the error must fail
                    self._write_group([entry])
        else:
            for (_, future), result in zip(group, results, strict=True):
                future.set_result(result)
