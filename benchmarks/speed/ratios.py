"""Compares the service's throughput under four clients with baselines and with its network alone."""

import json
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from torch import nn

from benchmarks.speed.running import measure_rate, print_row, run_service, time_call
from qa4ie.core.settings import Settings
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie.schemas.request import ExtractionRequest
from qa4ie_model.data.corpus import read_corpus
from qa4ie_model.devices import get_core_count
from qa4ie_model.inference.reader import Reader

CLIENT_COUNT = 4
ROUND_COUNT = 3
PAPER_DOCUMENTS = 4  # in each round
OPEN_IE_DOCUMENTS = 15  # for each core, in each round

type ThroughputFunction = Callable[[Sequence[str]], float]  # documents a second


def report_ratios(data: Path, paper_reader: Path | None, open_ie: Path | None, *, quick: bool) -> None:
    """Systems alternate over several rounds, so that drift affects all equally."""
    texts = [document.text for document in read_corpus(data / "documents/redocred-test-first-half.jsonl.gz")]
    texts = texts[:120] if quick else texts
    with run_service() as service:
        baselines = _build_baselines(service.directory, paper_reader, open_ie)
        systems = [lambda part: measure_rate(service.extract, part, CLIENT_COUNT), *baselines.values()]
        rounds = np.array([[system(texts[index::ROUND_COUNT]) for system in systems] for index in range(ROUND_COUNT)])
    rate, *baseline_rates = 1 / np.mean(1 / rounds, axis=0)
    interface, input_ = f"HTTP, {CLIENT_COUNT} clients", f"{len(texts)} Re-DocRED texts"
    print_row("throughput", interface, input_, f"{rate:.1f} documents per second")
    for name, baseline_rate in zip(baselines, baseline_rates, strict=True):
        print_row(
            f"relative to {name}",
            interface,
            input_,
            f"{rate / baseline_rate:.2f} times its {baseline_rate:.2f} per second",
        )


def _build_baselines(directory: Path, paper_reader: Path | None, open_ie: Path | None) -> dict[str, ThroughputFunction]:
    layer = nn.TransformerEncoderLayer(768, 12, 3072, activation="gelu", batch_first=True)
    baselines = {
        "the network alone": partial(measure_network_rate, Pipeline.load(Settings(data_dir=directory))),
        "an fp32 BERT-base pass": partial(measure_base_encoder_rate, nn.TransformerEncoder(layer, 12).eval()),
    }
    if paper_reader:
        pipeline = Pipeline.load(Settings(data_dir=directory, model=paper_reader))
        baselines["the paper's reader"] = partial(measure_paper_reader_rate, pipeline)
    if open_ie:
        baselines["Open IE"] = partial(measure_open_ie_rate, open_ie)
    return baselines


@torch.inference_mode()
def measure_base_encoder_rate(encoder: nn.Module, texts: Sequence[str]) -> float:
    states = torch.randn(1, 240, 768)
    return 1 / float(np.median([time_call(encoder, states) for _ in range(5)]))


def measure_network_rate(pipeline: Pipeline, texts: Sequence[str]) -> float:
    """Replays the network's calls for these texts."""
    assert isinstance(pipeline.reader, Reader)
    runtime = pipeline.reader._runtime
    with patch.object(runtime, "run", wraps=runtime.run) as run:
        for text in texts:
            pipeline.extract(ExtractionRequest(text=text))
    calls = [call.args for call in run.call_args_list]
    return measure_rate(lambda call: runtime.run(*call), calls, get_core_count()) * len(texts) / len(calls)


def measure_paper_reader_rate(pipeline: Pipeline, texts: Sequence[str]) -> float:
    return measure_rate(pipeline.extract, [ExtractionRequest(text=text) for text in texts[:PAPER_DOCUMENTS]], 1)


def measure_open_ie_rate(python: Path, texts: Sequence[str]) -> float:
    """Runs one process per core, and excludes their load time."""

    def measure_process_rate(core: int) -> float:
        lines = "".join(
            json.dumps({"text": text}) + "\n" for text in texts[core :: get_core_count()][:OPEN_IE_DOCUMENTS]
        )
        command = [python, "-I", Path(__file__).parents[1] / "open_ie.py"]
        responses = subprocess.run(
            command, input=lines.encode(), stdout=subprocess.PIPE, check=True
        ).stdout.splitlines()
        return len(responses) / sum(json.loads(response)["seconds"] for response in responses)

    with ThreadPoolExecutor(get_core_count()) as pool:
        return sum(pool.map(measure_process_rate, range(get_core_count())))
