import json
import random

import pytest
import torch

from qa4ie_model.paper.config import PaperConfig
from qa4ie_model.paper.training import PaperTrainingJob, train_paper_reader

PEOPLE = ["Ada Brenner", "Tom Okafor", "Ines Moreau", "Raj Patel"]
PLACES = ["Leeds", "Porto", "Lagos", "New Delhi"]


@pytest.fixture(scope="session")
def glove(tmp_path_factory):
    rng = random.Random(0)
    words = " ".join([*PEOPLE, *PLACES, "was born died in place of birth death father is the son . :"]).lower().split()
    path = tmp_path_factory.mktemp("glove") / "vectors.txt"
    path.write_text("".join(f"{word} {' '.join(f'{rng.gauss(0, 1):.3f}' for _ in range(12))}\n" for word in words))
    return path


@pytest.fixture(scope="session")
def biography_corpus(tmp_path_factory):
    """The verb determines which query has an answer. A father's name is always discontinuous."""
    rows = []
    for person in PEOPLE:
        for place in PLACES:
            for verb, relation in [("was born in", "P19"), ("died in", "P20")]:
                text = f"{person} {verb} {place}."
                rows.append((text, person, "LOC", [len(text) - 1 - len(place), len(text) - 1], relation))
        for father in ("Omar", "Pierre"):
            surname = person.split()[1]
            text = f"{person} is the son of {father} and Mia {surname}."
            first, last = text.index(father), text.rindex(surname)
            rows.append((text, person, "PER", [first, first + len(father), last, last + len(surname)], "P22"))
    lines = [
        {
            "text": text,
            "entities": [{"type": "PER", "mentions": [[0, len(person)]]}, {"type": type_, "mentions": [mention]}],
            "triples": [{"subject": 0, "relation": relation, "object": 1}],
            "exhaustive": ["P19", "P20", "P22"],
            "subject": 0,
        }
        for text, person, type_, mention, relation in rows
    ]
    path = tmp_path_factory.mktemp("corpus") / "lives.jsonl"
    path.write_text("\n".join(map(json.dumps, lines)))
    return path


@pytest.fixture(scope="session")
def make_job(biography_corpus, glove):
    def make(**overrides):
        tiny = {
            "width": 16,
            "filter_count": 8,
            "dropout": 0,
            "optimizer": "adam",
            "learning_rate": 0.01,
            "queries_per_step": 6,
        }
        return PaperTrainingJob(
            files=(biography_corpus,), glove=glove, config=PaperConfig(**tiny | {"unanswerable_ratio": 2} | overrides)
        )

    return make


@pytest.fixture(scope="session")
def trained(make_job, tmp_path_factory):
    """The directory of a trained reader."""
    return train_paper_reader(
        make_job(epochs=12, validation_interval=1000), tmp_path_factory.mktemp("run"), torch.device("cpu")
    )
