"""Reads GloVe's text format: one word and its vector per line, by descending frequency."""

import gzip
import zlib
from collections.abc import Container
from itertools import chain
from pathlib import Path

import numpy as np

from qa4ie_model.errors import ModelError
from qa4ie_model.preprocessing.text import FloatArray


def read_glove(path: Path, top_word_count: int, required_words: Container[str]) -> tuple[list[str], FloatArray]:
    """Read word vectors.

    Args:
        path: The GloVe file, optionally gzipped.
        top_word_count: The number of leading words to keep.
        required_words: Words to keep wherever they occur.

    Returns:
        The words, and their vectors [words, glove_width].

    Raises:
        ModelError: The file is unreadable or empty, or has a malformed line.
    """
    vectors: dict[str, FloatArray] = {}
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", newline="\n") as file:
            first = file.readline()
            count, *rest = first.split() or [""]
            has_header = len(rest) == 1 and count.isdigit() and rest[0].isdigit()  # "WORDS WIDTH"
            width = int(rest[0]) if has_header else len(rest)
            for line_number, line in enumerate(chain([] if has_header else [first], file), 1 + has_header):
                word = line.partition(" ")[0]
                if line.strip() and word not in vectors and (len(vectors) < top_word_count or word in required_words):
                    numbers = line.rstrip().split(" ")[1:]
                    # With more fields, it is a phrase such as ". . .", which is never one word of a text.
                    if len(numbers) <= width:
                        vectors[word] = _parse_vector(numbers, width, f"{path}, line {line_number}")
    except (OSError, EOFError, UnicodeError, zlib.error) as error:
        raise ModelError(f"Cannot read {path}: {error}") from error
    if not vectors or not width:
        raise ModelError(f"{path} contains no word vectors. Each line must be a word and its numbers.")
    return list(vectors), np.stack(list(vectors.values()))


def _parse_vector(numbers: list[str], width: int, location: str) -> FloatArray:
    try:
        vector = np.array(numbers, np.float32)
    except ValueError as error:
        raise ModelError(f"{location} is not a word and its vector: {error}") from error
    if len(vector) != width or not np.isfinite(vector).all():
        raise ModelError(f"{location}: expected a word and {width} finite numbers, found {np.isfinite(vector).sum()}")
    return vector
