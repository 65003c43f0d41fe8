"""The graph through HTTP, the Python API and the command line, which must agree."""

import json
from urllib.parse import quote

import pytest

import qa4ie
from qa4ie_model.data.corpus import read_corpus
from tests.service.store.factories import to_name_triples

FOUNDED = "ORG Quillon", "P112", "PER Ada Brenner", 0.7
BASED = "ORG Quillon", "P159", "LOC Warsaw", 0.9
BORN = "PER Marie Curie", "P19", "LOC Warsaw", 0.6


@pytest.fixture
def api(start_service, store, database_url):
    store.add_document("a", FOUNDED, BASED, metadata={"title": "Profile"}, date="2024-05-17")
    store.add_document("b", BORN, ("ORG Oakline", "P159", "LOC Warsaw", 0.8))
    return start_service(database_url=database_url)


def test_every_correction_is_made_listed_and_undone(api, store, tmp_path):
    initial = api.get("/facts").json()
    cursor = api.get("/changes").json()["cursor"]
    quillon, oakline = store.get_key("a", "Quillon"), store.get_key("b", "Oakline")
    queue = api.get("/facts?review=unreviewed&order=uncertainty").json()["facts"]
    assert [fact["confidence"] for fact in queue] == [0.6, 0.7, 0.8, 0.9]

    rejected = api.patch(f"/facts/{queue[0]['id']}", json={"review": "rejected", "note": "A namesake."}).json()
    assert api.get("/facts?review=rejected").json()["facts"][0]["id"] == rejected["id"]
    assert "place of birth" not in api.get("/export?format=csv").text
    added = api.post("/facts", json={"subject": quillon, "relation": "employees", "object": {"value": 250}})
    assert (added.status_code, api.get(added.headers["location"]).json()["added"]) == (201, True)
    assert api.post("/entities/merge", json={"keys": [quillon, oakline]}).json()["former_keys"] == [oakline]
    assert api.patch(f"/entities/{oakline}", json={"name": "Quillon Mills"}).json()["key"] == quillon
    split = api.post("/entities/split", json={"key": "Q270", "documents": ["b"]}).json()
    assert [namesake["key"] for namesake in split["namesakes"]] == ["wikidata:Q270"]
    assert {change["change"] for change in api.get("/changes", params={"cursor": cursor}).json()["changes"]} == {
        "added",
        "changed",
        "removed",
    }

    (tmp_path / "corpus.jsonl").write_bytes(api.get("/corrections?format=corpus").content)
    assert [(row.id, row.exhaustive) for row in read_corpus(tmp_path / "corpus.jsonl")] == [("b", {"P19"})]
    corrections = api.get("/corrections?order=newest").json()["corrections"]
    assert [correction["kind"] for correction in corrections] == ["split", "rename", "merge", "add", "review"]
    (moved,) = api.get("/facts?review=rejected").json()["facts"]
    assert (corrections[-1]["note"], corrections[-1]["fact"]) == ("A namesake.", moved["id"])
    assert {api.delete(f"/corrections/{correction['id']}").status_code for correction in corrections} == {204}
    assert sorted(api.get("/facts").json()["facts"], key=str) == sorted(initial["facts"], key=str)


def test_invalid_requests_name_their_cause(api, store):
    key, fact_id = store.get_key("a", "Quillon"), store.list_facts()[0]["id"]
    fact = {"subject": key, "relation": "P159", "object": "Q90"}
    for method, path, body, status, detail in [
        ("GET", "/facts?valid_at=yesterday", None, 422, "valid_at"),
        ("GET", "/facts?cursor=x", None, 422, "cursor"),
        ("GET", "/facts?entitty=x", None, 422, "entitty"),
        ("GET", "/facts/%00", None, 404, "No fact"),
        ("GET", "/graph?entity=Quillon&depth=7", None, 422, "depth"),
        ("GET", "/entities/Quillon", None, 404, "GET /entities?q="),
        ("GET", "/changes?cursor=x", None, 422, "cursor"),
        ("GET", "/changes?cursor=other.0.-1", None, 410, "another store"),
        ("PATCH", f"/facts/{fact_id}", {}, 422, "review"),
        ("DELETE", f"/facts/{fact_id}", None, 409, "Reject"),
        ("POST", "/facts", fact | {"object": key}, 422, "same entity"),
        ("POST", "/facts", fact | {"object": "local-0"}, 404, "local-0"),
        ("POST", "/facts", fact | {"relation": "nonsense"}, 422, "nonsense"),
        ("POST", "/facts", fact | {"document": "a"}, 422, "does not name"),
        ("POST", "/facts", fact | {"qualifiers": {"start_time": "2020", "end_time": "2019"}}, 422, "end_time"),
        ("POST", "/entities/merge", {"keys": [key]}, 422, "keys"),
        ("POST", "/entities/split", {"key": key, "documents": ["b"]}, 422, "does not name"),
        ("POST", "/entities/split", {"key": key, "documents": ["a"]}, 422, "Leave one out"),
        ("PATCH", f"/entities/{key}", {"kb_id": "nonsense"}, 422, "kb_id"),
        ("PATCH", f"/entities/{key}", {"name": " "}, 422, "blank"),
        ("DELETE", "/corrections/x", None, 404, "No correction"),
    ]:
        response = api.request(method, path, json=body)
        assert (response.status_code, detail in response.json()["detail"]) == (status, True), (path, response.text)
    assert api.get("/corrections").json()["corrections"] == []


