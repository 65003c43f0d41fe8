"""Decodes the network's probabilities into an answer and a confidence."""

import math
from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np
import torch

from qa4ie_model.inference.reader import before_batch_hook
from qa4ie_model.paper.config import ConfidenceMethod
from qa4ie_model.paper.lexicon import Lexicon
from qa4ie_model.paper.network import PaperNetwork
from qa4ie_model.preprocessing.text import FloatArray

MAX_ANSWER_LENGTH = 20  # words
QUERY_BATCH_SIZE = 32


class PointerAnswer(NamedTuple):
    """The most probable non-empty answer."""

    words: tuple[int, ...]  # ascending word indexes in the passage
    probabilities: tuple[float, ...]  # of each choice that the decoder made, the end symbol included
    margin: float  # of the first choice over the end symbol, in nats

    def compute_confidence(self, method: ConfidenceMethod) -> float:
        """Equation 8. Where the end symbol ranks first, the paper gives no answer; here the confidence is low
        instead.
        """
        if method == "product":
            return math.prod(self.probabilities)
        mean = sum(self.probabilities) / len(self.probabilities)
        return mean if self.margin > 0 else min(mean, self.probabilities[0])


@torch.inference_mode()
def predict_answers(
    network: PaperNetwork, lexicon: Lexicon, passage: Sequence[str], queries: Sequence[Sequence[str]]
) -> list[PointerAnswer]:
    """Return the most probable answer in `passage` to each query. Both are given as lists of words."""
    decode = decode_word_sequence if network.config.decoder == "pointer" else decode_best_span
    answers: list[PointerAnswer] = []
    for query_batch in batched(queries, QUERY_BATCH_SIZE):
        before_batch_hook.get()()
        batch = lexicon.make_batch(passage, query_batch, network.vectors.device)
        answers += map(decode, network(batch, MAX_ANSWER_LENGTH + 1).cpu().numpy())
    return answers


def decode_word_sequence(steps: FloatArray) -> PointerAnswer:
    """Greedily decode ascending words until the end symbol. `steps` is [steps, words + 1] log-probabilities."""
    end = steps.shape[1] - 1
    chosen = [int(steps[0, :end].argmax())]
    while (last := chosen[-1]) != end:
        is_last_step = len(chosen) == len(steps) - 1
        chosen.append(end if is_last_step else last + 1 + int(steps[len(chosen), last + 1 :].argmax()))
    return _build_answer(chosen[:-1], chosen, steps)


def decode_best_span(steps: FloatArray) -> PointerAnswer:
    """Decode the most probable span. `steps` is [2, words + 1] log-probabilities of its first and last word."""
    padded = np.pad(steps[1, :-1], (0, MAX_ANSWER_LENGTH - 1), constant_values=-np.inf)
    spans = steps[0, :-1, None] + np.lib.stride_tricks.sliding_window_view(padded, MAX_ANSWER_LENGTH)
    first, extra_words = divmod(int(spans.argmax()), MAX_ANSWER_LENGTH)
    return _build_answer(range(first, first + extra_words + 1), [first, first + extra_words], steps)


def _build_answer(words: Sequence[int], chosen: list[int], steps: FloatArray) -> PointerAnswer:
    log_probabilities = steps[np.arange(len(chosen)), chosen]
    return PointerAnswer(
        tuple(words), tuple(np.exp(log_probabilities).tolist()), float(log_probabilities[0] - steps[0, -1])
    )
