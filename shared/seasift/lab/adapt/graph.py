"""Sets new heads on a model's graph. The classes that get none keep their scores exactly."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from seasift.acoustics.codes.heads import MAX_LOG_ODDS
from seasift.acoustics.codes.projection import CODE_LENGTH, Projection
from seasift.lab.adapt.head import Head
from seasift.schemas.cards import CODE_BYTES, HeadCard


class _Builder:
    """Appends nodes to a graph, whose own `scores` become `parent`."""

    def __init__(self, parent: bytes) -> None:
        self.model = onnx.load_from_string(parent)
        self.graph, self.parent = self.model.graph, "adapt/parent"
        for node in self.graph.node:
            for values in (node.input, node.output):
                values[:] = [self.parent if value == "scores" else value for value in values]

    def add(self, step: str, *operands: Any, output: str = "", **attributes: Any) -> str:
        """An operand is the name of a value, or a constant. Returns the name of the result."""
        names = [each if isinstance(each, str) else self._constant(np.asarray(each)) for each in operands]
        output = output or f"adapt/{step}{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(step, names, [output], **attributes))
        return output

    def _constant(self, values: Any) -> str:
        name = f"adapt/constant{len(self.graph.initializer)}"
        values = values if values.dtype == np.int64 else values.astype(np.float32)
        self.graph.initializer.append(numpy_helper.from_array(values, name))
        return name

    def finish(self, classes: Sequence[str], changes: Mapping[str, str]) -> bytes:
        """`changes` has each head's log odds. They are added to the parent's, where it has that class."""
        least, adapted = 1 / (1 + np.exp(MAX_LOG_ODDS)), []
        for name, log_odds in changes.items():
            if name in classes:
                own = self.add("Gather", self.parent, [classes.index(name)], axis=1)
                yes = self.add("Min", self.add("Max", own, least), 1 - least)
                log_odds = self.add("Add", log_odds, self.add("Log", self.add("Div", yes, self.add("Sub", 1.0, yes))))
            adapted.append(self.add("Sigmoid", log_odds))
        columns = {name: column for column, name in enumerate([*classes, *changes])}
        both = self.add("Concat", self.parent, *adapted, axis=1)
        self.add("Gather", both, list(columns.values()), output="scores", axis=1)
        scores = next(each for each in self.graph.output if each.name == "scores")
        scores.CopyFrom(helper.make_tensor_value_info("scores", onnx.TensorProto.FLOAT, [None, len(columns)]))
        return bytes(self.model.SerializeToString())


def with_code_heads(
    parent: bytes, classes: Sequence[str], projection: Projection, heads: Mapping[str, HeadCard | Head]
) -> bytes:
    """Add heads: a `HeadCard` reads the frame's code, rounded as it is stored, and a `Head` the whole embedding.

    The scores are those of the parent's `classes` in order, then those of the new ones.
    """
    graph = _Builder(parent)
    embedding = graph.add("Flatten", "embedding")
    point = graph.add("Gemm", embedding, projection.axes, projection.shift)
    length = graph.add("Sqrt", graph.add("MatMul", graph.add("Mul", point, point), np.ones((CODE_BYTES, 1))))
    scaled = graph.add("Mul", point, graph.add("Div", float(CODE_LENGTH), graph.add("Add", length, 1e-12)))
    code = graph.add("Floor", graph.add("Add", scaled, 0.5))  # older graphs have no Round
    changes = {
        name: graph.add("Gemm", embedding, np.asarray(head.weights)[:, None], [float(head.bias)])
        if isinstance(head, Head)
        else graph.add("Gemm", code, np.array(head.weights)[:, None], [head.bias])
        for name, head in heads.items()
    }
    return graph.finish(classes, changes)
