import pytest

from seasift.acoustics.models.files import default_model_bytes
from seasift.acoustics.models.model import Model
from seasift.core.errors import InvalidInputError
from tests.support.default_model import default_model
from tests.support.processes import seasift
from tests.support.scenes import scene


def test_a_provider_that_is_not_installed_stops_the_command(tmp_path):
    env = {"SEASIFT_PROVIDER": "NoSuchExecutionProvider"}
    assert "has only" in seasift("score", scene(tmp_path / "a.wav"), env=env, status=1).stderr


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_provider_that_falls_back_in_silence_is_an_error(monkeypatch):
    default_model()
    import onnxruntime

    # A GPU build lists CUDA whether or not it can start. The runtime's own fallback does the rest.
    listed = ["CUDAExecutionProvider", *onnxruntime.get_available_providers()]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: listed)
    with pytest.raises(InvalidInputError, match="fell back to CPU"):
        Model.load(default_model_bytes(), "CUDAExecutionProvider")
