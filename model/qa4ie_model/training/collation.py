"""Pads examples into a batch of arrays, and moves one to the device."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from qa4ie_model.inference.decoding import find_non_mention_words
from qa4ie_model.preprocessing.batches import (
    LENGTH_STEP,
    MentionGroupBatch,
    WindowBatch,
    make_group_arrays,
    make_window_arrays,
    pad_arrays,
)
from qa4ie_model.preprocessing.text import TokenizedText, Vocabulary
from qa4ie_model.preprocessing.windows import Window
from qa4ie_model.training.examples import IGNORED, Example, Targets

_CELL_LISTS = ("entity_cells", "word_cells", "qualifiers")


class Row(NamedTuple):
    example: Example
    windows: list[tuple[TokenizedText, Window]]  # for each vocabulary
    token_count: int


class TrainingBatch(NamedTuple):
    windows: list[list[NDArray[Any]]]  # for each vocabulary
    groups: list[NDArray[Any]]
    targets: dict[str, NDArray[Any]]  # the fields of `Targets`, and flags; a list of cells has its batch row first
    token_count: int


class DeviceBatch(NamedTuple):
    windows: list[WindowBatch]
    groups: MentionGroupBatch
    targets: dict[str, Tensor]


def collate_examples(rows: Sequence[Row], vocabularies: Sequence[Vocabulary]) -> TrainingBatch:
    examples = [row.example for row in rows]
    windows = []
    for index, vocabulary in enumerate(vocabularies):
        columns = zip(*(make_window_arrays(*row.windows[index], vocabulary) for row in rows), strict=True)
        windows.append([pad_arrays(column, multiple=LENGTH_STEP) for column in columns])
    group_columns = zip(*(make_group_arrays(e.text, e.window, e.group) for e in examples), strict=True)
    # The indicator arrays cross the process boundary as booleans.
    groups = [pad_arrays([a.astype(bool) if a.dtype == np.float32 else a for a in column]) for column in group_columns]

    targets = {}
    for name, column in zip(Targets._fields, zip(*(e.build_targets() for e in examples), strict=True), strict=True):
        if name in _CELL_LISTS:
            targets[name] = np.concatenate([np.insert(cells, 0, row, 1) for row, cells in enumerate(column)])
        else:
            targets[name] = pad_arrays(column, 0 if name.endswith("weights") else IGNORED)
    targets["non_mention_words"] = pad_arrays([find_non_mention_words(e.group, len(e.window)) for e in examples])
    targets["sparse"] = np.array([e.supervision.sparse for e in examples])
    targets["distil"] = np.array([e.supervision.distil for e in examples])
    targets["question_count"] = np.array([len(e.document.questions) for e in examples])
    targets["type_count"] = np.array([len(e.window.prompts) * e.tags_types for e in examples])
    return TrainingBatch(windows, groups, targets, sum(row.token_count for row in rows))


def move_batch(batch: TrainingBatch, device: torch.device) -> DeviceBatch:
    def move(array: NDArray[Any]) -> Tensor:
        tensor = torch.from_numpy(array)
        return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor

    return DeviceBatch(
        [WindowBatch(*map(move, arrays)) for arrays in batch.windows],
        MentionGroupBatch(*(move(array).float() if array.dtype == bool else move(array) for array in batch.groups)),
        {name: move(array) for name, array in batch.targets.items()},
    )
