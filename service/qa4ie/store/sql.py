"""Runs SQL text that is valid on both databases. The per-document statements skip SQLAlchemy's compiler for speed."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

from pydantic_core import to_json
from sqlalchemy import Connection


def run_query(connection: Connection, statement: str, *parameters: Any) -> Sequence[Any]:
    """Run `statement` and return its rows, if it has any.

    Each `?` takes one parameter. `IN (??)` takes a list or set of integers, of any length.
    """
    is_sqlite = connection.dialect.name == "sqlite"
    values = tuple(
        (to_json(value).decode() if is_sqlite else list(value)) if isinstance(value, list | set) else value
        for value in parameters
    )
    result = connection.exec_driver_sql(_translate(statement, is_sqlite), values)
    return result.fetchall() if result.returns_rows else ()


def run_index_ordered_query(connection: Connection, statement: str, *parameters: Any) -> Sequence[Any]:
    """Run a query whose ORDER BY an index provides, and make PostgreSQL use that index.

    It plans a lateral subquery for the average number of rows, so it would sort all facts of an entity that has many.
    """
    if connection.dialect.name == "sqlite":
        return run_query(connection, statement, *parameters)
    connection.exec_driver_sql("SET LOCAL enable_sort = off")
    rows = run_query(connection, statement, *parameters)
    connection.exec_driver_sql("SET LOCAL enable_sort = on")
    return rows


def select_in(connection: Connection, statement: str, ids: Collection[int]) -> Sequence[Any]:
    """Run a statement whose only parameter is `IN (??)`, unless `ids` is empty."""
    return run_query(connection, statement, list(ids)) if ids else ()


def select_column(connection: Connection, statement: str, *parameters: Any) -> list[Any]:
    return [row[0] for row in run_query(connection, statement, *parameters)]


def execute_many(connection: Connection, statement: str, rows: Sequence[tuple[Any, ...]]) -> None:
    if rows:
        connection.exec_driver_sql(_translate(statement, connection.dialect.name == "sqlite"), list(rows))


@lru_cache(maxsize=1024)
def _translate(statement: str, is_sqlite: bool) -> str:
    if is_sqlite:
        return statement.replace("IN (??)", "IN (SELECT value FROM json_each(?))")
    return statement.replace("%", "%%").replace("IN (??)", "= ANY(?::bigint[])").replace("?", "%s")
