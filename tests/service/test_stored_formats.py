"""Data written by release 0.1.0 must stay readable, with the same keys, fact ids and versions.

Never regenerate the fixtures. `expected.json` contains that release's own responses.
"""

import copy
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest
from fastapi.testclient import TestClient

from qa4ie.api.app import create_app
from qa4ie.core.settings import Settings
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie.store.backup import BackupSummary, restore_backup, write_backup
from qa4ie.store.database import Database
from qa4ie_linker import Linker
from qa4ie_model.relations import EVENT_PREFIX

FIXTURES = Path(__file__).parents[1] / "fixtures" / "release_0_1"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text(encoding="utf-8"))
BACKUP_SUMMARY = BackupSummary(document_count=4, relation_count=1, knowledge_base_count=1)


def select_fields(actual, expected):
    """Recursively drop the fields of `actual` that `expected` lacks, so that later releases may add fields."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {key: select_fields(actual[key], value) for key, value in expected.items() if key in actual}
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return list(map(select_fields, actual, expected, strict=True))
    return actual


def assert_matches(response, expected):
    assert response.status_code == 200, response.text
    assert select_fields(response.json(), expected) == expected


def assert_store_matches_release(client):
    assert_matches(client.get("/ontology/relations/adviser"), EXPECTED["saved_relation"])
    assert_matches(client.get("/documents"), {"documents": [{"id": id_} for id_ in EXPECTED["documents"]]})
    for id_, expected in EXPECTED["documents"].items():
        assert_matches(client.get(f"/documents/{id_}"), expected)
    for entity, expected in EXPECTED["relations"].items():
        assert_matches(client.get(f"/relations/{entity}"), expected)


def read_backup_records(path):
    with ZipFile(path) as archive:
        return [json.loads(line) for line in archive.read("documents.jsonl").splitlines()]


@pytest.fixture
def data_directory(tmp_path):
    """A data directory with the release's SQLite store and knowledge base, where `start_service` expects it."""
    directory = tmp_path / "data"
    shutil.copytree(FIXTURES / "kb", directory / "kb")
    with closing(sqlite3.connect(directory / "store.sqlite")) as connection:
        connection.executescript((FIXTURES / "store.sql").read_text(encoding="utf-8"))
    return directory


def test_store_returns_the_same_documents_keys_and_fact_ids(data_directory, start_service):
    assert_store_matches_release(start_service())


def test_stored_index_rows_are_removed_with_their_documents(data_directory, start_service):
    client = start_service()
    for id_ in EXPECTED["documents"]:
        assert client.delete(f"/documents/{id_}").status_code == 204
    with closing(sqlite3.connect(data_directory / "store.sqlite")) as connection:
        for table in ("documents", "nodes", "names", "facts", "sources"):
            assert connection.execute(f"SELECT count(*) FROM {table}").fetchone() == (0,), table


def test_saved_relation_has_the_same_version_and_catalogue_links(data_directory, start_service, pipeline, monkeypatch):
    released_relations = tuple(r for r in pipeline.reader.relations if not r.id.startswith(EVENT_PREFIX))
    monkeypatch.setattr(pipeline.reader, "relations", released_relations)
    expected = EXPECTED["documents"]["apex"]
    response = start_service().post("/extract", json={"text": expected["text"], "store": False}).json()

    assert response["versions"]["ontology"] == expected["versions"]["ontology"]
    assert "firms:F2" in {entity["key"] for entity in response["entities"]}


def test_knowledge_base_has_all_its_entries(data_directory):
    knowledge_base = Linker(data_directory).snapshot()

    for id_, label, alias in [("F1", "Quillon Mills", "Quillon"), ("F2", "Norvane Robotics", "Norvane")]:
        (entry,) = knowledge_base.find_by_id(id_)
        assert (entry.link.source, entry.link.label, entry.type) == ("firms", label, "ORG")
        assert id_ in {result.link.id for result in knowledge_base.search(alias)}


def test_backup_restores_the_same_documents_keys_and_fact_ids(tmp_path, database_url, start_service):
    settings = Settings(data_dir=tmp_path / "data", database_url=database_url)
    kb_directory = Linker(settings.data_dir).directory
    with closing(Database(settings)) as database:
        assert restore_backup(database, kb_directory, FIXTURES / "backup.zip") == BACKUP_SUMMARY

    assert (kb_directory / "firms.sqlite").read_bytes() == (FIXTURES / "kb" / "firms.sqlite").read_bytes()
    assert_store_matches_release(start_service(database_url=database_url))


def test_records_are_serialized_with_the_same_field_names(data_directory, tmp_path):
    with closing(Database(Settings(data_dir=data_directory))) as database:
        assert write_backup(database, data_directory / "kb", tmp_path / "backup.zip") == BACKUP_SUMMARY

    expected = read_backup_records(FIXTURES / "backup.zip")
    assert select_fields(read_backup_records(tmp_path / "backup.zip"), expected) == expected


def test_reader_returns_the_same_responses(tmp_path):
    settings = Settings(model=shutil.copytree(FIXTURES / "reader", tmp_path / "reader"), int8=False, data_dir=tmp_path)
    with TestClient(create_app(Pipeline.load(settings), settings), base_url="http://127.0.0.1") as client:
        for text, response in EXPECTED["reader"].items():
            # These fields depend on the linker's ranking, not on the reader.
            expected = copy.deepcopy(response)
            del expected["versions"]["kb"], expected["warnings"]
            for entity in expected["entities"]:
                del entity["link_confidence"]
            assert_matches(client.post("/extract", json={"text": text, "store": False}), expected)
