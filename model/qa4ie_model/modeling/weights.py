"""A reader directory: `reader.json`, `tokenizer.json`, `weights.safetensors`, and optionally another in `added`.

Reading one imports no PyTorch until its network is used, because ONNX Runtime runs without it.
"""

from __future__ import annotations

import hashlib
import json
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy

from qa4ie_model.config import FORMAT_VERSION, Capability, EncoderConfig, read_reader_config
from qa4ie_model.errors import ModelError
from qa4ie_model.files import atomic_write
from qa4ie_model.modeling.adapter import Adapter, is_base_matrix, merge_adapter
from qa4ie_model.modeling.calibration import Calibration
from qa4ie_model.modeling.serialization import translate_read_errors, write_reader_directory
from qa4ie_model.preprocessing.text import FloatArray, Vocabulary
from qa4ie_model.relations import Relation

if TYPE_CHECKING:
    from torch import Tensor

    from qa4ie_model.modeling.network import Network

_SCALE_SUFFIX = ".scale"
_MIN_QUANTIZED_SIZE = 50_000  # elements; quantizing a smaller matrix is not worth the error

# The file format's name for each encoder size, and for each component of a tensor name, where the code's differs.
_STORED_NAMES = {
    "vocabulary_size": "n_pieces",
    "position_count": "n_positions",
    "layer_count": "n_layers",
    "head_count": "n_heads",
    "tokens": "pieces",
    "attention_output": "mix",
    "attention_norm": "mix_norm",
    "similarity_features": "likeness",
    "word_distance": "words_apart",
    "sentence_distance": "sentences_apart",
    "span_projection": "passing",
    "distance_bias": "reach",
    "edge_projection": "legs",
    "pair_projection": "pair_mix",
}
_CODE_NAMES = {stored: name for name, stored in _STORED_NAMES.items()}


@dataclass(frozen=True)
class Weights:
    source: Network | Callable[[], Network]  # lazy, because an exported reader starts without the network
    vocabulary: Vocabulary
    relations: tuple[Relation, ...]
    calibration: Calibration = field(default_factory=Calibration)
    version: str = "unsaved"
    added: Weights | None = None  # a separate network for relations that were added later
    capabilities: frozenset[Capability] = frozenset()
    adapter: Adapter | None = None  # when set, it is saved in place of the encoder's matrices
    directory: Path | None = None  # from which it was loaded

    @property
    def network(self) -> Network:
        from qa4ie_model.modeling.network import Network

        return self.source if isinstance(self.source, Network) else self.source()

    @property
    def encoder_config(self) -> EncoderConfig:
        if self.directory is None:
            return self.network.config
        return EncoderConfig(**_rename_keys(read_reader_config(self.directory).encoder, _CODE_NAMES))


def create_network(config: EncoderConfig, relations: tuple[Relation, ...]) -> Network:
    from qa4ie_model.modeling.network import Network

    with warnings.catch_warnings(action="ignore"):  # PyTorch warns of an empty layer if there are no word relations
        return Network(config, relations)


def save_weights(weights: Weights, directory: Path, *, int8: bool) -> None:
    """Writes `weights` to `directory` atomically. With `int8`, large matrices are quantized per row."""
    state = weights.network.state_dict()
    config = {
        "format": FORMAT_VERSION,
        "encoder": _rename_keys(asdict(weights.network.config), _STORED_NAMES),
        "capabilities": sorted(weights.capabilities),
        "calibration": asdict(weights.calibration),
        "relations": [asdict(relation) for relation in weights.relations],
    }
    if weights.adapter:
        config["base_encoder"] = weights.adapter.base_encoder.model_dump()
        state = {name: tensor for name, tensor in state.items() if not is_base_matrix(name)} | weights.adapter.tensors
    tensors: dict[str, Tensor] = {}
    for name, tensor in _rename_keys(state, _STORED_NAMES).items():
        tensors |= _quantize_tensor(name, tensor.cpu()) if int8 else {name: tensor.cpu().contiguous()}
    with write_reader_directory(directory, config, tensors) as temporary_path:
        (temporary_path / "tokenizer.json").write_bytes(weights.vocabulary.tokenizer_json)
        if weights.added:
            save_weights(weights.added, temporary_path / "added", int8=int8)


def save_calibration(calibration: Calibration, directory: Path) -> None:
    """Replaces the calibration of the reader in `directory`."""
    config = json.loads((directory / "reader.json").read_bytes()) | {"calibration": asdict(calibration)}
    with atomic_write(directory / "reader.json") as temporary_path:
        temporary_path.write_text(json.dumps(config, indent=1) + "\n", encoding="utf-8")


def load_weights(directory: Path) -> Weights:
    """Reads the pointer reader in `directory`. Raises ModelError if it is missing or invalid."""
    config = read_reader_config(directory)
    with translate_read_errors(directory):
        files = [(directory / name).read_bytes() for name in ("reader.json", "tokenizer.json", "weights.safetensors")]
        vocabulary = Vocabulary(files[1])
    try:
        encoder_config = EncoderConfig(**_rename_keys(config.encoder, _CODE_NAMES))
        calibration = Calibration(**config.calibration)
    except TypeError as error:
        raise ModelError(f"{directory}: reader.json is invalid: {error}") from error

    @cache
    def load_network() -> Network:
        from safetensors.torch import load

        from qa4ie_model.modeling.pretrained import load_pretrained_encoder

        with translate_read_errors(directory):
            state = _decode_tensors(load(files.pop()))
        if config.base_encoder:
            state = merge_adapter(load_pretrained_encoder(config.base_encoder).tensors, state)
        network = create_network(encoder_config, config.relations)
        # The heads that format 1 lacks keep their initial values, with which they change no answer.
        network.load_state_dict(network.state_dict() | state if config.format == 1 else state)
        return network

    added = load_weights(directory / "added") if (directory / "added").exists() else None
    digest = hashlib.sha256()
    for content in (*files, added.version.encode() if added else b""):
        digest.update(content)
    version = digest.hexdigest()[:12]
    return Weights(
        load_network, vocabulary, config.relations, calibration, version, added, config.capabilities, None, directory
    )


def read_parameters(weights: Weights) -> dict[str, FloatArray]:
    """Returns the state of the network that `load_weights` gave, without PyTorch if the file holds all of it."""
    assert weights.directory
    config = read_reader_config(weights.directory)
    if config.base_encoder or config.format == 1:
        return {name: tensor.numpy() for name, tensor in weights.network.state_dict().items()}
    with translate_read_errors(weights.directory):
        arrays = _decode_tensors(safetensors.numpy.load_file(weights.directory / "weights.safetensors"))
    return {name: array.astype(np.float32, copy=False) for name, array in arrays.items()}


def _decode_tensors(stored: dict[str, Any]) -> dict[str, Any]:
    """Renames and dequantizes tensors or arrays."""
    tensors = _rename_keys(stored, _CODE_NAMES)
    return {
        name: tensor * tensors.get(name + _SCALE_SUFFIX, 1)
        for name, tensor in tensors.items()
        if not name.endswith(_SCALE_SUFFIX)
    }


def _rename_keys[T](values: dict[str, T], names: dict[str, str]) -> dict[str, T]:
    return {".".join(names.get(part, part) for part in key.split(".")): value for key, value in values.items()}


def _quantize_tensor(name: str, tensor: Tensor) -> dict[str, Tensor]:
    if tensor.ndim != 2 or tensor.numel() < _MIN_QUANTIZED_SIZE:
        return {name: tensor.contiguous()}
    scale = tensor.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
    return {name: (tensor / scale).round().char(), name + _SCALE_SUFFIX: scale}
