import json

import pytest
import torch

from qa4ie_model.config import PretrainedEncoder
from qa4ie_model.entities import Entity
from qa4ie_model.errors import ModelError
from qa4ie_model.modeling.weights import load_weights, save_weights
from qa4ie_model.preprocessing.batches import (
    MentionGroupBatch,
    WindowBatch,
    collate_rows,
    make_group_arrays,
    make_window_arrays,
)
from qa4ie_model.preprocessing.mention_groups import MAX_MENTIONS, make_mention_groups
from qa4ie_model.preprocessing.windows import split_into_windows
from qa4ie_model.relations import load_built_in_relations
from qa4ie_model.training.initialization import add_relations, initialize_weights

CPU = torch.device("cpu")
SHORT, LONG = "Ada met Tom.", "Mia Lund sang in Porto. Raj saw Lund there, with Omar and Ines. Nobody else came."


@pytest.fixture
def weights(tiny_encoder):
    weights = initialize_weights(
        PretrainedEncoder(name=str(tiny_encoder)), tuple(load_built_in_relations()[id_] for id_ in ("P19", "P106"))
    )
    weights.network.eval()
    return weights


def make_title_case_entities(text):
    return [Entity("PER", ((text.get_span(index, index),),)) for index, word in enumerate(text.words) if word.istitle()]


@torch.no_grad()
def compute_outputs(weights, strings):
    """Every output of the network for the first string."""
    texts = [weights.vocabulary.tokenize_text(string) for string in strings]
    windows = [(text, split_into_windows(text)[0]) for text in texts]
    groups = [next(make_mention_groups(text, [window], make_title_case_entities(text))) for text, window in windows]
    words = weights.network.encode(
        WindowBatch(*collate_rows([make_window_arrays(*w, weights.vocabulary) for w in windows], CPU))
    )
    padded = MentionGroupBatch(
        *collate_rows([make_group_arrays(*w, group) for w, group in zip(windows, groups, strict=True)], CPU)
    )
    pointer_outputs = weights.network.point(words.states, words.prompts, padded)[:4]
    return [output[0] for output in (*words, weights.network.score_coreference(words.states, padded), *pointer_outputs)]


def test_batched_equals_single(weights):
    for single, batched in zip(compute_outputs(weights, [SHORT]), compute_outputs(weights, [SHORT, LONG]), strict=True):
        torch.testing.assert_close(batched[tuple(map(slice, single.shape))], single, atol=1e-4, rtol=0)


@pytest.mark.parametrize(("int8", "tolerance"), [(False, 0), (True, 0.1)])
def test_save_and_load_preserve_outputs(weights, tmp_path, int8, tolerance):
    save_weights(weights, tmp_path / "reader", int8=int8)
    loaded = load_weights(tmp_path / "reader")
    loaded.network.eval()
    assert loaded.relations == weights.relations
    torch.testing.assert_close(
        compute_outputs(loaded, [LONG]), compute_outputs(weights, [LONG]), atol=tolerance, rtol=0
    )


def test_invalid_directory_or_unsupported_format_is_rejected(weights, tmp_path):
    with pytest.raises(ModelError, match="not a reader directory"):
        load_weights(tmp_path)
    save_weights(weights, tmp_path / "reader", int8=True)
    (tmp_path / "reader" / "reader.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(ModelError, match="format 99"):
        load_weights(tmp_path / "reader")


def test_adding_relation_preserves_other_scores(weights):
    extended = add_relations(weights, (load_built_in_relations()["P17"], load_built_in_relations()["P19"]))
    extended.network.eval()
    assert [relation.id for relation in extended.relations] == ["P19", "P106", "P17"]
    torch.testing.assert_close(
        compute_outputs(extended, [LONG])[6][..., :2], compute_outputs(weights, [LONG])[6][..., :2]
    )


def test_window_over_mention_limit_is_split_without_losing_mentions(vocabulary):
    text = vocabulary.tokenize_text("Ada " * 450)
    groups = list(make_mention_groups(text, split_into_windows(text), make_title_case_entities(text)))
    assert max(len(group.first) for group in groups) == MAX_MENTIONS
    assert {entity for group in groups for entity in group.entities.tolist()} == set(range(450))
