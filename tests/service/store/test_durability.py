"""Erasure, interrupted work, and databases that misbehave."""

import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext, suppress

import psutil
import psycopg
import pytest

from qa4ie.core.errors import UnavailableError
from qa4ie.core.settings import Settings
from qa4ie.store import erasure
from qa4ie.store.group_commit import GroupCommitter
from tests.service.servers import wait_until
from tests.service.store.factories import open_store, to_name_triples
from tests.service.store.test_schema import FIRST_RELEASE
from tests.service.store.verification import assert_equals_rebuilt

BORN = "PER Marie Curie", "P19", "LOC Warsaw", 0.9
SECRET = "ORG Zorblat Secretname", "P159", "LOC Warsaw", 0.9
KILLED_MIGRATION = """
import os, signal, sys
import qa4ie
from qa4ie.store.index.update import IndexUpdate
IndexUpdate.write_facts = lambda _: os.kill(os.getpid(), signal.SIGKILL)
qa4ie.open_store(sys.argv[1])
"""


def has_secret(directory):
    # Reading the database file in this process would release SQLite's locks on it.
    return subprocess.run(["grep", "-rqi", "zorblat", directory]).returncode == 0


def test_replaced_text_is_erased_before_the_response(tmp_path):
    with open_store(Settings(data_dir=tmp_path)) as store:
        store.add_document("a", SECRET)
        assert has_secret(tmp_path)
        store.add_document("a", BORN)
        assert not has_secret(tmp_path)


@pytest.mark.parametrize("is_restarted", [False, True])
def test_erasure_waits_for_a_reader_without_blocking_writers(tmp_path, monkeypatch, is_restarted):
    monkeypatch.setattr(erasure, "IDLE_SECONDS", 0)
    monkeypatch.setattr("qa4ie.store.database._LOCK_TIMEOUT_SECONDS", 2)
    settings = Settings(data_dir=tmp_path)
    with open_store(settings) as store, closing(sqlite3.connect(tmp_path / "store.sqlite")) as reader:
        store.add_document("a", SECRET)
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM documents").fetchall()
        store.delete_document("a")
        assert (store.add_document("b", BORN)["stored"], has_secret(tmp_path)) == ("created", True)
        if is_restarted:
            store.close()
        reader.rollback()
        with open_store(settings) if is_restarted else nullcontext():
            wait_until(lambda: not has_secret(tmp_path), "the erasure")


def test_delete_succeeds_if_only_the_erasure_fails(tmp_path, monkeypatch):
    def fail_checkpoint(_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(erasure, "IDLE_SECONDS", 0)
    with open_store(Settings(data_dir=tmp_path)) as store:
        store.add_document("a", SECRET)
        with monkeypatch.context() as patch:
            patch.setattr(erasure, "_truncate_log", fail_checkpoint)
            store.delete_document("a")
            assert (store.list_facts(), has_secret(tmp_path)) == ([], True)
        wait_until(lambda: not has_secret(tmp_path), "the erasure")


def test_kill_during_the_migration_loses_nothing(tmp_path):
    def dump_database():
        with closing(sqlite3.connect(tmp_path / "store.sqlite")) as database:
            return list(database.iterdump())

    with closing(sqlite3.connect(tmp_path / "store.sqlite")) as database:
        database.executescript((FIRST_RELEASE / "store.sql").read_text())
    before = dump_database()
    assert subprocess.run([sys.executable, "-c", KILLED_MIGRATION, tmp_path]).returncode == -signal.SIGKILL
    assert dump_database() == before
    with open_store(Settings(data_dir=tmp_path)) as store:
        assert to_name_triples(store.look_up("Q7186")["facts"]) == [("Madame C", "P19", "Warsaw")]
        assert_equals_rebuilt(store.database)


def test_frozen_postgresql_is_reported_as_unavailable(postgres, tmp_path, monkeypatch):
    monkeypatch.setattr("qa4ie.store.postgresql._PROBE_INTERVAL_SECONDS", 0.1)
    url = f"{postgres.create_database()}&connect_timeout=2"
    with open_store(Settings(data_dir=tmp_path, database_url=url)) as store:
        store.add_document("a", BORN)
        server = psutil.Process(postgres.process.pid)
        processes = [server, *server.children()]
        try:
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
            with pytest.raises(UnavailableError):
                store.add_document("b", BORN)
        finally:
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.resume()
        assert store.add_document("b", BORN)["stored"] == "created"


def test_postgresql_with_sql_ascii_and_repeatable_read_defaults(postgres, tmp_path):
    with psycopg.connect(postgres.url, autocommit=True) as connection:
        connection.execute("CREATE DATABASE unusual ENCODING 'SQL_ASCII' TEMPLATE template0")
        connection.execute("ALTER DATABASE unusual SET default_transaction_isolation = 'repeatable read'")
    settings = Settings(data_dir=tmp_path, database_url=postgres.url.removesuffix("postgres") + "unusual")
    with open_store(settings) as first, open_store(settings) as second, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda index: (first, second)[index % 2].add_document(f"ł{index}", BORN), range(20)))
        assert first.list_facts()[0]["source_count"] == 20


def test_waiting_writes_share_a_transaction_and_fail_separately():
    groups, released = [], threading.Event()

    def write_all(items):
        groups.append(list(items))
        released.wait()
        return [1 / item for item in items]

    committer = GroupCommitter(write_all)
    with ThreadPoolExecutor(4) as pool:
        futures = [pool.submit(committer.submit, 1)]
        wait_until(lambda: groups, "the first write")
        futures += [pool.submit(committer.submit, item) for item in (2, 0, 4)]
        wait_until(lambda: len(committer._waiting) == 3, "the other writes")
        released.set()
    assert sorted(groups[1]) == [0, 2, 4]
    assert ["failed" if future.exception() else future.result() for future in futures] == [1, 0.5, "failed", 0.25]
