"""Builds a reader's graphs. It runs as a subprocess, so that its imports and memory end with it.

Without arguments, it regenerates the bundled templates instead.
"""

import sys
import tempfile
from pathlib import Path

from qa4ie_model.config import SHIPPED_READER
from qa4ie_model.errors import ModelError
from qa4ie_model.files import atomic_write
from qa4ie_model.inference.runtimes.protocol import Program
from qa4ie_model.inference.runtimes.quantizing import compute_smoothing_scales, fill_template
from qa4ie_model.inference.runtimes.templates import BUNDLED_TEMPLATES, EXAMPLE_LABELS, EXAMPLE_TEXT, get_template_name
from qa4ie_model.modeling.weights import Weights, load_weights, read_parameters
from qa4ie_model.preprocessing.batches import make_window_arrays
from qa4ie_model.preprocessing.windows import split_into_windows


def prepare_graphs(weights: Weights, output_directory: Path, *, seven_bits: bool) -> None:
    """Writes the graph of each program to `output_directory`, exporting the templates that are not bundled."""
    with tempfile.TemporaryDirectory() as directory:
        templates = {}
        for program in Program:
            templates[program] = BUNDLED_TEMPLATES / get_template_name(weights, program)
            if not templates[program].exists():
                templates[program] = Path(directory, program)
                _export_template(weights, program, templates[program])
        parameters, text = read_parameters(weights), weights.vocabulary.tokenize_text(EXAMPLE_TEXT)
        (window,) = split_into_windows(text, tuple(map(weights.vocabulary.tokenize_label, EXAMPLE_LABELS)))
        example = make_window_arrays(text, window, weights.vocabulary)
        scales = compute_smoothing_scales(templates[Program.ENCODE], parameters, example)
        for program, template in templates.items():
            fill_template(template, parameters, scales, output_directory / f"{program}.onnx", seven_bits=seven_bits)


def list_expected_templates() -> dict[Path, tuple[Weights, Program]]:
    """Returns the templates that the bundled reader needs, by path."""
    weights = load_weights(SHIPPED_READER)
    return {BUNDLED_TEMPLATES / get_template_name(weights, program): (weights, program) for program in Program}


def regenerate_bundled_templates() -> None:
    """Exports the missing templates, and removes the stale ones."""
    expected = list_expected_templates()
    BUNDLED_TEMPLATES.mkdir(exist_ok=True)
    for path, (weights, program) in expected.items():
        if not path.exists():
            print(f"Exporting {path.name}", flush=True)
            with atomic_write(path) as temporary_path:
                _export_template(weights, program, temporary_path)
    for path in set(BUNDLED_TEMPLATES.iterdir()) - expected.keys():
        path.unlink()


def _export_template(weights: Weights, program: Program, path: Path) -> None:
    from qa4ie_model.inference.runtimes.exporting import export_template  # imports PyTorch

    export_template(weights, program, path)


def _prepare_from_arguments(reader_directory: str, version: str, output_directory: str, bit_count: str) -> None:
    try:
        if (weights := load_weights(Path(reader_directory))).version != version:
            raise ModelError("its files changed while it was loading")
        prepare_graphs(weights, Path(output_directory), seven_bits=bit_count == "7")
    except (OSError, ValueError, ModelError) as error:
        sys.exit(str(error).replace("\n", " "))


if __name__ == "__main__":
    if sys.argv[1:]:
        _prepare_from_arguments(*sys.argv[1:])
    else:
        regenerate_bundled_templates()
