import json

import pytest

from qa4ie.core import limits

JSON_HEADERS = {"Content-Type": "application/json"}
NEW_RELATION = {"id": "mentor", "label": "mentor", "question": "Who taught {subject}?"}


def make_body_with_mention(offsets):
    return {"text": "Ada sings.", "entities": [{"mentions": [offsets]}]}


def assert_problem(response, status, problem_type, expected_detail):
    assert response.headers["content-type"] == "application/problem+json"
    problem = response.json()
    assert (response.status_code, problem["status"], problem["type"]) == (status, status, f"urn:qa4ie:{problem_type}")
    assert expected_detail in problem["detail"]


@pytest.mark.parametrize(
    ("content", "expected_detail"),
    [
        (b'{"text": ', "line 1 column 10"),
        (b"", "not valid JSON"),
        (b'{"text": "\xff"}', "0xff"),
        (b"[" * 99_999, "deep"),
    ],
    ids=["truncated", "empty", "not UTF-8", "nested"],
)
def test_malformed_json_returns_400(client, content, expected_detail):
    assert_problem(
        client.post("/extract", content=content, headers=JSON_HEADERS), 400, "malformed-json", expected_detail
    )


@pytest.mark.parametrize(
    ("body", "problem_type", "expected_detail"),
    [
        ([], "invalid-request", "JSON object"),
        ({}, "invalid-request", "text"),
        ({"text": 7}, "invalid-request", "text"),
        ({"text": "", "treshold": 1}, "invalid-request", "treshold"),
        ({"text": "", "threshold": 1.5}, "invalid-request", "threshold"),
        ({"text": "", "threshold": float("nan")}, "invalid-request", "threshold"),
        ({"text": "a\ud83d"}, "invalid-request", "character 1 is a lone surrogate"),
        ({"text": "", "id": "\udc00"}, "invalid-request", "surrogate"),
        ({"text": "", "subjects": ["\udc00"]}, "invalid-request", "surrogate"),
        ({"text": "", "\udc00": 1}, "invalid-request", "surrogate"),
        ({"text": "", "metadata": {"a": ["\udc00"]}}, "invalid-request", "surrogate"),
        ({"text": "", "metadata": {"a": float("inf")}}, "invalid-request", "metadata"),
        ({"text": "", "metadata": {"a": json.loads("[" * 400 + "]" * 400)}}, "invalid-request", "metadata"),
        ({"text": "", "relations": ["P99999"]}, "unknown-relation", "P99999"),
        ({"text": "", "relations": ["spuse"]}, "unknown-relation", "Did you mean 'spouse'"),
        ({"text": "", "relations": [NEW_RELATION | {"id": "P7"}]}, "invalid-request", "Wikidata"),
        ({"text": "", "relations": [NEW_RELATION | {"question": "Who?"}]}, "invalid-request", "{subject}"),
        ({"text": "", "relations": [NEW_RELATION, NEW_RELATION | {"label": "tutor"}]}, "invalid-request", "'mentor'"),
        (make_body_with_mention([0, 11]), "invalid-offsets", "outside the text"),
        (make_body_with_mention([-1, 3]), "invalid-offsets", "outside the text"),
        (make_body_with_mention([3, 0]), "invalid-offsets", "must rise"),
        (make_body_with_mention([0, 3, 5]), "invalid-offsets", "pairs"),
        (make_body_with_mention([3, 4]), "invalid-offsets", "white space"),
        (make_body_with_mention({"start": 0, "end": 3, "text": "Tom"}), "invalid-offsets", "'Ada'"),
        (make_body_with_mention("Ada"), "invalid-request", "entities[0].mentions[0]"),
    ],
)
def test_invalid_fields_return_422(client, body, problem_type, expected_detail):
    assert_problem(
        client.post("/extract", content=json.dumps(body), headers=JSON_HEADERS), 422, problem_type, expected_detail
    )


def test_input_over_a_limit_returns_413(client):
    def generate_chunks():
        yield from [b" " * 2**20] * (limits.MAX_BODY_BYTES // 2**20 + 1)

    for content in b"".join(generate_chunks()), generate_chunks():
        assert_problem(client.post("/extract", content=content, headers=JSON_HEADERS), 413, "too-large", "body")
    for body, expected_detail in [
        ({"text": "a" * (limits.MAX_TEXT_CHARACTERS + 1)}, "text"),
        ({"text": "", "metadata": {"a": "b" * limits.MAX_METADATA_BYTES}}, "metadata"),
        ({"text": "", "relations": [NEW_RELATION | {"question": "{subject}" + "?" * 500}]}, "too long"),
    ]:
        assert_problem(client.post("/extract", json=body), 413, "too-large", expected_detail)
    batch = {"documents": [{"text": ""}] * (limits.MAX_BATCH_DOCUMENTS + 1)}
    assert_problem(client.post("/extract/batch", json=batch), 413, "too-large", "documents")


def test_unknown_route_or_method_returns_a_problem_document(client):
    assert_problem(client.get("/nowhere"), 404, "not-found", "/docs")
    assert_problem(client.get("/extract"), 405, "method-not-allowed", "/docs")


def test_invalid_document_does_not_fail_its_batch(client, extract):
    valid = {"text": "Marie Curie was born in Warsaw.", "store": False}
    documents = [{"text": "\ud83d"}, valid, 7, {"text": "", "relations": ["P0"]}, valid]
    results = client.post("/extract/batch", content=json.dumps({"documents": documents}), headers=JSON_HEADERS).json()[
        "results"
    ]
    assert [result.get("error", {}).get("status") for result in results] == [422, None, 422, 422, None]
    assert results[1] == results[4] == extract(valid["text"])
