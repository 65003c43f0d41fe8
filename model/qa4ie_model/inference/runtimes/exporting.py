"""Exports a program of the PyTorch network to a template."""

from pathlib import Path

import onnx_ir as ir
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn

from qa4ie_model.entities import Entity
from qa4ie_model.inference.decoding import Decoder
from qa4ie_model.inference.runtimes import programs
from qa4ie_model.inference.runtimes.protocol import Program
from qa4ie_model.inference.runtimes.templates import EXAMPLE_LABELS, EXAMPLE_TEXT, LINEAR_DOMAIN, PARAMETER_PREFIX
from qa4ie_model.modeling.network import Network
from qa4ie_model.modeling.weights import Weights, create_network
from qa4ie_model.preprocessing.batches import collate_rows, make_group_arrays, make_window_arrays
from qa4ie_model.preprocessing.mention_groups import make_mention_groups
from qa4ie_model.preprocessing.windows import split_into_windows


class _Module(nn.Module):
    def __init__(self, network: Network, program: Program) -> None:
        super().__init__()
        self.network, self._function = network, getattr(programs, program)

    def forward(self, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        outputs: tuple[Tensor, ...] = self._function(self.network, *inputs)
        return outputs


class _PlaceholderLinear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias, self.out_features = layer.weight, layer.bias, layer.out_features

    def forward(self, states: Tensor) -> Tensor:
        inputs, shape = (states, self.weight, self.bias), (*states.shape[:-1], self.out_features)
        return torch.onnx.ops.symbolic(f"{LINEAR_DOMAIN}::Linear", inputs, dtype=torch.float32, shape=shape, version=1)


@torch.no_grad()
def export_template(weights: Weights, program: Program, path: Path) -> None:
    """Writes the template for the architecture of `weights`. It takes a batch of one, of any size."""
    network = create_network(weights.encoder_config, weights.relations).eval()
    inputs, parameter_names = _make_example_inputs(weights, network, program), set(network.state_dict())
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Linear):
            network.set_submodule(name, _PlaceholderLinear(layer))
    sizes = tuple(dict.fromkeys(range(1, tensor.ndim), torch.export.Dim.AUTO) for tensor in inputs)
    exported = torch.onnx.export(
        _Module(network, program).eval(),
        (inputs,),
        dynamic_shapes=(sizes,),
        opset_version=23,
        optimize=False,
        verbose=False,
    )
    assert exported
    # The parameters become inputs before the optimizer runs, or it would fold their values into constants.
    graph = exported.model.graph
    for name in [name for name in graph.initializers if name.removeprefix(PARAMETER_PREFIX) in parameter_names]:
        parameter = graph.initializers.pop(name)
        parameter.const_value = None
        if parameter.uses():
            graph.inputs.append(parameter)
    exported.optimize()
    ClearMetadataAndDocStringPass()(exported.model)  # it holds stack traces with this machine's paths
    for value in (*graph.inputs, *graph.initializers.values(), *(v for node in graph for v in node.outputs)):
        value.metadata_props.clear()
    ir.save(exported.model, path, format="protobuf")


def _make_example_inputs(weights: Weights, network: Network, program: Program) -> tuple[Tensor, ...]:
    cpu, text = torch.device("cpu"), weights.vocabulary.tokenize_text(EXAMPLE_TEXT)
    (window,) = split_into_windows(text, tuple(map(weights.vocabulary.tokenize_label, EXAMPLE_LABELS)))
    windows = collate_rows([make_window_arrays(text, window, weights.vocabulary)], cpu)
    if program is Program.ENCODE:
        return tuple(windows)
    names = {
        word: [index for index, other in enumerate(text.words) if other == word]
        for word in text.words
        if word.istitle()
    }
    entities = [
        Entity("PER", tuple((text.get_span(index, index),) for index in positions)) for positions in names.values()
    ]
    (group,) = make_mention_groups(text, [window], entities)
    states, *_, prompts = programs.encode(network, *windows)
    groups = collate_rows([make_group_arrays(text, window, group)], cpu)
    if program is Program.SCORE_COREFERENCE:
        return states, *groups
    selection = Decoder(weights.relations, weights.calibration).get_selection_inputs(0)
    return states, prompts, *collate_rows([selection], cpu), *groups
