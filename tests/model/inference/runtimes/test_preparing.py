import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from onnxruntime import InferenceSession

from qa4ie_model.config import SHIPPED_READER, PretrainedEncoder
from qa4ie_model.entities import Entity
from qa4ie_model.inference.runtimes import programs
from qa4ie_model.inference.runtimes.exporting import export_template
from qa4ie_model.inference.runtimes.preparing import list_expected_templates
from qa4ie_model.inference.runtimes.protocol import Program
from qa4ie_model.inference.runtimes.quantizing import compute_smoothing_scales, fill_template
from qa4ie_model.inference.runtimes.templates import BUNDLED_TEMPLATES, get_template_name
from qa4ie_model.modeling.weights import load_weights, read_parameters, save_weights
from qa4ie_model.preprocessing.batches import collate_rows, make_group_arrays, make_window_arrays
from qa4ie_model.preprocessing.mention_groups import make_mention_groups
from qa4ie_model.preprocessing.windows import split_into_windows
from qa4ie_model.relations import load_built_in_relations
from qa4ie_model.training.initialization import initialize_weights

TEXT = "Mia Lund is a chemist. She was born in Porto in 1971, and married Tom Okafor, who founded Quillon Mills."


def run_graph(path, inputs):
    session = InferenceSession(path)
    return session.run(None, {i.name: array[None] for i, array in zip(session.get_inputs(), inputs, strict=True)})


@torch.no_grad()
def run_network(function, weights, inputs):
    return [output.numpy() for output in function(weights.network.eval(), *collate_rows([inputs], torch.device("cpu")))]


def test_bundled_templates_are_current():
    assert set(BUNDLED_TEMPLATES.iterdir()) == list_expected_templates().keys(), "Run `make graphs`."


def test_template_name_depends_on_the_architecture_but_not_the_weights():
    weights = load_weights(SHIPPED_READER)
    retrained, extended = replace(weights, version="other"), replace(weights, relations=weights.relations * 2)
    assert get_template_name(retrained, Program.POINT) == get_template_name(weights, Program.POINT)
    assert get_template_name(extended, Program.POINT) != get_template_name(weights, Program.POINT)
    assert get_template_name(extended, Program.ENCODE) == get_template_name(weights, Program.ENCODE)


def test_graphs_are_prepared_without_pytorch(tmp_path):
    save_weights(load_weights(SHIPPED_READER), tmp_path / "reader", int8=True)
    script = """
import sys
from pathlib import Path
from qa4ie_model.inference.runtimes.preparing import load_weights, prepare_graphs
prepare_graphs(load_weights(Path("reader")), Path(), seven_bits=False)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert {path.stem for path in tmp_path.glob("*.bin")} == set(Program)


def test_smoothing_reduces_the_error_of_word_states(tmp_path):
    weights = load_weights(SHIPPED_READER)
    text, parameters = weights.vocabulary.tokenize_text(TEXT), read_parameters(weights)
    inputs = make_window_arrays(text, split_into_windows(text)[0], weights.vocabulary)
    template, errors = BUNDLED_TEMPLATES / get_template_name(weights, Program.ENCODE), []
    expected = run_network(programs.encode, weights, inputs)[0]
    for name, scales in {"plain": {}, "smoothed": compute_smoothing_scales(template, parameters, inputs)}.items():
        fill_template(template, parameters, scales, tmp_path / f"{name}.onnx", seven_bits=True)
        errors.append(np.abs(run_graph(tmp_path / f"{name}.onnx", inputs)[0] - expected).mean())
    assert errors[1] < errors[0]


def test_unbundled_architecture_is_exported_without_weights(tiny_encoder, tmp_path):
    weights = initialize_weights(PretrainedEncoder(name=str(tiny_encoder)), (load_built_in_relations()["P19"],))
    parameters = {name: tensor.numpy() for name, tensor in weights.network.state_dict().items()}
    template = tmp_path / "template.onnx"
    export_template(weights, Program.POINT, template)
    fill_template(template, parameters, {}, tmp_path / "point.onnx", seven_bits=True)
    text = weights.vocabulary.tokenize_text(TEXT)
    (window,) = split_into_windows(text)
    entities = [Entity("PER", ((text.get_span(index, index),),)) for index in (0, 1, 10)]
    (group,) = make_mention_groups(text, [window], entities)
    states = np.random.default_rng(0).normal(size=(len(window), 32)).astype("f4")
    inputs = states, states[:1], np.array([-1]), np.array([-99, np.inf], "f4"), *make_group_arrays(text, window, group)

    (actual,), (expected,) = run_graph(tmp_path / "point.onnx", inputs), run_network(programs.point, weights, inputs)

    assert len(expected) == 6
    columns = np.r_[:8, 12 : expected.shape[1]]  # an untrained network's qualifier words are arbitrary
    np.testing.assert_allclose(actual[:, columns], expected[:, columns], atol=0.2)
    assert max(np.prod(tensor.dims) for tensor in onnx.load(template).graph.initializer) < 100
    with pytest.raises(ValueError, match="no tensor"):
        fill_template(template, {}, {}, tmp_path / "point.onnx", seven_bits=True)
