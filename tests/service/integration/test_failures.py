"""Behaviour of a running service when its process, disk or database fails."""

import random
import resource
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest
from pydantic import TypeAdapter

from qa4ie.core.settings import Settings
from qa4ie.pipeline.result import ExtractionResult
from qa4ie.schemas.request import ExtractionRequest
from qa4ie.store import documents
from qa4ie.store.database import Database
from tests.service.integration.services import CURIE, Service, generate_load, wait_for_more
from tests.service.servers import wait_until
from tests.service.store.verification import assert_equals_rebuilt

TEXTS = [
    f"{CURIE} Ada Brenner founded {firm} in {year}. The firm is based in Leeds, England."
    for year, firm in enumerate(["Quillon Mills", "Harbex Steel", "Oakum Foods"], 1990)
]


@pytest.fixture(scope="module")
def cached_results(pipeline):
    """Validation puts the keys in the order of a restored record, with which the stored bytes are compared."""
    adapter, results = (
        TypeAdapter(ExtractionResult),
        (pipeline.run(ExtractionRequest(text=t), pipeline.ontology) for t in TEXTS),
    )
    return {text: adapter.validate_json(adapter.dump_json(result)) for text, result in zip(TEXTS, results, strict=True)}


def post_document(service, index, id_=None):
    try:
        return service.http.post("/extract", json={"text": TEXTS[index % 3], "id": id_ or str(index)}).status_code
    except httpx.TransportError:
        return None


def load_verified_documents(directory, database_url=None):
    """Asserts that the index tables match the records exactly, and returns the stored texts by id."""
    with closing(Database(Settings(data_dir=directory / "data", database_url=database_url))) as database:
        records = list(documents.iterate_records(database))
        assert_equals_rebuilt(database)
    assert all(record.reading.facts for record in records)
    return {record.id: record.text for record in records}


def test_repeated_sigkill_under_load_loses_and_corrupts_no_document(tmp_path, database_url, cached_results):
    rng, service, acknowledged = random.Random(0), Service(tmp_path, cached_results, database_url=database_url), {}

    def write_document(index):
        id_ = "replaced" if index % 4 == 1 else f"{service.process.pid}-{index}"
        if post_document(service, index, id_) == 200 and id_ != "replaced":
            acknowledged[id_] = TEXTS[index % 3]

    for _ in range(5):
        service.start().wait_until_listening()
        with generate_load(write_document) as sent:
            wait_for_more(sent, 6)
            time.sleep(rng.uniform(0, 0.02))
            service.kill()
    assert len(acknowledged) >= 15
    assert acknowledged.items() <= load_verified_documents(tmp_path, database_url).items()


def test_full_disk_returns_507_and_keeps_the_store_consistent(tmp_path, cached_results):
    with Service(tmp_path, cached_results) as service:
        assert post_document(service, 0) == 200
        # A file size limit simulates a full disk without root privileges.
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (500_000, resource.RLIM_INFINITY))
        statuses = [post_document(service, index) for index in range(1, 30)]
        assert set(statuses) == {200, 507}
        assert post_document(service, 1, "0") == 507
        assert service.http.get("/documents/0").json()["text"] == TEXTS[0]
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert post_document(service, 30) == 200
    assert set(load_verified_documents(tmp_path)) == {
        str(index) for index, status in enumerate([200, *statuses, 200]) if status == 200
    }


def test_batch_on_a_full_disk_reports_exactly_the_stored_documents(tmp_path, cached_results):
    batch = {"documents": [{"text": TEXTS[index % 3], "id": str(index)} for index in range(600)]}
    with Service(tmp_path, cached_results) as service:
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (1_000_000, resource.RLIM_INFINITY))
        results = service.http.post("/extract/batch", json=batch).json()["results"]
    assert {result["error"]["status"] for result in results if "error" in result} == {507}
    assert set(load_verified_documents(tmp_path)) == {result["id"] for result in results if "error" not in result}


def test_postgresql_outage_returns_503_and_then_recovers(tmp_path, postgres, cached_results):
    url = postgres.create_database()
    with (
        Service(tmp_path, cached_results, database_url=url) as service,
        generate_load(lambda index: (index, post_document(service, index))) as sent,
    ):
        wait_for_more(sent, 5)
        postgres.stop()
        try:
            wait_for_more(sent, 5)
            responses = [service.http.get(path) for path in ("/health", "/ready", "/documents")]
        finally:
            postgres.start()
        assert [response.status_code for response in responses] == [200, 503, 503]
        assert responses[2].headers["retry-after"]
        assert (service.http.get("/ready").status_code, post_document(service, 0, "after")) == (200, 200)
    assert {status for _, status in sent} == {200, 503}
    assert {str(index) for index, status in sent if status == 200} <= set(load_verified_documents(tmp_path, url))
    assert "postgres-secret" not in service.log_path.read_text()


def test_sigterm_completes_accepted_requests(tmp_path):
    with Service(tmp_path) as service, ThreadPoolExecutor(2) as pool:
        bodies = [{"text": f"{CURIE} " * 260, "id": id_} for id_ in "ab"]
        futures = [pool.submit(service.http.post, "/extract", json=body) for body in bodies]
        expected_tokens = 2 * (len(bodies[0]["text"]) // 4)
        wait_until(
            lambda: service.get_metric('qa4ie_queue_tokens{lane="medium"}') == expected_tokens, "both jobs to be queued"
        )
        service.send_signal(signal.SIGTERM)
        assert [future.result().json()["stored"] for future in futures] == ["created"] * 2
        wait_until(lambda: not service.process.is_alive(), "the service to end")
