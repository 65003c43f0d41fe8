"""Frequency tables of English words and personal names, built by `qa4ie_linker.training.tables`."""

import gzip
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

VOCABULARY_FILE = Path(__file__).with_name("tables") / "vocabulary.json.gz"
MAX_RARITY = 1.0


@dataclass(frozen=True)
class Vocabulary:
    lowercase_fraction: dict[str, float]  # by word: the fraction of its occurrences that are lowercase
    rarity: dict[str, float]  # by stem: scaled inverse document frequency, from 0 to MAX_RARITY (unlisted stems)
    first_name_counts: dict[str, int]  # the number of knowledge-base people with each first name
    surname_counts: dict[str, int]


@cache
def load_vocabulary() -> Vocabulary:
    return Vocabulary(**json.loads(gzip.decompress(VOCABULARY_FILE.read_bytes())))
