from dataclasses import replace

import numpy as np
import pytest

from seasift.acoustics.models.files import default_model_bytes
from seasift.acoustics.models.model import Model
from seasift.acoustics.scoring import score_segment
from seasift.core.errors import InvalidInputError
from tests.support.default_model import default_model, sea
from tests.support.processes import seasift
from tests.support.scenes import scene


def test_batches_give_the_same_scores_and_probes_as_single_frames():
    audio = sea(20, events=[("tonal", 3, 3), ("clicks", 15, 3)])
    audio[6 * 48_000 : 9 * 48_000] = 0

    def heard(batch):
        calls = []
        model = replace(default_model(), batch=batch)
        scored = score_segment(model, [audio], 48_000, lambda index, frame, _: calls.append((index, frame[0])))
        return scored.scores, calls

    (single, calls), (batched, batched_calls) = heard(1), heard(4)
    np.testing.assert_allclose(batched, single, atol=1e-5)
    assert [index for index, _ in calls] == [0, 1, 3, 4, 5, 6]
    assert batched_calls == calls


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
