"""Finds the qualifiers of selected answers."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qa4ie_model.modeling.layers import (
    DISTANCE_BUCKET_COUNT,
    PAIR_WIDTH,
    bucket_distances,
    create_small_embedding,
    create_zero_linear,
    gather_states,
)
from qa4ie_model.relations import SPAN_QUALIFIERS

_WIDTH = 96
_DISABLED = -8.0  # the initial bias, so that a reader that never learned qualifiers gives none


class QualifierInputs(NamedTuple):
    states: Tensor  # [batch, words, width]
    prompts: Tensor  # [batch, prompts, width]
    entities: Tensor  # [batch, entities, 3 * width]
    offsets: Tensor  # [batch, entities, words] from each entity's nearest mention
    pairs: Tensor  # [batch, entities, entities, PAIR_WIDTH]


class QualifierPointer(nn.Module):
    """Points an answer at the first word of each of its qualifiers, and scores whether it is former."""

    def __init__(self, width: int, relation_count: int) -> None:
        super().__init__()
        self.candidate = nn.Linear(width, 1)  # whether a word may begin any qualifier
        self.word = nn.Linear(width, 4 * _WIDTH)
        self.entity = nn.Linear(3 * width, 4 * _WIDTH)
        self.pair = nn.Linear(PAIR_WIDTH, 2 * _WIDTH)
        self.relation = create_small_embedding(relation_count, 2 * _WIDTH)
        self.prompt = nn.Linear(width, 2 * _WIDTH)
        self.query = nn.Linear(2 * _WIDTH, 2 * _WIDTH)
        self.subject_distance = create_small_embedding(DISTANCE_BUCKET_COUNT, _WIDTH)
        self.object_distance = create_small_embedding(DISTANCE_BUCKET_COUNT, _WIDTH)
        self.score = create_zero_linear(_WIDTH, len(SPAN_QUALIFIERS))
        self.former = create_zero_linear(2 * _WIDTH, 1)
        nn.init.constant_(self.score.bias, _DISABLED)
        nn.init.constant_(self.former.bias, _DISABLED / 2)

    def forward(self, inputs: QualifierInputs, cells: Tensor, candidates: Tensor) -> tuple[Tensor, Tensor]:
        """Scores the words in `candidates` [batch, k] against an end symbol at zero.

        cells [answers, 4] holds each answer's batch row, subject, object and relation. Objects past the entities are
        words, and relations past the reader's are prompts. Returns [answers, k, SPAN_QUALIFIERS] and [answers].
        """
        row, subject, object_, relation = cells.unbind(1)
        entity_count = inputs.entities.shape[1]
        is_entity, entity_object = (object_ < entity_count)[:, None], object_.clamp(max=entity_count - 1)
        as_candidate, word_as_object = self.word(inputs.states).chunk(2, -1)
        as_subject, as_object = self.entity(inputs.entities).chunk(2, -1)
        relations = self.relation.weight.expand(inputs.prompts.shape[0], -1, -1)
        hidden = F.gelu(
            as_subject[row, subject]
            + torch.cat([as_object, word_as_object], 1)[row, object_]
            + self.pair(inputs.pairs[row, subject, entity_object]) * is_entity
            + torch.cat([relations, self.prompt(inputs.prompts)], 1)[row, relation]
        )
        query, query_factor = self.query(hidden)[:, None].chunk(2, -1)
        word, word_factor = gather_states(as_candidate, candidates)[row].chunk(2, -1)
        offsets = inputs.offsets.gather(2, candidates[:, None].expand(-1, entity_count, -1))
        word_offsets = candidates[row] - (object_ - entity_count)[:, None]
        distances = self.subject_distance(bucket_distances(offsets[row, subject])) + self.object_distance(
            bucket_distances(torch.where(is_entity, offsets[row, entity_object], word_offsets))
        )
        return self.score(F.gelu(query + word + query_factor * word_factor + distances)), self.former(hidden)[:, 0]
