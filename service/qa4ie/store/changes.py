"""Reads the change feed."""

from typing import Literal, NamedTuple

from pydantic_core import from_json
from sqlalchemy import Connection

from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.core.hashing import compute_digest
from qa4ie.schemas.graph import Change, ChangePage, ChangesQuery, FactFilterFields
from qa4ie.store.fact_loading import load_facts
from qa4ie.store.facts import FactFilter, select_by_digests, select_page
from qa4ie.store.index.feed import Confidences
from qa4ie.store.index.ids import get_fact_digest
from qa4ie.store.lookup import build_filter
from qa4ie.store.sql import run_query, select_column
from qa4ie.store.state import StateName, get_state
from qa4ie.store.store import Store

_LATEST_CURSOR = "now"
_SNAPSHOT_DONE = -1
_KINDS: dict[tuple[bool, bool], Literal["added", "changed", "removed"]] = {
    (False, True): "added",
    (True, True): "changed",
    (True, False): "removed",
}


class _Cursor(NamedTuple):
    """A new consumer first gets a snapshot of all facts, and then the changes since the snapshot began."""

    view: str  # identifies the store and the filters
    change_number: int
    fact_number: int  # the progress of the snapshot

    def __str__(self) -> str:
        return ".".join(map(str, self))


def list_changes(store: Store, query: ChangesQuery) -> ChangePage:
    """Return the changes after `query.cursor`. Applied in order, they keep a copy equal to `GET /facts`.

    Raises:
        InputError: The cursor is invalid, has expired, or belongs to another store or other filters.
    """
    filters = build_filter(store, FactFilterFields(**query.model_dump(include={"threshold", "inferred"})))
    with store.database.begin_read() as connection:
        cursor = _parse_cursor(connection, query.cursor, filters)
        changes: list[Change] = []
        if cursor.fact_number != _SNAPSHOT_DONE:
            rows = select_page(connection, filters, "stored", (0, cursor.fact_number), query.limit)
            changes = [Change(change="added", id=f["id"], fact=f) for f in load_facts(connection, rows, filters)]
            cursor = cursor._replace(fact_number=rows[-1].number if len(rows) == query.limit else _SNAPSHOT_DONE)
        last_number = _get_last_number(connection)
        while len(changes) < query.limit and cursor.change_number < last_number:
            page, change_number = _read_changes(connection, filters, cursor.change_number, query.limit - len(changes))
            changes += page
            cursor = cursor._replace(change_number=change_number)
    has_more = cursor.fact_number != _SNAPSHOT_DONE or cursor.change_number < last_number
    return ChangePage(changes=changes, cursor=str(cursor), has_more=has_more)


def _read_changes(connection: Connection, filters: FactFilter, after: int, limit: int) -> tuple[list[Change], int]:
    """Return up to `limit` changes that the filters let a consumer see, and the number of the last row read."""
    query = "SELECT number, fact_id, confidences FROM changes WHERE number > ? ORDER BY number LIMIT ?"
    events = []
    for after, fact_id, confidences in run_query(connection, query, after, max(limit, 1000)):  # noqa: B007, B020
        was_returned, is_returned = (
            Confidences(*values).is_returned(filters.threshold, inferred=filters.inferred)
            for values in from_json(confidences)
        )
        if kind := _KINDS.get((was_returned, is_returned)):
            events.append((kind, fact_id.decode()))
            if len(events) == limit:
                break
    rows = select_by_digests(connection, filters, {get_fact_digest(id_) for kind, id_ in events if kind != "removed"})
    facts = {fact["id"]: fact for fact in load_facts(connection, rows, filters)}
    # A fact that is gone by now cannot be shown. Its removal follows.
    return [
        Change(change=kind, id=id_, fact=None if kind == "removed" else facts[id_])
        for kind, id_ in events
        if kind == "removed" or id_ in facts
    ], after


def _get_last_number(connection: Connection) -> int:
    return select_column(connection, "SELECT max(number) FROM changes")[0] or 0


def _parse_cursor(connection: Connection, text: str | None, filters: FactFilter) -> _Cursor:
    epoch = get_state(connection, StateName.FEED_EPOCH)
    view = compute_digest(str(epoch), str(float(filters.threshold)), str(filters.inferred))[:12]
    last_number = _get_last_number(connection)
    if not text or text == _LATEST_CURSOR:
        return _Cursor(view, last_number, _SNAPSHOT_DONE if text else 0)
    try:
        cursor_view, change_number, fact_number = text.split(".")
        cursor = _Cursor(cursor_view, int(change_number), int(fact_number))
        if not _SNAPSHOT_DONE <= cursor.fact_number < 2**63:
            raise ValueError(fact_number)
    except ValueError:
        raise InputError(ErrorCode.INVALID_REQUEST, "cursor: expected the `cursor` of the previous response.") from None
    if cursor.view != view or not get_state(connection, StateName.FEED_EXPIRED) <= cursor.change_number <= last_number:
        cause = (
            "has expired" if cursor.view == view else "is from another store, or for another `threshold` or `inferred`"
        )
        raise InputError(ErrorCode.CURSOR_EXPIRED, f"The cursor {cause}. Discard your copy and start without a cursor.")
    return cursor
