"""relink, reextract, backup and restore."""

import json
import re
import stat
from zipfile import ZipFile

import pytest

from qa4ie.core.errors import SetupError
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie_linker import Linker
from tests.service.integration.services import ADVISER, CURIE, generate_load, wait_for_more

QUILLON = "Ada Brenner founded Quillon Mills in 1999. The firm is based in Leeds, and makes the zephyr loom."


@pytest.fixture
def qa4ie(run_cli, pipeline, tmp_path, monkeypatch):
    monkeypatch.setattr(
        Pipeline, "load", lambda settings: Pipeline(pipeline.reader, pipeline.recognizer, Linker(settings.data_dir))
    )
    return lambda *arguments, directory_name="data", **settings: run_cli(
        *arguments, data_dir=tmp_path / directory_name, **settings
    )


@pytest.fixture
def catalogue(tmp_path):
    path = tmp_path / "firms.csv"
    path.write_text("id,label,type\nF-1,Quillon Mills,ORG\nL-2,Zephyr Loom,MISC\n")
    return path


def test_relink_result_equals_a_fresh_extraction(start_service, qa4ie, catalogue, database_url):
    api = start_service(database_url=database_url)
    before = api.post("/extract", json={"text": QUILLON, "id": "a", "metadata": {"n": 1}}).json()
    assert "qa4ie relink" in qa4ie("kb", "import", catalogue, database_url=database_url)
    assert "relinked: 1." in qa4ie("relink", database_url=database_url)
    fresh, stored = api.post("/extract", json={"text": QUILLON, "store": False}).json(), api.get("/documents/a").json()
    # An unlinked entity keeps its stored key, although the new link changes the key that the text alone gives it.
    stored_json, fresh_json = (json.dumps([r["entities"], r["triples"]], sort_keys=True) for r in (stored, fresh))
    assert re.sub(r"local-\w+", "", stored_json) == re.sub(r"local-\w+", "", fresh_json)
    assert stored["entities"][0]["key"] == before["entities"][0]["key"]
    assert (api.get("/relations/F-1").json()["entity"]["key"], stored["metadata"]) == ("firms:F-1", {"n": 1})
    assert "relinked: 0." in qa4ie("relink", database_url=database_url)

    assert "qa4ie relink" in qa4ie("kb", "remove", "firms", database_url=database_url)
    assert api.get("/relations/F-1").json()["facts"]
    qa4ie("relink", database_url=database_url)
    assert api.get("/documents/a").json()["triples"] == before["triples"]
    assert api.get("/relations/firms:F-1").status_code == 404


def test_document_without_text_is_relinked_by_name_but_not_reextracted(start_service, qa4ie, catalogue):
    api = start_service(store_text=False)
    entities = [{"type": "PER", "mentions": [[0, 11]], "kb_id": "mine"}, {"type": "ORG", "mentions": [[20, 33]]}]
    api.post("/extract", json={"text": QUILLON, "id": "a", "entities": entities})
    qa4ie("kb", "import", catalogue)
    qa4ie("relink")
    assert [entity["key"] for entity in api.get("/documents/a").json()["entities"][:2]] == ["caller:mine", "firms:F-1"]
    assert "text is not stored: 1." in qa4ie("reextract", "--all")


def test_reextract_repeats_the_requests_of_an_older_reader(start_service, qa4ie, pipeline, monkeypatch):
    api = start_service()
    with monkeypatch.context() as patch:
        patch.setattr(pipeline.reader, "version", "older")
        patch.setattr(pipeline.reader, "answer", lambda *_: [])
        api.post("/extract", json={"text": f"{CURIE} {QUILLON}", "id": "old", "relations": ["P19"], "pages": [0]})
    api.post("/extract", json={"text": QUILLON, "id": "new"})
    assert "re-extracted: 1." in qa4ie("reextract")
    stored = api.get("/documents/old").json()
    assert {(triple["relation"]["id"], triple["evidence"][0]["page"]) for triple in stored["triples"]} == {("P19", 1)}
    assert stored["versions"]["model"] == pipeline.reader.version


