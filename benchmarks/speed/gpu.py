"""Measures the bundled reader on a GPU: throughput, latency, and F1 beside the CPU's."""

import json
from functools import partial
from pathlib import Path

from benchmarks.speed.running import measure_latency, measure_rate, print_row, run_command, run_service
from benchmarks.speed.texts import Size, TextGenerator
from qa4ie_model.data.corpus import read_corpus, write_corpus

CLIENT_COUNT = 128
MODELS = ("small",)
DEVICE = "cuda"


def report_gpu_speed(data: Path, *, quick: bool) -> None:
    generator, count = TextGenerator(data), 500 if quick else 5000
    labelled = read_corpus(data / "documents/redocred-test-first-half.json.gz")[: count // 20]

    def generate_texts(text_count: int) -> list[str]:
        return [generator.generate_text(Size.DOCUMENT) for _ in range(text_count)]

    for model in MODELS:
        with run_service(QA4IE_MODEL=model, QA4IE_DEVICE=DEVICE) as service:
            measure_rate(service.extract, generate_texts(count // 2), CLIENT_COUNT)  # starts the worker processes
            for store, feature in (True, "throughput"), (False, "throughput without storing"):
                rate = measure_rate(partial(service.extract, store=store), generate_texts(count), CLIENT_COUNT)
                print_row(
                    f"{model}: {feature}", f"HTTP, {CLIENT_COUNT} clients", Size.DOCUMENT, f"{rate:,.0f} per second"
                )
            latency = measure_latency(service.extract, generate_texts(count // 25))
            print_row(f"{model}: extraction", "HTTP", Size.DOCUMENT, latency)
            write_corpus(labelled, path := service.directory / "labelled.jsonl")
            for device in DEVICE, "cpu":
                report = run_command(service.directory, "evaluate", path, QA4IE_MODEL=model, QA4IE_DEVICE=device)
                f1 = json.loads(report)["metrics"]["f1"]
                print_row(
                    f"{model}: F1 on {device}", "`qa4ie evaluate`", f"{len(labelled)} documents", f"{100 * f1:.1f}"
                )
