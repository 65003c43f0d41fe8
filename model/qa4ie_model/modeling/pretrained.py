"""Reads a pretrained BERT or RoBERTa from a directory or from the Hugging Face hub."""

import json
import re
from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch import Tensor

from qa4ie_model.config import EncoderConfig, PretrainedEncoder
from qa4ie_model.errors import ModelError
from qa4ie_model.hub import resolve_encoder

_UNUSED_POSITIONS = {"bert": 0, "roberta": 2}  # rows at the start of the position embedding table
_LAYER_NAMES = {
    "attention_output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "down_norm": "output.LayerNorm",
}


class EncoderCheckpoint(NamedTuple):
    config: EncoderConfig
    tensors: dict[str, Tensor]  # by the names of `Encoder`
    tokenizer_json: bytes


def load_pretrained_encoder(encoder: PretrainedEncoder) -> EncoderCheckpoint:
    """Reads `encoder`, downloading it on first use.

    Raises:
        ModelError: The encoder cannot be loaded, or is not a BERT or a RoBERTa.
    """
    name = encoder.name
    directory = resolve_encoder(encoder)
    try:
        settings = json.loads((directory / "config.json").read_text(encoding="utf-8"))
        tensors = load_file(directory / "model.safetensors")
        tokenizer_json = (directory / "tokenizer.json").read_bytes()
    except (OSError, ValueError) as error:
        raise ModelError(f"Cannot load the encoder {name}: {error}") from error
    model_type = settings.get("model_type")
    if model_type not in _UNUSED_POSITIONS:
        raise ModelError(f"The encoder must be a BERT or a RoBERTa, but {name} has model_type {model_type!r}.")
    config = EncoderConfig(
        vocabulary_size=settings["vocab_size"],
        position_count=settings["max_position_embeddings"] - _UNUSED_POSITIONS[model_type],
        layer_count=settings["num_hidden_layers"],
        head_count=settings["num_attention_heads"],
        width=settings["hidden_size"],
        inner_width=settings["intermediate_size"],
    )
    return EncoderCheckpoint(config, _convert_bert_tensors(tensors, config), tokenizer_json)


def _convert_bert_tensors(stored: dict[str, Tensor], config: EncoderConfig) -> dict[str, Tensor]:
    bert = {
        re.sub(r"^(bert|roberta)\.", "", name).replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
        for name, tensor in stored.items()
    }
    converted = {
        "tokens.weight": bert["embeddings.word_embeddings.weight"],
        "positions.weight": bert["embeddings.position_embeddings.weight"][-config.position_count :]
        + bert["embeddings.token_type_embeddings.weight"][0],
    }
    for suffix in ("weight", "bias"):
        converted[f"norm.{suffix}"] = bert[f"embeddings.LayerNorm.{suffix}"]
        for index in range(config.layer_count):
            projections = [
                bert[f"encoder.layer.{index}.attention.self.{part}.{suffix}"] for part in ("query", "key", "value")
            ]
            converted[f"layers.{index}.qkv.{suffix}"] = torch.cat(projections)
            for converted_name, name in _LAYER_NAMES.items():
                converted[f"layers.{index}.{converted_name}.{suffix}"] = bert[f"encoder.layer.{index}.{name}.{suffix}"]
    return converted
