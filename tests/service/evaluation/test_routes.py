import gzip
import json

import pytest

from qa4ie.core import limits
from tests.service.evaluation.factories import GOLD, TEXT, get_counts, make_document, make_response, wait_for_job
from tests.service.integration.services import ADVISER

ROW, RESPONSE = make_document(), make_response(*GOLD[:3])
LINES = f"{json.dumps(ROW)}\r\n\r\n".encode("utf-8-sig")
DOCRED = [
    {
        "sents": [["Ada", "was", "born", "in", "Porto", "."]],
        "vertexSet": [[{"sent_id": 0, "pos": [0, 1], "type": "PER"}], [{"sent_id": 0, "pos": [4, 5], "type": "LOC"}]],
        "labels": [{"h": 0, "r": "P19", "t": 1}],
    }
]
SQUAD = {"data": [{"paragraphs": [{"context": TEXT, "qas": [{"question": "Who?", "answers": []}]}]}]}


def test_sample_dataset_is_evaluated_without_storing_documents(start_service, pipeline):
    client = start_service(root_path="/facts")
    accepted = client.post("/evaluate", json={"setting": "raw_text", "dataset": "sample"})
    assert accepted.headers["location"] == f"/facts/evaluate/{accepted.json()['id']}"
    job = wait_for_job(client, accepted)
    assert (job["status"], job["progress"], job["dataset"]) == ("done", 1, "sample")
    assert (job["model"], job["threshold"]) == (pipeline.reader.version, pipeline.reader.threshold)
    assert "P19" in job["relations"] and 0 < job["metrics"]["f1"] <= job["metrics"]["best_f1"] <= 1
    assert client.get("/documents").json()["documents"] == []


@pytest.mark.parametrize(
    "request_arguments",
    [
        {"json": {"setting": "ie", "documents": [ROW], "predictions": [RESPONSE]}},
        {
            "params": {"setting": "ie"},
            "files": {"file": ("a.jsonl", LINES), "predictions": json.dumps(RESPONSE).encode()},
        },
        {
            "data": {"setting": "ie"},
            "files": {"file": gzip.compress(LINES), "predictions": json.dumps([RESPONSE]).encode()},
        },
    ],
)
def test_inline_and_uploaded_data_get_equal_scores(client, request_arguments):
    job = wait_for_job(client, client.post("/evaluate", **request_arguments))
    assert (job["setting"], get_counts(job)) == ("ie", (3, 3, 4))


def test_docred_format_is_accepted(client):
    raw = {"content": json.dumps(DOCRED), "headers": {"Content-Type": "application/octet-stream"}}
    for request_arguments in raw, {"json": {"documents": DOCRED}}:
        job = wait_for_job(client, client.post("/evaluate?setting=given_entities", **request_arguments))
        assert (job["relations"], job["metrics"]["gold"]) == (["P19"], 1)


def test_dataset_is_selected_by_name_and_never_by_path(start_service, tmp_path):
    directory = tmp_path / "sets"
    directory.mkdir()
    for path in directory / "mine.jsonl", directory / ".hidden.jsonl", tmp_path / "outside.jsonl":
        path.write_bytes(LINES)
    (directory / "bad.jsonl").write_text("{")
    client = start_service(datasets_dir=directory)
    assert client.get("/evaluate/datasets").json() == {"datasets": ["sample", "bad.jsonl", "mine.jsonl"]}
    job = wait_for_job(client, client.post("/evaluate", json={"dataset": "mine", "predictions": [RESPONSE]}))
    assert (job["dataset"], get_counts(job)) == ("mine.jsonl", (3, 3, 4))
    for name in "../outside.jsonl", str(tmp_path / "outside.jsonl"), ".hidden":
        assert client.post("/evaluate", json={"dataset": name}).json()["type"] == "urn:qa4ie:unknown-dataset"
    assert client.post("/evaluate", json={"dataset": "bad"}).json()["detail"].startswith("bad.jsonl, line 1")


