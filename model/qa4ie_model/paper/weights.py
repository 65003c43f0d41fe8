"""Saves and loads a paper reader's directory: `reader.json`, `words.json` and `weights.safetensors`."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from safetensors.torch import load
from torch import Tensor

from qa4ie_model.config import FORMAT_VERSION, read_reader_config
from qa4ie_model.errors import ModelError
from qa4ie_model.modeling.serialization import translate_read_errors, write_reader_directory
from qa4ie_model.paper.config import ConfidenceMethod, parse_config
from qa4ie_model.paper.lexicon import UNKNOWN, Lexicon
from qa4ie_model.paper.network import PaperNetwork
from qa4ie_model.relations import Relation

ARCHITECTURE = "paper"
_FILES = ("reader.json", "words.json", "weights.safetensors")
# Attribute names in the network, and the corresponding components of the stored tensor names.
_STORED_NAMES = {
    "word_projection": "of_word",
    "query_projection": "of_query",
    "state_projection": "of_state",
    "product_weights": "of_both",
    "projection": "sides",
    "start_lstm": "for_first",
    "end_lstm": "for_last",
}
_ATTRIBUTE_NAMES = {stored: attribute for attribute, stored in _STORED_NAMES.items()}


@dataclass(frozen=True)
class DecisionRule:
    """Which of the two confidence methods is reported, and the default threshold on it."""

    confidence: ConfidenceMethod = "mean"
    threshold: float = 0.5


@dataclass(frozen=True)
class PaperWeights:
    """The contents of a paper reader's directory."""

    network: PaperNetwork
    lexicon: Lexicon
    relations: tuple[Relation, ...]
    decision_rule: DecisionRule = DecisionRule()
    version: str = "unsaved"


def save_weights(weights: PaperWeights, directory: Path) -> None:
    """Write `weights` to `directory`, replacing it atomically."""
    reader_config = {
        "architecture": ARCHITECTURE,
        "format": FORMAT_VERSION,
        "config": weights.network.config.model_dump(by_alias=True),
        "calibration": asdict(weights.decision_rule),
        "relations": [asdict(relation) for relation in weights.relations],
    }
    state = weights.network.state_dict() | {"vectors": weights.network.vectors[UNKNOWN + 1 :]}
    tensors = _rename_tensors({name: tensor.cpu().contiguous() for name, tensor in state.items()}, _STORED_NAMES)
    with write_reader_directory(directory, reader_config, tensors) as temporary_path:
        (temporary_path / "words.json").write_text(json.dumps(weights.lexicon.words), encoding="utf-8")


def load_weights(directory: Path) -> PaperWeights:
    """Load the weights in `directory` onto the CPU.

    Raises:
        ModelError: A file is missing or invalid, or `reader.json` does not match the tensors.
    """
    reader_config = read_reader_config(directory)
    with translate_read_errors(directory):
        contents = [(directory / name).read_bytes() for name in _FILES]
        words, tensors = json.loads(contents[1]), load(contents[2])
    try:
        network = PaperNetwork(parse_config(reader_config.config), tensors.pop("vectors"))
        network.load_state_dict(_rename_tensors(tensors, _ATTRIBUTE_NAMES))
        decision_rule = DecisionRule(**reader_config.calibration)
    except (KeyError, TypeError, RuntimeError) as error:
        raise ModelError(f"{directory}: reader.json does not describe these weights. Retrain or copy it.") from error
    version = hashlib.sha256(b"".join(contents)).hexdigest()[:12]
    return PaperWeights(network, Lexicon(words), reader_config.relations, decision_rule, version)


def _rename_tensors(tensors: dict[str, Tensor], names: dict[str, str]) -> dict[str, Tensor]:
    return {".".join(names.get(part, part) for part in name.split(".")): tensor for name, tensor in tensors.items()}
