"""The child process of a model's trial. It reads a description and a file, and writes the card and the file."""

import json
import resource
import sys

import onnx
from google.protobuf.message import DecodeError
from onnx.external_data_helper import ExternalDataInfo, uses_external_data

from seasift.acoustics.models.checking import MAX_MEMORY_BYTES, MAX_SECONDS, REFUSED, require_within_limit
from seasift.acoustics.models.foreign import adopt
from seasift.acoustics.models.model import Model
from seasift.core.errors import InvalidInputError
from seasift.schemas.cards import CARD_KEY
from seasift.schemas.model_description import Description


def ensure_card(data: bytes, description: Description, unnamed: str, folder: str | None = None) -> bytes:
    try:
        model = onnx.load_from_string(data)
    except DecodeError:
        model = onnx.ModelProto()
    if not model.graph.node:
        raise InvalidInputError("This is not an ONNX model, or it is cut short. Export the model as .onnx again.")
    if any(map(uses_external_data, model.graph.initializer)):
        data = _as_one_file(model, folder)
    if all(each.key != CARD_KEY for each in model.metadata_props):
        return adopt(model, description.model_copy(update={"name": description.name or unnamed}))
    if description.is_given:
        raise InvalidInputError("This model has its own card, so it takes no name, rate, classes or other description.")
    return data


def _as_one_file(model: onnx.ModelProto, folder: str | None) -> bytes:
    """Take in the weights that torch, by default, writes beside the graph. ONNX reads none from outside `folder`."""
    if folder is None:
        raise InvalidInputError(
            "The model refers to weights in other files. Add it with `seasift models add`, or save it as one file: "
            "onnx.save(onnx.load(FILE), NEW_FILE)."
        )
    try:
        outside = [ExternalDataInfo(each) for each in model.graph.initializer if uses_external_data(each)]
        require_within_limit(sum(each.length or 0 for each in outside))
        onnx.load_external_data_for_model(model, folder)
    except (OSError, ValueError, onnx.checker.ValidationError) as error:
        raise InvalidInputError(
            f"The model keeps weights in another file, which must lie beside it, whole and not as a link: {error}"
        ) from None
    require_within_limit(model.ByteSize())
    return bytes(model.SerializeToString())


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))  # should its parent be killed
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    given = Description.model_validate_json(sys.stdin.buffer.readline())
    fallback_name, weights_folder = json.loads(sys.stdin.buffer.readline())
    try:
        file = ensure_card(sys.stdin.buffer.read(), given, fallback_name, weights_folder)
        sys.stdout.buffer.write(Model.load(file).card.model_dump_json().encode() + b"\n" + file)
    except InvalidInputError as error:
        sys.stdout.buffer.write(str(error).encode(errors="replace"))
        sys.exit(REFUSED)
