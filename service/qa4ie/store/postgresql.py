"""Creates the PostgreSQL engine. It is imported only when needed, because psycopg is slow to import."""

import time
from collections.abc import Callable, Generator
from typing import Any

import psycopg
import sqlalchemy as sa

_CONNECTION_DEFAULTS = {
    "connect_timeout": "3",
    "tcp_user_timeout": "10000",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
}
_PROBE_INTERVAL_SECONDS = 3


class _MonitoredConnection(psycopg.Connection[Any]):
    """Fails if the server hangs.

    The kernel of a frozen server still acknowledges packets, so TCP timeouts do not detect it. A fixed timeout would
    also abort a wait for the write lock. Instead, a long wait is interrupted if a new connection times out.
    """

    open_probe: Callable[[], psycopg.Connection[Any]] | None = None

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        return super().wait(self._monitor(gen), *arguments, **options)

    def _monitor(self, operation: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        last_activity = time.monotonic()
        try:
            awaited_event = next(operation)
            while True:
                if ready_event := (yield awaited_event):
                    last_activity = time.monotonic()
                elif time.monotonic() - last_activity > _PROBE_INTERVAL_SECONDS:
                    self._check_server()
                    last_activity = time.monotonic()
                awaited_event = operation.send(ready_event)
        except StopIteration as stop:
            return stop.value

    def _check_server(self) -> None:
        try:
            if self.open_probe:
                self.open_probe().close()
        except psycopg.errors.ConnectionTimeout:
            self.close()
            raise
        except psycopg.OperationalError:
            pass  # a refusal, such as "too many clients", is an answer


def create_engine(url: sa.URL, lock_timeout_seconds: int) -> sa.Engine:
    url = url.update_query_dict({name: value for name, value in _CONNECTION_DEFAULTS.items() if name not in url.query})
    # A writer must see what was committed while it waited for the write lock, whatever the server's default is.
    engine = sa.create_engine(
        url, hide_parameters=True, pool_pre_ping=True, pool_timeout=10, isolation_level="READ COMMITTED"
    )
    session_settings = (
        # A replica that hangs while holding the write lock must not block the others indefinitely.
        f"SET lock_timeout = '{lock_timeout_seconds}s'",
        f"SET idle_in_transaction_session_timeout = '{lock_timeout_seconds}s'",
        "SET jit = off",
        "SET enable_seqscan = off",  # a table that grows within one transaction has no statistics
    )

    @sa.event.listens_for(engine, "do_connect")
    def open_connection(_: object, __: object, arguments: list[Any], options: dict[str, Any]) -> _MonitoredConnection:
        options = options | {"client_encoding": "utf8"}  # with SQL_ASCII, psycopg would return bytes for text
        connection = _MonitoredConnection.connect(*arguments, **options)
        connection.open_probe = lambda: psycopg.connect(*arguments, **options)
        connection.execute("; ".join(session_settings))
        connection.commit()
        return connection

    return engine
