"""Measures the CPU time of a request outside the network, with a stand-in that replays the network's outputs."""

import logging
import multiprocessing
import os
import re
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.speed.running import Client, print_row
from benchmarks.speed.texts import Size, TextGenerator
from qa4ie.core.logs import JsonFormatter
from qa4ie.core.settings import Settings
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie.schemas.request import ExtractionRequest
from qa4ie_model.preprocessing.batches import Arrays
from tests.service.live import run_live_service

WARM_UP_DOCUMENTS = 20


def record_outputs(texts: Sequence[str], directory: Path) -> list[Arrays]:
    pipeline, outputs = Pipeline.load(Settings(data_dir=directory)), []
    runtime = pipeline.reader._runtime
    run = runtime.run
    runtime.run = lambda *arguments: outputs.append(run(*arguments)) or outputs[-1]
    for text in texts:
        pipeline.extract(ExtractionRequest(text=text))
    return outputs


def replay_outputs(texts: Sequence[str], directory: Path, outputs: list[Arrays]) -> tuple[float, dict[str, float]]:
    """Returns the service's CPU seconds for the texts after the warm-up, and the wall-clock seconds of each step."""
    pipeline, remaining = Pipeline.load(Settings(data_dir=directory)), iter(outputs)
    pipeline.reader._runtime.run = lambda *_: next(remaining)
    handler = logging.FileHandler(os.devnull)
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.INFO)
    with run_live_service(pipeline, directory) as url:
        client = Client(int(url.rpartition(":")[2]))

        def get_step_seconds() -> dict[str, float]:
            sums = re.findall(r'qa4ie_step_seconds_sum{step="(\w+)"} (\S+)', client.send("/metrics").decode())
            return {step: float(total) for step, total in sums}

        for text in texts[:WARM_UP_DOCUMENTS]:
            client.extract(text)
        steps_before, start = get_step_seconds(), time.process_time() - time.thread_time()  # without this client
        for text in texts[WARM_UP_DOCUMENTS:]:
            client.extract(text)
        seconds = time.process_time() - time.thread_time() - start
        return seconds, {step: total - steps_before[step] for step, total in get_step_seconds().items()}


def report_overhead(data: Path, *, quick: bool) -> None:
    generator, count = TextGenerator(data), 60 if quick else 300
    texts = [generator.generate_text(Size.DOCUMENT) for _ in range(WARM_UP_DOCUMENTS + count)]
    # A new process for each, or the recording would fill the replay's caches of words and names.
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with pool, tempfile.TemporaryDirectory() as directory:
        outputs = pool.submit(record_outputs, texts, Path(directory)).result()
        seconds, steps = pool.submit(replay_outputs, texts, Path(directory), outputs).result()
    by_step = ", ".join(f"{step} {1000 * total / count:.1f}" for step, total in steps.items())
    result = f"{1000 * seconds / count:.1f} ms of CPU; elapsed ms by step: {by_step}"
    print_row("all but the network", "HTTP", Size.DOCUMENT, result)
