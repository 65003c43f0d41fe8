"""Compares the `qa` setting with the SQuAD metrics of TorchMetrics."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic_core import to_json
from torchmetrics.functional.text import squad

from qa4ie.evaluation.datasets import parse_uploaded_dataset
from qa4ie.evaluation.evaluation import Evaluation
from qa4ie.evaluation.normalization import compute_squad_scores
from qa4ie.evaluation.options import EvaluationOptions, Setting
from qa4ie.evaluation.predictions import ExternalPredictor
from qa4ie.evaluation.task import EvaluationTask
from tests.service.evaluation.factories import ONTOLOGY, make_response

WORDS = ["The", "the", "a", "An", "felt", "Felt,", "mill's", "$12", "12", "Zoë", "İzmir", "co-op", "–", "...", "and"]
ANSWERS = st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=5).map(" ".join)


def compute_reference_scores(answers, golds):
    """Return TorchMetrics' exact match and F1. An answer of None is an unanswered question."""
    predictions = [
        {"id": index, "prediction_text": answer} for index, answer in enumerate(answers) if answer is not None
    ]
    scores = squad(
        predictions, [{"id": index, "answers": {"text": gold_answers}} for index, gold_answers in enumerate(golds)]
    )
    return pytest.approx((float(scores["exact_match"]) / 100, float(scores["f1"]) / 100), abs=1e-5)


@given(ANSWERS, st.lists(ANSWERS, min_size=1, max_size=3))
def test_single_answer_scores_match_reference(answer, golds):
    is_exact, f1 = compute_squad_scores(answer, golds)
    assert (float(is_exact), f1) == compute_reference_scores([answer], [golds])


@pytest.mark.filterwarnings("ignore:Unanswered question")
def test_squad_file_scores_match_reference():
    rng = random.Random(0)
    words = rng.choices(WORDS, k=60)

    def sample_answer(start):
        return " ".join(words[start + rng.randrange(2) :][: rng.randint(1, 4)])

    starts = rng.choices(range(50), k=300)
    golds = [[sample_answer(start) for _ in range(rng.randint(1, 3))] for start in starts]
    answers = [sample_answer(start) if rng.random() < 0.9 else None for start in starts]
    questions = [
        {"question": "Which felt?", "answers": [{"text": gold, "answer_start": 0} for gold in gold_answers]}
        for gold_answers in golds
    ]
    file = {"data": [{"paragraphs": [{"context": " ".join(words), "qas": questions}]}]}
    task = EvaluationTask(
        parse_uploaded_dataset(to_json(file), "squad"), EvaluationOptions(setting=Setting.QA), ONTOLOGY
    )
    responses = [make_response(*[("it", None, answer)] * bool(answer), entities=[]) for answer in answers]
    metrics = Evaluation(task, ExternalPredictor(task, responses)).run()["metrics"]
    assert (metrics["exact_match"], metrics["f1"]) == compute_reference_scores(answers, golds)
    assert 0.1 < metrics["exact_match"] < metrics["f1"] < 0.9
