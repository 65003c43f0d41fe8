"""Named integers that all processes share."""

from enum import StrEnum

from sqlalchemy import Connection

from qa4ie.store.sql import run_query, select_column


class StateName(StrEnum):
    FEED_EPOCH = "feed_epoch"  # random; changes when the change feed restarts
    FEED_EXPIRED = "feed_expired"  # the number of the last deleted change
    ERASURES_REQUESTED = "erasures_requested"
    ERASURES_COMPLETED = "erasures_completed"


def get_state(connection: Connection, name: StateName) -> int:
    """Return the value of `name`, which is 0 until it is set."""
    values = select_column(connection, "SELECT value FROM state WHERE name = ?", name.encode())
    return int(values[0]) if values else 0


def set_state(connection: Connection, name: StateName, value: int) -> None:
    statement = "INSERT INTO state VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value"
    run_query(connection, statement, name.encode(), value)
