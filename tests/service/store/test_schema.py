import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command, config
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import NullPool, create_engine

from qa4ie.core.errors import SetupError
from qa4ie.core.settings import Settings
from qa4ie.store.backup import restore_backup
from qa4ie.store.database import Database, _upgrade_schema
from qa4ie.store.tables import REVISION, schema
from tests.service.store.factories import open_store, to_name_triples

# Written by the first release. Never regenerate these files.
FIRST_RELEASE = Path(__file__).with_name("first_release")


def test_migrations_produce_the_declared_schema(store):
    def list_differences(connection):
        options = {"include_name": lambda name, *_: not (name or "").startswith("document_terms")}
        context = MigrationContext.configure(connection, opts=options)
        return context.get_current_revision(), compare_metadata(context, schema)

    with store.database.begin_write() as connection:
        assert list_differences(connection) == (REVISION, [])
        for table in (*schema.tables, "document_terms", "alembic_version"):
            connection.exec_driver_sql(f"DROP TABLE {table}")
        _upgrade_schema(connection)
        assert list_differences(connection) == (REVISION, [])


def test_concurrent_initialization_migrates_once(settings):
    def open_and_check(_):
        with closing(Database(settings)) as database, database.begin_read() as connection:
            return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalars().all()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(open_and_check, range(4))) == [[REVISION]] * 4


def test_newer_schema_is_rejected(store, settings):
    with store.database.begin_write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(SetupError, match="later release"):
        Database(settings)


def _check_first_release(store):
    assert to_name_triples(store.look_up("Q7186")["facts"]) == [("Madame C", "P19", "Warsaw")]
    assert store.look_up("Quillon")["facts"][0]["calibrated"] is False
    assert store.get_record("b").options[0].links[0][1].label == "Quillon"
    # The current code must compute the same keys and fact ids.
    before = {fact["id"] for fact in store.list_facts()}
    store.add_document("c", ("ORG Quillon", "P112", "PER Ada Brenner", 0.8))
    assert {fact["id"] for fact in store.list_facts()} == before
    for id_ in "abc":
        store.delete_document(id_)
    assert store.count_rows() == {"relations": 1}


def test_first_release_database_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / "store.sqlite")) as database:
        database.executescript((FIRST_RELEASE / "store.sql").read_text())
    with open_store(Settings(data_dir=tmp_path)) as store:
        _check_first_release(store)


def test_first_release_postgresql_database_opens(postgres, tmp_path):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript((FIRST_RELEASE / "store.sql").read_text())
        rows = {table: database.execute(f"SELECT * FROM {table}").fetchall() for table in ("documents", "relations")}
    url = postgres.create_database()
    engine = create_engine(url.replace("postgresql", "postgresql+psycopg", 1), poolclass=NullPool)
    with engine.begin() as connection:
        alembic_config = config.Config(attributes={"connection": connection})
        alembic_config.set_main_option("script_location", "qa4ie.store:migrations")
        command.upgrade(alembic_config, "0002")
        documents = [row[1:] for row in rows["documents"]]
        connection.exec_driver_sql(f"INSERT INTO documents VALUES (DEFAULT{', %s' * 8})", documents)
        connection.exec_driver_sql("INSERT INTO relations VALUES (%s, %s)", rows["relations"])
    with open_store(Settings(data_dir=tmp_path, database_url=url)) as store:
        _check_first_release(store)


def test_first_release_backup_restores(store):
    restore_backup(store.database, store.linker.directory, FIRST_RELEASE / "backup.zip")
    _check_first_release(store)
