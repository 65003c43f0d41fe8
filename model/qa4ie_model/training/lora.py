"""Trains low-rank updates to an encoder's frozen matrices."""

import copy

import torch
from torch import Tensor, nn
from torch.func import functional_call

from qa4ie_model.devices import has_fast_bfloat16
from qa4ie_model.modeling.adapter import ADAPTED_LAYERS, LEFT_SUFFIX, RIGHT_SUFFIX
from qa4ie_model.modeling.encoder import Encoder

SCALE = 2.0


class LoraEncoder(nn.Module):
    """Stands in for `base` while it is trained. Its biases and norms are trained too."""

    def __init__(self, base: Encoder, rank: int, device: torch.device) -> None:
        super().__init__()
        self.base, self.left, self.right = base, nn.ParameterDict(), nn.ParameterDict()
        self._frozen: dict[str, Tensor] = {}
        base.positions.requires_grad_(False)
        for name in ADAPTED_LAYERS:
            matrices = torch.stack(
                [layer.get_parameter(f"{name}.weight").requires_grad_(False) for layer in base.layers]
            )
            layer_count, output_width, input_width = matrices.shape
            self._frozen[name] = matrices.to(device, torch.bfloat16 if has_fast_bfloat16(device) else torch.float32)
            self.left[name] = nn.Parameter(torch.zeros(layer_count, output_width, rank))
            self.right[name] = nn.Parameter(torch.randn(layer_count, rank, input_width) * (3 * input_width) ** -0.5)

    def forward(self, *inputs: Tensor) -> Tensor:
        # One product for all layers launches far fewer kernels than two more products in each.
        matrices = {
            f"layers.{index}.{name}.weight": matrix
            for name, frozen in self._frozen.items()
            for index, matrix in enumerate(frozen.baddbmm(self.left[name], self.right[name], alpha=SCALE).unbind())
        }
        states: Tensor = functional_call(self.base, matrices, inputs, tie_weights=False)
        return states

    def get_adapter_tensors(self) -> dict[str, Tensor]:
        return {
            f"encoder.layers.{index}.{name}.weight{suffix}": matrix.detach().clone()
            for name in ADAPTED_LAYERS
            for suffix, matrices in ((LEFT_SUFFIX, SCALE * self.left[name]), (RIGHT_SUFFIX, self.right[name]))
            for index, matrix in enumerate(matrices)
        }

    @torch.no_grad()
    def merge_updates(self) -> Encoder:
        """Return a copy of the encoder with the updates added to its matrices."""
        encoder = copy.deepcopy(self.base)
        for name in ADAPTED_LAYERS:
            for layer, update in zip(encoder.layers, SCALE * self.left[name] @ self.right[name], strict=True):
                layer.get_parameter(f"{name}.weight").add_(update)
        return encoder
