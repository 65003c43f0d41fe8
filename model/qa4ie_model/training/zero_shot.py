"""Tunes the score bias for unseen questions, on relations that are excluded from training."""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from qa4ie_model.data.corpus import LabelledDocument
from qa4ie_model.data.metrics import ScoredAnswer
from qa4ie_model.entities import get_mention_text
from qa4ie_model.inference.reader import Reader
from qa4ie_model.modeling.calibration import Calibration, compute_features
from qa4ie_model.preprocessing.mention_groups import normalize_name
from qa4ie_model.relations import Question
from qa4ie_model.training.pseudo_labels import add_predicted_entities

TUNING_ROW_COUNT = 600
BIAS_CANDIDATES = np.arange(-2, 5.01, 0.5).tolist()


def read_zero_shot_questions(path: Path) -> dict[str, Question]:
    """Return the question of each relation that is excluded from training, by id."""
    relations = json.loads(path.read_bytes())
    return {id_: Question(id_, label, question) for id_, (label, question) in relations.items()}


def tune_question_bias(
    calibration: Calibration, reader: Reader, rows: Sequence[LabelledDocument], zero_shot_questions: dict[str, Question]
) -> tuple[Calibration, float]:
    """Grid-search the score biases of name and non-name answers. Each subject is asked every question.

    Args:
        calibration: The fitted calibration.
        reader: The trained reader.
        rows: Documents whose first triple is the gold answer.
        zero_shot_questions: The questions, by relation id.

    Returns:
        The calibration with the biases that maximize F1, and that F1.
    """
    rows = [row for row in rows if row.triples and row.triples[0].relation in zero_shot_questions]
    rows = random.Random(0).sample(rows, min(TUNING_ROW_COUNT, len(rows)))
    scored_answers = [scored for row in rows for scored in score_questions(reader, row, zero_shot_questions, 0)]
    is_correct, entities = (
        np.array([scored.is_correct for scored in scored_answers], bool),
        [scored.entities for scored in scored_answers],
    )

    def compute_f1(candidate: Calibration) -> float:
        scores = [
            scored.answer.score + candidate.get_question_bias(is_name=isinstance(scored.answer.object, int))
            for scored in scored_answers
        ]
        is_predicted = candidate.compute_confidences(compute_features(scores, entities)) >= candidate.threshold
        return float(2 * is_correct[is_predicted].sum() / max(is_predicted.sum() + len(rows), 1))

    best = max(
        (
            replace(calibration, question_shift=name_bias, question_word_shift=word_bias)
            for name_bias in BIAS_CANDIDATES
            for word_bias in BIAS_CANDIDATES
        ),
        key=compute_f1,
    )
    return best, compute_f1(best)


def score_questions(
    reader: Reader,
    row: LabelledDocument,
    zero_shot_questions: dict[str, Question],
    threshold: float,
    *,
    entity_reader: Reader | None = None,
) -> Iterator[ScoredAnswer]:
    """Score the answers with only the subject given, as in a request: a given object would inflate the scores."""
    entity_reader = entity_reader or reader
    triple, encoded = row.triples[0], entity_reader.encode(row.text)
    document = add_predicted_entities(
        LabelledDocument(row.text, entities=(row.entities[triple.subject],), subject=0), entity_reader, encoded
    )
    if document.subject is None:
        return
    unmatched = {(triple.relation, normalize_name(get_mention_text(row.text, row.entities[triple.object].mentions[0])))}
    for answer in reader.ask(
        encoded, document.entities, [document.subject], list(zero_shot_questions.values()), threshold
    ):
        entities = tuple(
            document.entities[index] for index in (answer.subject, answer.object) if isinstance(index, int)
        )
        mentions = entities[-1].mentions if isinstance(answer.object, int) else (answer.object,)
        matched = unmatched & {
            (answer.relation, normalize_name(get_mention_text(row.text, mention))) for mention in mentions
        }
        unmatched -= matched
        yield ScoredAnswer(answer, entities, bool(matched))
