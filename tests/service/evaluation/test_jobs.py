"""The job lifecycle on both databases. The `gate` fixture blocks a job in the reader until a test releases it."""

import threading
from types import SimpleNamespace

import pytest
from sqlalchemy import func, select

from qa4ie.api import queue as work_queue
from qa4ie.core import limits
from qa4ie.evaluation import job_store, jobs
from qa4ie.store import tables
from qa4ie_model.inference.reader import before_batch_hook
from tests.service.evaluation.factories import GOLD, TEXT, make_document, make_response, wait_for_job
from tests.service.integration.services import CURIE, Service
from tests.service.servers import wait_until

BLOCKING_DOCUMENT = make_document(text=f"{TEXT} Hold on.")
QUICK_REQUEST = {"documents": [make_document(id="a-secret-name")], "predictions": [make_response(GOLD[0])]}


@pytest.fixture(autouse=True)
def fast_heartbeat(monkeypatch):
    monkeypatch.setattr(jobs, "HEARTBEAT_INTERVAL_SECONDS", 0.02)
    monkeypatch.setattr(jobs, "HEARTBEATS_PER_CLEANUP", 1)


@pytest.fixture
def gate(start_service, pipeline, monkeypatch):
    """Blocks on BLOCKING_DOCUMENT until `opened` is set, and calls the batch hook as a long document would."""
    gate = SimpleNamespace(reached=threading.Event(), opened=threading.Event(), exited=threading.Event())
    encode = pipeline.reader.encode

    def blocking_encode(text):
        if text == BLOCKING_DOCUMENT["text"]:
            gate.reached.set()
            try:
                while not gate.opened.wait(0.01):
                    before_batch_hook.get()()
            finally:
                gate.exited.set()
        return encode(text)

    monkeypatch.setattr(pipeline.reader, "encode", blocking_encode)
    yield gate
    gate.opened.set()


def submit_job(client, *documents):
    return client.post("/evaluate", json={"documents": documents})


def get_state(client, accepted):
    job = client.get(accepted.headers["location"]).json()
    return job["status"], job.get("progress")


def count_job_rows(client):
    with client.app.state.store.database.begin_read() as connection:
        return connection.scalar(select(func.count()).select_from(tables.evaluations))


def test_other_replica_sees_progress_and_cancels_job(start_service, database_url, gate):
    client, other = start_service(database_url=database_url), start_service(database_url=database_url)
    running, queued = (
        submit_job(client, make_document(), BLOCKING_DOCUMENT),
        client.post("/evaluate", json=QUICK_REQUEST),
    )
    wait_until(lambda: get_state(other, running) == ("running", 0.5), "progress")
    assert get_state(other, queued) == ("queued", 0)
    assert client.post("/extract", json={"text": CURIE}).status_code == 200

    assert other.delete(running.headers["location"]).status_code == 204
    assert gate.exited.wait(60)
    assert wait_for_job(other, queued)["status"] == "done"
    for response in client.get(running.headers["location"]), client.delete(running.headers["location"]):
        assert (response.status_code, response.json()["type"]) == (404, "urn:qa4ie:unknown-evaluation")


def test_job_yields_to_extraction_request(start_service, gate, monkeypatch):
    monkeypatch.setattr(work_queue, "_MAX_YIELD_SECONDS", 60)
    client = start_service()
    request = threading.Thread(
        target=client.post, args=["/extract"], kwargs={"json": {"text": BLOCKING_DOCUMENT["text"]}}
    )
    request.start()
    assert gate.reached.wait(60)
    accepted = client.post("/evaluate", json={name: rows * 2 for name, rows in QUICK_REQUEST.items()})
    wait_until(lambda: get_state(client, accepted) == ("running", 0.5), "the first yield")
    gate.opened.set()
    request.join()
    assert wait_for_job(client, accepted)["status"] == "done"


def test_pending_job_limit_returns_429_until_a_job_is_deleted(start_service, gate, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PENDING_EVALUATIONS", 2)
    client = start_service()
    _, second, third = (submit_job(client, BLOCKING_DOCUMENT) for _ in range(3))
    assert (third.status_code, third.headers["retry-after"]) == (429, "30")
    client.delete(second.headers["location"])
    assert submit_job(client, BLOCKING_DOCUMENT).status_code == 202


def test_shutdown_fails_pending_jobs(start_service, gate):
    client, other = start_service(), start_service()
    accepted = submit_job(client, BLOCKING_DOCUMENT), submit_job(client, BLOCKING_DOCUMENT)
    assert gate.reached.wait(60)
    client.app.state.jobs.close()
    assert [get_state(other, job)[0] for job in accepted] == ["failed", "failed"]


def test_job_of_killed_service_fails(start_service, tmp_path, monkeypatch):
    with Service(tmp_path) as service:
        accepted = submit_job(service.http, *[make_document()] * 5000)
        wait_until(lambda: get_state(service.http, accepted)[0] == "running", "the start")
    monkeypatch.setattr(job_store, "HEARTBEAT_TIMEOUT_SECONDS", 0.1)
    job = wait_for_job(start_service(), accepted)
    assert (job["status"], job["error"]) == ("failed", job_store.INTERRUPTED_MESSAGE)


def test_job_stops_and_stays_failed_after_heartbeat_timeout(start_service, database_url, gate, monkeypatch):
    client = start_service(database_url=database_url)
    accepted = submit_job(client, BLOCKING_DOCUMENT)
    assert gate.reached.wait(60)
    monkeypatch.setattr(job_store, "HEARTBEAT_TIMEOUT_SECONDS", 0)
    assert wait_for_job(client, accepted)["status"] == "failed"
    assert gate.exited.wait(60) and get_state(client, accepted)[0] == "failed"


def test_internal_error_fails_job_without_quoting_input(start_service, pipeline, monkeypatch):
    monkeypatch.setattr(pipeline.reader, "encode", lambda text: {}[text])
    client = start_service()
    job = wait_for_job(client, submit_job(client, make_document()))
    assert (job["status"], job["error"]) == ("failed", "The service failed. Its log has the cause.")


def test_deleted_job_is_purged_from_disk(start_service, tmp_path):
    def is_on_disk():
        return any(b"a-secret-name" in path.read_bytes() for path in (tmp_path / "data").glob("store.sqlite*"))

    client = start_service()
    accepted = client.post("/evaluate", json=QUICK_REQUEST)
    assert wait_for_job(client, accepted)["expires_at"] and is_on_disk()
    client.delete(accepted.headers["location"])
    assert not is_on_disk()


def test_job_expires_only_after_it_finishes(start_service, database_url, gate):
    client = start_service(database_url=database_url, evaluation_hours=1e-9)
    accepted = submit_job(client, make_document(), BLOCKING_DOCUMENT)
    wait_until(lambda: get_state(client, accepted) == ("running", 0.5), "progress")
    gate.opened.set()
    wait_until(lambda: count_job_rows(client) == 0, "the cleanup")
    assert client.get(accepted.headers["location"]).status_code == 404
