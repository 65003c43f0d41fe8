import json
import random
import shutil

import pytest
import torch

from qa4ie_model.config import SHIPPED_READER
from qa4ie_model.data.corpus import read_corpus
from qa4ie_model.inference.reader import Reader
from qa4ie_model.preprocessing.text import Vocabulary
from tests.model.checkpoints import write_byte_level_tokenizer, write_checkpoint

PEOPLE = ["Ada Brenner", "Tom Okafor", "Ines Moreau", "Raj Patel", "Mia Lund", "Omar Haddad"]
PLACES = ["Leeds", "Porto", "Lagos", "Kyoto", "Quebec"]


@pytest.fixture(scope="session")
def vocabulary():
    return Vocabulary((SHIPPED_READER / "tokenizer.json").read_bytes())


@pytest.fixture(scope="session")
def reader():
    return Reader.load(SHIPPED_READER, torch.device("cpu"))


@pytest.fixture(scope="session")
def births_corpus(tmp_path_factory):
    """A corpus in which the verb distinguishes a birthplace from a place of death."""
    rng = random.Random(0)
    lines = []
    for index in range(300):
        person, place = rng.choice(PEOPLE), rng.choice(PLACES)
        verb, relation = rng.choice([("was born in", "P19"), ("died in", "P20")])
        text = f"{person} {verb} {place}" + "." * (1 + index % 5)
        mentions = [[0, len(person)]], [[text.index(place), text.index(place) + len(place)]]
        row = {
            "text": text,
            "entities": [{"type": "PER", "mentions": mentions[0]}, {"type": "LOC", "mentions": mentions[1]}],
            "triples": [{"subject": 0, "relation": relation, "object": 1}],
            "exhaustive": ["P19", "P20"],
        }
        lines.append(json.dumps(row))
    path = tmp_path_factory.mktemp("corpus") / "births.jsonl"
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The directory of a BERT with random weights."""
    directory = tmp_path_factory.mktemp("encoder")
    write_checkpoint(directory, "bert", vocabulary_size=30522, width=32)
    shutil.copy(SHIPPED_READER / "tokenizer.json", directory)
    return directory


@pytest.fixture(scope="session")
def tiny_roberta(births_corpus, tmp_path_factory):
    """The directory of a RoBERTa with random weights, whose vocabulary has the words of `births_corpus`."""
    directory = tmp_path_factory.mktemp("roberta")
    vocabulary_size = write_byte_level_tokenizer(directory, [document.text for document in read_corpus(births_corpus)])
    write_checkpoint(directory, "roberta", vocabulary_size=vocabulary_size, width=48)
    return directory
