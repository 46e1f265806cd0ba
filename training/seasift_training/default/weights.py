"""A model file of this recipe holds all the network's weights by name, so that training can go on from it."""

from collections.abc import Container, Iterable
from itertools import product

import onnx
import torch
from onnx import numpy_helper

from seasift.acoustics.frontends import relative
from seasift.core.errors import InvalidInputError
from seasift_training.default.network import Network, Scorer
from seasift_training.export import export_graph

_PREFIX = "network."
_CALIBRATION = ("slopes", "offsets")


def graph_of(network: Network) -> bytes:
    """The heads that only training uses go along as weights that no node reads."""
    proto = onnx.load_from_string(export_graph(Scorer(network), relative.SHAPES, keep_names=True))
    held = {each.name for each in proto.graph.initializer}
    proto.graph.initializer.extend(
        numpy_helper.from_array(values.numpy(), _PREFIX + name)
        for name, values in network.state_dict().items()
        if _PREFIX + name not in held and name.startswith(("source_head", "mark_heads"))
    )
    return bytes(proto.SerializeToString())


def start_from(network: Network, model: bytes, *, keep_calibration_of: Iterable[int] = ()) -> None:
    """All but the heads of classes that it lacks, and its calibration outside the given columns."""
    graph = onnx.load_from_string(model).graph
    stored = {each.name: each for each in graph.initializer}
    # The exporter writes equal weights once.
    stored |= {node.output[0]: stored[node.input[0]] for node in graph.node if _is_copy(node, stored)}
    if _PREFIX + "source_head.weight" not in stored:
        raise InvalidInputError("Training can go on only from a model that the default recipe of `seasift train` made.")
    with torch.no_grad():
        for name, values in network.state_dict().items():
            if not (name in _CALIBRATION or name.startswith("own_heads") or name.endswith("num_batches_tracked")):
                values.copy_(torch.tensor(numpy_helper.to_array(stored[_PREFIX + name])))
        for column, name in product(keep_calibration_of, _CALIBRATION):
            getattr(network, name)[column] = float(numpy_helper.to_array(stored[_PREFIX + name])[column])


def _is_copy(node: onnx.NodeProto, weights: Container[str]) -> bool:
    return node.op_type == "Identity" and node.input[0] in weights
