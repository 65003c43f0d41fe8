import random

import numpy as np
import pytest

from qa4ie_linker.ranking.features import FEATURES
from qa4ie_linker.ranking.ranker import Rankings, load_rankings, save_rankings, softmax_with_null
from qa4ie_linker.training.examples import Example, generate_first_name_mentions, generate_namesake_towns
from qa4ie_linker.training.fit import build_cases, cross_validate
from qa4ie_linker.training.network import CandidateSet, fit_network, stack_features
from qa4ie_linker.training.tables import count_class_types, count_vocabulary
from qa4ie_linker.types import Entry


def sample_candidate_sets(rng, count):
    """Yield candidate sets whose gold index is sampled from known probabilities."""
    for _ in range(count):
        features = np.zeros((rng.integers(1, 4), len(FEATURES)), np.float32)
        features[:, :2] = rng.normal(3, 2, (len(features), 2))
        probabilities = softmax_with_null(features[:, 0] - features[:, 1], np.array([0])).astype(float)
        gold_index = int(np.searchsorted(np.cumsum(probabilities), rng.random()))
        yield CandidateSet(features, gold_index if gold_index < len(features) else None), probabilities


def test_saved_ranking_recovers_true_probabilities(tmp_path):
    rng = np.random.default_rng(0)
    ranking = fit_network([candidate_set for candidate_set, _ in sample_candidate_sets(rng, 2000)], threshold=0.6)
    save_rankings(Rankings(ranking, ranking), tmp_path / "ranking.json")
    candidate_sets, probabilities = zip(*sample_candidate_sets(rng, 200), strict=True)
    confidences = load_rankings(tmp_path / "ranking.json").wikidata.compute_confidences(*stack_features(candidate_sets))
    assert np.abs(confidences - np.concatenate(probabilities)).mean() < 0.03


@pytest.mark.parametrize(
    ("confidences", "expected_index"), [([], None), ([0.4], None), ([0.1, 0.65], 1), ([0.62, 0.3], None)]
)
def test_selection_requires_threshold_and_margin(confidences, expected_index):
    assert load_rankings().wikidata.select_candidate(confidences) == expected_index


def test_ranking_with_different_features_is_rejected(tmp_path):
    (tmp_path / "ranking.json").write_text('{"features": ["popularity"]}')
    with pytest.raises(ValueError, match="different features"):
        load_rankings(tmp_path / "ranking.json")


def test_cross_validation_counts_mentions_and_missing_gold_ids(linker, parse_markup):
    texts = [parse_markup("[Warsaw|LOC] and [Warsaw|LOC] and [Zzyzx|LOC]" + "." * index) for index in range(60)]
    examples = [Example(text, entities, (), {0: "Q270", 1: "Q270", 2: "Q0"}, "towns") for text, entities in texts]
    scores = cross_validate(list(build_cases(examples, linker.snapshot().wikidata, "starter")), 0.5)["starter: towns"]
    assert (scores["precision"], scores["recall"], scores["candidate_recall"]) == (100, 66.7, 66.7)


def test_first_name_augmentation_removes_surname_and_keeps_label(parse_markup):
    text, entities = parse_markup("[Marie Curie|PER] left [Warsaw|LOC]. [Curie|PER] stayed away.")
    (copy,) = generate_first_name_mentions(
        [Example(text, entities, (), {0: "Q7186", 1: "Q270", 2: "Q7186"})], random.Random(0)
    )
    assert copy.text == "Marie       left Warsaw. Marie stayed away."
    assert copy.ids == {0: "Q7186", 2: "Q7186"}


def test_namesake_town_augmentation_has_null_label(parse_markup):
    towns = [Example(*parse_markup(f"[{town}|LOC]"), (), {0: "Q1"}) for town in ("Paris, France", "Waco, Texas")] * 5
    copies = {(copy.entities[0].names[0], copy.ids[0]) for copy in generate_namesake_towns(towns, random.Random(0))}
    assert copies == {("Paris, Texas", None), ("Waco, France", None)}


def test_tables_include_only_frequent_items():
    people = [
        Entry(str(index), f"John {name}", type="PER", classes=("Q5",)) for index, name in enumerate(["Ay", "Ay", "Bo"])
    ]
    vocabulary = count_vocabulary(people, ["John saw the spring.", "Spring is here."] * 10)
    assert (vocabulary.first_name_counts, vocabulary.surname_counts) == ({"john": 3}, {"ay": 2})
    assert (vocabulary.lowercase_fraction["spring"], "john" in vocabulary.lowercase_fraction) == (0.48, False)
    assert (vocabulary.rarity["sprin"], vocabulary.rarity["here"]) == (0, 1)
    assert count_class_types(people)["PER"] == "Q5"
