"""Runs the service in a separate process, and generates load on it."""

import multiprocessing
import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from threading import Event

import httpx

from tests.service.servers import find_free_port, is_listening, wait_until

FORK_SERVER = multiprocessing.get_context("forkserver")
FORK_SERVER.set_forkserver_preload(["tests.service.integration.forked"])
CURIE = "Marie Curie was born in Warsaw."
ADVISER = {"id": "adviser", "label": "adviser", "question": "Who advises {subject}?"}


def _run_in_fork(*arguments):
    from tests.service.integration import forked

    forked.run_cli(*arguments)


class Service:
    def __init__(self, directory, cached_results=None, **settings):
        self.port = find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log_path = directory / f"{self.port}.log"
        self.environment = {f"QA4IE_{name.upper()}": str(value or "") for name, value in settings.items()}
        self.environment["QA4IE_DATA_DIR"] = str(directory / "data")
        self.cached_results = cached_results
        self.http = create_client(self.url, settings.get("api_key"))

    def start(self):
        arguments = ["serve", "--port", str(self.port)], self.environment, self.log_path, self.cached_results
        self.process = FORK_SERVER.Process(target=_run_in_fork, args=arguments, daemon=True)
        self.process.start()
        return self

    def wait_until_listening(self):
        wait_until(lambda: not self.process.is_alive() or is_listening(self.port), "the service")
        assert self.process.is_alive(), self.log_path.read_text()
        return self

    def send_signal(self, signal_number):
        os.kill(self.process.pid, signal_number)

    def kill(self):
        self.process.kill()
        self.process.join()

    def get_metric(self, name):
        match = re.search(rf"^{re.escape(name)} (\S+)$", self.http.get("/metrics").text, re.MULTILINE)
        return float(match[1]) if match else 0

    def __enter__(self):
        return self.start().wait_until_listening()

    def __exit__(self, *_):
        self.kill()
        self.http.close()


def create_client(url, key=None):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    # Without keep-alive, no pooled connection can point to a killed process.
    limits = httpx.Limits(max_keepalive_connections=0)
    return httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False, verify=False, limits=limits)


@contextmanager
def generate_load(send, thread_count=3):
    """Calls `send(index)` in a loop on `thread_count` threads. Yields the growing list of results."""
    results, stopped, indexes = [], Event(), count()

    def send_until_stopped():
        while not stopped.is_set():
            results.append(send(next(indexes)))

    with ThreadPoolExecutor(thread_count) as pool:
        futures = [pool.submit(send_until_stopped) for _ in range(thread_count)]
        try:
            yield results
        finally:
            stopped.set()
        for future in futures:
            future.result()


def wait_for_more(results, additional_count):
    expected_count = len(results) + additional_count
    wait_until(lambda: len(results) >= expected_count, f"{expected_count} results")
