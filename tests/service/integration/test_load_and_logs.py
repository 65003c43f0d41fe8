import json
import logging
from http.client import HTTPConnection

import pytest

from qa4ie.core.logs import JsonFormatter
from tests.service.integration.services import CURIE, Service
from tests.service.servers import wait_until

LONG_DOCUMENT = {"text": f"{CURIE} " * 20_000, "id": "book"}
KEY = "a-key-for-tests"


def test_long_job_blocks_no_request_and_is_cancelled_on_disconnect(tmp_path):
    with Service(tmp_path, queue_tokens=1000) as service:

        def get_long_lane_tokens():
            return service.get_metric('qa4ie_queue_tokens{lane="long"}')

        connection = HTTPConnection("127.0.0.1", service.port)
        connection.request("POST", "/extract", json.dumps(LONG_DOCUMENT), {"Content-Type": "application/json"})
        wait_until(get_long_lane_tokens, "the long job to be queued")
        assert service.http.get("/health").status_code == 200
        assert service.http.post("/extract", json={"text": CURIE, "id": "note"}).status_code == 200
        for path, body in ("/extract", LONG_DOCUMENT), ("/extract/batch", {"documents": [LONG_DOCUMENT]}):
            rejected = service.http.post(path, json=body)
            assert rejected.status_code == 429 and int(rejected.headers["retry-after"]) > 0
        assert get_long_lane_tokens()

        connection.close()
        wait_until(lambda: not get_long_lane_tokens(), "the long job to be cancelled")
        assert service.get_metric('qa4ie_dropped_total{reason="caller_gone"}') == 1
        assert service.get_metric('qa4ie_step_seconds_count{step="encode"}') <= 2
        assert service.get_metric('qa4ie_step_seconds_count{step="link"}') == 1
        assert [document["id"] for document in service.http.get("/documents").json()["documents"]] == ["note"]


@pytest.mark.parametrize("level", ["info", "debug"])
def test_logs_and_metrics_have_routes_and_request_ids_but_no_client_data(tmp_path, level):
    # The text has no cached result, so the pipeline raises a KeyError that quotes it.
    with Service(tmp_path, {"": None}, api_key=KEY, log_level=level) as service:
        failed = service.http.post("/extract", json={"text": "Zanzibar", "id": "Zanzibar"})
        assert (failed.status_code, "Zanzibar" in failed.text) == (500, False)
        service.http.post("/extract", json={"Zanzibar": 1})
        service.http.request("ZANZIBAR", "/Zanzibar")
        service.http.get("/documents/Zanzibar", headers={"X-Request-ID": "Zanzibar, a name"})
        lookup_response = service.http.get("/relations/Zanzibar?relation=Zanzibar", headers={"X-Request-ID": "trace-7"})
        metrics = service.http.get("/metrics").text
    assert (
        "zanzibar" not in (service.log_path.read_text() + metrics).lower() and KEY not in service.log_path.read_text()
    )
    assert 'qa4ie_requests_total{method="GET",route="/relations/{entity}",status="422"} 1.0' in metrics
    lines = [json.loads(line) for line in service.log_path.read_text().splitlines()]
    (line,) = [line for line in lines if line["request_id"] == lookup_response.headers["x-request-id"] == "trace-7"]
    assert (line["route"], line["status"]) == ("/relations/{entity}", 422)
    (line,) = [line for line in lines if "error" in line]
    assert (line["error"], line["request_id"]) == ("KeyError", failed.headers["x-request-id"])


def test_third_party_log_message_is_redacted():
    record = logging.LogRecord("pdf", logging.WARNING, "fonts.py", 7, "No font for Zanzibar", (), None)
    assert json.loads(JsonFormatter().format(record))["message"] == "fonts.py:7"
