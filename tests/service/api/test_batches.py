from qa4ie.api.queue import LANE_MAX_TOKENS
from qa4ie.api.uploads import QueryOptions
from qa4ie.schemas.validation import parse_request

CURIE = "Marie Curie was born in Warsaw."


def test_repeated_id_with_another_text_is_rejected(start_service):
    client = start_service()
    documents = [{"id": "a", "text": CURIE}, {"id": "a", "text": "Leeds"}, {"id": "a", "text": CURIE}]
    first, second, third = client.post("/extract/batch", json={"documents": documents}).json()["results"]
    assert (first["stored"], second["error"]["status"], third["stored"]) == ("created", 422, "unchanged")
    assert client.get("/documents/a").json()["text"] == CURIE


def test_export_format_error_reports_the_stored_documents(start_service):
    documents = [{"text": CURIE}, {"text": 7}]
    response = start_service().post("/extract/batch?format=csv", json={"documents": documents})
    assert response.status_code == 422
    assert "index 1 failed, and 1 others were stored" in response.json()["detail"]


def test_given_mentions_count_towards_the_job_size(client):
    body = {"text": "Ada " * 65, "entities": [{"mentions": [[0, 3]]}] * 5000}
    assert client.app.state.worker._estimate_tokens(parse_request(body)) > LANE_MAX_TOKENS["medium"]


def test_corrected_row_file_is_reported_and_replaces_only_by_collection(start_service, database_url):
    client = start_service(database_url=database_url)

    def upload(name, content, **parameters):
        results = client.post("/extract", files={"file": (name, content)}, params=parameters).json()["results"]
        return [(r["stored"], [w["detail"] for w in r["warnings"] if w["code"] == "earlier-upload"]) for r in results]

    original, corrected = f"id,text\n1,{CURIE}\n", "id,text\n1,Marie Curie died in Passy.\n2,Leeds\n"
    assert upload("people.csv", original) == [("created", [])]
    assert upload("people.csv", original) == [("unchanged", [])]
    assert upload("other.csv", "id,text\n1,Porto\n") == [("created", [])]
    (status, (detail,)), second = upload("people.csv", corrected)
    assert (status, second) == ("created", ("created", []))
    assert upload("people.csv", corrected, collection=detail.split()[-1].rstrip("."))[0] == ("replaced", [])


def test_document_that_cannot_be_stored_does_not_fail_its_group(start_service, monkeypatch):
    client = start_service()
    save_results = client.app.state.store.save_results

    def fail_for_one_id(extractions):
        assert all(request.id != "bad" for request, *_ in extractions)
        return save_results(extractions)

    monkeypatch.setattr(client.app.state.store, "save_results", fail_for_one_id)
    documents = [{"id": id_, "text": CURIE} for id_ in ("a", "bad", "c")]
    results = client.post("/extract/batch", json={"documents": documents}).json()["results"]
    assert [result.get("stored") or result["error"]["status"] for result in results] == ["created", 500, "created"]


def test_upload_takes_the_request_fields_as_query_parameters():
    options = QueryOptions(date="2024-03-15", inferred=True, entity_types=["drug", '{"id": "a", "label": "animal"}'])
    request = parse_request({"text": ""} | options.get_request_fields())
    assert (request.date, request.inferred, request.entity_types[0]) == ("2024-03-15", True, "drug")
    assert request.entity_types[1].label == "animal"


def test_export_takes_the_filters_of_facts(start_service):
    client = start_service()
    client.post("/extract", json={"text": CURIE, "relations": ["P19"], "date": "2020-05-01"})
    for query, fact_count in (
        ("since=2020-01-01", 1),
        ("since=2021-01-01", 0),
        ("review=accepted", 0),
        ("inferred=1", 1),
    ):
        assert len(client.get(f"/export?{query}").raise_for_status().text.splitlines()) == fact_count
    assert client.get("/export?limit=1").status_code == 422