def test_update_result_does_not_recreate_a_deleted_document(start_service):
    api = start_service()
    store = api.app.state.store
    api.post("/extract", json={"text": CURIE, "id": "a"})
    record = store.get_record("a")
    api.delete("/documents/a")
    assert not store.update_result(record, record.reading, store.ontology_cache.get_current())
    assert api.get("/documents/a").status_code == 404


def test_online_backup_restores_to_either_database(start_service, qa4ie, catalogue, tmp_path, database_url):
    api, file = start_service(), tmp_path / "backup.zip"
    qa4ie("kb", "import", catalogue)
    api.post("/ontology/relations", json=ADVISER | {"default": False})
    api.post("/extract", json={"text": QUILLON, "id": "a\0", "metadata": {"n": 1}})
    with generate_load(
        lambda index: api.post("/extract", json={"text": CURIE, "id": str(index)}).json()["id"], 1
    ) as ids:
        wait_for_more(ids, 2)
        acknowledged = list(ids)
        assert "1 saved relation, 1 knowledge base." in qa4ie("backup", file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    qa4ie("restore", file, directory_name="new", database_url=database_url)
    restored = start_service("new", database_url=database_url)
    for path in (
        "/relations/F-1",
        "/ontology/relations",
        "/documents/a%00",
        *(f"/documents/{index}" for index in acknowledged),
    ):
        assert restored.get(path).raise_for_status().json() == api.get(path).json()
    assert restored.get("/info").json()["versions"] == api.get("/info").json()["versions"]
    with pytest.raises(SetupError, match="not empty"):
        qa4ie("restore", file, directory_name="new", database_url=database_url)


def test_restore_accepts_existing_knowledge_bases_only_if_identical(
    start_service, qa4ie, catalogue, tmp_path, postgres
):
    qa4ie("kb", "import", catalogue)
    start_service().post("/extract", json={"text": CURIE})
    qa4ie("backup", tmp_path / "backup.zip")
    assert "Restored 1 document," in qa4ie("restore", tmp_path / "backup.zip", database_url=postgres.create_database())
    qa4ie("kb", "import", catalogue, "--name", "other")
    with pytest.raises(SetupError, match=r"other\.sqlite"):
        qa4ie("restore", tmp_path / "backup.zip", database_url=postgres.create_database())


@pytest.mark.parametrize(
    ("part", "corrupt", "expected_message"),
    [("documents.jsonl", lambda old: old + b"{", "damaged"), ("manifest.json", lambda _: b'{"format": 99}', "later")],
)
def test_unreadable_backup_restores_nothing(start_service, qa4ie, catalogue, tmp_path, part, corrupt, expected_message):
    qa4ie("kb", "import", catalogue)
    start_service().post("/extract", json={"text": CURIE})
    qa4ie("backup", tmp_path / "good.zip")
    with ZipFile(tmp_path / "good.zip") as good, ZipFile(tmp_path / "bad.zip", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, corrupt(good.read(name)) if name == part else good.read(name))
    with pytest.raises(SetupError, match=expected_message):
        qa4ie("restore", tmp_path / "bad.zip", directory_name="new")
    assert start_service("new").get("/documents").json()["documents"] == []
    assert list(tmp_path.glob("new/kb/*")) == []


@pytest.mark.parametrize("is_large", [False, True])
def test_delete_vacuums_a_small_database_and_compact_a_large_one(start_service, qa4ie, tmp_path, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr("qa4ie.store.erasure.MAX_INLINE_VACUUM_BYTES", 0)
    api, file = start_service(), tmp_path / "data/store.sqlite"
    api.post("/extract", json={"text": CURIE + " " * 500_000, "id": "a"})
    api.delete("/documents/a")
    assert (file.stat().st_size > 500_000) == is_large
    qa4ie("compact")
    assert file.stat().st_size < 500_000
