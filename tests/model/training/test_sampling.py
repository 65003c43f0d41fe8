import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa4ie_model.data.corpus import parse_document, serialize_document
from qa4ie_model.data.labels import add_implied_triples, concatenate_documents
from qa4ie_model.preprocessing.windows import MAX_PROMPT_TOKENS, MAX_PROMPTS, pack_prompts
from qa4ie_model.relations import QUESTION_RELATION, load_built_in_relations
from qa4ie_model.training.examples import IGNORED, TRUE, SupervisionConfig, build_examples
from qa4ie_model.training.name_swaps import NameSwapper
from qa4ie_model.training.recipe import DataSource
from qa4ie_model.training.sampling import ChunkDataset, Corpus

TEXT = "Ada Brenner ran Quillon Mills until 2019. Brenner, who loves the long winters, never saw Norway."
ROW = {
    "text": TEXT,
    "entities": [
        {"type": "PER", "mentions": [[0, 11], [42, 49]]},
        {"type": "ORG", "mentions": [[16, 29]]},
        {"type": "LOC", "mentions": [[89, 95]]},
    ],
    "triples": [
        {"subject": 1, "relation": "P169", "object": 0, "qualifiers": {"end_time": [[36, 40]], "former": True}},
        {"subject": 0, "relation": "P27", "object": 2},
    ],
    "exhaustive": ["P169", "P27"],
}
DOCUMENT = parse_document(ROW)
RELATIONS = (*(load_built_in_relations()[id_] for id_ in ("P27", "P169")), QUESTION_RELATION)
SUPERVISION = SupervisionConfig(
    relations=RELATIONS,
    unlisted_weight=0.03,
    labels_all_names=True,
    labels_word_answers=False,
    qualifier_keys=frozenset({"start_time", "end_time", "former"}),
)


def build_targets(document, vocabulary, **changes):
    (example,) = build_examples(document, vocabulary, replace(SUPERVISION, **changes))
    return example.build_targets()


def get_qualifier_texts(document):
    return [document.text[slice(*span)] for triple in document.triples for _, span in triple.qualifiers or ()]


def test_corpus_row_round_trips_qualifiers_questions_and_types():
    question = {"id": "P169", "label": "boss", "question": "Who ran {subject}?"}
    document = parse_document(ROW | {"questions": [question], "entity_types": {"season": [[70, 77]]}})
    assert document.triples[0].qualifiers == (("end_time", (36, 40)),)
    assert document.triples[0].former
    assert document.triples[1].qualifiers is None
    assert parse_document(serialize_document(document)) == document


def test_qualifier_targets_point_at_first_words(vocabulary):
    (row,) = build_targets(DOCUMENT, vocabulary).qualifiers.tolist()
    assert row == [1, 0, 1, False, True, -1, -1, TEXT.split().index("2019."), -1, *[IGNORED] * 4]


@pytest.mark.parametrize(("inferred", "stated_value"), [(False, TRUE), (True, 0)])
def test_distant_citizenship_of_an_inferring_source_is_not_trained_as_stated(vocabulary, inferred, stated_value):
    cells = build_targets(DOCUMENT, vocabulary, inferred=inferred).entity_cells.tolist()
    assert cells == [[1, 0, 1, TRUE, TRUE], [0, 2, 0, stated_value, TRUE]]


def test_question_trains_only_its_own_column(vocabulary):
    questions = [{"id": id_, "label": "", "question": "Who ran {subject}?"} for id_ in ("other", "P169")]
    targets = build_targets(parse_document(ROW | {"questions": questions}), vocabulary)
    assert targets.entity_cells.tolist() == [[1, 0, len(RELATIONS) + 1, TRUE, TRUE]]
    assert not targets.query_weights[:, : len(RELATIONS)].any()
    assert (targets.tags == IGNORED).all()


def test_unsupervised_example_has_no_targets(vocabulary):
    targets = build_targets(DOCUMENT, vocabulary, supervised=False)
    assert not targets.query_weights.any()
    assert not len(targets.entity_cells) + len(targets.qualifiers)
    assert all((table == IGNORED).all() for table in (targets.tags, targets.steps, targets.coreference))


@given(st.integers())
def test_swapped_and_joined_documents_keep_their_labels(seed):
    names = {"text": "Tom Okafor-Li, Axe", "entities": [{"type": "PER", "mentions": [[0, 13]]}]}
    names["entities"].append({"type": "ORG", "mentions": [[15, 18]]})
    joined = concatenate_documents([add_implied_triples(DOCUMENT)] * 2)
    swapped = NameSwapper([parse_document(names)]).swap_names(joined, random.Random(seed))
    assert get_qualifier_texts(swapped) == ["2019"] * 2
    mentions = [[swapped.text[slice(*mention[0])] for mention in entity.mentions] for entity in swapped.entities]
    for person, firm, country in (mentions[:3], mentions[3:]):
        assert person in (["Ada Brenner", "Brenner"], ["Tom Okafor-Li", "Okafor-Li"])
        assert firm in (["Quillon Mills"], ["Axe"])
        assert country == ["Norway"]


@given(st.lists(st.integers(1, 126), max_size=40))
def test_packed_prompts_are_complete_and_within_limits(lengths):
    prompts = tuple((0,) * length for length in lengths)
    parts = [prompts[part] for part in pack_prompts(prompts)]
    assert sum(parts, ()) == prompts
    assert all(0 < len(part) <= MAX_PROMPTS and sum(map(len, part)) <= MAX_PROMPT_TOKENS for part in parts)


def test_chunks_hold_every_pass_and_do_not_depend_on_their_order(vocabulary):
    corpus = Corpus(DataSource(passes=300), [DOCUMENT, replace(DOCUMENT, text=TEXT + " Yes.")], SUPERVISION)
    forward, backward = (ChunkDataset([corpus], [vocabulary], None, 512, seed=1) for _ in range(2))
    chunks = [forward[index] for index in range(len(forward))]
    assert len(chunks) > 1
    assert sum(len(batch.targets["tags"]) for chunk in chunks for batch in chunk) == 600
    np.testing.assert_equal(backward[len(chunks) - 1], chunks[-1])
