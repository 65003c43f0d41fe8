"""The reader's network, in tensors only.

`encode` reads a window once. `score_coreference` and `point` then work on its word states, for any number of queries.
A prompt is a question or an entity type's label that precedes the window; one pass serves several.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from qa4ie_model.config import EncoderConfig
from qa4ie_model.entities import TAG_COUNT
from qa4ie_model.modeling.encoder import Encoder, apply_dropout
from qa4ie_model.modeling.layers import NARROW_WIDTH, PAIR_WIDTH, create_zero_linear, gather_states, pool_mention_states
from qa4ie_model.modeling.pair_heads import EvidenceScorer, MentionPairs, PairContext, QuestionScorer, TriangleUpdate
from qa4ie_model.modeling.qualifier_head import QualifierInputs, QualifierPointer
from qa4ie_model.modeling.word_heads import NextWordPointer, TypeTagger, WordPointer
from qa4ie_model.preprocessing.batches import MentionGroupBatch, WindowBatch
from qa4ie_model.relations import QUESTION_RELATION, Relation, get_word_relation_indexes


class WordOutputs(NamedTuple):
    states: Tensor  # [batch, words, width]
    tags: Tensor  # [batch, words, TAG_COUNT]
    steps: Tensor  # [batch, words, 1 + MAX_STEP]: the end symbol, or the word that far ahead
    type_tags: Tensor  # [batch, words, prompts, 3]
    prompts: Tensor  # [batch, prompts, width]


class PointerOutputs(NamedTuple):
    """Scores are relative to the query's end symbol: above zero, a candidate beats "no answer".

    The last axis has a column for each relation, and then one for each prompt.
    """

    entities: Tensor  # [batch, subjects, objects, columns] whether the text states the fact
    inferred: Tensor  # the same shape: whether the text states or suggests it
    words: Tensor  # [batch, subjects, words, word columns]
    evidence: Tensor  # [batch, subjects, objects, sentences]
    qualifier_inputs: QualifierInputs


class Network(nn.Module):
    def __init__(self, config: EncoderConfig, relations: Sequence[Relation]) -> None:
        super().__init__()
        self.config = config
        word_relations = get_word_relation_indexes(relations)
        self.register_buffer("word_relations", torch.tensor(word_relations, dtype=torch.long), persistent=False)
        # A prompt's score is added to this relation's, which says whether any of the questions is answered.
        self._question_column = next((i for i, r in enumerate(relations) if r.id == QUESTION_RELATION.id), None)
        self._question_word_column = sum(index < (self._question_column or 0) for index in word_relations)
        self.encoder = Encoder(config)
        self.norm = nn.LayerNorm(config.width)
        self.tagger = nn.Linear(config.width, TAG_COUNT)
        self.next_word = NextWordPointer(config.width)
        self.coreference_pairs = MentionPairs(config.width, NARROW_WIDTH)
        self.coreference = nn.Sequential(
            nn.GELU(), nn.Linear(NARROW_WIDTH, NARROW_WIDTH), nn.GELU(), nn.Linear(NARROW_WIDTH, 1)
        )
        self.mention_pairs = MentionPairs(config.width, PAIR_WIDTH)
        self.context = PairContext(config.width)
        self.pair_projection = nn.Sequential(nn.GELU(), nn.Linear(PAIR_WIDTH, PAIR_WIDTH))
        self.triangles = nn.ModuleList(TriangleUpdate() for _ in range(2))
        self.pair_norm = nn.LayerNorm(PAIR_WIDTH)
        self.relations = nn.Linear(PAIR_WIDTH, len(relations))
        nn.init.constant_(self.relations.bias, -5)
        self.inference_offset = create_zero_linear(PAIR_WIDTH, len(relations))
        self.questions = QuestionScorer(config.width)
        self.word_pointer = WordPointer(config.width, len(word_relations))
        self.evidence = EvidenceScorer(config.width)
        self.type_tagger = TypeTagger(config.width)
        self.qualifiers = QualifierPointer(config.width, len(relations))

    def get_word_columns(self, prompts: Tensor) -> Tensor:
        """Returns the column of `PointerOutputs.entities` for each column of `PointerOutputs.words`."""
        prompt_columns = self.relations.out_features + torch.arange(prompts.shape[1], device=prompts.device)
        return torch.cat([self.get_buffer("word_relations"), prompt_columns])

    def encode(self, batch: WindowBatch) -> WordOutputs:
        tokens = self.norm(self.encoder(batch.tokens, batch.shapes, batch.mask).float())
        states = apply_dropout(gather_states(tokens, batch.first_token), self.training)
        prompts = batch.prompt_weights @ tokens
        steps = self.next_word(states, batch.first_token > 0)
        return WordOutputs(states, self.tagger(states), steps, self.type_tagger(states, prompts), prompts)

    def score_coreference(self, states: Tensor, group: MentionGroupBatch) -> Tensor:
        """states [batch, words, width] -> whether two mentions name one entity, [batch, mentions, mentions]"""
        scores: Tensor = self.coreference(self.coreference_pairs(pool_mention_states(states, group), group)).squeeze(-1)
        return scores + scores.mT

    def point(self, states: Tensor, prompts: Tensor, group: MentionGroupBatch) -> PointerOutputs:
        """Answers every (entity, relation) query of each group at once. states [batch, words, width]"""
        mentions = pool_mention_states(states, group)
        position = torch.arange(states.shape[1], device=states.device)
        offsets = position - position.clamp(group.first[..., None], group.last[..., None])

        mention_pairs = self.pair_projection(
            self.mention_pairs(mentions, group) + self.context(states, mentions, offsets, group)
        )
        # A log-sum-exp over each two entities' mention pairs, as two matrix products.
        by_subject = (group.members @ mention_pairs.clamp(-20, 20).exp().flatten(2)).unflatten(2, (-1, PAIR_WIDTH))
        pairs = ((group.members[:, None] @ by_subject).float() + 1e-9).log()
        for triangle in self.triangles:
            pairs = triangle(pairs, group.members.any(-1))
        pairs = self.pair_norm(pairs)

        # A subject paired with itself is its queries' end symbol, so nothing can be its own answer.
        margins = pairs - pairs.diagonal(dim1=1, dim2=2).mT[:, :, None]
        entities = (group.members / group.members.sum(-1, keepdim=True).clamp(min=1)) @ mentions
        nearest = (offsets.abs().mT[:, None] + 10_000 * (1 - group.members[:, :, None])).min(-1).indices
        entity_offsets = offsets.gather(1, nearest)

        stated, by_question = self.relations(margins), self.questions(margins, entities, prompts)
        words, words_by_question = self.word_pointer(states, entities, entity_offsets, prompts)
        if self._question_column is not None:
            by_question = by_question + stated[..., self._question_column, None]
            words_by_question = words_by_question + words[..., self._question_word_column, None]
        return PointerOutputs(
            entities=torch.cat([stated, by_question], -1),
            inferred=torch.cat([stated + self.inference_offset(margins), by_question], -1),
            words=torch.cat([words, words_by_question], -1),
            evidence=self.evidence(states, pairs, group),
            qualifier_inputs=QualifierInputs(states, prompts, entities, entity_offsets, pairs),
        )
