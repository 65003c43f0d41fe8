import json
import tracemalloc
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from qa4ie.api import bodies
from qa4ie.api.body_budget import BodyReservation
from qa4ie.api.routes.export import _build_responses_validator
from qa4ie.core import limits
from tests.service.live import run_live_service
from tests.service.servers import wait_until

JSON_HEADERS = {"Content-Type": "application/json"}
STRINGS = st.text('a,[{"\\é')
JSON_VALUES = st.recursive(st.integers() | STRINGS, lambda inner: st.lists(inner) | st.dictionaries(STRINGS, inner))


def post_and_trace(client, path, content):
    """Returns the response, and the peak of Python's memory during the request."""
    wait_until(client.app.state.worker.is_warm, "the warm-up")
    client.post(path, content=content, headers=JSON_HEADERS)  # the first request may import modules
    tracemalloc.start()
    try:
        return client.post(path, content=content, headers=JSON_HEADERS), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def count_expected_values(value):
    if not isinstance(value, list | dict):
        return 0
    items = value.values() if isinstance(value, dict) else value
    return max(len(value), 1) + sum(map(count_expected_values, items))


@given(JSON_VALUES, st.sampled_from(["utf-8", "utf-16"]))
def test_value_count_ignores_the_content_of_strings(value, encoding):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bodies, "_SCAN_BYTES", 7)
        assert bodies.count_json_values(json.dumps(value).encode(encoding), 10**6) == count_expected_values(value)


@pytest.mark.parametrize("path", ["/extract", "/extract/batch", "/export", "/evaluate", "/ontology/relations"])
def test_body_with_too_many_values_is_rejected_before_parsing(client, path):
    content = b'{"text": "", "metadata": {"a": [' + b"{}," * (limits.MAX_JSON_VALUES // 2) + b"{}]}}"
    response, peak_bytes = post_and_trace(client, path, content)
    assert (response.status_code, "JSON values" in response.json()["detail"]) == (413, True)
    assert peak_bytes < 8 * len(content)


def test_export_validation_stops_at_the_first_invalid_item_of_each_list(client, extract):
    invalid_items, response = [{}] * 5000, extract("Marie Curie was born in Warsaw.")
    nested = response | {"entities": [response["entities"][0] | {"mentions": invalid_items}]}
    for body in invalid_items, [response | {"triples": invalid_items}], [nested]:
        with pytest.raises(ValidationError) as raised:
            _build_responses_validator().validate_json(json.dumps(body))
        assert raised.value.error_count() < 20
        assert client.post("/export", json=body).status_code == 422


INVALID_ITEMS = [{}] * 30_000


@pytest.mark.parametrize(
    ("path", "body"),
    [
        *(("/extract", {"text": "", name: INVALID_ITEMS}) for name in ("entities", "relations", "subjects", "pages")),
        ("/extract", {"text": "", "entity_types": INVALID_ITEMS}),
        ("/extract", {"text": "", "entities": [{"mentions": INVALID_ITEMS}]}),
        ("/extract", dict.fromkeys(map(str, range(30_000)))),
        ("/extract/batch", {"documents": INVALID_ITEMS}),
        ("/export", INVALID_ITEMS),
        ("/ontology/relations", {"subjects": INVALID_ITEMS, "objects": INVALID_ITEMS}),
        ("/evaluate", {"relations": INVALID_ITEMS}),
        ("/evaluate", {"documents": INVALID_ITEMS}),
        ("/evaluate", {"documents": [{"text": "", "triples": INVALID_ITEMS}]}),
        ("/evaluate", {"documents": [{"text": "", "entities": INVALID_ITEMS}]}),
        ("/evaluate", {"documents": [{"text": "", "entity_types": dict.fromkeys(map(str, range(30_000)))}]}),
        ("/entities/merge", {"keys": INVALID_ITEMS}),
        ("/entities/split", {"documents": INVALID_ITEMS}),
    ],
    ids=lambda value: str(value)[:40],
)
def test_invalid_items_of_a_list_are_not_all_collected(client, path, body):
    content = json.dumps(body)
    response, peak_bytes = post_and_trace(client, path, content)
    assert response.status_code in (413, 422)
    assert peak_bytes < 60 * len(content)


def start_upload(url, sent_bytes):
    connection = HTTPConnection(url.removeprefix("http://"), timeout=60)
    connection.putrequest("POST", "/extract")
    connection.putheader("Content-Type", "text/plain")
    connection.putheader("Content-Length", str(sent_bytes + 1))
    connection.endheaders(b" " * sent_bytes)
    return connection


def test_bodies_in_flight_share_a_budget_that_small_requests_bypass(pipeline, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_IN_FLIGHT_BYTES", 2**20)
    reserved_sizes, resize = [], BodyReservation.resize

    def record_resize(reservation, byte_count):
        resize(reservation, byte_count)
        reserved_sizes.append(byte_count)

    monkeypatch.setattr(BodyReservation, "resize", record_resize)
    with run_live_service(pipeline, tmp_path) as url, httpx.Client(base_url=url, trust_env=False) as http:

        def post_padded(byte_count):
            return http.post("/extract", content=b'{"text": ""}' + b" " * byte_count, headers=JSON_HEADERS)

        with closing(start_upload(url, 2**20)):
            wait_until(lambda: sum(reserved_sizes[-1:]) == 2**20, "the upload to be received")
            assert post_padded(2**20).status_code == 429
            assert int(post_padded(2**20).headers["retry-after"]) > 0
            assert post_padded(1000).status_code == 200
        wait_until(lambda: post_padded(2**21).status_code == 200, "the budget to be released")


def test_stalled_body_returns_408(pipeline, tmp_path, monkeypatch):
    monkeypatch.setattr(bodies, "CHUNK_TIMEOUT_SECONDS", 0.05)
    with run_live_service(pipeline, tmp_path) as url, closing(start_upload(url, 10)) as connection:
        assert connection.getresponse().status == 408
