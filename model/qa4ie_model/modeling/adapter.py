"""A LoRA adapter: low-rank updates that are stored in place of a pretrained encoder's matrices."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from qa4ie_model.config import PretrainedEncoder

if TYPE_CHECKING:
    from torch import Tensor

ADAPTED_LAYERS = ("qkv", "attention_output", "up", "down")
LEFT_SUFFIX, RIGHT_SUFFIX = ".lora_left", ".lora_right"  # matrix = base + left @ right

_BASE_MATRIX = re.compile(rf"encoder\.(tokens|positions|layers\.\d+\.({'|'.join(ADAPTED_LAYERS)}))\.weight")


class Adapter(NamedTuple):
    base_encoder: PretrainedEncoder
    tensors: dict[str, Tensor]  # by the matrix's name and a suffix


def is_base_matrix(name: str) -> bool:
    """Returns whether an adapter takes the network's tensor `name` from its base encoder."""
    return bool(_BASE_MATRIX.fullmatch(name))


def merge_adapter(base: dict[str, Tensor], stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """Returns a network's state, from the `base` encoder's tensors and an adapter's `stored` ones."""
    state = {f"encoder.{name}": tensor for name, tensor in base.items()} | stored
    for name in [name.removesuffix(LEFT_SUFFIX) for name in stored if name.endswith(LEFT_SUFFIX)]:
        state[name] = state[name].addmm(state.pop(name + LEFT_SUFFIX), state.pop(name + RIGHT_SUFFIX))
    return state
