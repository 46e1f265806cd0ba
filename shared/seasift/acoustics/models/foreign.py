"""Turns a graph from elsewhere that takes a waveform, such as an OpenSoundscape export, into a model file."""

import json
import re
import unicodedata

import onnx
from onnx import helper
from pydantic import ValidationError

from seasift.acoustics.models.stamp import with_card
from seasift.core.errors import InvalidInputError
from seasift.core.fields import explain_faults
from seasift.schemas.cards import MAX_CLASSES, Card, ClassCard, FrontEndCard
from seasift.schemas.model_description import Description

_PASSES_ON = {"Identity", "Reshape", "Squeeze", "Unsqueeze", "Flatten", "Cast"}
_SCORE_OUTPUTS = ("classifier", "scores")


def adopt(model: onnx.ModelProto, given: Description) -> bytes:
    graph, metadata = model.graph, {each.key: each.value for each in model.metadata_props}
    try:
        rate_hz = given.rate_hz or round(float(metadata.get("sample_rate", 0)))
        frame_s = given.frame_s or float(metadata.get("sample_duration", 0))
        names = given.classes or [str(name) for name in json.loads(metadata.get("classes", "[]"))]
    except (ValueError, TypeError, OverflowError) as error:
        raise InvalidInputError(f"The model's metadata cannot be read: {error}.") from None
    name, shape = _waveform_input(graph)
    if not (rate_hz > 0 and names):
        raise InvalidInputError(
            "The model has no Seasift card, and does not state its sample rate and classes. Register it with "
            "`seasift models add FILE --rate-hz RATE --class NAME,NAME`."
        )
    if len(names) > MAX_CLASSES:
        raise InvalidInputError(f"The model has {len(names):,} classes; the limit is {MAX_CLASSES}.")
    if not shape[-1]:
        if not frame_s > 0:
            raise InvalidInputError("The model takes a waveform of any length. Give its frame_s.")
        shape[-1] = round(frame_s * rate_hz)
    if frame_s and abs(frame_s * rate_hz - shape[-1]) > 1:
        raise InvalidInputError(f"The model takes {shape[-1]:,} samples, which is not {frame_s:g} s at {rate_hz} Hz.")
    exclusive = _add_scores(graph, given, is_opensoundscape="sample_duration" in metadata)
    rules = {"threshold": given.threshold or 0.5, "min_rate_hz": given.min_rate_hz or int(0.9 * rate_hz)}
    try:
        card = Card(
            name=given.name or "imported",
            description="Made outside Seasift. It takes a waveform.",
            front_end=FrontEndCard(name="waveform", version=1, parameters={"input": name, "shape": tuple(shape)}),
            rate_hz=rate_hz,
            frame_s=shape[-1] / rate_hz,
            hop_s=given.hop_s or shape[-1] / rate_hz,
            exclusive=exclusive,
            gain_sensitive=True,
            classes=tuple(ClassCard.model_validate({"name": _class_name(each)} | rules) for each in names),
        )
    except ValidationError as error:
        raise InvalidInputError(f"The model cannot be used so: {explain_faults(error.errors())}.") from None
    return with_card(model.SerializeToString(), card)


def _waveform_input(graph: onnx.GraphProto) -> tuple[str, list[int]]:
    """Its name, and its shape without the batch axis; a length of 0 is open."""
    weights = {each.name for each in graph.initializer}
    inputs = [each for each in graph.input if each.name not in weights]
    if len(inputs) != 1:
        raise InvalidInputError(f"The model has {len(inputs)} inputs. It must have one: a waveform.")
    tensor = inputs[0].type.tensor_type
    sizes = [each.dim_value for each in tensor.shape.dim]
    if tensor.elem_type != onnx.TensorProto.FLOAT or len(sizes) not in {2, 3} or max(sizes[:-1]) > 1:
        raise InvalidInputError(
            f"The model's input is {helper.printable_type(inputs[0].type)}, which is not a waveform. It must be "
            "FLOAT, shaped [batch, samples] or [batch, 1, samples]: export it with its spectrogram inside."
        )
    return inputs[0].name, [*[1] * (len(sizes) - 2), max(0, sizes[-1])]


def _add_scores(graph: onnx.GraphProto, given: Description, *, is_opensoundscape: bool) -> bool:
    """Leave the graph with the outputs `scores` and, if it has one, `embedding`. True if its classes are exclusive."""
    outputs = [each.name for each in graph.output]
    known = [name for name in _SCORE_OUTPUTS if name in outputs] or [name for name in outputs if name != "embedding"]
    source = given.output or (known[0] if len(known) == 1 else None)
    if source is None or source not in outputs:
        raise InvalidInputError(f"Say which output holds the scores, as `output`: {', '.join(outputs)}.")
    last = _last_step(graph, source)
    activation = given.activation
    if last in {"Sigmoid", "Softmax"}:
        if activation not in {None, "none", last.lower()}:
            raise InvalidInputError(f"The model already ends in a {last.lower()}. Leave out the activation.")
        activation = "none"
    elif activation is None and is_opensoundscape:
        activation = "sigmoid"  # its networks give logits, and score each class by itself unless told otherwise
    elif activation is None:
        raise InvalidInputError(
            f"The output {source!r} may hold logits or scores. Give the activation: sigmoid or softmax for logits, "
            "none for scores from 0 to 1."
        )
    for node in graph.node:  # the name must be free
        for names in (node.input, node.output):
            names[:] = ["scores_as_exported" if name == "scores" else name for name in names]
    step = {"none": "Identity", "sigmoid": "Sigmoid", "softmax": "Softmax"}[activation]
    graph.node.append(helper.make_node("Flatten", ["scores_as_exported" if source == "scores" else source], ["flat_"]))
    graph.node.append(helper.make_node(step, ["flat_"], ["scores"]))
    kept = [each for each in graph.output if each.name == "embedding"]
    del graph.output[:]
    graph.output.extend([helper.make_tensor_value_info("scores", onnx.TensorProto.FLOAT, [None, None]), *kept])
    return "Softmax" in {last, step}


def _last_step(graph: onnx.GraphProto, value: str) -> str | None:
    for node in reversed(graph.node):
        if value in node.output:
            if node.op_type not in _PASSES_ON:
                return str(node.op_type)
            value = node.input[0]
    return None


def _class_name(name: str) -> str:
    """`Tursiops truncatus` becomes `tursiops_truncatus`, and `0` becomes `class_0`."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    plain = re.sub(r"[^a-z0-9-]+", "_", plain).strip("_-")
    return (plain if plain[:1].isalpha() else f"class_{plain}")[:40]
