"""Runs every head of a network on a training batch."""

from typing import NamedTuple

import torch
from torch import Tensor

from qa4ie_model.devices import has_fast_bfloat16
from qa4ie_model.modeling.encoder import MASKED
from qa4ie_model.modeling.network import Network, PointerOutputs, WordOutputs
from qa4ie_model.preprocessing.batches import MentionGroupBatch, WindowBatch


class NetworkOutputs(NamedTuple):
    words: WordOutputs
    pointer: PointerOutputs
    coreference: Tensor  # [batch, mentions, mentions]
    qualifier_candidates: Tensor  # [batch, words]
    word_columns: Tensor  # the column of `pointer.entities` for each column of `pointer.words`


def run_network(network: Network, windows: WindowBatch, groups: MentionGroupBatch) -> NetworkOutputs:
    device, word_count = windows.tokens.device, groups.sentence_mask.shape[1]
    with torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device)):
        *by_word, prompts = network.encode(windows)
    words = WordOutputs._make([*(output[:, :word_count].float() for output in by_word), prompts.float()])
    return NetworkOutputs(
        words,
        network.point(words.states, words.prompts, groups),
        network.score_coreference(words.states, groups),
        network.qualifiers.candidate(words.states)[..., 0],
        network.get_word_columns(prompts),
    )


def score_qualifiers(
    network: Network, outputs: NetworkOutputs, groups: MentionGroupBatch, cells: Tensor
) -> tuple[Tensor, Tensor]:
    """Return log-probabilities [answers, words + 1, SPAN_QUALIFIERS], with the end symbol last, and `former`."""
    is_word = groups.sentence_mask.any(-1)
    candidates = torch.arange(is_word.shape[1], device=cells.device).expand_as(is_word)
    scores, former = network.qualifiers(outputs.pointer.qualifier_inputs, cells, candidates)
    scores = scores.masked_fill(~is_word[cells[:, 0], :, None], MASKED)
    return torch.nn.functional.pad(scores, (0, 0, 0, 1)).log_softmax(1), former


def compute_binary_loss(scores: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    return (torch.nn.functional.binary_cross_entropy_with_logits(scores, targets, reduction="none") * weights).sum()
