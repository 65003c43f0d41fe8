"""Writes the change feed."""

import secrets
import time
from collections.abc import Iterable
from typing import NamedTuple

from pydantic_core import to_json
from sqlalchemy import Connection

from qa4ie.store.index.ids import Triple, compute_fact_id
from qa4ie.store.sql import execute_many, run_query, select_column
from qa4ie.store.state import StateName, set_state

RETENTION_SECONDS = 30 * 86400
_EXPIRY_BATCH_SIZE = 10_000  # per call, which holds the write lock


class Confidences(NamedTuple):
    """The columns of `facts` that decide whether a query returns the fact."""

    confidence: float = -1
    implied: float = -1
    any_confidence: float = -1
    any_implied: float = -1

    def is_returned(self, threshold: float, *, inferred: bool) -> bool:
        confidence, implied = self[2:] if inferred else self[:2]
        return implied < threshold <= confidence


ABSENT = Confidences()  # of a fact that is not stored, or is rejected


def append_changes(connection: Connection, changes: Iterable[tuple[Triple, Confidences, Confidences]]) -> None:
    """Record each fact with its confidences before and after the change."""
    now = int(time.time())
    rows = [
        (now, compute_fact_id(triple).encode(), to_json((before, after)))
        for triple, before, after in changes
        if before != ABSENT or after != ABSENT
    ]
    execute_many(connection, "INSERT INTO changes (time, fact_id, confidences) VALUES (?, ?, ?)", rows)


def append_fact_updates(connection: Connection, condition: str, *parameters: object) -> None:
    """Record a change of the facts that match the SQL `condition`, whose confidences stay the same."""
    columns = "subject, relation, object, confidence, implied, any_confidence, any_implied"
    rows = run_query(connection, f"SELECT {columns} FROM facts WHERE review >= 0 AND ({condition})", *parameters)
    append_changes(connection, (((s, r.decode(), o), Confidences(*c), Confidences(*c)) for s, r, o, *c in rows))


def expire_changes(connection: Connection) -> None:
    """Delete the oldest changes past their retention. The last one stays, or SQLite would reuse its number."""
    cutoff = int(time.time()) - RETENTION_SECONDS
    if min(select_column(connection, "SELECT time FROM changes ORDER BY number LIMIT 1"), default=cutoff) >= cutoff:
        return
    rows = run_query(connection, "SELECT number, time FROM changes ORDER BY number LIMIT ?", _EXPIRY_BATCH_SIZE)
    if expired := [number for number, change_time in rows[:-1] if change_time < cutoff]:
        run_query(connection, "DELETE FROM changes WHERE number <= ?", expired[-1])
        set_state(connection, StateName.FEED_EXPIRED, expired[-1])


def restart_feed(connection: Connection) -> None:
    """Invalidate all cursors, including those of another store."""
    run_query(connection, "DELETE FROM changes")
    set_state(connection, StateName.FEED_EXPIRED, 0)
    set_state(connection, StateName.FEED_EPOCH, secrets.randbits(48))
