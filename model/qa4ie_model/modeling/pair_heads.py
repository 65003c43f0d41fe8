"""Heads that work on pairs of mentions or entities."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qa4ie_model.modeling.encoder import MASKED, apply_dropout
from qa4ie_model.modeling.layers import (
    DISTANCE_BUCKET_COUNT,
    NARROW_WIDTH,
    PAIR_WIDTH,
    bucket_distances,
    create_small_embedding,
    create_zero_linear,
    gather_states,
)
from qa4ie_model.preprocessing.batches import MentionGroupBatch
from qa4ie_model.preprocessing.mention_groups import SIMILARITY_FEATURE_COUNT

CONTEXT_HEAD_COUNT = 8


class MentionPairs(nn.Module):
    """Represents mention pairs by their states, distance and string similarity."""

    def __init__(self, width: int, pair_width: int) -> None:
        super().__init__()
        self.project = nn.Linear(3 * width, 4 * pair_width)
        self.similarity_features = nn.Linear(SIMILARITY_FEATURE_COUNT, pair_width)
        self.word_distance = create_small_embedding(DISTANCE_BUCKET_COUNT, pair_width)
        self.sentence_distance = create_small_embedding(DISTANCE_BUCKET_COUNT, pair_width)

    def forward(self, mentions: Tensor, group: MentionGroupBatch) -> Tensor:
        """mentions [batch, mentions, 3 * width] -> [batch, mentions, mentions, pair_width]"""
        subject, object_, left, right = self.project(mentions).chunk(4, -1)
        gap = (group.first[:, None] - group.last[:, :, None]).clamp(min=0)
        sentence = gather_states(group.sentence_mask, group.first).argmax(-1)
        pairs: Tensor = (
            subject[:, :, None]
            + object_[:, None]
            + left[:, :, None] * right[:, None]
            + self.similarity_features(group.similarity_features)
            + self.word_distance(bucket_distances(gap - gap.mT))
            + self.sentence_distance(bucket_distances(sentence[:, None] - sentence[:, :, None]))
        )
        return pairs


class PairContext(nn.Module):
    """The words that both mentions attend to, and the words that lie between them."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(3 * width, CONTEXT_HEAD_COUNT * 32)
        self.key = nn.Linear(width, CONTEXT_HEAD_COUNT * 32)
        self.value = nn.Linear(width, PAIR_WIDTH)
        self.span_projection = nn.Linear(width, NARROW_WIDTH)
        self.between = nn.Linear(NARROW_WIDTH, PAIR_WIDTH)
        # Each head starts with a different range, from the next few words to the whole window.
        proximity = -(torch.arange(DISTANCE_BUCKET_COUNT) - DISTANCE_BUCKET_COUNT // 2).abs()[:, None]
        self.distance_bias = nn.Parameter(proximity * torch.linspace(0, 0.5, CONTEXT_HEAD_COUNT))

    def forward(self, states: Tensor, mentions: Tensor, offsets: Tensor, group: MentionGroupBatch) -> Tensor:
        """states [batch, words, width], offsets [batch, mentions, words] -> [batch, mentions, mentions, PAIR_WIDTH]"""
        query = self.query(mentions).unflatten(-1, (CONTEXT_HEAD_COUNT, -1)).transpose(1, 2) * 32**-0.5
        key = self.key(states).mT.unflatten(1, (CONTEXT_HEAD_COUNT, -1))
        distance_bias = F.embedding(bucket_distances(offsets), self.distance_bias).permute(0, 3, 1, 2)
        padding = (1 - group.sentence_mask.sum(-1))[:, None, None] * MASKED
        # [batch, words, heads, mentions]
        attention = (query @ key + distance_bias + padding).softmax(-1).permute(0, 3, 1, 2)
        both = (attention.mT @ attention).flatten(2)  # [batch, words, mentions * mentions]
        attended = (both / (both.sum(1, keepdim=True) + 1e-12)).mT @ self.value(states)

        cumulative = F.pad(F.relu(self.span_projection(states)).float().cumsum(1), (0, 0, 1, 0))
        span_sums = (
            gather_states(cumulative, group.first)[:, None] - gather_states(cumulative, group.last + 1)[:, :, None]
        ).clamp(min=0)
        distance = (group.first[:, None] - group.last[:, :, None]).clamp(min=1)[..., None]
        between = span_sums / distance.sqrt()
        context: Tensor = attended.unflatten(1, distance.shape[1:3]) + self.between(between + between.transpose(1, 2))
        return context


class TriangleUpdate(nn.Module):
    """Lets (a, c) learn from every (a, b) and (b, c): a town in a county in a country lies in that country."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(PAIR_WIDTH)
        self.edge_projection = nn.Linear(PAIR_WIDTH, 5 * NARROW_WIDTH)
        self.up = nn.Linear(PAIR_WIDTH + 2 * NARROW_WIDTH, 2 * PAIR_WIDTH)
        self.down = nn.Linear(2 * PAIR_WIDTH, PAIR_WIDTH)

    def forward(self, pairs: Tensor, mask: Tensor) -> Tensor:
        """pairs [batch, entities, entities, PAIR_WIDTH], mask [batch, entities] -> as pairs"""
        normed = self.norm(pairs)
        outgoing, outgoing_reversed, incoming, incoming_reversed, reverse = self.edge_projection(normed).chunk(5, -1)
        first_edge = F.relu(outgoing + outgoing_reversed.transpose(1, 2)) * mask[:, None, :, None]
        second_edge = F.relu(incoming + incoming_reversed.transpose(1, 2))
        paths = (first_edge.permute(0, 3, 1, 2) @ second_edge.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).log1p()
        update: Tensor = self.down(F.gelu(self.up(torch.cat([normed, paths, reverse.transpose(1, 2)], -1))))
        return pairs + apply_dropout(update, self.training)


class EvidenceScorer(nn.Module):
    """Scores each sentence as support for each pair, by its content and by which entities it mentions."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.sentence = nn.Linear(width, NARROW_WIDTH)
        self.pair = nn.Linear(PAIR_WIDTH, NARROW_WIDTH + 8)

    def forward(self, states: Tensor, pairs: Tensor, group: MentionGroupBatch) -> Tensor:
        """pairs [batch, entities, entities, PAIR_WIDTH] -> [batch, entities, entities, sentences]"""
        sentence_mask = group.sentence_mask
        sentences = sentence_mask.mT @ self.sentence(states) / sentence_mask.sum(1).clamp(min=1)[..., None]
        has_mention = (group.members @ gather_states(sentence_mask, group.first)).clamp(max=1)
        has_first_mention = has_mention * (has_mention.cumsum(-1) == 1)
        both = has_mention[:, :, None] * has_mention[:, None]
        no_shared_sentence = 1 - both.amax(-1, keepdim=True)
        subject, object_ = has_mention[:, :, None], has_mention[:, None]
        indicators = (
            torch.ones_like(both),
            subject,
            object_,
            both,
            has_first_mention[:, :, None],
            has_first_mention[:, None],
            subject * no_shared_sentence,
            object_ * no_shared_sentence,
        )
        query, indicator_weights = self.pair(pairs).split([NARROW_WIDTH, len(indicators)], -1)
        content_scores = query @ sentences.mT[:, None] * NARROW_WIDTH**-0.5
        scores: Tensor = content_scores + (
            torch.stack([indicator.expand_as(both) for indicator in indicators], -1) * indicator_weights[:, :, :, None]
        ).sum(-1)
        return scores.masked_fill(sentence_mask.sum(1)[:, None, None] == 0, MASKED)


class QuestionScorer(nn.Module):
    """Scores entity pairs against each question that precedes the window."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.question = create_zero_linear(width, PAIR_WIDTH + 2 * NARROW_WIDTH)
        self.entity = nn.Linear(3 * width, 2 * NARROW_WIDTH)

    def forward(self, pairs: Tensor, entities: Tensor, prompts: Tensor) -> Tensor:
        """entities [batch, entities, 3 * width] -> [batch, entities, entities, prompts]"""
        for_pair, for_subject, for_object = (self.question(prompts).mT / 8).split(
            [PAIR_WIDTH, NARROW_WIDTH, NARROW_WIDTH], 1
        )
        subject, object_ = self.entity(entities).chunk(2, -1)
        scores: Tensor = (
            pairs @ for_pair[:, None] + (subject @ for_subject)[:, :, None] + (object_ @ for_object)[:, None]
        )
        return scores
