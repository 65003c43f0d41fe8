"""The network calls that a reader makes, each from tensors to tensors."""

import torch
from torch import Tensor
from torch.nn import functional as F

from qa4ie_model.modeling.encoder import MASKED
from qa4ie_model.modeling.network import Network
from qa4ie_model.modeling.qualifier_head import QualifierInputs
from qa4ie_model.preprocessing.batches import MentionGroupBatch, WindowBatch

QUALIFIER_CANDIDATES = 16  # words of a window that are scored as the start of a qualifier


def encode(network: Network, *windows: Tensor) -> tuple[Tensor, ...]:
    states, tags, steps, type_tags, prompts = network.encode(WindowBatch(*windows))
    return states, tags.softmax(-1), steps.softmax(-1), type_tags.softmax(-1), prompts


def score_coreference(network: Network, states: Tensor, *groups: Tensor) -> tuple[Tensor, ...]:
    return (network.score_coreference(states, MentionGroupBatch(*groups)).sigmoid(),)


def point(
    network: Network, states: Tensor, prompts: Tensor, inverses: Tensor, min_scores: Tensor, *groups: Tensor
) -> tuple[Tensor, ...]:
    """Selects the answers that score above `min_scores`, so that only those leave the device.

    inverses [batch, relations] has each relation's inverse, or -1. min_scores [batch, 2] is for the relations and for
    the prompts. The output has a row for each answer: its group, subject, object, column, whether the object is a word,
    its stated and inferred scores, the probability of `former`, each qualifier's first word and then their
    probabilities, and last each sentence's score as evidence.
    """
    group = MentionGroupBatch(*groups)
    outputs = network.point(states, prompts, group)
    relation_count, entity_count = network.relations.out_features, group.members.shape[1]
    columns = torch.arange(relation_count + prompts.shape[1], device=states.device)
    word_columns = network.get_word_columns(prompts)
    limits = min_scores[:, (columns >= relation_count).long()][:, None, None]

    # A fact and its inverse are one fact, so they get one score.
    inverse = F.pad(inverses[0], (0, prompts.shape[1]), value=-1)
    stated, inferred = (
        torch.where(inverse >= 0, (scores + scores.index_select(-1, inverse.clamp(min=0)).transpose(1, 2)) / 2, scores)
        for scores in (outputs.entities, outputs.inferred)
    )
    is_entity, position = group.members.any(-1), torch.arange(entity_count, device=states.device)
    is_word = group.sentence_mask.any(-1)
    is_pair = is_entity[:, :, None] & is_entity[:, None] & (position[:, None] != position)
    entity_cells = ((torch.maximum(stated, inferred) > limits) & is_pair[..., None]).nonzero()
    may_begin = is_entity[:, :, None] & is_word[:, None]
    word_cells = ((outputs.words > limits[..., word_columns]) & may_begin[..., None]).nonzero()

    row, subject, word, word_column = word_cells.unbind(1)
    word_scores = outputs.words[row, subject, word, word_column]
    # A first row of zeros, dropped below, keeps the exported operators from seeing an empty tensor.
    cells = torch.cat(
        [
            entity_cells.new_zeros(1, 4),
            entity_cells,
            torch.stack([row, subject, entity_count + word, word_columns[word_column]], 1),
        ]
    )
    scores = [torch.cat([word_scores.new_zeros(1), s[entity_cells.unbind(1)], word_scores]) for s in (stated, inferred)]
    qualifiers = _point_at_qualifiers(network, outputs.qualifier_inputs, cells, is_word)
    row, subject, object_, column = cells.unbind(1)
    is_word_answer = (object_ >= entity_count).long()
    indexes = torch.stack([row, subject, object_ - entity_count * is_word_answer, column, is_word_answer], 1)
    evidence = outputs.evidence[row, subject, object_.clamp(max=entity_count - 1)]
    return (torch.cat([indexes.float(), torch.stack(scores, 1), qualifiers, evidence], 1)[1:],)


def _point_at_qualifiers(network: Network, inputs: QualifierInputs, cells: Tensor, is_word: Tensor) -> Tensor:
    candidate_scores = network.qualifiers.candidate(inputs.states)[..., 0].masked_fill(~is_word, MASKED)
    top_scores, candidates = F.pad(candidate_scores, (0, QUALIFIER_CANDIDATES), value=MASKED).topk(QUALIFIER_CANDIDATES)
    candidates = candidates.clamp(max=is_word.shape[1] - 1)
    scores, former = network.qualifiers(inputs, cells, candidates)
    scores = scores.masked_fill((top_scores == MASKED)[cells[:, 0], :, None], MASKED)
    probabilities, best = F.pad(scores, (0, 0, 0, 1)).softmax(1)[:, :-1].max(1)
    return torch.cat([former.sigmoid()[:, None], candidates[cells[:, 0]].gather(1, best).float(), probabilities], 1)
