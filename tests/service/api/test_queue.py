import time
from contextlib import closing
from threading import Event

import pytest

from qa4ie.api import queue as work_queue
from qa4ie.api.queue import WorkQueue
from qa4ie.core.errors import ServiceError, UnavailableError
from qa4ie_model.inference.reader import before_batch_hook

LONG_JOB_TOKENS, SHORT_JOB_TOKENS = 100_000, 100


def submit_job(queue, token_count, job, cancelled=None):
    return queue.submit(token_count, job, lambda result: result, cancelled or Event())


@pytest.fixture
def queue():
    with closing(WorkQueue(300)) as queue:
        yield queue


def test_full_lane_rejects_jobs_and_empty_lane_accepts_any_size(queue):
    release = Event()
    accepted = [
        submit_job(queue, token_count, lambda: release.wait(60))
        for token_count in (LONG_JOB_TOKENS, SHORT_JOB_TOKENS, SHORT_JOB_TOKENS, SHORT_JOB_TOKENS)
    ]
    for token_count in LONG_JOB_TOKENS, SHORT_JOB_TOKENS:
        with pytest.raises(UnavailableError, match="Try again"):
            submit_job(queue, token_count, list)
    release.set()
    assert all(job.result() for job in accepted)
    assert submit_job(queue, SHORT_JOB_TOKENS, lambda: "done").result() == "done"


def test_long_job_yields_to_short_job_between_batches(queue, monkeypatch):
    monkeypatch.setattr(work_queue, "_MAX_YIELD_SECONDS", 60)
    order, in_batch, short_job_started = [], Event(), Event()

    def run_long_job():
        in_batch.set()
        short_job_started.wait(60)
        before_batch_hook.get()()
        order.append("long")

    def run_short_job():
        short_job_started.set()
        time.sleep(0.1)
        order.append("short")

    long_job = submit_job(queue, LONG_JOB_TOKENS, run_long_job)
    in_batch.wait(60)
    submit_job(queue, SHORT_JOB_TOKENS, run_short_job)
    long_job.result()
    assert order == ["short", "long"]


def test_long_job_does_not_starve_under_constant_load(queue, monkeypatch):
    monkeypatch.setattr(work_queue, "_MAX_YIELD_SECONDS", 0.01)
    long_job_done = Event()
    short_job = submit_job(queue, SHORT_JOB_TOKENS, lambda: long_job_done.wait(60))
    submit_job(queue, LONG_JOB_TOKENS, long_job_done.set)
    assert short_job.result()


def test_jobs_that_end_during_a_finish_call_form_one_group():
    groups, first_started, release = [], Event(), Event()

    def finish(results):
        groups.append(results)
        first_started.set()
        release.wait(60)
        return [ValueError() if result == 2 else -result for result in results]

    with closing(WorkQueue(10_000)) as queue:
        futures = [queue.submit(0, lambda: 1, finish, Event())]
        first_started.wait(60)
        futures += [queue.submit(0, job, finish, Event()) for job in (lambda: 2, lambda: 1 / 0, lambda: 3)]
        submit_job(queue, 0, release.set)
    assert groups == [[1], [2, 3]]
    assert [type(f.exception()) if f.exception() else f.result() for f in futures] == [
        -1,
        ValueError,
        ZeroDivisionError,
        -3,
    ]


def test_cancelled_job_never_starts_and_releases_its_tokens(queue):
    cancelled = Event()
    cancelled.set()
    for _ in range(5):
        assert isinstance(
            submit_job(queue, 300, lambda: pytest.fail("The cancelled job ran"), cancelled).exception(), ServiceError
        )


def test_finish_callback_overlaps_the_next_job_and_holds_its_tokens(queue):
    second_ran, release = Event(), Event()
    first = queue.submit(200, list, lambda _: [release.wait(60)], Event())
    submit_job(queue, SHORT_JOB_TOKENS, second_ran.set)
    assert second_ran.wait(60) and not first.done()
    with pytest.raises(UnavailableError):
        submit_job(queue, SHORT_JOB_TOKENS, list)
    release.set()
