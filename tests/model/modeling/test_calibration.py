from dataclasses import replace

import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

from qa4ie_model.config import SHIPPED_READER
from qa4ie_model.entities import Entity
from qa4ie_model.inference.encoded import decode_mentions
from qa4ie_model.inference.reader import Reader
from qa4ie_model.modeling.calibration import FEATURES, MIN_SCORE, Calibration, compute_features
from qa4ie_model.modeling.weights import load_weights
from qa4ie_model.relations import Question

CURVES = [(0, 1, 0, 0, 0, 0), (0.3, 0.1, 1.1, -0.4, -0.1, -2), (-0.5, 0.4, 0.2, 0.3, 0.1, 0.5)]


@given(
    curve=st.sampled_from(CURVES),
    shifts=st.tuples(st.sampled_from([0, 1.5]), st.sampled_from([-1, 0, 1])),
    is_name=st.booleans(),
    score=st.floats(MIN_SCORE, 3, exclude_min=True, allow_subnormal=False),
    entity_confidences=st.lists(st.none() | st.floats(0, 1, allow_subnormal=False), min_size=1, max_size=2),
)
def test_min_score_excludes_no_answer_that_reaches_threshold(curve, shifts, is_name, score, entity_confidences):
    calibration = Calibration(dict(zip(FEATURES, (*curve, 0.7), strict=True)), 0.5, *shifts)
    shift = calibration.get_question_bias(is_name=is_name)
    (confidence,) = calibration.compute_confidences(
        compute_features([score + shift], [[Entity("PER", (), c) for c in entity_confidences]])
    )
    assert calibration.find_min_score(round(confidence, 4)) < score


def test_min_score_is_tight_for_typical_threshold():
    assert -3.2 < Calibration().find_min_score(0.05) < -2.94


def test_name_and_word_answers_have_separate_question_biases():
    calibration = Calibration(question_shift=0.5, question_word_shift=-2)
    reader = Reader(replace(load_weights(SHIPPED_READER), calibration=calibration), torch.device("cpu"))
    encoded = reader.encode("Ada Brenner, a chemist, joined Quillon Mills.")
    entities = reader.merge_mentions(encoded, decode_mentions(encoded))
    questions = [
        Question("new", "", template) for template in ("What is the job of {subject}?", "Who employs {subject}?")
    ]
    answers = [a for question in questions for a in reader.ask(encoded, entities, [0], [question], 0.01)]
    shifts = {(isinstance(a.object, int), round(logit(a.confidence) - a.score, 1)) for a in answers}
    assert shifts == {(True, 0.5), (False, -1.5)}
