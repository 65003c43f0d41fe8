"""Converts the words of a passage and its queries to the network's input tensors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from qa4ie_model.preprocessing.batches import pad_arrays

WORD_BYTES = 16  # a word's characters are its UTF-8 bytes, so no character vocabulary is needed
UNKNOWN = 0  # the row of the words that GloVe lacks


class Batch(NamedTuple):
    """One passage, with any number of queries. Each distinct word is listed, and so embedded, once."""

    rows: Tensor  # [distinct] in the table of vectors
    characters: Tensor  # [distinct, WORD_BYTES]
    passage: Tensor  # [words] indexes of distinct words
    queries: Tensor  # [queries, query words] the same; -1 is padding


class Lexicon:
    """Maps words to rows of the GloVe table."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self._rows = {word: row for row, word in enumerate(words, UNKNOWN + 1)}

    def make_batch(self, passage: Sequence[str], queries: Sequence[Sequence[str]], device: torch.device) -> Batch:
        distinct: dict[str, int] = {}
        indexes = [
            np.array([distinct.setdefault(word, len(distinct)) for word in words]) for words in (passage, *queries)
        ]
        # Some GloVe files keep letter case, and some do not.
        rows = [self._rows.get(word) or self._rows.get(word.lower(), UNKNOWN) for word in distinct]
        encoded_words = np.array([word.encode(errors="replace") for word in distinct], f"S{WORD_BYTES}")
        return Batch(
            rows=torch.tensor(rows, device=device),
            characters=torch.tensor(encoded_words[:, None].view(np.uint8), dtype=torch.long, device=device),
            passage=torch.tensor(indexes[0], device=device),
            queries=torch.from_numpy(pad_arrays(indexes[1:], fill=-1)).to(device),
        )
