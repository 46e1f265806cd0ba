"""Ends a graph from elsewhere in the outputs that Seasift reads: `scores` from 0 to 1, and any `embedding`.

A step is added only where the graph needs it. A model's id is its hash, so one more step for every graph would make a
file that is imported again a new model, whose job reads all the audio again.
"""

from typing import Any

import numpy as np
import onnx
from onnx import helper

from seasift.acoustics.models.check_signal import check_frames
from seasift.acoustics.models.foreign_input import WaveformInput, integers_node, only_input
from seasift.acoustics.models.runtime import open_session
from seasift.core.errors import InvalidInputError
from seasift.schemas.model_description import Description

_PASSES_ON = {"Identity", "Reshape", "Squeeze", "Unsqueeze", "Flatten", "Cast"}
_WEIGHS = {"Gemm", "MatMul", "Conv", "ConvTranspose", "Einsum", "MatMulInteger", "ConvInteger"}
_ACTIVATIONS = {"Sigmoid", "Softmax"}
_SCORE_OUTPUTS = ("classifier", "scores")


def add_scores(
    model: onnx.ModelProto, waveform: WaveformInput, rate_hz: int, given: Description, *, is_opensoundscape: bool
) -> bool:
    """Leave the graph with only those outputs. True if its classes are exclusive."""
    graph = model.graph
    source = _scores_output(graph, given.output)
    kept = [each for each in graph.output if each.name == "embedding"]
    raw, *embedding = _try_graph(model, waveform, rate_hz, [source, *(each.name for each in kept)])
    _check_count(raw[0], source, given)
    last = _last_step(graph, source)
    step = _activation_step(graph, source, raw, given.activation, is_opensoundscape=is_opensoundscape)

    _rename(graph, "scores", "scores_as_exported")  # the name must be free
    value = "scores_as_exported" if source == "scores" else source
    if raw.dtype != np.float32:
        graph.node.append(helper.make_node("Cast", [value], ["seasift/float"], to=onnx.TensorProto.FLOAT))
        value = "seasift/float"
    if raw[0].shape[:1] != (1,):
        value = _as_batch_of_one(graph, value, "seasift/row")
    graph.node.append(helper.make_node("Flatten", [value], ["flat_"]))
    graph.node.append(helper.make_node(step, ["flat_"], ["seasift/all" if given.columns else "scores"]))
    if given.columns:  # after the activation, since a softmax weighs each score against all the others
        graph.node.append(integers_node("seasift/columns", [column - 1 for column in given.columns]))
        graph.node.append(helper.make_node("Gather", ["seasift/all", "seasift/columns"], ["scores"], axis=1))
    if embedding and embedding[0][0].shape[:1] != (1,):
        _rename(graph, "embedding", "seasift/embedding")
        _as_batch_of_one(graph, "seasift/embedding", "embedding")
        kept = [helper.make_tensor_value_info("embedding", kept[0].type.tensor_type.elem_type, [1, None])]
    del graph.output[:]
    graph.output.extend([helper.make_tensor_value_info("scores", onnx.TensorProto.FLOAT, [None, None]), *kept])
    return "Softmax" in {last, step}


def _scores_output(graph: onnx.GraphProto, named: str | None) -> str:
    outputs = [str(each.name) for each in graph.output]
    known = [name for name in _SCORE_OUTPUTS if name in outputs] or [name for name in outputs if name != "embedding"]
    source = named or (known[0] if len(known) == 1 else None)
    if source is None or source not in outputs:
        raise InvalidInputError(f"Say with --output which of these holds the scores: {', '.join(outputs)}.")
    return source


def _try_graph(model: onnx.ModelProto, waveform: WaveformInput, rate_hz: int, outputs: list[str]) -> list[Any]:
    """Each output as exported, stacked over the frames of the test signal."""
    session = open_session(model.SerializeToString())
    batches = [frame.reshape(1, *waveform.shape) for frame in check_frames(waveform.n_samples, rate_hz)]
    try:
        found = [session.run(outputs, {waveform.name: batch}) for batch in batches]
        return [np.stack(values) for values in zip(*found, strict=True)]
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise InvalidInputError(f"The model fails on the test signal: {error}") from error


