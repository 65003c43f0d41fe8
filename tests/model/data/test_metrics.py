import pytest

from qa4ie_model.data.corpus import parse_document
from qa4ie_model.data.metrics import GoldLabels, Score, find_best_f1_and_threshold, score_answers
from qa4ie_model.queries import Answer

ROW = {
    "text": "Ada, a chemist, left Leeds for York.",
    "entities": [{"mentions": [[0, 3]]}, {"mentions": [[21, 26]]}, {"mentions": [[31, 35]]}],
    "triples": [{"subject": 0, "relation": "P19", "object": 1}],
}


def score_objects(row, objects):
    document = parse_document(row)
    answers = [Answer(0, "P19", object_, 1, 0.9, ()) for object_ in objects]
    return [scored.is_correct for scored in score_answers(GoldLabels(document), document.entities, answers)]


@pytest.mark.parametrize("is_correct", [[True, False, False], [False, False, True]])
def test_threshold_does_not_split_tied_confidences(is_correct):
    assert find_best_f1_and_threshold([0.7, 0.7, 0.7], is_correct, 1) == Score(1 / 3, 1, 0.5, 0.7)


def test_threshold_maximizes_f1():
    assert find_best_f1_and_threshold([0.2, 0.9, 0.6], [False, True, True], 2) == Score(1, 1, 1, 0.6)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, [True, False]),
        ({"exhaustive": ["P19"]}, [True, False]),
        ({"exhaustive": ["P20"]}, [True]),
        ({"exhaustive": []}, [True]),
        ({"exhaustive": [], "unanswerable": [{"subject": 0, "relation": "P19"}]}, [True, False]),
        ({"subject": 1}, [True]),
        ({"doubtful": [{"subject": 0, "relation": "P19", "object": 2}]}, [True]),
    ],
)
def test_false_positive_counts_only_where_labels_are_complete(fields, expected):
    assert score_objects(ROW | fields, [1, 2]) == expected


def test_gold_triple_matches_once():
    assert score_objects(ROW, [1, ((21, 26),)]) == [True, False]


def test_unlabelled_noun_is_not_scored():
    assert score_objects(ROW, [((7, 14),)]) == []
