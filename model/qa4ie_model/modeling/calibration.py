"""Converts pointer scores to the probability that an answer is correct."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from qa4ie_model.entities import Entity

MIN_SCORE = -6.0  # this far behind the end symbol, the reader abstains whatever the threshold
FEATURES = ("bias", "score", "lead", "found", "found_score", "doubt", "value")


@dataclass(frozen=True)
class Calibration:
    """A logistic curve. The default treats scores as logits."""

    weights: dict[str, float] = field(default_factory=lambda: dict.fromkeys(FEATURES, 0.0) | {"score": 1.0})
    threshold: float = 0.5
    question_shift: float = 0.0  # added to the score of an answer to a question, so that the same threshold suits it
    question_word_shift: float = 0.0  # added as well for a VALUE answer
    inferred_weights: dict[str, float] = field(default_factory=dict)  # the curve for facts that the text only suggests
    inferred_relations: Sequence[str] = ()  # the relations for which the reader learned to infer

    def get_question_bias(self, *, is_name: bool) -> float:
        return self.question_shift + (0 if is_name else self.question_word_shift)

    def compute_confidences(self, features: NDArray[np.float64]) -> NDArray[np.float64]:
        """features [answers, FEATURES] -> [answers]"""
        logits = (features * [self.weights.get(name, 0) for name in FEATURES]).sum(1)
        confidences: NDArray[np.float64] = 1 / (1 + np.exp(-logits))
        return confidences

    def get_inferred_curve(self) -> "Calibration":
        return replace(self, weights=self.inferred_weights or self.weights)

    def find_min_score(self, threshold: float) -> float:
        """Below this score no answer reaches the threshold, whatever its entities, so decoding can skip it."""
        scores = np.arange(MIN_SCORE, 0, 0.125).tolist()
        # The curve is monotonic in the uncertainty, so the extremes of that bound it.
        ends = [[Entity(None, (), confidence)] * count for confidence in (None, 0.0, 1.0) for count in (1, 2)]
        best = np.max(
            [self.compute_confidences(compute_features(scores, [pair] * len(scores))) for pair in ends], axis=0
        )
        first = np.append(best + 1e-4 >= threshold, True).argmax()
        bias = max(self.get_question_bias(is_name=True), self.get_question_bias(is_name=False), 0)
        return max(MIN_SCORE + 0.125 * (int(first) - 1) - bias, MIN_SCORE)


def compute_features(scores: Sequence[float], ends: Sequence[Sequence[Entity]]) -> NDArray[np.float64]:
    """Each answer's score and the entities at its ends -> [answers, FEATURES]"""
    score = np.array(scores, np.float64)
    tagged = [[entity.confidence for entity in pair if entity.confidence is not None] for pair in ends]
    found = np.array([bool(confidences) for confidences in tagged], np.float64)
    uncertainty = np.array([len(confidences) - sum(confidences) for confidences in tagged], np.float64)
    is_value = np.array([len(pair) == 1 for pair in ends], np.float64)
    # Large margins carry little extra information; the logarithm lets the curve flatten there.
    margin = np.arcsinh(score)
    return np.stack([np.ones_like(score), score, margin, found, found * margin, uncertainty, is_value], 1)