def _check_count(raw: Any, source: str, given: Description) -> None:
    if raw.dtype.kind != "f":
        raise InvalidInputError(f"The output {source!r} holds {raw.dtype}, not scores. Name another with --output.")
    if sum(size > 1 for size in raw.shape) > 1:
        raise InvalidInputError(
            f"The output {source!r} is shaped {list(raw.shape)}, but a frame needs one score for each class. If it has "
            "scores for several times, export the model to give their highest."
        )
    if given.columns and max(given.columns) > raw.size:
        raise InvalidInputError(f"The model gives {raw.size:,} scores, so it has no column {max(given.columns):,}.")
    if not given.columns and raw.size != len(given.classes):
        raise InvalidInputError(
            f"The number of scores in the output {source!r} is {raw.size:,}, and of classes {len(given.classes)}. "
            "Name each score with --class, or choose some with --column."
        )


def _activation_step(
    graph: onnx.GraphProto, source: str, raw: Any, activation: str | None, *, is_opensoundscape: bool
) -> str:
    """The operator that turns the output into scores. One that would make them meaningless is refused."""
    last = _last_step(graph, source)
    if last in _ACTIVATIONS:
        if activation not in {None, "none", last.lower()}:
            raise InvalidInputError(f"The model already ends in a {last.lower()}. Leave out the activation.")
        return "Identity"
    if last == "LogSoftmax":
        if activation not in {None, "softmax"}:
            raise InvalidInputError("The model ends in a log softmax. Leave out the activation.")
        return "Softmax"
    if activation is None and not is_opensoundscape:
        raise InvalidInputError(
            f"The output {source!r} may hold logits or scores. Give --activation: sigmoid or softmax for logits, "
            "none for scores from 0 to 1."
        )
    is_bounded = not ((raw < 0) | (raw > 1)).any()
    if activation == "none":
        if not is_bounded:
            raise InvalidInputError(
                f"The output {source!r} runs from {np.nanmin(raw):.3g} to {np.nanmax(raw):.3g}, and scores run from 0 "
                "to 1. For logits, give --activation sigmoid or softmax."
            )
        return "Identity"
    if is_bounded and _follows_activation(graph, source):  # a second sigmoid would put every score over 0.5
        raise InvalidInputError(f"The output {source!r} already holds scores from 0 to 1. Give --activation none.")
    if activation == "softmax" and raw[0].size == 1:
        raise InvalidInputError("A softmax of one score is always 1. Give --activation sigmoid.")
    # OpenSoundscape's networks give logits, and score each class by itself unless told otherwise.
    return "Softmax" if activation == "softmax" else "Sigmoid"


def _last_step(graph: onnx.GraphProto, value: str) -> str:
    for node in reversed(graph.node):
        if value in node.output:
            if node.op_type not in _PASSES_ON:
                return str(node.op_type)
            value = node.input[0]
    return ""


def _follows_activation(graph: onnx.GraphProto, value: str) -> bool:
    """Whether a sigmoid or softmax lies between the last weights and this value, as before a clamp or a pooling."""
    wanted = {value}
    for node in reversed(graph.node):
        if wanted.intersection(node.output) and node.op_type not in {*_WEIGHS, "Shape"}:
            if node.op_type in _ACTIVATIONS:
                return True
            wanted.update(node.input)
    return False


def _rename(graph: onnx.GraphProto, old: str, new: str) -> None:
    for node in graph.node:
        for names in (node.input, node.output):
            names[:] = [new if name == old else name for name in names]


def _as_batch_of_one(graph: onnx.GraphProto, value: str, name: str) -> str:
    """Give an output the batch axis that it lacks. The graph then takes one frame at a time."""
    only_input(graph).type.tensor_type.shape.dim[0].dim_value = 1
    graph.node.append(integers_node(f"{name}/shape", [1, -1]))
    graph.node.append(helper.make_node("Reshape", [value, f"{name}/shape"], [name]))
    return name
