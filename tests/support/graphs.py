"""Small ONNX graphs such as users bring from other tools."""

from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper

OPENSOUNDSCAPE = Path(__file__).with_name("opensoundscape") / "loudness.onnx"


def graph_of(nodes, shape, outputs=("out",), **constants):
    graph = helper.make_graph(
        nodes,
        "user",
        [helper.make_tensor_value_info("audio", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def loudness(n_samples=16_000, over=0.05):
    """Its one logit is positive where the waveform's peak is `over`."""
    nodes = [
        helper.make_node("ReduceMax", ["audio"], ["peak"], axes=[1]),
        helper.make_node("Sub", ["peak", "over"], ["excess"]),
        helper.make_node("Mul", ["excess", "slope"], ["out"]),
    ]
    return graph_of(nodes, [None, n_samples], over=np.float32(over), slope=np.float32(100))
