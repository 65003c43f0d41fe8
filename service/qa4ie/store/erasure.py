"""Removes deleted text from SQLite's files without making writers wait for another process's reader.

`secure_delete` overwrites a deleted row. A checkpoint must then clear the write-ahead log, and only VACUUM removes the
copies that page rebalancing left. The deleting transaction records the request, so it survives a crash.
"""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from qa4ie.store.state import StateName

MAX_INLINE_VACUUM_BYTES = 32 * 2**20
RETRY_INTERVAL_SECONDS = 1.0
IDLE_SECONDS = 10.0  # before VACUUM starts in the background; a large file must have no write for this long
_BUSY_TIMEOUT_SECONDS = 0.2
_PROGRESS_INTERVAL = 10_000  # virtual machine instructions

log = logging.getLogger(__name__)


class Eraser:
    """Completes requested erasures: at once if that is quick, and otherwise in a background thread.

    Args:
        path: The database file. Every writer updates its modification time before it requests the write lock.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._thread_lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._has_new_request = False
        self._closed = threading.Event()

    def erase(self, *, vacuum: bool) -> None:
        """Clear the write-ahead log, and rewrite a small file if `vacuum` is set. Never raises a database error."""
        if not self._try_erase(lambda: vacuum and self._is_small()):
            with self._thread_lock:
                self._has_new_request = True
                if self._thread is None:
                    self._thread = threading.Thread(target=self._retry_erasure, name="qa4ie-eraser", daemon=True)
                    self._thread.start()

    def close(self) -> None:
        """Stop the background thread. An erasure that cannot finish quickly resumes when the store is next opened."""
        self._closed.set()
        if thread := self._thread:
            thread.join()
            self._try_erase(self._is_small)

    def _retry_erasure(self) -> None:
        start_time = time.time()

        def may_vacuum() -> bool:
            return time.time() - (start_time if self._is_small() else self._path.stat().st_mtime) >= IDLE_SECONDS

        while not self._closed.wait(RETRY_INTERVAL_SECONDS):
            self._has_new_request = False
            if self._try_erase(may_vacuum):
                with self._thread_lock:
                    if not self._has_new_request:
                        self._thread = None
                        return
                start_time = time.time()

    def _is_small(self) -> bool:
        return self._path.stat().st_size <= MAX_INLINE_VACUUM_BYTES

    def _try_erase(self, may_vacuum: Callable[[], bool]) -> bool:
        """Return whether every requested erasure is complete."""
        try:
            with self._lock, closing(self._connect()) as connection:
                counts = dict(connection.execute("SELECT CAST(name AS TEXT), value FROM state"))
                requested_count = counts.get(StateName.ERASURES_REQUESTED, 0)
                if requested_count <= counts.get(StateName.ERASURES_COMPLETED, 0):
                    return True
                should_vacuum = may_vacuum()  # before the checkpoint changes the modification time
                if not (_truncate_log(connection) and should_vacuum):
                    return False
                self._vacuum(connection)
                if not _truncate_log(connection):
                    return False
                completed = StateName.ERASURES_COMPLETED.encode(), requested_count
                connection.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", completed)
                return True
        except (sqlite3.Error, OSError) as error:  # the file is locked, the disk is full, or VACUUM was interrupted
            log.debug("Erasure is postponed", extra={"fields": {"code": getattr(error, "sqlite_errorname", "")}})
            return False

    def _connect(self) -> sqlite3.Connection:
        uri = f"{self._path.absolute().as_uri()}?mode=rw"
        connection = sqlite3.connect(uri, timeout=_BUSY_TIMEOUT_SECONDS, isolation_level=None, uri=True)
        connection.execute("PRAGMA secure_delete = ON")
        return connection

    def _vacuum(self, connection: sqlite3.Connection) -> None:
        """The rewrite of a large file is interrupted as soon as a writer of any process arrives."""
        if not self._is_small():
            last_write = self._path.stat().st_mtime_ns
            connection.set_progress_handler(
                lambda: self._closed.is_set() or self._path.stat().st_mtime_ns != last_write, _PROGRESS_INTERVAL
            )
        connection.execute("VACUUM")
        connection.set_progress_handler(None, 0)


def _truncate_log(connection: sqlite3.Connection) -> bool:
    """Copy the log into the database and empty it. Returns False if a reader still needs it."""
    deadline = time.monotonic() + _BUSY_TIMEOUT_SECONDS
    while True:
        # TRUNCATE blocks writers while it waits for readers, so it runs only when none uses an older snapshot.
        is_busy, frame_count, copied_count = connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        if not is_busy and copied_count == frame_count:
            return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        if time.monotonic() > deadline:
            return False
        time.sleep(_BUSY_TIMEOUT_SECONDS / 10)
