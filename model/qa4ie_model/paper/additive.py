"""Additive attention, `w · tanh(query + key)`. A naive implementation would be the network's slowest layer."""

from typing import Any

import torch
from torch import Tensor

CPU_CHUNK_ELEMENTS = 2**17  # so that a chunk fits in the CPU's cache


def compute_additive_scores(queries: Tensor, keys: Tensor, weights: Tensor) -> Tensor:
    """Compute the attention scores, up to an additive constant that a softmax cancels.

    Args:
        queries: [batch, n, width]
        keys: [batch, m, width]
        weights: [width]

    Returns:
        The scores, [batch, n, m].
    """
    # tanh(x) is 2 sigmoid(2x) - 1, and on a CPU PyTorch's sigmoid can be ten times as fast as its tanh.
    queries, keys, weights = (2 * tensor.float().contiguous() for tensor in (queries, keys, weights))
    with torch.autocast(queries.device.type, enabled=False):
        if queries.shape[1] == 1:
            return (queries + keys).sigmoid_()[:, None] @ weights
        scores: Tensor = _ChunkedPairScores.apply(queries, keys, weights)
    return scores


class _ChunkedPairScores(torch.autograd.Function):
    """Computes the [n, m, width] sums in chunks. Recomputing them for the gradient is faster than storing them."""

    @staticmethod
    def forward(context: Any, queries: Tensor, keys: Tensor, weights: Tensor) -> Tensor:
        context.save_for_backward(queries, keys, weights)
        chunks = [
            (queries[batch_index, rows, None] + keys[batch_index]).sigmoid_() @ weights
            for batch_index, rows in _split_chunks(queries, keys)
        ]
        return torch.cat(chunks).view(*queries.shape[:2], -1)

    @staticmethod
    def backward(context: Any, scores_gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        queries, keys, weights = context.saved_tensors
        queries_gradient, keys_gradient, weights_gradient = map(torch.zeros_like, (queries, keys, weights))
        for batch_index, rows in _split_chunks(queries, keys):
            pairs = (queries[batch_index, rows, None] + keys[batch_index]).sigmoid_()
            weights_gradient += scores_gradient[batch_index, rows].flatten() @ pairs.flatten(0, 1)
            pairs_gradient = torch.ops.aten.sigmoid_backward(scores_gradient[batch_index, rows, :, None], pairs)
            queries_gradient[batch_index, rows] = pairs_gradient.sum(1)
            keys_gradient[batch_index] += pairs_gradient.sum(0)
        return queries_gradient * weights, keys_gradient * weights, weights_gradient


def _split_chunks(queries: Tensor, keys: Tensor) -> list[tuple[int, slice]]:
    batch_size, query_count, _ = queries.shape
    chunk_size = query_count if queries.is_cuda else max(CPU_CHUNK_ELEMENTS // keys[0].numel(), 1)
    return [
        (batch_index, slice(row, row + chunk_size))
        for batch_index in range(batch_size)
        for row in range(0, query_count, chunk_size)
    ]
