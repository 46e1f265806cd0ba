"""The child process of a model's trial. It reads a description and a file, and writes the card and the file."""

import json
import resource
import sys

import onnx
from google.protobuf.message import DecodeError

from seasift.acoustics.models.checking import MAX_MEMORY_BYTES, MAX_SECONDS, REFUSED
from seasift.acoustics.models.foreign import adopt
from seasift.acoustics.models.model import Model
from seasift.core.errors import InvalidInputError
from seasift.schemas.cards import CARD_KEY
from seasift.schemas.model_description import Description


def ensure_card(data: bytes, description: Description, unnamed: str) -> bytes:
    try:
        model = onnx.load_from_string(data)
    except DecodeError:
        model = onnx.ModelProto()
    if not model.graph.node:
        raise InvalidInputError("This is not an ONNX model, or it is cut short. Export the model as .onnx again.")
    if any(each.data_location == onnx.TensorProto.EXTERNAL for each in model.graph.initializer):
        raise InvalidInputError(
            "The model refers to weights in other files. Save it as one file: onnx.save(onnx.load(FILE), NEW_FILE)."
        )
    if all(each.key != CARD_KEY for each in model.metadata_props):
        return adopt(model, description.model_copy(update={"name": description.name or unnamed}))
    if description.is_given:
        raise InvalidInputError("This model has its own card, so it takes no name, rate, classes or other description.")
    return data


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))  # should its parent be killed
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    given = Description.model_validate_json(sys.stdin.buffer.readline())
    fallback_name = json.loads(sys.stdin.buffer.readline())
    try:
        file = ensure_card(sys.stdin.buffer.read(), given, fallback_name)
        sys.stdout.buffer.write(Model.load(file).card.model_dump_json().encode() + b"\n" + file)
    except InvalidInputError as error:
        sys.stdout.buffer.write(str(error).encode(errors="replace"))
        sys.exit(REFUSED)
