"""Starts the service and the command as a user does, and times them from outside."""

import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from tests.service.servers import find_free_port


def print_row(feature: str, interface: str, input_: str, result: str) -> None:
    print(f"| {feature} | {interface} | {input_} | {result} |", flush=True)


def time_call(function: Callable[..., Any], *arguments: Any) -> float:
    start_time = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start_time


def measure_latency(function: Callable[[Any], Any], arguments: Iterable[Any]) -> str:
    """Calls `function` on each argument in turn, and formats the median, and the p95 of 20 calls or more."""
    milliseconds = [1000 * time_call(function, argument) for argument in list(arguments)]
    median, p95 = np.percentile(milliseconds, [50, 95])
    return f"{median:,.0f} ms" + (f", p95 {p95:,.0f} ms" if len(milliseconds) >= 20 else "")


def measure_rate(function: Callable[[Any], Any], items: Sequence[Any], thread_count: int) -> float:
    with ThreadPoolExecutor(thread_count) as pool:
        return len(items) / time_call(lambda: list(pool.map(function, items)))


def start_command(directory: Path, arguments: Sequence[object], environment: dict[str, str], **options: Any) -> Any:
    return subprocess.Popen(
        [Path(sys.executable).with_name("qa4ie"), *map(str, arguments)],
        env=os.environ | {"QA4IE_DATA_DIR": str(directory), "PYTHONDONTWRITEBYTECODE": ""} | environment,
        **options,
    )


def run_command(directory: Path, *arguments: object, **environment: str) -> bytes:
    """Runs `qa4ie` to completion and returns its output."""
    process = start_command(directory, arguments, environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    output, errors = process.communicate()
    if process.returncode:
        raise OSError(f"qa4ie {' '.join(map(str, arguments))} exited with {process.returncode}: {errors[-500:]!r}")
    return output


class Client:
    def __init__(self, port: int) -> None:
        self.port = port

    def send(self, path: str, body: object = None, media_type: str = "application/json", method: str = "") -> bytes:
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        content = body if isinstance(body, bytes | None) else json.dumps(body)
        connection.request(method or ("POST" if body else "GET"), path, content, {"Content-Type": media_type})
        with connection.getresponse() as response:
            if response.status >= 300:
                raise OSError(f"{path} returned {response.status}: {response.read(500)!r}")
            return response.read()

    def extract(self, text: str, **options: object) -> bytes:
        return self.send("/extract", {"text": text} | options)


class Service(Client):
    def __init__(self, directory: Path, environment: dict[str, str]) -> None:
        super().__init__(find_free_port())
        self.directory, start_time = directory, time.perf_counter()
        with (directory / "log").open("wb") as log:
            self.process = start_command(directory, ["serve", "--port", self.port], environment, stderr=log)
        while self.process.poll() is None:
            with suppress(OSError):
                self.send("/ready")
                self.seconds_to_ready = time.perf_counter() - start_time
                return
            time.sleep(0.02)
        raise OSError(f"The service did not start: {(directory / 'log').read_text()[-500:]}")

    def get_megabytes(self, field: str) -> int:
        """Returns the main process's resident memory for `VmRSS`, or its peak for `VmHWM`."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s+(\d+)", status)[0]) // 1024


@contextmanager
def run_service(**environment: str) -> Iterator[Service]:
    with tempfile.TemporaryDirectory() as directory:
        service = Service(Path(directory), environment)
        try:
            yield service
        finally:
            service.process.terminate()
            service.process.wait()
