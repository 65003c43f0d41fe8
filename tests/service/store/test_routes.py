from urllib.parse import quote

import pytest

from qa4ie.core import limits
from qa4ie.pipeline.ontology import Ontology

CURIE = "Marie Curie was born in Warsaw."
QUILLON = "Ada Brenner founded Quillon Mills in 1999. The firm is based in Leeds."
ADVISER = {"id": "adviser", "label": "adviser", "question": "Who advises {subject}?"}


@pytest.fixture
def api(start_service, database_url):
    return start_service(database_url=database_url)


def test_a_document_is_stored_looked_up_and_deleted(api):
    id_ = "/reports//2027/a b?.txt#1\0\n"
    response = api.post("/extract", json={"text": CURIE, "id": id_, "metadata": {"by": "wire"}, "pages": [0]}).json()
    assert response["stored"] == "created"
    (fact,) = api.get("/relations/Q7186", params={"relation": "place of birth"}).json()["facts"]
    assert fact["object"]["key"] == "wikidata:Q270"
    assert fact["sources"][0]["evidence"] == [{"text": CURIE, "start": 0, "end": len(CURIE), "page": 1}]

    path = f"/documents/{quote(id_)}"
    document = api.get(path).json()
    assert (document["text"], document["triples"], document["entities"]) == (
        CURIE,
        response["triples"],
        response["entities"],
    )
    assert [api.delete(path).status_code, api.delete(path).status_code, api.get(path).status_code] == [204, 404, 404]
    assert api.get("/relations/Q7186").json()["facts"] == []


def test_threshold_and_inverses_affect_only_the_response(api):
    def get_storage_status(**options):
        return api.post("/extract", json={"text": f"{CURIE} {QUILLON}"} | options).json()["stored"]

    assert get_storage_status(threshold=1) == "created"
    assert api.get("/relations/Marie Curie").json()["facts"]
    restricted = get_storage_status(relations=["P19"]), get_storage_status(subjects=["Marie Curie"])
    assert {get_storage_status(), get_storage_status(threshold=0, inverses=True), *restricted} == {"unchanged"}


def test_batch_stores_each_document_and_listing_paginates(api):
    documents = [{"text": CURIE, "id": str(index)} for index in range(3)]
    results = api.post("/extract/batch", json={"documents": [*documents, {"text": 5}]}).json()["results"]
    assert [result.get("stored") for result in results] == ["created"] * 3 + [None]
    first = api.get("/documents?limit=2").json()
    last = api.get(f"/documents?limit=2&cursor={first['next']}").json()
    assert ([d["id"] for d in first["documents"] + last["documents"]], last["next"]) == (list("012"), None)


def test_unknown_entity_returns_404_with_similar_names(api):
    api.post("/extract", json={"text": CURIE, "entities": [{"type": "ORG", "mentions": [[6, 20]]}]})
    response = api.get("/relations/curie was bron")
    assert (response.status_code, response.json()["near"][0]) == (404, "Curie was born")


def test_unknown_query_parameter_is_rejected(client):
    response = client.get("/relations/Q7186?confidence=0.9")
    assert response.status_code == 422 and "confidence" in response.json()["detail"]


def test_saved_relation_is_extracted_updated_and_deleted(api, monkeypatch):
    reader, questions = api.app.state.pipeline.reader, []
    ask = reader.ask
    monkeypatch.setattr(
        reader, "ask", lambda *arguments: questions.extend(q.question for q in arguments[3]) or ask(*arguments)
    )

    def extract(**options):
        return api.post("/extract", json={"text": QUILLON} | options)

    initial_version = extract().json()["versions"]["ontology"]
    added = api.post("/ontology/relations", json=ADVISER)
    assert (added.status_code, api.get(added.headers["location"]).json()) == (201, added.json())
    assert added.json() in api.get("/ontology/relations").json()["relations"]
    assert extract().json()["versions"]["ontology"] != initial_version
    assert extract(relations=[ADVISER]).status_code == 422

    changed = {"label": "counsel", "question": "Who counsels {subject}?", "default": False}
    assert api.put("/ontology/relations/adviser", json=changed).status_code == 200
    assert [extract().status_code, extract(relations=["counsel"]).status_code] == [200, 200]
    assert questions == [ADVISER["question"], changed["question"]]

    assert api.delete("/ontology/relations/adviser?delete_facts=true").status_code == 204
    assert extract(relations=["adviser"]).status_code == 422
    assert extract().json()["versions"]["ontology"] == initial_version


def test_conflicting_and_built_in_relations_are_rejected(start_service, monkeypatch):
    api = start_service()
    api.post("/ontology/relations", json=ADVISER)
    monkeypatch.setattr(limits, "MAX_SAVED_RELATIONS", 1)
    other = {"id": "other", "label": "other"}
    for change, status in [({}, 409), (other | {"label": "Spouse"}, 409), ({"id": "P9999"}, 422), (other, 413)]:
        assert api.post("/ontology/relations", json=ADVISER | change).status_code == status
    assert api.put("/ontology/relations/other", json=ADVISER).status_code == 422
    assert [api.delete(f"/ontology/relations/{id_}").status_code for id_ in ("P19", "other")] == [422, 404]


def test_ontology_from_reader_config_matches_the_loaded_pipeline(pipeline):
    ontology = Ontology.from_reader_directory(None)
    assert (ontology.version, ontology.threshold) == (pipeline.ontology.version, pipeline.reader.threshold)
