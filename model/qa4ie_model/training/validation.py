"""Scores a reader on held-out documents, to monitor training and to calibrate confidences."""

import math
from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from qa4ie_model.data.corpus import LabelledDocument
from qa4ie_model.data.labels import add_implied_triples
from qa4ie_model.data.metrics import (
    GoldLabels,
    OverlapLabels,
    Score,
    ScoredAnswer,
    compute_precision_recall_curve,
    find_best_f1_and_threshold,
    score_answers,
)
from qa4ie_model.entities import Entity
from qa4ie_model.inference.encoded import EncodedText, assign_types, decode_mentions
from qa4ie_model.inference.reader import Reader
from qa4ie_model.modeling.calibration import FEATURES, Calibration, compute_features
from qa4ie_model.queries import Answer, Proposal, Queries
from qa4ie_model.relations import INVERSE_FORMS, REDUNDANT_WITH

MIN_ANSWERS_PER_CLASS = 30  # calibration needs this many correct answers, and this many incorrect ones
MIN_FITTED_SCORE = -4.0  # the many answers below it would flatten the curve where it matters


def query_all_relations(
    reader: Reader, encoded: EncodedText, entities: Sequence[Entity], threshold: float
) -> list[Answer]:
    """Query each entity for every relation that accepts its type, and return the answers that reach `threshold`."""
    proposals = {
        type_: Proposal(tuple(relation for relation in reader.relations if type_ in relation.subjects))
        for type_ in {entity.type for entity in entities}
    }
    queries = [Queries(index, proposals[entity.type]) for index, entity in enumerate(entities)]
    return reader.answer(encoded, entities, queries, threshold)


class ValidationResult:
    """An uncalibrated reader's scored answers on some documents, both with gold entities and from raw text.

    With `stated_only`, the labels are stated facts, and each fact counts in one form. Otherwise they are compared with
    the scores for stated or suggested facts, which are the same unless the reader was trained to tell them apart.
    """

    def __init__(self, reader: Reader, documents: Sequence[LabelledDocument], *, stated_only: bool = False) -> None:
        self.gold_count = 0
        self.with_gold_entities: list[ScoredAnswer] = []
        self.from_raw_text: list[ScoredAnswer] = []
        primary_forms: Container[str] = {r.id for r in reader.relations} - {*INVERSE_FORMS.values(), *REDUNDANT_WITH}
        for document in documents:
            labels = (
                OverlapLabels(add_implied_triples(document), primary_forms) if stated_only else GoldLabels(document)
            )
            encoded = reader.encode(document.text)
            self.gold_count += len(labels.triples)
            given = [entity for entity in document.entities if not stated_only or entity.type != "VALUE"]
            for scored_answers, entities in (
                (self.with_gold_entities, assign_types(encoded, given)),
                (self.from_raw_text, reader.merge_mentions(encoded, decode_mentions(encoded))),
            ):
                answers = query_all_relations(reader, encoded, entities, 0)
                if not stated_only:
                    answers = [replace(answer, score=answer.inferred_score) for answer in answers]
                scored_answers += score_answers(labels, entities, sorted(answers, key=lambda answer: -answer.score))

    def find_best_score(self, scored_answers: list[ScoredAnswer]) -> Score:
        """Return the score of `scored_answers` at the threshold that maximizes F1."""
        scores = [scored.answer.score for scored in scored_answers]
        return find_best_f1_and_threshold(scores, [scored.is_correct for scored in scored_answers], self.gold_count)

    def __str__(self) -> str:
        gold, raw = self.find_best_score(self.with_gold_entities), self.find_best_score(self.from_raw_text)
        return f"validation F1 {100 * gold.f1:.1f} with entities given, {100 * raw.f1:.1f} from raw text"

    def fit_calibration(self, min_precision: float = 0) -> Calibration | None:
        """Fit the calibration weights, and the threshold with the best F1 among those that reach `min_precision`.

        Returns:
            The calibration, or None with fewer than `MIN_ANSWERS_PER_CLASS` correct or incorrect answers.
        """
        answers = [s for s in self.with_gold_entities + self.from_raw_text if s.answer.score >= MIN_FITTED_SCORE]
        is_correct = [scored.is_correct for scored in answers]
        if min(sum(is_correct), len(is_correct) - sum(is_correct)) < MIN_ANSWERS_PER_CLASS:
            return None
        features = compute_features([s.answer.score for s in answers], [s.entities for s in answers])
        regression = LogisticRegression(fit_intercept=False, max_iter=1000).fit(features, is_correct)
        weights = dict(zip(FEATURES, np.round(regression.coef_[0], 4).tolist(), strict=True))
        confidences = Calibration(weights).compute_confidences(features).tolist()
        curve = compute_precision_recall_curve(confidences, is_correct, 2 * self.gold_count)
        best_score = max([s for s in curve if s.precision >= min_precision] or curve, key=lambda score: score.f1)
        return Calibration(weights, choose_threshold(confidences, best_score.threshold))


def choose_threshold(confidences: Sequence[float], min_accepted: float) -> float:
    """Return the midpoint between `min_accepted` and the next lower confidence, rounded down to two decimals.

    On well-separated data `min_accepted` is close to 1, and as a threshold it would reject almost every new answer.
    """
    max_rejected = max((confidence for confidence in confidences if confidence < min_accepted), default=0)
    return math.floor(100 * (min_accepted + max_rejected) / 2) / 100
