"""Scores held-out queries, for early stopping and to choose the confidence method and its threshold."""

import math
import random
from collections.abc import Iterable
from typing import get_args

from qa4ie_model.data.metrics import Score, find_best_f1_and_threshold
from qa4ie_model.paper.config import ConfidenceMethod
from qa4ie_model.paper.decoding import PointerAnswer, predict_answers
from qa4ie_model.paper.examples import Passage
from qa4ie_model.paper.weights import DecisionRule, PaperWeights
from qa4ie_model.preprocessing.text import split_words


class PaperValidationResult:
    """Scores on held-out passages. An answer is correct if its words equal those of a gold mention."""

    def __init__(self, weights: PaperWeights, passages: Iterable[Passage], subsampling_factor: int = 1) -> None:
        """Sample one in `subsampling_factor` unanswerable queries, and weight each by that factor."""
        rng = random.Random(0)
        predictions: list[PointerAnswer] = []
        is_correct: list[bool] = []
        answerable_count = gold_count = 0
        weights.network.eval()
        for passage in passages:
            queries = [
                query for query in passage.queries if query.mention_words or rng.randrange(subsampling_factor) == 0
            ]
            answers = predict_answers(
                weights.network, weights.lexicon, passage.words, [split_words(query.text) for query in queries]
            )
            for query, answer in zip(queries, answers, strict=True):
                predicted, *gold = (
                    [passage.words[word] for word in word_indexes]
                    for word_indexes in (answer.words, *query.mention_words)
                )
                weight = 1 if gold else subsampling_factor
                predictions += [answer] * weight
                is_correct += [predicted in gold] * weight
                answerable_count += bool(gold)
                gold_count += query.answer_count

        self.exact_match = sum(is_correct) / answerable_count
        self.scores: dict[ConfidenceMethod, Score] = {
            method: find_best_f1_and_threshold(
                [answer.compute_confidence(method) for answer in predictions], is_correct, gold_count
            )
            for method in get_args(ConfidenceMethod)
        }
        requested = weights.network.config.confidence
        method = max(self.scores, key=lambda method: self.scores[method].f1) if requested == "best" else requested
        self.f1 = self.scores[method].f1
        # Rounded down, so that the answer which set the threshold still passes it.
        self.decision_rule = DecisionRule(method, math.floor(self.scores[method].threshold * 1000) / 1000)

    def __str__(self) -> str:
        summary = ", ".join(f"{100 * score.f1:.1f} by the {method}" for method, score in self.scores.items())
        return f"validation exact match {100 * self.exact_match:.1f}, F1 {summary}"
