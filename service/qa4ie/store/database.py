"""Connections and transactions, on SQLite or PostgreSQL."""

import logging
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy import Connection, Engine

from qa4ie.core.errors import ErrorCode, SetupError, UnavailableError
from qa4ie.core.settings import Settings
from qa4ie.store.erasure import Eraser
from qa4ie.store.index.feed import restart_feed
from qa4ie.store.state import StateName, get_state, set_state
from qa4ie.store.tables import CREATE_DOCUMENT_TERMS, REVISION, schema

_LOCK_TIMEOUT_SECONDS = 60
_WRITE_LOCK_KEY = 0x71613469  # an arbitrary advisory lock key, shared by all replicas
_DISK_ERROR_CODES = ("SQLITE_FULL", "SQLITE_IOERR", "53100")  # the last is PostgreSQL's disk_full
# Keep statement journals in memory, and checkpoint rarely so that frequently modified pages are copied once.
_WRITER_PRAGMAS = "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -32000; PRAGMA wal_autocheckpoint = 4000"

log = logging.getLogger(__name__)


class Database:
    """A connection pool with serialized writes.

    A write is short compared with extraction, so one global write lock is cheap and rules out races and deadlocks.
    """

    def __init__(self, settings: Settings) -> None:
        """Open the database that `settings` specifies, and apply pending migrations.

        Raises:
            SetupError: The URL is invalid, the database is unreachable, or its schema is from a later release.
        """
        url = _resolve_url(settings)
        self.dialect = url.get_backend_name()
        self._engine = _create_sqlite_engine(url) if self.dialect == "sqlite" else _create_postgresql_engine(url)
        # SQLite invalidates a connection's page cache when another connection writes, so writers have their own pool.
        self._write_engine = _create_sqlite_engine(url, _WRITER_PRAGMAS) if self.dialect == "sqlite" else self._engine
        self._write_lock = threading.Lock()  # SQLite's busy handler polls, which is slow and unfair
        self._sqlite_path = Path(url.database or "") if self.dialect == "sqlite" else None
        self._eraser = Eraser(self._sqlite_path) if self._sqlite_path else None
        try:
            self._migrate()
        except sa.exc.DBAPIError as error:
            raise SetupError(f"Cannot use the database {_redact_url(url)}: {error.orig}") from error
        except UnavailableError as error:
            cause = getattr(error.__cause__, "orig", error)
            raise SetupError(f"Cannot open the database {_redact_url(url)}: {cause}") from error
        self.erase_deleted_data(vacuum=True)  # completes an interrupted erasure

    @contextmanager
    def begin_read(self) -> Iterator[Connection]:
        """Yield a connection in a read transaction with snapshot isolation.

        Raises:
            UnavailableError: The database is unreachable.
        """
        with self._connect() as connection:
            begin_statement = "BEGIN" if self.dialect == "sqlite" else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            connection.exec_driver_sql(begin_statement)
            yield connection

    @contextmanager
    def begin_write(self) -> Iterator[Connection]:
        """Yield a connection that holds the write lock, and commit durably on success.

        Raises:
            UnavailableError: The database is unreachable or its disk is full.
        """
        with self._connect(self._write_engine) as connection, self._write_lock:
            if self._sqlite_path:
                with suppress(OSError):
                    os.utime(self._sqlite_path)  # interrupts the eraser's VACUUM, also in another process
            lock_statement = (
                "BEGIN IMMEDIATE" if self.dialect == "sqlite" else f"SELECT pg_advisory_xact_lock({_WRITE_LOCK_KEY})"
            )
            with connection.begin():
                connection.exec_driver_sql(lock_statement)
                yield connection

    def check_connection(self) -> None:
        """Run a test query, and raise `UnavailableError` if it fails."""
        with self._connect() as connection:
            connection.exec_driver_sql("SELECT version_num FROM alembic_version")

    def compact(self) -> None:
        """Rewrite the SQLite file without free pages or remnants of deleted rows.

        Raises:
            SetupError: The database is PostgreSQL.
        """
        if self.dialect != "sqlite":
            raise SetupError("The store is in PostgreSQL. Run VACUUM FULL there.")
        with self._connect() as connection, self._write_lock:
            requested_count = get_state(connection, StateName.ERASURES_REQUESTED)
            connection.exec_driver_sql("VACUUM")
            if not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
                set_state(connection, StateName.ERASURES_COMPLETED, requested_count)

    def request_erasure(self, connection: Connection) -> None:
        """Record, in the transaction that deletes text, that `erase_deleted_data` has work to do."""
        if self._eraser:
            set_state(connection, StateName.ERASURES_REQUESTED, get_state(connection, StateName.ERASURES_REQUESTED) + 1)

    def erase_deleted_data(self, *, vacuum: bool) -> None:
        """Remove deleted rows from the SQLite files, now or in the background. Does nothing on PostgreSQL.

        Args:
            vacuum: Whether to rewrite a small file before returning.
        """
        if self._eraser:
            self._eraser.erase(vacuum=vacuum)

    def close(self) -> None:
        if self._eraser:
            self._eraser.close()
        self._engine.dispose()
        self._write_engine.dispose()

    @contextmanager
    def _connect(self, engine: Engine | None = None) -> Iterator[Connection]:
        try:
            with (engine or self._engine).connect() as connection:
                yield connection
        except (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError) as error:
            cause = getattr(error, "orig", None)
            code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None) or ""
            log.warning("Database operation failed", extra={"fields": {"code": code}})
            if code.startswith(_DISK_ERROR_CODES):
                detail = "The database's disk is full or failing, so nothing was changed. Free space and try again."
                raise UnavailableError(ErrorCode.DISK_FULL, detail) from error
            raise UnavailableError(
                ErrorCode.STORE_UNAVAILABLE, "Database connection failed. Try again shortly."
            ) from error

    def _migrate(self) -> None:
        """Create or upgrade the schema in one transaction, so that an interruption changes nothing."""
        with self.begin_read() as connection:
            if _read_revision(connection) == REVISION:
                return
        with self.begin_write() as connection:
            revision = _read_revision(connection)
            if revision is None:
                _create_schema(connection)
            elif revision != REVISION:
                _upgrade_schema(connection)
                self.request_erasure(connection)  # earlier releases left deleted text in the files


