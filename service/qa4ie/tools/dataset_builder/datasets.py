"""Partitions the rows into the paper's six data sets, and splits each 5/1/5."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO

from qa4ie.tools.dataset_builder.locations import count_words
from qa4ie_model.data.corpus import LabelledDocument, parse_document

DATASET_TYPES = ("span", "seq")
LENGTHS = ("s", "m", "l")
SPLITS = {"train": 5, "dev": 1, "test": 5}
_MIN_MEDIUM_LENGTH, _MAX_MEDIUM_LENGTH = 400, 700  # words
_SPLIT_BUCKETS = [split for split, weight in SPLITS.items() for _ in range(weight)]


@dataclass
class DatasetSizes:
    rows: Counter[tuple[str, str, str]] = field(default_factory=Counter)  # by data set type, length and split
    triples: Counter[tuple[str, str]] = field(default_factory=Counter)  # by data set type and length
    seq_triples: Counter[tuple[str, str]] = field(default_factory=Counter)
    relations: Counter[str] = field(default_factory=Counter)


def get_length_category(text: str) -> str:
    word_count = count_words(text)
    return "s" if word_count < _MIN_MEDIUM_LENGTH else "m" if word_count <= _MAX_MEDIUM_LENGTH else "l"


def assign_split(text: str) -> str:
    """Assign a split by hashing `text`, so that a text is in one split regardless of subject, data set or order."""
    return _SPLIT_BUCKETS[int.from_bytes(hashlib.sha256(text.encode()).digest()) % len(_SPLIT_BUCKETS)]


def read_rows(path: Path) -> Iterator[tuple[str, LabelledDocument]]:
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            yield line, parse_document(json.loads(line))


def write_splits(corpus_path: Path, directory: Path) -> DatasetSizes:
    """Copy each row of `corpus_path` to the split files of its data sets in `directory`, and return their sizes."""
    sizes = DatasetSizes()
    with ExitStack() as stack:

        @cache
        def open_split(dataset_type: str, length: str, split: str) -> IO[str]:
            (directory / f"{dataset_type}-{length}").mkdir(exist_ok=True)
            return stack.enter_context(
                (directory / f"{dataset_type}-{length}" / f"{split}.jsonl").open("w", encoding="utf-8")
            )

        for line, row in read_rows(corpus_path):
            length, split = get_length_category(row.text), assign_split(row.text)
            seq_count = sum(all(len(mention) > 1 for mention in row.entities[t.object].mentions) for t in row.triples)
            sizes.relations.update(t.relation for t in row.triples)
            for dataset_type in ["seq"] if seq_count else DATASET_TYPES:  # Seq is a superset of Span
                open_split(dataset_type, length, split).write(line)
                sizes.rows[dataset_type, length, split] += 1
                sizes.triples[dataset_type, length] += len(row.triples)
                sizes.seq_triples[dataset_type, length] += seq_count
    return sizes
