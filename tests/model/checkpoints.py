"""Writes tiny BERT and RoBERTa checkpoints with random weights, in the Hugging Face layout."""

import json
import re

import torch
from safetensors.torch import save_file

WORD_PATTERN = re.compile(r" ?\w+|[^\w ]")
ROBERTA_SPECIAL_TOKENS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]


def write_checkpoint(directory, model_type, *, vocabulary_size, width):
    """Write `config.json` and `model.safetensors`, initialized as BERT is."""
    config = {
        "model_type": model_type,
        "vocab_size": vocabulary_size,
        "max_position_embeddings": {"bert": 512, "roberta": 514}[model_type],
        "hidden_size": width,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 64,
    }
    shapes = {
        "embeddings.word_embeddings": (vocabulary_size, width),
        "embeddings.position_embeddings": (config["max_position_embeddings"], width),
        "embeddings.token_type_embeddings": (2, width),
        "embeddings.LayerNorm": (width,),
    }
    layer_shapes = {
        **{f"attention.self.{name}": (width, width) for name in ("query", "key", "value")},
        "attention.output.dense": (width, width),
        "attention.output.LayerNorm": (width,),
        "intermediate.dense": (config["intermediate_size"], width),
        "output.dense": (width, config["intermediate_size"]),
        "output.LayerNorm": (width,),
    }
    for index in range(config["num_hidden_layers"]):
        shapes |= {f"encoder.layer.{index}.{name}": shape for name, shape in layer_shapes.items()}

    generator, tensors = torch.Generator().manual_seed(0), {}
    for name, shape in shapes.items():
        is_norm = name.endswith("LayerNorm")
        tensors[f"{name}.weight"] = torch.ones(shape) if is_norm else 0.02 * torch.randn(shape, generator=generator)
        if not name.endswith("_embeddings"):
            tensors[f"{name}.bias"] = torch.zeros(shape[0])
    save_file(tensors, directory / "model.safetensors")
    (directory / "config.json").write_text(json.dumps(config))


def split_byte_level_words(text):
    """Split ASCII `text` as a byte-level pre-tokenizer does, with its marker for a leading space."""
    return [word.replace(" ", "Ġ") for word in WORD_PATTERN.findall(text)]


def write_byte_level_tokenizer(directory, texts):
    """Write a `tokenizer.json` like RoBERTa's, in which each word of `texts` is one token. Return its token count."""
    words = sorted({word for text in texts for word in split_byte_level_words(f" {text}")})
    # The 256 characters that represent bytes: printable Latin-1, then substitutes for the other 68.
    alphabet = map(chr, [*range(33, 127), *range(161, 173), *range(174, 324)])
    tokens = list(dict.fromkeys([*ROBERTA_SPECIAL_TOKENS, *alphabet, *words]))
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [{"id": id_, "content": token} | flags for id_, token in enumerate(ROBERTA_SPECIAL_TOKENS)],
        "normalizer": None,
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True},
        "post_processor": None,
        "decoder": None,
        "model": {
            "type": "BPE",
            "vocab": {token: id_ for id_, token in enumerate(tokens)},
            "merges": [],
            "ignore_merges": True,
        },
    }
    (directory / "tokenizer.json").write_text(json.dumps(tokenizer))
    return len(tokens)
