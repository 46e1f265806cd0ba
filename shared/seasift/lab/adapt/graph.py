"""Sets new heads on a model's graph. The classes that get none keep their scores exactly."""

from collections.abc import Mapping, Sequence

import numpy as np
import onnx
from onnx import helper, numpy_helper

from seasift.lab.adapt.head import MAX_LOG_ODDS, Head


def with_heads(parent: bytes, classes: Sequence[str], heads: Mapping[str, Head]) -> bytes:
    """Add heads to a graph. Its scores are those of the parent's `classes` in order, then those of the new ones."""
    model = onnx.load_from_string(parent)
    graph, names = model.graph, list(heads)
    for node in graph.node:
        for values in (node.input, node.output):
            values[:] = ["adapt/parent" if value == "scores" else value for value in values]
    columns = [
        len(classes) + names.index(name) if name in heads else classes.index(name)
        for name in {**dict.fromkeys(classes), **heads}
    ]
    least = 1 / (1 + np.exp(MAX_LOG_ODDS))
    constants = {
        "least": np.float32(least),
        "most": np.float32(1 - least),
        "one": np.float32(1),
        "own": np.array([[name == other for name in names] for other in classes], np.float32),
        "weights": np.array([head.weights for head in heads.values()], np.float32).T,
        "biases": np.array([head.bias for head in heads.values()], np.float32),
        "columns": np.array(columns, np.int64),
    }
    graph.initializer.extend(
        numpy_helper.from_array(np.asarray(each), f"adapt/{name}") for name, each in constants.items()
    )
    steps: list[tuple[str, list[str], str, dict[str, int]]] = [
        ("Max", ["parent", "least"], "raised", {}),
        ("Min", ["raised", "most"], "yes", {}),
        ("Sub", ["one", "yes"], "no", {}),
        ("Div", ["yes", "no"], "odds", {}),
        ("Log", ["odds"], "log_odds", {}),
        ("MatMul", ["log_odds", "own"], "offsets", {}),
        ("Flatten", ["embedding"], "flat", {}),
        ("Gemm", ["flat", "weights", "biases"], "changes", {}),
        ("Add", ["offsets", "changes"], "sums", {}),
        ("Sigmoid", ["sums"], "adapted", {}),
        ("Concat", ["parent", "adapted"], "both", {"axis": 1}),
        ("Gather", ["both", "columns"], "scores", {"axis": 1}),
    ]
    for step, inputs, output, attributes in steps:
        *operands, result = [name if name in {"scores", "embedding"} else f"adapt/{name}" for name in (*inputs, output)]
        graph.node.append(helper.make_node(step, operands, [result], **attributes))  # type: ignore[arg-type]
    scores = next(each for each in graph.output if each.name == "scores")
    scores.CopyFrom(helper.make_tensor_value_info("scores", onnx.TensorProto.FLOAT, [None, len(columns)]))
    return bytes(model.SerializeToString())
