import hashlib
import json
import os
import subprocess
import sys

import numpy as np
import onnx
import pytest

from seasift.acoustics.frontends import relative
from seasift.acoustics.models.files import MAX_MODEL_BYTES, default_model_bytes, read_model_file
from seasift.acoustics.models.model import Model
from seasift.core.errors import InvalidInputError
from seasift.schemas.cards import CARD_KEY, Card
from tests.support.default_model import default_model, sea


def with_metadata(metadata):
    proto = onnx.load_from_string(default_model_bytes())
    onnx.helper.set_model_props(proto, metadata)
    return proto.SerializeToString()


def test_the_shipped_model_is_small_and_names_itself():
    model, data = default_model(), default_model_bytes()
    assert len(data) < 5_000_000
    assert model.sha256 == hashlib.sha256(data).hexdigest()
    assert model.card.class_names == ("tonal", "clicks", "vessel")
    assert Card.model_validate_json(model.card.model_dump_json()) == model.card
    assert model.run(sea(3), 48_000, "embedding").shape == (1840,)


@pytest.mark.parametrize("data", [b"", b"not a model", default_model_bytes()[:5000]], ids=["empty", "text", "cut"])
def test_other_bytes_are_refused(data):
    with pytest.raises(InvalidInputError, match="not a usable"):
        Model.load(data)


def test_a_graph_without_a_card_is_refused():
    with pytest.raises(InvalidInputError, match="metadata"):
        Model.load(with_metadata({}))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"hop_s": 0}, "hop_s"),
        ({"frame_s": 2}, "frames of 3 s"),
        ({"front_end": {"name": "relative", "version": 99}}, "version 99"),
        ({"classes": [{"name": "a", "threshold": 0.5, "min_rate_hz": 1}]}, "each of its 1 classes"),
        ({"classes": [{"name": "a", "threshold": 0.5, "min_rate_hz": 1}] * 3}, "same name"),
        ({"check_scores": []}, "test signal"),
    ],
)
def test_a_wrong_card_is_refused_with_its_cause(change, cause):
    card = default_model().card.model_dump() | change
    with pytest.raises(InvalidInputError, match=cause):
        Model.load(with_metadata({CARD_KEY: json.dumps(card)}))


def test_a_changed_front_end_is_noticed(monkeypatch):
    monkeypatch.setattr(relative, "RANGE_DB", 47)
    with pytest.raises(InvalidInputError, match="test signal"):
        Model.load(default_model_bytes())


def test_rounding_differences_pass_the_check(monkeypatch):
    exact, rng = relative._views, np.random.default_rng(0)
    errors = rng.normal(1, 1e-5, 144_000).astype(np.float32)
    monkeypatch.setattr(relative, "_views", lambda spectra, *rest: exact([bins * errors for bins in spectra], *rest))
    assert Model.load(default_model_bytes()).card == default_model().card


def test_weights_in_an_outside_file_are_not_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(onnx.load_from_string(default_model_bytes()), "m.onnx", save_as_external_data=True, location="w.bin")
    with pytest.raises(InvalidInputError, match="self-contained"):
        Model.load(read_model_file("m.onnx"))


def test_a_missing_or_huge_file_is_refused(tmp_path):
    path = tmp_path / "model.onnx"
    with pytest.raises(InvalidInputError, match="no model file"):
        read_model_file(path)
    path.touch()
    os.truncate(path, MAX_MODEL_BYTES + 1)
    with pytest.raises(InvalidInputError, match="limit"):
        read_model_file(path)


def test_scoring_imports_nothing_heavy():
    script = """
import sys
import seasift.schemas.cards, seasift.acoustics.models.files, seasift.acoustics.models.framing
assert not {"scipy", "onnxruntime"} & set(sys.modules)
import seasift.acoustics.scoring
seasift.acoustics.models.model.Model.load(seasift.acoustics.models.files.default_model_bytes())
assert not {"torch", "onnx", "sqlalchemy", "scipy.signal", "scipy.stats"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
