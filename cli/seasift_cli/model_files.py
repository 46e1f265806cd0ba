"""Opens the model that a command is given: the default, a file, or one that is stored."""

from pathlib import Path
from typing import TYPE_CHECKING

from seasift.acoustics.models.checking import CheckedModel, check_model
from seasift.acoustics.models.files import default_model_bytes, read_model_file
from seasift.schemas.model_description import Description
from seasift.store.catalogue import find_model, is_default
from seasift_cli.connection import connect, has_workspace, settings_for

if TYPE_CHECKING:
    from seasift.acoustics.models.model import Model

MODEL_HELP = "An .onnx file, a stored model's id or name, or `default`."


def is_file(model: str) -> bool:
    return model.lower().endswith(".onnx") or Path(model).is_file()


def check_model_file(path: Path | str, description: Description | None = None) -> CheckedModel:
    return check_model(read_model_file(path), description, file=Path(path))


def open_model(model: str, workspace: Path | None) -> "Model":
    from seasift.acoustics.models.model import Model

    settings = settings_for(workspace)
    if is_default(model):
        return Model.load(default_model_bytes(), settings.provider)
    if is_file(model) or not (settings.database_url or has_workspace(settings)):
        return Model.load(check_model_file(model).onnx, settings.provider)
    with connect(settings) as database, database() as session:
        onnx = find_model(session, model).onnx
    return Model.load(onnx, settings.provider)
