"""Converts windows and mention groups to network inputs, and pads them into batches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qa4ie_model.preprocessing.mention_groups import MentionGroup
from qa4ie_model.preprocessing.text import IN_QUESTION, TokenizedText, Vocabulary
from qa4ie_model.preprocessing.windows import Window

if TYPE_CHECKING:  # ONNX Runtime runs without PyTorch
    import torch
    from torch import Tensor

Arrays = Sequence[NDArray[Any]]

# Matrix kernels are compiled for each new shape, so lengths are rounded up to keep the shapes few.
LENGTH_STEP = 16


class WindowBatch(NamedTuple):
    tokens: Tensor  # [batch, tokens]
    shapes: Tensor  # [batch, tokens]
    mask: Tensor  # [batch, tokens]
    first_token: Tensor  # [batch, words]
    prompt_weights: Tensor  # [batch, prompts, tokens] averages each prompt's tokens; one row of zeros if there is none


class MentionGroupBatch(NamedTuple):
    sentence_mask: Tensor  # [batch, words, sentences] one-hot; all zero for padding
    first: Tensor  # [batch, mentions]
    last: Tensor  # [batch, mentions]
    similarity_features: Tensor  # [batch, mentions, mentions, SIMILARITY_FEATURE_COUNT]
    members: Tensor  # [batch, entities, mentions]


def count_tokens(text: TokenizedText, window: Window) -> int:
    words = window.words
    return int((text.first_token[words + 1] - text.first_token[words]).sum()) + sum(map(len, window.prompts)) + 2


def make_window_arrays(text: TokenizedText, window: Window, vocabulary: Vocabulary) -> Arrays:
    """One row of a `WindowBatch`."""
    words = window.words
    lengths = text.first_token[words + 1] - text.first_token[words]
    firsts = lengths.cumsum() - lengths
    token_indexes = (text.first_token[words] - firsts).repeat(lengths) + np.arange(lengths.sum())
    prefix = [token for prompt in window.prompts for token in prompt]
    tokens = np.concatenate([[vocabulary.start, *prefix], text.tokens[token_indexes], [vocabulary.end]])
    shapes = np.concatenate([[0] + [IN_QUESTION] * len(prefix), text.shapes[token_indexes], [0]])
    prompt_weights, start = np.zeros((max(len(window.prompts), 1), len(tokens)), np.float32), 1
    for weights, prompt in zip(prompt_weights, window.prompts, strict=False):
        weights[start : start + len(prompt) - 1] = 1 / max(len(prompt) - 1, 1)  # without the separator
        start += len(prompt)
    return tokens, shapes, np.ones(len(tokens), bool), firsts + 1 + len(prefix), prompt_weights


def make_group_arrays(text: TokenizedText, window: Window, group: MentionGroup) -> Arrays:
    """One row of a `MentionGroupBatch`."""
    sentences = text.sentence[window.words]
    sentence_mask = sentences[:, None] == np.unique(sentences)
    members = np.arange(len(group.entities))[:, None] == group.owner
    return (
        sentence_mask.astype("f4"),
        group.first,
        group.last,
        group.similarity_features.astype("f4"),
        members.astype("f4"),
    )


def pad_arrays(arrays: Arrays, fill: float = 0, multiple: int = 1) -> NDArray[Any]:
    """Stacks `arrays`, padded to their largest shape. The last axis is rounded up to `multiple`."""
    shape = [max(sizes) for sizes in zip(*(array.shape for array in arrays), strict=True)]
    shape[-1] += -shape[-1] % multiple
    padded = np.full((len(arrays), *shape), fill, arrays[0].dtype)
    for row, array in zip(padded, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return padded


def collate_rows(rows: Sequence[Arrays], device: torch.device, multiple: int = 1) -> list[Tensor]:
    import torch

    return [torch.from_numpy(pad_arrays(column, multiple=multiple)).to(device) for column in zip(*rows, strict=True)]


def split_by_budget(sizes: Sequence[int], budget: int) -> Iterator[slice]:
    """Yields slices whose padded size is within `budget`. A larger item gets its own slice."""
    start = largest = 0
    for index, size in enumerate(sizes):
        if index > start and max(largest, size) * (index + 1 - start) > budget:
            yield slice(start, index)
            start, largest = index, 0
        largest = max(largest, size)
    if sizes:
        yield slice(start, len(sizes))
