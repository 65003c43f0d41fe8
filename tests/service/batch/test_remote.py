"""The retries of a remote job, against a mock transport."""

import time
from functools import partial

import httpx
import pytest

from qa4ie.batch.remote import RemoteJob
from qa4ie.core.errors import SetupError
from qa4ie.core.settings import Settings


@pytest.fixture
def delays(monkeypatch):
    delays = []
    monkeypatch.setattr(time, "sleep", delays.append)
    return delays


def run_job(monkeypatch, statuses, headers=None):
    responses = (httpx.Response(status, json={"detail": "mock"}, headers=headers) for status in statuses)
    transport = httpx.MockTransport(lambda _: next(responses))
    monkeypatch.setattr(httpx, "Client", partial(httpx.Client, transport=transport))
    return list(RemoteJob("http://127.0.0.1", Settings()).run([(0, {"text": "Ada"})]))


@pytest.mark.parametrize(("headers", "expected_delay"), [({"Retry-After": "7"}, 7), ({}, 1)])
def test_429_is_retried_without_limit_after_retry_after_delay(monkeypatch, delays, headers, expected_delay):
    (result,) = run_job(monkeypatch, [429] * 30 + [503] * 9 + [200], headers)
    assert (result.response, delays) == ({"detail": "mock"}, [expected_delay] * 39)


def test_tenth_503_ends_job(monkeypatch, delays):
    with pytest.raises(SetupError, match="503"):
        run_job(monkeypatch, [503] * 10)
    assert len(delays) == 9


def test_document_error_is_not_retried(monkeypatch, delays):
    (result,) = run_job(monkeypatch, [422])
    assert (result.response, delays) == ("mock", [])
