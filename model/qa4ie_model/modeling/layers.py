"""Sizes and tensor operations that the heads share.

Products are written as `@`, since ONNX Runtime's einsum takes several times as long.
"""

import torch
from torch import Tensor, nn

from qa4ie_model.preprocessing.batches import MentionGroupBatch

PAIR_WIDTH = 192
NARROW_WIDTH = 64
DISTANCE_BUCKET_COUNT = 41


def bucket_distances(distance: Tensor) -> Tensor:
    """Exact when near and coarse when far, keeping the sign: any shape -> the same, in 0..DISTANCE_BUCKET_COUNT"""
    size = distance.abs().float()
    bucket = torch.minimum(size, (2.5 * torch.log2(size + 1)).floor()).clamp(max=DISTANCE_BUCKET_COUNT // 2)
    return distance.sign() * bucket.long() + DISTANCE_BUCKET_COUNT // 2


def gather_states(states: Tensor, indexes: Tensor) -> Tensor:
    """states [batch, n, width], indexes [batch, m] -> [batch, m, width]"""
    return states.gather(1, indexes[..., None].expand(-1, -1, states.shape[-1]))


def create_small_embedding(count: int, width: int) -> nn.Embedding:
    embedding = nn.Embedding(count, width)
    nn.init.normal_(embedding.weight, std=0.1)
    return embedding


def pool_mention_states(states: Tensor, group: MentionGroupBatch) -> Tensor:
    """states [batch, words, width] -> the first, last and mean word of each mention, [batch, mentions, 3 * width]"""
    position = torch.arange(states.shape[1], device=states.device)
    covers = ((position >= group.first[..., None]) & (position <= group.last[..., None])).to(states.dtype)
    mean = (covers / covers.sum(-1, keepdim=True)) @ states
    return torch.cat([gather_states(states, group.first), gather_states(states, group.last), mean.to(states.dtype)], -1)


def create_zero_linear(input_width: int, output_width: int) -> nn.Linear:
    """Returns a layer that adds nothing until it is trained, so a reader without it keeps its answers."""
    layer = nn.Linear(input_width, output_width)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer
