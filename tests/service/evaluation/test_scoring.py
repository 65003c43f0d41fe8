"""The scoring rules, on fixed predictions."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa4ie.evaluation.matches import find_failed_step
from qa4ie.evaluation.outputs import PredictedEntity
from tests.service.evaluation.factories import (
    ADA,
    GOLD,
    LEEDS,
    NAMES,
    PORTO,
    QUILLON,
    TEXT,
    TOM,
    get_counts,
    make_document,
    make_entities,
    make_response,
    score_response,
)

SETTINGS_WITH_RECALL = "raw_text", "given_entities", "ie"
MIXED_RESPONSE = make_response(
    (QUILLON, "P112", ADA, 0.9), (QUILLON, "P112", PORTO, 0.8), (ADA, "P19", PORTO, 0.3), (ADA, "P20", LEEDS, 0.2)
)


@pytest.mark.parametrize("setting", SETTINGS_WITH_RECALL)
def test_scores_use_threshold_and_best_f1_is_reported_separately(setting):
    report = score_response(make_document(), MIXED_RESPONSE, setting, threshold=0.5)
    expected = {"precision": 1 / 2, "recall": 1 / 4, "f1": 1 / 3, "best_f1": 4 / 7, "best_threshold": 0.3}
    assert {key: report["metrics"][key] for key in expected} == pytest.approx(expected)
    assert report["metrics"]["calibration_error"] == pytest.approx((0.1 + 0.8) / 2)
    assert [(point["threshold"], point["recall"]) for point in report["curve"]] == [
        (0.9, 0.25),
        (0.8, 0.25),
        (0.3, 0.5),
        (0.2, 0.5),
    ]
    assert {relation_id: scores["f1"] for relation_id, scores in report["by_relation"].items()} == {
        "P112": 0.5,
        "P159": 0,
        "P19": 0,
        "P20": 0,
    }
    assert [(error["object"], error["confidence"]) for error in report["errors"]["wrong"]] == [("Porto", 0.8)]
    assert [error["confidence"] for error in report["errors"]["missed"]] == [None, None, 0.3]


@pytest.mark.parametrize("setting", SETTINGS_WITH_RECALL)
@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, (2, 4, 4)),
        ({"exhaustive": ["P112"]}, (2, 3, 4)),
        ({"exhaustive": []}, (2, 2, 4)),
        ({"exhaustive": [], "unanswerable": [{"subject": ADA, "relation": "P20"}]}, (2, 3, 4)),
        ({"subject": ADA}, (2, 3, 4)),
        ({"doubtful": [{"subject": ADA, "relation": "P20", "object": LEEDS}]}, (2, 3, 4)),
    ],
)
def test_false_positives_count_only_where_labels_are_complete(setting, fields, expected):
    assert get_counts(score_response(make_document(**fields), MIXED_RESPONSE, setting)) == expected


def test_relations_option_filters_predictions_and_gold():
    report = score_response(make_document(), MIXED_RESPONSE, relations=("place of birth", "P20"))
    assert (get_counts(report), report["relations"]) == ((1, 2, 1), ["P19", "P20"])


def test_entity_matches_gold_entity_by_majority_of_mentions():
    entities = make_entities(["Tom Okafor|Ada Brenner|Brenner", "Quillon", "Okafor"])
    report = score_response(make_document(), make_response((1, "P112", 0), (1, "P112", 2), entities=entities))
    assert get_counts(report) == (1, 2, 4)
    assert report["errors"]["wrong_by_step"] == {"entities": 1}
    assert report["errors"]["missed_by_step"] == {"entities": 3}


@pytest.mark.parametrize(("setting", "predicted"), [("raw_text", 0), ("ie", 1)])
def test_unlabelled_noun_is_false_positive_only_in_ie(setting, predicted):
    entities = make_entities(["Ada Brenner", "chemist"])
    entities[1]["type"] = "VALUE"
    assert get_counts(score_response(make_document(), make_response((0, "P106", 1), entities=entities), setting)) == (
        0,
        predicted,
        4,
    )


def test_ie_matches_any_mention_once_and_only_for_gold_subjects():
    predicted_triples = ("quillon", "P112", "Brenner."), ("Quillon", "P112", "Ada Brenner"), ("Quillon", "P112", "Tom")
    assert get_counts(
        score_response(
            make_document(), make_response(*predicted_triples, ("Leeds", "P17", "England"), entities=[]), "ie"
        )
    ) == (1, 3, 4)


def test_qa_scores_only_top_answer_of_answerable_queries():
    predicted_triples = (
        ("Quillon", "P112", "Okafor", 0.2),
        ("Quillon", "P112", "Ada Brenner", 0.1),
        ("Brenner", "P19", "Porto", 0.1),
    )
    report = score_response(
        make_document(), make_response(*predicted_triples, ("Quillon", "P571", "Leeds"), entities=[]), "qa"
    )
    expected = {"exact_match": 1 / 3, "f1": (2 / 3 + 1) / 3, "answered": 2, "queries": 3}
    assert {key: report["metrics"][key] for key in expected} == pytest.approx(expected)


@pytest.mark.parametrize(("answer", "correct_count"), [("on Fifth", 1), ("Harbour", 0), ("the", 0), ("Old Harbour", 1)])
def test_overlap_requires_minimum_coverage_and_warns_of_upper_bound(answer, correct_count):
    names = "Quillon", "Fifth Street Felt Works Limited", "the Old Stone Harbour Lane Dye Works"
    row = make_document([(0, "P355", 1), (0, "P1830", 2)], "{} owns {} and {}.".format(*names), names)
    triple = {"subject": {"name": "It"}, "relation": {"label": "owns"}, "object": {"name": answer}}
    report = score_response(row, {"triples": [triple, triple]}, "ie", match="overlap")
    assert get_counts(report) == (correct_count, 2, 2)
    assert [warning["code"] for warning in report["warnings"]] == ["upper-bound"]
    assert sum(scores["right"] for scores in report["by_relation"].values()) == correct_count


def test_links_are_scored_per_mention_within_labelled_span():
    row, entities = make_document(triples=[], labelled_span=[0, TEXT.index("Porto")]), make_entities(NAMES)
    row["entities"][ADA]["kb_id"], row["entities"][LEEDS]["kb_id"] = "E1", "Q39121"
    entities[ADA]["kb_id"], entities[LEEDS]["kb_id"], entities[PORTO]["kb_id"] = "E1", "Q1", "Q2"
    report = score_response(row, make_response((ADA, "P19", PORTO), entities=entities))
    assert (get_counts(report["linking"]), get_counts(report)) == ((2, 3, 3), (0, 0, 0))
    assert [(error["subject"], error["object"], error["step"]) for error in report["linking"]["errors"]["missed"]] == [
        ("Leeds", "Q39121", "link")
    ]
    assert score_response(make_document(), MIXED_RESPONSE)["linking"] is None


@pytest.mark.parametrize(
    ("proposed", "objects", "gold_type", "step"),
    [
        ({"P19": ("LOC",)}, [PredictedEntity("Porto", "LOC")], "LOC", "read"),
        ({"P19": ("LOC",)}, [PredictedEntity("Porto", "ORG")], "LOC", "propose"),
        ({}, [PredictedEntity("Porto", "LOC")], "LOC", "propose"),
        ({"P19": ("LOC",)}, [], "LOC", "entities"),
        ({"P19": ("VALUE",)}, [], "VALUE", "read"),
    ],
)
def test_miss_is_attributed_to_first_failed_step(proposed, objects, gold_type, step):
    assert find_failed_step([PredictedEntity("Ada", "PER", proposed=proposed)], "P19", objects, gold_type) == step


ENTITY_INDEXES, RELATIONS = st.integers(0, len(NAMES) - 1), st.sampled_from(["P19", "P112"])
TRIPLES = st.lists(st.tuples(ENTITY_INDEXES, RELATIONS, ENTITY_INDEXES), min_size=1, max_size=12)
PREDICTIONS = st.lists(
    st.tuples(ENTITY_INDEXES, RELATIONS, ENTITY_INDEXES, st.sampled_from([0.1, 0.5, 0.9])), max_size=20
)


@given(TRIPLES, st.sampled_from([*SETTINGS_WITH_RECALL, "qa"]))
def test_gold_labels_score_perfect_f1(gold, setting):
    assert score_response(make_document(gold), make_response(*set(gold)), setting)["metrics"]["f1"] == 1


@given(TRIPLES, PREDICTIONS, st.sampled_from(SETTINGS_WITH_RECALL), st.sampled_from(["exact", "overlap"]))
def test_curve_points_match_thresholded_scores_in_any_order(gold, predictions, setting, match):
    report = score_response(make_document(gold), make_response(*predictions), setting, match=match)
    for point in report["curve"]:
        report_at_threshold = score_response(
            make_document(gold), make_response(*predictions[::-1]), setting, match=match, threshold=point["threshold"]
        )
        correct_count, predicted, total = get_counts(report_at_threshold)
        assert (correct_count / predicted, correct_count / total) == (point["precision"], point["recall"])
        assert point["f1"] == report_at_threshold["metrics"]["f1"] <= report["metrics"]["best_f1"]
        assert sum(report_at_threshold["errors"]["missed_by_step"].values()) == total - correct_count
        assert sum(report_at_threshold["errors"]["wrong_by_step"].values()) == predicted - correct_count


def test_downsampled_curve_retains_best_point():
    predictions = [(*GOLD[0], 0.9005), *((TOM, "P19", LEEDS, index / 1000) for index in range(1000))]
    report = score_response(make_document(), make_response(*predictions))
    assert len(report["curve"]) < 205
    assert max(point["f1"] for point in report["curve"]) == report["metrics"]["best_f1"] > 0