def test_python_api_and_commands_return_the_http_responses(api, store, settings, database_url, run_cli):
    key, fact_id = store.get_key("a", "Quillon"), store.list_facts()[0]["id"]
    with qa4ie.open_store(settings.data_dir, database_url=database_url) as opened:
        for path, result, command in [
            ("/facts?entity=Quillon", opened.list_facts(entity="Quillon"), "facts list --entity Quillon"),
            (f"/facts/{fact_id}", opened.get_fact(fact_id), f"facts show {fact_id}"),
            (
                "/relations/Q270?relation=P19",
                opened.get_relations("Q270", relation="P19"),
                "relations Q270 --relation P19",
            ),
            ("/entities?q=quil", opened.search_entities("quil"), "entities search quil"),
            (f"/entities/{quote(key)}", opened.get_entity(key), f"entities show {key}"),
            (
                "/graph?entity=Quillon&to=Oakline",
                opened.get_graph("Quillon", to="Oakline"),
                "graph Quillon --to Oakline",
            ),
            ("/documents?q=profile", opened.list_documents("profile"), "documents profile"),
            ("/changes", opened.list_changes(), "changes"),
        ]:
            output = run_cli(*command.split(), data_dir=settings.data_dir, database_url=database_url)
            assert api.get(path).json() == result == json.loads(output), path
            assert len(output) > 150, output


def test_commands_correct_and_prune(store, settings, database_url, run_cli, tmp_path):
    def run_command(*arguments):
        return run_cli(*arguments, data_dir=settings.data_dir, database_url=database_url)

    store.add_document("news#1", FOUNDED, BASED, date="2020")
    store.add_document("news#2", ("ORG Oakline", "P159", "LOC Warsaw", 0.8), BORN, date="2024")
    quillon, oakline = store.get_key("news#1", "Quillon"), store.get_key("news#2", "Oakline")
    _, founded, _, born = store.list_facts()
    run_command("facts", "accept", founded["id"])
    run_command("facts", "reject", born["id"], "--note", "A namesake.")
    added = json.loads(run_command("facts", "add", quillon, "inception", "--value", "1999"))
    run_command("entities", "merge", quillon, oakline)
    run_command("entities", "rename", quillon, "Quillon Mills")
    assert sorted(to_name_triples(store.list_facts())) == [
        ("Quillon Mills", "P112", "Ada Brenner"),
        ("Quillon Mills", "P159", "Warsaw"),
        ("Quillon Mills", "P571", "1999"),
    ]
    run_command("corrections", "undo", added["correction"])
    assert len(json.loads(run_command("corrections", "list"))["corrections"]) == 4
    run_command("corrections", "export", "-o", tmp_path / "corpus.jsonl")
    assert [len(row.triples) for row in read_corpus(tmp_path / "corpus.jsonl")] == [1, 0]

    assert "would be deleted: 1.\n  news#1" in run_command("prune", "--before", "2024-06", "--dry-run")
    assert "deleted: 0." in run_command("prune", "--collection", "new")
    assert "deleted: 2." in run_command("prune", "--collection", "news")
    assert store.list_facts(threshold=0) == []


def test_entity_types_are_saved_and_deleted(api, monkeypatch):
    monkeypatch.setattr(api.app.state.pipeline, "validate_entity_types", lambda _: None)
    drug = {"id": "drug", "label": "drug or chemical", "default": False}
    treats = {"id": "treats", "label": "treats", "question": "What does {subject} treat?", "subjects": ["drug"]}
    assert api.post("/ontology/relations", json=treats).status_code == 422
    added = api.post("/ontology/entity-types", json=drug)
    assert (added.status_code, api.get(added.headers["location"]).json()) == (201, drug)
    assert api.post("/ontology/entity-types", json=drug).status_code == 409
    assert api.put("/ontology/entity-types/drug", json={"label": "medicine"}).status_code == 200
    assert api.get("/ontology/entity-types").json() == {"entity_types": [drug | {"label": "medicine", "default": True}]}
    assert api.post("/ontology/relations", json=treats).status_code == 201
    assert api.delete("/ontology/entity-types/drug").status_code == 409
    api.delete("/ontology/relations/treats")
    assert [api.delete("/ontology/entity-types/drug").status_code for _ in range(2)] == [204, 404]
