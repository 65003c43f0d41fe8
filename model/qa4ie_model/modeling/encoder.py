"""A BERT-shaped text encoder with an added letter-case embedding, which an uncased vocabulary lacks."""

from contextlib import nullcontext

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from qa4ie_model.config import EncoderConfig
from qa4ie_model.preprocessing.text import SHAPE_COUNT

MASKED = -1e4  # small enough for a softmax, and finite in half precision


def apply_dropout(states: Tensor, training: bool) -> Tensor:
    """Dropout at rate 0.1. Each random number serves eight values, because drawing them is slow on a CPU."""
    if not training:
        return states
    if states.is_cuda:
        return F.dropout(states, 0.1)
    random_bytes = torch.randint(-(2**63), 2**63 - 1, (states.numel() // 8,), device=states.device).view(torch.uint8)
    return states * ((random_bytes.view(states.shape) >= 26).to(states.dtype) * (256 / 230))


class Layer(nn.Module):
    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.head_count = config.head_count
        self.qkv = nn.Linear(config.width, 3 * config.width)
        self.attention_output = nn.Linear(config.width, config.width)
        self.attention_norm = nn.LayerNorm(config.width, eps=1e-12)
        self.up = nn.Linear(config.width, config.inner_width)
        self.down = nn.Linear(config.inner_width, config.width)
        self.down_norm = nn.LayerNorm(config.width, eps=1e-12)

    def forward(self, states: Tensor, bias: Tensor | None) -> Tensor:
        """states [batch, tokens, width], bias [batch, 1, 1, tokens] -> [batch, tokens, width]"""
        states = self.attention_norm(states + self.attention_output(self._attend(self.qkv(states), bias)))
        output: Tensor = self.down_norm(states + apply_dropout(self.down(F.gelu(self.up(states))), self.training))
        return output

    def _attend(self, qkv: Tensor, bias: Tensor | None) -> Tensor:
        """qkv [batch, tokens, 3 * width] -> [batch, tokens, width]"""
        if bias is None:  # when exporting: ONNX Runtime's one operator is quicker than its parts
            query, key, value = qkv.chunk(3, -1)
            return torch.onnx.ops.attention(
                query, key, value, q_num_heads=self.head_count, kv_num_heads=self.head_count
            )[0]
        query, key, value = torch.unflatten(qkv, -1, (3, self.head_count, -1)).permute(2, 0, 3, 1, 4)
        if qkv.is_cuda:
            attended = F.scaled_dot_product_attention(query, key, value, bias.to(query.dtype))
            return attended.transpose(1, 2).flatten(2)
        # Written out, because the fused kernel's backward pass is a third slower on a CPU.
        attention = ((query * query.shape[-1] ** -0.5) @ key.mT + bias.to(query.dtype)).softmax(-1)
        return torch.flatten((attention @ value).transpose(1, 2), 2)


class Encoder(nn.Module):
    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.tokens = nn.Embedding(config.vocabulary_size, config.width)
        self.positions = nn.Embedding(config.position_count, config.width)
        self.shapes = nn.Embedding(SHAPE_COUNT, config.width)
        nn.init.zeros_(self.shapes.weight)
        self.norm = nn.LayerNorm(config.width, eps=1e-12)
        self.layers = nn.ModuleList(Layer(config) for _ in range(config.layer_count))

    def forward(self, tokens: Tensor, shapes: Tensor, mask: Tensor) -> Tensor:
        """tokens, shapes, mask [batch, tokens] -> [batch, tokens, width]"""
        positions = torch.arange(tokens.shape[1], device=tokens.device)
        states: Tensor = self.norm(self.tokens(tokens) + self.positions(positions) + self.shapes(shapes))
        # An exported graph reads one window, with no padding to hide.
        bias = None if torch.compiler.is_exporting() else (~mask[:, None, None, :]).to(states.dtype) * MASKED
        # cuDNN's attention would build a plan for every new shape.
        with sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]) if tokens.is_cuda else nullcontext():
            for layer in self.layers:
                states = layer(states, bias)
        return states
