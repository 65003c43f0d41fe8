"""Covers a text with overlapping windows that each fit the encoder."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from qa4ie_model.preprocessing.text import FloatArray, IntArray, TokenizedText

MAX_WINDOW_TOKENS = 510  # a text up to this long is one window
WINDOW_TOKENS = 384  # nearer the length of the training documents
OVERLAP_TOKENS = 56
LONG_PARAGRAPH_TOKENS = 128
MAX_QUESTION_TOKENS = MAX_WINDOW_TOKENS - WINDOW_TOKENS  # of one question
MAX_PROMPT_TOKENS = 192  # of all the prompts of one pass
MAX_PROMPTS = 12

Prompts = tuple[tuple[int, ...], ...]  # the tokens of each question or entity type


@dataclass(frozen=True)
class Window:
    """The words from `start` up to `end`, preceded by any prompts and antecedent words."""

    start: int
    end: int
    prompts: Prompts = ()
    antecedent: tuple[int, ...] = ()  # earlier words, in whole sentences

    def __len__(self) -> int:
        return len(self.antecedent) + self.end - self.start

    @cached_property
    def words(self) -> IntArray:
        """The index in the text of each word."""
        return np.concatenate([np.array(self.antecedent, np.int64), np.arange(self.start, self.end)])

    def copy_probabilities(self, rows: FloatArray, table: FloatArray) -> None:
        """Copies the window's `rows` into the text's `table`, in which a row of zeros is unassigned.

        Two windows split their overlap, so each word is scored where it has more context.
        """
        is_assigned = table[self.words].sum(1) == 0
        is_assigned[len(self.antecedent) + np.count_nonzero(~is_assigned[len(self.antecedent) :]) // 2 :] = True
        table[self.words[is_assigned]] = rows[is_assigned]


def split_into_windows(text: TokenizedText, prompts: Prompts = ()) -> list[Window]:
    """Returns windows that start and end at sentence boundaries, unless a sentence is too long for that."""
    token_budget = MAX_WINDOW_TOKENS - sum(map(len, prompts))
    ends = [len(text.words)] if len(text.tokens) <= token_budget else _find_passage_ends(text)
    return [
        Window(*span, prompts)
        for start, end in pairwise([0, *ends])
        for span in _split_passage(text, start, end, token_budget)
    ]


def pack_prompts(prompts: Prompts, max_count: int = MAX_PROMPTS) -> Iterator[slice]:
    """Yields consecutive slices of `prompts` that each fit in one pass."""
    start = 0
    for end in range(1, len(prompts) + 1):
        if (
            end == len(prompts)
            or end - start == max_count
            or sum(map(len, prompts[start : end + 1])) > MAX_PROMPT_TOKENS
        ):
            yield slice(start, end)
            start = end


def _find_passage_ends(text: TokenizedText) -> list[int]:
    """Separates adjacent long paragraphs, since a window across both would hold only a part of each."""
    is_long = np.diff(text.first_token[text.block_starts]) >= LONG_PARAGRAPH_TOKENS
    return [*text.block_starts[1:-1][is_long[:-1] & is_long[1:]].tolist(), len(text.words)]


def _split_passage(text: TokenizedText, start: int, end: int, token_budget: int) -> Iterator[tuple[int, int]]:
    size = min(WINDOW_TOKENS, token_budget)
    while text.first_token[end] - text.first_token[start] > token_budget:
        boundary = _find_boundary_before(text, text.first_token[start] + size, max_lookback=size // 3)
        yield start, boundary
        start = max(
            _find_boundary_before(text, text.first_token[boundary] - OVERLAP_TOKENS, max_lookback=OVERLAP_TOKENS),
            start + 1,
        )
        token_budget = size
    if start < end:
        yield start, end


def _find_boundary_before(text: TokenizedText, token: int, max_lookback: int) -> int:
    """Returns the start of the token's sentence, or of its word if that is over `max_lookback` tokens back."""
    word = int(text.first_token.searchsorted(token, side="right")) - 1
    if word == len(text.words):
        return word
    sentence_start = int(text.sentence_starts[text.sentence[word]])
    return sentence_start if token - text.first_token[sentence_start] <= max_lookback else word
