"""The service's resident memory over many short documents, each with names that it has never seen.

python -m benchmarks.memory DIRECTORY
"""

import json
import random
from pathlib import Path

import psutil
import typer
from fastapi.testclient import TestClient

from qa4ie.api.app import create_app
from qa4ie.core.settings import Settings
from qa4ie.pipeline.pipeline import Pipeline

SYLLABLES = [start + end for start in "bdfghklmnprstvw" for end in ("a", "el", "in", "o", "ur")]


def generate_text(rng: random.Random) -> str:
    first, last, firm = ("".join(rng.choices(SYLLABLES, k=length)).title() for length in (2, 3, 3))
    return f"{first} {last} founded {firm} in {rng.randrange(1500, 2027)}."


def main(directory: Path, documents: int = 20_000) -> None:
    settings, rng, megabytes = Settings(data_dir=directory), random.Random(0), {}
    with TestClient(create_app(Pipeline.load(settings), settings), base_url="http://127.0.0.1") as client:
        for index in range(1, documents + 1):
            assert client.post("/extract", json={"text": generate_text(rng)}).json()["stored"] == "created"
            if index % (documents // 10) == 0:
                megabytes[index] = round(psutil.Process().memory_info().rss / 2**20)
    print(json.dumps(megabytes))


if __name__ == "__main__":
    typer.run(main)