def _read_revision(connection: Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if revision and revision > REVISION:
        raise SetupError(f"The store has schema {revision}, from a later release than this one. Upgrade qa4ie.")
    return revision


def _create_schema(connection: Connection) -> None:
    """Create the current schema without Alembic, which is slow to import."""
    schema.create_all(connection, checkfirst=False)
    for statement in CREATE_DOCUMENT_TERMS[connection.dialect.name]:
        connection.exec_driver_sql(statement)
    connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
    connection.exec_driver_sql(f"INSERT INTO alembic_version VALUES ('{REVISION}')")
    restart_feed(connection)


def _upgrade_schema(connection: Connection) -> None:
    from alembic import command, config

    from qa4ie.store.index.rebuild import rebuild_migrated_index

    log.warning("Upgrading the store. Every document is indexed again")
    alembic_config = config.Config(attributes={"connection": connection})
    alembic_config.set_main_option("script_location", "qa4ie.store:migrations")
    command.upgrade(alembic_config, "head")
    rebuild_migrated_index(connection)


def _resolve_url(settings: Settings) -> sa.URL:
    if settings.database_url is None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return sa.URL.create("sqlite", database=str(settings.data_dir / "store.sqlite"))
    hint = "QA4IE_DATABASE_URL must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE."
    try:
        url = sa.make_url(settings.database_url.get_secret_value())
    except sa.exc.ArgumentError, ValueError:
        raise SetupError(hint) from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername != "sqlite" or url.database in (None, "", ":memory:"):
        raise SetupError(hint)
    return url


def _redact_url(url: sa.URL) -> str:
    return url.set(query={}).render_as_string(hide_password=True)


def _create_sqlite_engine(url: sa.URL, pragmas: str = "") -> Engine:
    path = Path(url.database or "")
    engine = sa.create_engine(
        url,
        hide_parameters=True,
        max_overflow=-1,
        pool_use_lifo=True,
        connect_args={"timeout": _LOCK_TIMEOUT_SECONDS, "isolation_level": None},
    )

    @sa.event.listens_for(engine, "connect")
    def configure_connection(connection: sqlite3.Connection, _: object) -> None:
        # Enabling WAL mode ignores the busy timeout, so concurrent processes need a file lock.
        with FileLock(f"{path}.lock", mode=0o600):
            connection.execute("PRAGMA journal_mode = WAL")
        connection.executescript(f"PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; {pragmas}")

    if not path.exists():  # closing a file that SQLite has open would drop its locks
        path.touch(mode=0o600)  # the write-ahead log inherits this mode
    return engine


def _create_postgresql_engine(url: sa.URL) -> Engine:
    from qa4ie.store import postgresql

    return postgresql.create_engine(url, _LOCK_TIMEOUT_SECONDS)
