"""Locates templates: ONNX graphs that take the network's parameters as inputs, and so hold no weights.

Exporting one takes PyTorch and many seconds. Those of the bundled reader are in `bundled_templates`, and serve every
reader of the same architecture. `make graphs` regenerates them.
"""

import hashlib
from functools import cache
from pathlib import Path

from qa4ie_model.inference.runtimes.protocol import Program
from qa4ie_model.modeling.weights import Weights
from qa4ie_model.relations import QUESTION_RELATION, get_word_relation_indexes

BUNDLED_TEMPLATES = Path(__file__).with_name("bundled_templates")
PARAMETER_PREFIX = "network."  # of the inputs that are parameters
LINEAR_DOMAIN = "qa4ie"  # of the placeholder operator for a linear layer, which `quantizing.py` replaces

# No two of its sizes are equal, so the exporter cannot take one for another.
EXAMPLE_TEXT = "Ada Brenner met Tom Okafor. Then Ada left for Kyzylorda with Tom, and stayed. She wrote a book there."
EXAMPLE_LABELS = ("town", "book")

# The source files that determine a template.
_DEFINITION = (
    "modeling/network.py",
    "modeling/encoder.py",
    "modeling/layers.py",
    "modeling/pair_heads.py",
    "modeling/qualifier_head.py",
    "modeling/word_heads.py",
    "preprocessing/batches.py",
    "inference/runtimes/programs.py",
    "inference/runtimes/exporting.py",
)


def get_template_name(weights: Weights, program: Program) -> str:
    """Returns a file name that changes with the network's code and architecture, but not with its parameters."""
    architecture: list[object] = [weights.encoder_config]
    if program is Program.POINT:
        is_question = [relation.id == QUESTION_RELATION.id for relation in weights.relations]
        architecture += [is_question, list(get_word_relation_indexes(weights.relations))]
    digest = hashlib.sha256(f"{hash_source_files(*_DEFINITION)} {architecture}".encode())
    return f"{program}-{digest.hexdigest()[:12]}.onnx"


@cache
def hash_source_files(*names: str) -> str:
    """Hashes files of this package. Line endings are normalized, since a checkout may change them."""
    sources = ((Path(__file__).parents[2] / name).read_text(encoding="utf-8") for name in names)
    return hashlib.sha256("".join(sources).encode()).hexdigest()
