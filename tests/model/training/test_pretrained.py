import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from torch.nn import functional as F

from qa4ie_model.config import PretrainedEncoder
from qa4ie_model.preprocessing.batches import collate_rows, make_window_arrays
from qa4ie_model.preprocessing.windows import split_into_windows
from qa4ie_model.training.initialization import initialize_weights
from tests.model.checkpoints import split_byte_level_words

TEXT = "Ada Brenner was born in Leeds."
# Modules of torch.nn.TransformerEncoderLayer, and their names in a BERT checkpoint.
REFERENCE_NAMES = {
    "self_attn.out_proj": "attention.output.dense",
    "norm1": "attention.output.LayerNorm",
    "linear1": "intermediate.dense",
    "linear2": "output.dense",
    "norm2": "output.LayerNorm",
}


def run_reference_encoder(directory, tokens, first_position):
    """Run the checkpoint in `directory` on PyTorch's own transformer layers."""
    config, tensors = json.loads((directory / "config.json").read_text()), load_file(directory / "model.safetensors")
    states = (
        tensors["embeddings.word_embeddings.weight"][tokens]
        + tensors["embeddings.position_embeddings.weight"][first_position : first_position + tokens.shape[1]]
        + tensors["embeddings.token_type_embeddings.weight"][0]
    )
    norm_parameters = tensors["embeddings.LayerNorm.weight"], tensors["embeddings.LayerNorm.bias"]
    states = F.layer_norm(states, states.shape[-1:], *norm_parameters, eps=1e-12)
    sizes = config["hidden_size"], config["num_attention_heads"], config["intermediate_size"]
    for index in range(config["num_hidden_layers"]):
        prefix, state = f"encoder.layer.{index}", {}
        for suffix in ("weight", "bias"):
            projections = [tensors[f"{prefix}.attention.self.{name}.{suffix}"] for name in ("query", "key", "value")]
            state[f"self_attn.in_proj_{suffix}"] = torch.cat(projections)
            for module, name in REFERENCE_NAMES.items():
                state[f"{module}.{suffix}"] = tensors[f"{prefix}.{name}.{suffix}"]
        layer = torch.nn.TransformerEncoderLayer(*sizes, 0, "gelu", layer_norm_eps=1e-12, batch_first=True)
        layer.load_state_dict(state)
        states = layer(states)
    return states


def copy_with_noise(source, directory):
    """Perturb every tensor, so that the biases and norms differ and attention is not uniform."""
    shutil.copytree(source, directory)
    torch.manual_seed(0)
    tensors = load_file(source / "model.safetensors")
    noisy_tensors = {name: tensor + 0.2 * torch.randn_like(tensor) for name, tensor in tensors.items()}
    save_file(noisy_tensors, directory / "model.safetensors")
    return directory


@pytest.mark.parametrize(("fixture_name", "first_position"), [("tiny_encoder", 0), ("tiny_roberta", 2)])
def test_encoder_matches_reference_transformer(fixture_name, first_position, request, tmp_path):
    directory = copy_with_noise(request.getfixturevalue(fixture_name), tmp_path / "encoder")
    weights = initialize_weights(PretrainedEncoder(name=str(directory)), ())
    text = weights.vocabulary.tokenize_text(TEXT)
    row = make_window_arrays(text, split_into_windows(text)[0], weights.vocabulary)
    tokens, shapes, mask, *_ = collate_rows([row], torch.device("cpu"))
    expected = run_reference_encoder(directory, tokens, first_position)
    torch.testing.assert_close(weights.network.encoder.eval()(tokens, shapes, mask), expected, atol=1e-4, rtol=0)


def test_roberta_tokens_have_leading_spaces_and_special_tokens(tiny_roberta):
    vocabulary = initialize_weights(PretrainedEncoder(name=str(tiny_roberta)), ()).vocabulary
    text = vocabulary.tokenize_text(TEXT)
    tokens, *_ = make_window_arrays(text, split_into_windows(text)[0], vocabulary)
    token_ids = json.loads(vocabulary.tokenizer_json)["model"]["vocab"]
    assert tokens.tolist() == [token_ids[token] for token in ("<s>", *split_byte_level_words(f" {TEXT}"), "</s>")]
