"""Finds how a graph from elsewhere takes its waveform, and gives it a batch axis if it has none."""

from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from seasift.core.errors import InvalidInputError

_SHORTEST_WAVEFORM = 1000  # samples; an axis of a spectrogram is seldom as long


class WaveformInput(NamedTuple):
    name: str
    n_samples: int  # 0 where the graph takes any length
    is_sample_axis: tuple[bool, ...]  # for each axis after the batch's; any other is a single channel

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.n_samples if is_samples else 1 for is_samples in self.is_sample_axis)


def waveform_input(graph: onnx.GraphProto) -> WaveformInput:
    value = only_input(graph)
    tensor = value.type.tensor_type
    sizes = [max(0, each.dim_value) for each in tensor.shape.dim]  # 0 is open
    if tensor.elem_type == onnx.TensorProto.FLOAT:
        match sizes:
            case [n_samples]:
                _add_batch_axis(graph, value, n_samples)
                return WaveformInput(value.name, n_samples, (True,))
            case [0 | 1, n_samples]:
                return WaveformInput(value.name, n_samples, (True,))
            case [0 | 1, n_samples, 1]:
                return WaveformInput(value.name, n_samples, (True, False))
            case [0 | 1, 0 | 1, n_samples]:
                return WaveformInput(value.name, n_samples, (False, True))
            case [batch, n_samples] | [batch, 1, n_samples] | [batch, n_samples, 1] if n_samples >= _SHORTEST_WAVEFORM:
                raise InvalidInputError(
                    f"The model takes exactly {batch} waveforms at once. Export it again with an example that holds "
                    "one, or with a free batch axis."
                )
    raise InvalidInputError(
        f"The model's input is {helper.printable_type(value.type)}. Seasift gives a model one channel's waveform, as "
        "FLOAT shaped [batch, samples]. Export it to take that, with its spectrogram inside."
    )


def only_input(graph: onnx.GraphProto) -> onnx.ValueInfoProto:
    weights = {each.name for each in graph.initializer}
    inputs = [each for each in graph.input if each.name not in weights]
    if len(inputs) != 1:
        raise InvalidInputError(f"The model has {len(inputs)} inputs. It must have one: a waveform.")
    found: onnx.ValueInfoProto = inputs[0]
    return found


def integers_node(name: str, values: list[int]) -> onnx.NodeProto:
    return helper.make_node("Constant", [], [name], value=numpy_helper.from_array(np.array(values, np.int64)))


def _add_batch_axis(graph: onnx.GraphProto, value: onnx.ValueInfoProto, n_samples: int) -> None:
    graph.node.insert(0, integers_node("seasift/one_axis", [-1]))
    graph.node.insert(1, helper.make_node("Reshape", ["seasift/batch", "seasift/one_axis"], [value.name]))
    value.CopyFrom(helper.make_tensor_value_info("seasift/batch", onnx.TensorProto.FLOAT, [1, n_samples or None]))
