import numpy as np
import pytest
import torch

from qa4ie_model.paper import additive
from qa4ie_model.paper import network as network_module
from qa4ie_model.paper.config import PaperConfig
from qa4ie_model.paper.decoding import PointerAnswer, decode_best_span, decode_word_sequence, predict_answers
from qa4ie_model.paper.examples import LabelledQuery, Passage
from qa4ie_model.paper.lexicon import Lexicon
from qa4ie_model.paper.loss import compute_losses
from qa4ie_model.paper.network import PaperNetwork, SelfMatching
from qa4ie_model.paper.weights import DecisionRule, PaperWeights, load_weights, save_weights
from qa4ie_model.relations import load_built_in_relations

CPU = torch.device("cpu")
WORDS = ["Ada", "was", "born", "in", "Leeds", "and", "died", "in", "Porto", "."]
LEXICON = Lexicon([word.lower() for word in WORDS[1:7]])
QUERIES = [["born"], ["Ada", ":", "place", "of", "death"], ["Zoë", "died"]]
SWITCHES = [
    {},
    {"characters": False},
    {"highway": False},
    {"bottleneck": True},
    {"self_matching": False},
    {"self_matching": False, "decoder": "span"},
]


def make_network(**switches):
    torch.manual_seed(0)
    return PaperNetwork(PaperConfig(width=12, filter_count=6, **switches), torch.randn(len(LEXICON.words), 10)).eval()


@pytest.mark.parametrize("switches", SWITCHES, ids=str)
def test_batched_equals_single(switches, monkeypatch):
    monkeypatch.setattr(network_module, "has_fast_bfloat16", lambda _: False)
    network = make_network(**switches)
    single = torch.cat([network(LEXICON.make_batch(WORDS, [query], CPU), 4) for query in QUERIES])
    torch.testing.assert_close(network(LEXICON.make_batch(WORDS, QUERIES, CPU), 4), single)
    assert not torch.allclose(single[0], single[1])


@pytest.mark.parametrize("switches", SWITCHES, ids=str)
def test_each_variant_trains_and_round_trips(switches, tmp_path):
    network = make_network(**switches)
    passage = Passage(WORDS, [LabelledQuery("born", ((4,),)), LabelledQuery("died", ((7, 8),)), LabelledQuery("and")])
    optimizer = torch.optim.Adam(network.parameters(), 0.008)
    for _ in range(400):
        optimizer.zero_grad()
        loss = compute_losses(network, LEXICON, passage).sum()
        loss.backward()
        if loss < 0.3:
            break
        optimizer.step()
    assert all(parameter.grad is not None for parameter in network.parameters())
    born, died, unanswerable = answers = predict_answers(network, LEXICON, WORDS, [["born"], ["died"], ["and"]])
    assert (born.words, died.words) == ((4,), (7, 8))
    assert unanswerable.margin < 0 < born.margin

    save_weights(
        PaperWeights(network, LEXICON, (load_built_in_relations()["P19"],), DecisionRule("product", 0.3)),
        tmp_path / "reader",
    )
    loaded = load_weights(tmp_path / "reader")
    assert predict_answers(loaded.network.eval(), loaded.lexicon, WORDS, [["born"], ["died"], ["and"]]) == answers
    assert (loaded.relations[0], loaded.decision_rule) == (
        load_built_in_relations()["P19"],
        DecisionRule("product", 0.3),
    )


@pytest.mark.parametrize(
    ("switch", "removed_prefix"),
    [
        ({"characters": False}, "characters."),
        ({"highway": False}, "highway.gate"),
        ({"self_matching": False}, "matching."),
        ({"decoder": "span"}, "decoder.cell"),
    ],
)
def test_ablation_switch_removes_its_layer(switch, removed_prefix):
    assert any(name.startswith(removed_prefix) for name in make_network().state_dict())
    assert not any(name.startswith(removed_prefix) for name in make_network(**switch).state_dict())


def test_self_matching_and_gradient_match_reference_equation(monkeypatch):
    monkeypatch.setattr(additive, "CPU_CHUNK_ELEMENTS", 100)
    torch.manual_seed(0)
    layer, states = SelfMatching(10, 4, 0), torch.randn(2, 7, 10)
    attention_queries, keys = layer.projection(states).chunk(2, -1)
    scores = (attention_queries[:, :, None] + keys[:, None]).tanh() @ layer.weights
    fast, reference = layer(states), scores.softmax(-1) @ states
    torch.testing.assert_close(fast, reference)
    torch.testing.assert_close(
        *(torch.autograd.grad(out.square().sum(), [*layer.parameters()]) for out in (fast, reference))
    )


def test_loss_sums_probabilities_of_answer_mentions():
    mention_words = [((4,),), ((7, 8),), ((4,), (7, 8))]
    one, other, either = (
        (-compute_losses(make_network(), LEXICON, Passage(WORDS, [LabelledQuery("born", p) for p in mention_words])))
        .exp()
        .tolist()
    )
    assert either == pytest.approx(one + other, rel=0.02)


def test_pointer_decodes_discontinuous_words_until_end_symbol():
    steps = np.log([[0.8, 0.05, 0.05, 0.1], [0.1, 0.2, 0.6, 0.1], [0.05, 0.0001, 0.05, 0.9], [0.7, 0.1, 0.1, 0.1]])
    answer = decode_word_sequence(steps)
    assert answer.words == (0, 2)
    assert answer.compute_confidence("product") == pytest.approx(0.8 * 0.6 * 0.9)
    assert answer.compute_confidence("mean") == pytest.approx((0.8 + 0.6 + 0.9) / 3)
    assert decode_word_sequence(steps[:2]).words == (0,)


def test_answer_below_end_symbol_has_low_confidence():
    answer = PointerAnswer((3,), (0.02, 0.99), margin=-3.9)
    assert max(answer.compute_confidence("mean"), answer.compute_confidence("product")) <= 0.02


def test_span_end_is_not_before_start():
    assert decode_best_span(np.log([[0.1, 0.7, 0.1, 0.1], [0.6, 0.1, 0.25, 0.05]])).words == (1, 2)