def test_saved_relation_is_queried_and_failing_document_is_named(start_service, pipeline, monkeypatch):
    monkeypatch.setattr(pipeline.reader, "supports_questions", True)
    client = start_service()
    assert client.post("/ontology/relations", json=ADVISER).status_code == 201
    monkeypatch.setattr(pipeline.reader, "fits_question", lambda _: False)
    job = wait_for_job(
        client, client.post("/evaluate", json={"documents": [make_document([(0, "adviser", 1)], id="d7")]})
    )
    assert (job["status"], job["relations"]) == ("failed", ["adviser"])
    assert job["error"].startswith("Document d7: The question of 'adviser' is too long")


def make_prediction_request(**changes):
    return {"json": {"documents": [ROW], "predictions": [RESPONSE | changes]}}


@pytest.mark.parametrize(
    ("request_arguments", "status", "cause"),
    [
        ({"json": {}}, 422, "Give one of"),
        ({"json": []}, 422, "JSON object"),
        ({"json": {"dataset": "sample", "documents": [ROW]}}, 422, "Give one of"),
        ({"json": {"dataset": "sample", "setting": "all"}}, 422, "given_entities"),
        ({"json": {"dataset": "sample", "path": "a"}}, 422, "path: there is no such field"),
        ({"json": {"dataset": "sample", "relations": ["spuose"]}}, 422, "'spouse'"),
        ({"json": {"dataset": "sample", "relations": []}}, 422, "at least one"),
        ({"json": {"dataset": "sample", "match": "overlap"}}, 422, "needs `predictions`"),
        ({"json": {"dataset": "sample", "match": "overlap", "setting": "qa"}}, 422, "choose ie"),
        ({"json": {"documents": []}}, 422, "no documents"),
        ({"json": {"documents": [{"text": TEXT}]}}, 422, "no labels"),
        ({"json": {"documents": [ROW, ROW | {"text": "Short."}]}}, 422, "document 2: the offsets"),
        ({"json": {"documents": [ROW | {"triples": ROW["triples"] * 2501}]}}, 413, "10,004 triples"),
        ({"json": {"documents": [ROW, ROW], "predictions": [RESPONSE]}}, 422, "2, not 1"),
        (make_prediction_request(triples=None), 422, "predictions[0]: triples"),
        (make_prediction_request(entities=[]), 422, "triples[0].subject: requires a `name`"),
        (make_prediction_request(entities=[{"mentions": [[0, 999]]}]), 422, "outside the text"),
        (make_prediction_request(**make_response((0, None, 1))), 422, "set `match` to overlap"),
        (make_prediction_request(**make_response((0, "P19", 1, 7))), 422, "confidence"),
        ({"files": {"file": json.dumps(SQUAD).encode()}}, 422, "choose qa or ie"),
        ({"files": {"file": LINES + b"{"}}, 422, "line 3"),
        ({"files": {"file": gzip.compress(LINES)[:-9]}}, 422, "Cannot read"),
        ({"files": {"file": b"\xff\xd8\xff"}}, 422, "UTF-8"),
        ({"files": {"file": gzip.compress(b" " * (limits.MAX_BODY_BYTES + 1), 1)}}, 413, "unpacks"),
        ({"files": {"data": LINES}}, 422, "'data'"),
        ({"files": {"file": LINES}, "data": {"threshold": "high"}}, 422, "threshold"),
        ({"content": json.dumps({"dataset": "sample"})}, 415, "Content-Type"),
    ],
)
def test_invalid_input_is_rejected_before_job_creation(client, request_arguments, status, cause):
    response = client.post("/evaluate", **request_arguments)
    assert response.status_code == status and cause in response.json()["detail"], response.text


@pytest.mark.parametrize("limit", ["MAX_EVALUATED_DOCUMENTS", "MAX_EVALUATED_CHARACTERS"])
def test_request_work_is_limited(client, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    assert client.post("/evaluate", json={"documents": [ROW, ROW]}).status_code == 413


@pytest.mark.parametrize(("document_id", "name"), [("\ud800", "Ada"), ("d1", "\ud800")])
def test_lone_surrogate_is_rejected(client, document_id, name):
    body = json.dumps({"documents": [ROW | {"id": document_id}], "predictions": [make_response((0, "P19", name))]})
    accepted = client.post("/evaluate", content=body, headers={"Content-Type": "application/json"})
    assert accepted.status_code == 422 and "surrogate" in accepted.json()["detail"]
