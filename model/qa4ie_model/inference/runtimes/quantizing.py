"""Fills a template with a reader's parameters, and quantizes its linear layers to int8. It imports no PyTorch."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx.helper import make_node

from qa4ie_model.inference.runtimes.templates import LINEAR_DOMAIN, PARAMETER_PREFIX
from qa4ie_model.preprocessing.batches import Arrays
from qa4ie_model.preprocessing.text import FloatArray

OUTLIER_RATIO = 4  # times as large as the other channels
SMOOTHING = 0.65  # the power of the excess that moves into the weights; chosen by the error of scores on dev documents
_RUNTIME_DOMAIN = "com.microsoft"

type Parameters = Mapping[str, FloatArray]  # by the names of the network's state


def compute_smoothing_scales(template: Path, parameters: Parameters, example: Arrays) -> dict[str, FloatArray]:
    """Returns a scale per input channel for each encoder layer with outlying channels, by the name of its weight.

    All channels share one int8 scale, so an outlier would leave the others few levels. The outliers are in the same
    channels for any text, so one `example` of the encoder's inputs shows them.
    """
    model = onnx.load(template)
    inputs_by_weight = {}

    def lower_to_float(node: onnx.NodeProto) -> Iterator[onnx.NodeProto]:
        (states, weight, bias), (output,) = node.input, node.output
        if weight.startswith(f"{PARAMETER_PREFIX}encoder."):
            inputs_by_weight[weight] = states
        yield make_node("Transpose", [weight], [f"{output}.weight"])
        yield make_node("MatMul", [states, f"{output}.weight"], [f"{output}.product"])
        yield make_node("Add", [f"{output}.product", bias], [output])

    _replace_linear_nodes(model, lower_to_float)
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in inputs_by_weight.values())
    options = _create_options(onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL)
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    feed = {value.name: array[None] for value, array in zip(model.graph.input, example, strict=False)}
    activations = session.run(list(inputs_by_weight.values()), feed | _select_parameters(model, parameters))
    peaks = (np.abs(states).max((0, 1)) for states in activations)
    excesses = (np.maximum(peak / max(np.quantile(peak, 0.98), 1e-12), 1) for peak in peaks)
    return {
        weight: (excess**SMOOTHING).astype(np.float32)
        for weight, excess in zip(inputs_by_weight, excesses, strict=True)
        if excess.max() > OUTLIER_RATIO
    }


def fill_template(
    template: Path, parameters: Parameters, smoothing_scales: Parameters, path: Path, *, seven_bits: bool
) -> None:
    """Writes the runnable graph to `path`. Its matrices go in a `.bin` file beside it, which sessions share."""
    model = onnx.load(template)
    constants = _select_parameters(model, parameters)

    def lower_to_int8(node: onnx.NodeProto) -> Iterator[onnx.NodeProto]:
        (states, weight, bias), (output,) = node.input, node.output
        matrix = constants[weight]
        if weight in smoothing_scales:
            matrix, constants[f"{weight}.shrink"] = matrix * smoothing_scales[weight], 1 / smoothing_scales[weight]
            yield make_node("Mul", [states, f"{weight}.shrink"], [states := f"{output}.smoothed"])
        names = [f"{weight}.{part}" for part in ("int8", "scale", "zero_point")]
        constants.update(zip(names, _quantize_matrix(matrix, 64 if seven_bits else 127), strict=True))
        yield make_node("DynamicQuantizeMatMul", [states, *names, bias], [output], domain=_RUNTIME_DOMAIN)

    _replace_linear_nodes(model, lower_to_int8)
    used_names = {name for node in model.graph.node for name in node.input}
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(array, name) for name, array in constants.items() if name in used_names
    )
    for value in [value for value in model.graph.input if value.name in constants]:
        model.graph.input.remove(value)

    # The next level would tie the file to this processor.
    options = _create_options(onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED)
    options.optimized_model_filepath = str(path)
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", f"{path.stem}.bin")
    options.add_session_config_entry("session.disable_prepacking", "1")
    # The fused kernel is ten times slower than its parts.
    onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )


def _quantize_matrix(matrix: FloatArray, max_level: int) -> Arrays:
    """matrix [outputs, inputs] -> its int8 transpose, and each output's scale and zero point"""
    scale = np.maximum(np.abs(matrix).max(1), 1e-12) / max_level
    return np.rint(matrix / scale[:, None]).astype(np.int8).T, scale, np.zeros(len(matrix), np.int8)


def _select_parameters(model: onnx.ModelProto, parameters: Parameters) -> dict[str, NDArray[Any]]:
    selected = {}
    for value in model.graph.input:
        if (name := value.name.removeprefix(PARAMETER_PREFIX)) != value.name:
            expected_shape = tuple(dimension.dim_value for dimension in value.type.tensor_type.shape.dim)
            if name not in parameters or parameters[name].shape != expected_shape:
                raise ValueError(f"the weights have no tensor {name} of shape {expected_shape}")
            selected[value.name] = parameters[name]
    return selected


def _replace_linear_nodes(model: onnx.ModelProto, lower: Callable[[onnx.NodeProto], Iterator[onnx.NodeProto]]) -> None:
    nodes = [new for node in model.graph.node for new in (lower(node) if node.domain == LINEAR_DOMAIN else [node])]
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    for opset in model.opset_import:
        opset.domain = _RUNTIME_DOMAIN if opset.domain == LINEAR_DOMAIN else opset.domain


def _create_options(level: onnxruntime.GraphOptimizationLevel) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.graph_optimization_level, options.intra_op_num_threads = 3, level, 1
    return options
