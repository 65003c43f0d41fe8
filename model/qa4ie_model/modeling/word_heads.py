"""Heads that point at or tag words."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qa4ie_model.entities import MAX_STEP
from qa4ie_model.modeling.encoder import MASKED
from qa4ie_model.modeling.layers import (
    DISTANCE_BUCKET_COUNT,
    NARROW_WIDTH,
    bucket_distances,
    create_small_embedding,
    create_zero_linear,
)

_TYPE_WIDTH = 96


class NextWordPointer(nn.Module):
    """From one word of an answer, points at the next or at the end symbol."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, NARROW_WIDTH)
        self.step = nn.Parameter(0.1 * torch.randn(1 + MAX_STEP, NARROW_WIDTH // 2))
        self.score = nn.Linear(NARROW_WIDTH // 2, 1)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """states [batch, words, width], mask [batch, words] -> [batch, words, 1 + MAX_STEP]"""
        source, target = self.project(states).chunk(2, -1)
        target_indexes = torch.arange(states.shape[1], device=states.device)[:, None] + torch.arange(
            1 + MAX_STEP, device=states.device
        )
        target = F.pad(target, (0, 0, 0, MAX_STEP))[:, target_indexes]
        scores: Tensor = self.score(F.gelu(source[:, :, None] + target + self.step)).squeeze(-1)
        return scores.masked_fill(~F.pad(mask, (0, MAX_STEP))[:, target_indexes], MASKED)


class WordPointer(nn.Module):
    """Points each subject at the first word of a VALUE answer."""

    def __init__(self, width: int, relation_count: int) -> None:
        super().__init__()
        self.subject = nn.Linear(3 * width, 3 * NARROW_WIDTH)
        self.word = nn.Linear(width, 2 * NARROW_WIDTH)
        self.word_distance = create_small_embedding(DISTANCE_BUCKET_COUNT, NARROW_WIDTH)
        self.relations = nn.Linear(NARROW_WIDTH, relation_count)
        nn.init.constant_(self.relations.bias, -6)
        self.question = create_zero_linear(width, 2 * NARROW_WIDTH)
        self.question_word = nn.Linear(width, NARROW_WIDTH)

    def forward(self, states: Tensor, entities: Tensor, offsets: Tensor, prompts: Tensor) -> tuple[Tensor, Tensor]:
        """offsets [batch, entities, words] -> [batch, entities, words, relations], and the same for prompts"""
        subject, left, end = self.subject(entities).chunk(3, -1)
        word, right = self.word(states).chunk(2, -1)
        distance = self.word_distance(bucket_distances(offsets))
        candidates = F.gelu(subject[:, :, None] + word[:, None] + left[:, :, None] * right[:, None] + distance)
        candidates = candidates - end[:, :, None]
        for_candidate, for_word = (self.question(prompts).mT / 8).chunk(2, 1)
        by_question = candidates @ for_candidate[:, None] + (self.question_word(states) @ for_word)[:, None]
        if not self.relations.out_features:
            return candidates[..., :0], by_question
        return self.relations(candidates), by_question


class TypeTagger(nn.Module):
    """Tags words as outside, beginning or inside for each entity type whose label precedes the window."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.word = nn.Linear(width, 2 * _TYPE_WIDTH)
        self.label = nn.Linear(width, 2 * _TYPE_WIDTH)
        self.score = nn.Linear(_TYPE_WIDTH, 3)
        with torch.no_grad():
            self.score.bias[0] = 4

    def forward(self, states: Tensor, prompts: Tensor) -> Tensor:
        """states [batch, words, width], prompts [batch, prompts, width] -> [batch, words, prompts, 3]"""
        word, word_factor = self.word(states)[:, :, None].chunk(2, -1)
        label, label_factor = self.label(prompts)[:, None].chunk(2, -1)
        scores: Tensor = self.score(F.gelu(word + label + word_factor * label_factor))
        return scores
