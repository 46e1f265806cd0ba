"""Writes a trained network as an ONNX graph with the outputs `scores` and `embedding`."""

import io
import warnings
from collections.abc import Mapping

import torch
from torch import nn


def export_graph(scorer: nn.Module, shapes: Mapping[str, tuple[int, ...]], *, keep_names: bool = False) -> bytes:
    """`scorer` takes a batch of each of `shapes`, in order, and gives both outputs. It is left on the CPU.

    With `keep_names` no weights are merged; ONNX Runtime then merges them as it opens the file.
    """
    file, outputs = io.BytesIO(), ["scores", "embedding"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # the newer exporter needs further packages
        torch.onnx.export(
            scorer.cpu().eval(),
            tuple(torch.zeros(1, *shape) for shape in shapes.values()),
            file,  # type: ignore[arg-type]
            input_names=list(shapes),
            output_names=outputs,
            dynamic_axes={name: {0: "frames"} for name in [*shapes, *outputs]},
            opset_version=17,
            do_constant_folding=not keep_names,
            dynamo=False,
        )
    return file.getvalue()
