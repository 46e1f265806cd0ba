"""Models from elsewhere: tried in a child process, given a card, and run as jobs."""

import json

import numpy as np
import onnx
import pytest
from onnx import helper
from scipy.special import expit, softmax

from seasift.acoustics.frontends.frame import Frame
from seasift.acoustics.models.checking import check_model
from seasift.acoustics.models.checking_process import ensure_card
from seasift.acoustics.models.files import default_model_bytes
from seasift.acoustics.models.foreign import adopt
from seasift.acoustics.models.model import Model
from seasift.acoustics.scoring import score_segment
from seasift.core.errors import InvalidInputError
from seasift.schemas.model_description import Description
from tests.support.audio_files import wav_bytes, write
from tests.support.graphs import OPENSOUNDSCAPE, graph_of, loudness
from tests.support.scenes import other_model

BANG = {"rate_hz": 16_000, "class": "Bang", "activation": "sigmoid"}
RAMP = BANG | {"class": "a,b,c"}
FRAME = np.linspace(-0.1, 0.4, 16_000, dtype=np.float32)
SLOPES = np.float32([[-3, 1, 5]])
LOGITS = FRAME.max() * SLOPES[0]


def ramp(*steps, shape=(None, 16_000)):
    """Three logits that grow with the waveform's peak, then `steps`: each an operator and its further inputs."""
    steps = [("ReduceMax", []), ("Reshape", ["one_row"]), ("MatMul", ["slopes"]), *steps]
    names = ["audio", *(f"step{n}" for n in range(1, len(steps))), "out"]
    nodes = [helper.make_node(step, [names[n], *more], [names[n + 1]]) for n, (step, more) in enumerate(steps)]
    constants = {"most": np.float32(0.99), "times": np.ones((2, 1, 1), np.float32), "double": 0.0}
    model = graph_of(nodes, list(shape), one_row=[1, 1], slopes=SLOPES, **constants)
    model.graph.output[0].ClearField("type")
    return model


def described(**fields):
    return Description.model_validate(fields)


def add(bench, data, **parameters):
    return bench.http.post("/models", content=data, params=parameters)


def bangs(bench, *times_s, peak=0.5, duration_s=120):
    audio = np.random.default_rng(0).uniform(-1e-3, 1e-3, duration_s * 16_000)
    audio[[round(time_s * 16_000) for time_s in times_s]] = peak
    write(bench.folder / "a_20240101_100000.wav", wav_bytes(audio, 16_000))


def test_an_opensoundscape_export_gives_opensoundscapes_own_scores():
    model = Model.load(check_model(OPENSOUNDSCAPE.read_bytes()).onnx)
    assert (model.card.class_names, model.card.frame_s) == (("tursiops_truncatus", "boat"), 2)
    noise = (np.random.RandomState(0).uniform(-1, 1, (3, 64_000)) * [[0.001], [0.03], [0.9]]).astype(np.float32)
    expected = json.loads(OPENSOUNDSCAPE.with_name("expected.json").read_text())
    assert np.ptp(expected, axis=0).max() > 0.01
    np.testing.assert_allclose(score_segment(model, [noise.ravel()], 32_000).scores, expected, atol=1e-4)
    assert model.run(noise[0], 32_000, "embedding").shape == (4,)


def test_a_class_that_an_export_states_is_chosen_by_its_name():
    whole, *parts = (
        Model.load(adopt(onnx.load(OPENSOUNDSCAPE), described(**fields)))
        for fields in ({}, {"class": "Boat,Tursiops truncatus"}, {"column": "2,1"})
    )
    frame = np.resize(FRAME, 64_000)
    dolphin, boat = whole.run(frame, 32_000)
    assert abs(dolphin - boat) > 0.01
    for part in parts:
        assert dict(zip(part.card.class_names, part.run(frame, 32_000), strict=True)) == {
            "boat": boat,
            "tursiops_truncatus": dolphin,
        }


@pytest.mark.parametrize(
    ("model", "fields", "expected"),
    [
        (ramp(shape=[16_000]), {}, expit(LOGITS)),
        (ramp(shape=[None, 16_000, 1]), {}, expit(LOGITS)),
        (ramp(shape=[None, None, 1]), {"frame_s": 1}, expit(LOGITS)),
        (ramp(("Squeeze", [])), {}, expit(LOGITS)),
        (ramp(("CastLike", ["double"])), {}, expit(LOGITS)),
        (ramp(("LogSoftmax", [])), {"activation": None}, softmax(LOGITS)),
        (ramp(("Sigmoid", []), ("Min", ["most"])), {"activation": "none"}, expit(LOGITS)),
        (ramp(("Abs", []), ("Min", ["most"])), {}, expit(np.minimum(abs(LOGITS), 0.99))),
        (ramp(), {"class": "c,a", "column": "3,1", "activation": "softmax"}, softmax(LOGITS)[[2, 0]]),
    ],
    ids=["no batch", "channel last", "any length", "squeezed", "double", "log", "clamped", "small logits", "columns"],
)
def test_each_form_of_graph_gives_its_own_scores(model, fields, expected):
    loaded = Model.load(adopt(model, described(**RAMP | fields)))
    np.testing.assert_allclose(loaded.run(FRAME, 16_000), expected, atol=1e-6)


def test_an_embedding_without_a_batch_axis_is_kept_whole():
    model = ramp(("Squeeze", []), shape=[16_000])
    model.graph.node.append(helper.make_node("Identity", ["out"], ["embedding"]))
    model.graph.output.append(helper.make_tensor_value_info("embedding", onnx.TensorProto.FLOAT, [3]))
    loaded = Model.load(adopt(model, described(**RAMP)))
    np.testing.assert_allclose(loaded.run(FRAME, 16_000, "embedding"), LOGITS, atol=1e-6)


def test_weights_beside_a_local_file_are_taken_into_it(tmp_path):
    file = tmp_path / "Default.onnx"
    onnx.save(loudness(), file, save_as_external_data=True, location="weights.data", size_threshold=0)
    checked = check_model(file.read_bytes(), described(**BANG), file=file)
    (tmp_path / "weights.data").unlink()
    np.testing.assert_allclose(Model.load(checked.onnx).run(FRAME / 10, 16_000), expit(100 * (0.04 - 0.05)), atol=1e-5)
    assert checked.card.name == "imported", "`default` would mean the shipped model"
    with pytest.raises(InvalidInputError, match=r"must lie beside it.*weights\.data"):
        ensure_card(file.read_bytes(), described(**BANG), "mine", str(tmp_path))


def test_no_model_can_be_named_default():
    with pytest.raises(InvalidInputError, match="ships with Seasift"):
        check_model(loudness().SerializeToString(), described(name="Default", **BANG))


def test_audio_above_a_models_band_does_not_fold_into_it():
    model = Model.load(adopt(loudness(48_000), described(**BANG | {"rate_hz": 48_000})))
    tone = (np.sin(2 * np.pi * 36_000 * np.arange(96_000) / 96_000) * np.hanning(96_000)).astype(np.float32)
    assert np.abs(model.front_end([Frame.intact(tone, 96_000)]).inputs["audio"]).max() < 1e-3


def test_overlapping_frames_count_each_second_once(bench):
    response = add(bench, loudness().SerializeToString(), name="bang", hop_s=0.25, **BANG)
    assert bench.http.get(response.headers["location"]).json()["card"]["frame_s"] == 1
    bangs(bench, 0.1, *np.arange(70.1, 100))
    bench.run(model="bang")
    assert [(each["offset_s"], each["duration_s"]) for each in bench.detections()] == [(0, 1), (69.25, 30.75)]
    minutes = bench.items("/presence", bin="minute")
    assert [(each["effort_s"], each["detected_s"]) for each in minutes] == [(60, 1), (60, 30.75)]
    assert minutes[1]["evidence"] == 4 * 30.75


def test_audio_between_frames_is_neither_effort_nor_detected(bench):
    add(bench, loudness().SerializeToString(), name="bang", hop_s=4, **BANG)
    bangs(bench, 0.5, 4.5, 8.5, 10)
    bench.run(model="bang")
    (hour,) = bench.items("/presence")
    assert (hour["effort_s"], hour["detected_s"], len(bench.detections())) == (30, 3, 3)


def test_a_sources_gain_reaches_the_model_and_never_the_levels(bench):
    add(bench, loudness().SerializeToString(), name="bang", **BANG)
    bangs(bench, 5.5, peak=0.01)
    bench.run(model="bang")
    levels = bench.items("/levels")
    assert (bench.detections(), bool(levels)) == ([], True)
    bench.change(model_gain_db=20)
    assert [each["offset_s"] for each in bench.detections()] == [5]
    assert bench.items("/levels") == levels
    assert bench.change(model_gain_db=0) == 1, "the earlier scores are still there"
    assert bench.detections() == []


def test_answers_of_an_exclusive_model_say_what_it_hides(bench):
    add(bench, other_model(exclusive=True))
    bangs(bench, duration_s=3)
    bench.run(model="second")
    for path in ("/detections", "/presence", "/recordings"):
        assert "whistles (tonal) hide clicks and vessel" in str(bench.get(path)["notes"])
    assert "hide clicks" in bench.http.get("/exports/recordings.csv").text


def with_outside_weights():
    model = loudness()
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], "weights.bin")
    return model


@pytest.mark.parametrize(
    ("model", "fields", "cause"),
    [
        (loudness(), {}, "does not state its sample rate and classes"),
        (loudness(), BANG | {"activation": None}, "logits or scores"),
        (loudness(), BANG | {"activation": "none"}, "from 0 to 1"),
        (loudness(), BANG | {"class": "a,b"}, "is 1, and of classes 2"),
        (loudness(), BANG | {"activation": "softmax"}, "always 1"),
        (loudness(), BANG | {"column": "2"}, "no column 2"),
        (loudness(), BANG | {"column": "1,2"}, "one --class for each --column"),
        (ramp(), BANG | {"class": "鯨,船,雨"}, "Latin letters"),
        (ramp(("Sigmoid", []), ("Min", ["most"])), RAMP, "already holds scores"),
        (ramp(("LogSoftmax", [])), RAMP, "ends in a log softmax"),
        (ramp(("ArgMax", [])), RAMP, "holds int64"),
        (ramp(("Mul", ["times"])), RAMP, r"shaped \[2, 1, 3\]"),
        (ramp(shape=[8, 16_000]), RAMP, "exactly 8 waveforms"),
        (onnx.load(OPENSOUNDSCAPE), {"class": "boat,dolphin"}, "'boat' is its column 2"),
        (loudness(), BANG | {"frame_s": 3}, "16,000 samples, which is not 3 s"),
        (loudness(None), BANG, "any length"),
        (loudness(16_000 * 60), BANG, "is 60 s"),
        (graph_of([helper.make_node("Identity", ["audio"], ["out"])], [1, 3, 224, 224]), BANG, "spectrogram inside"),
        (graph_of([helper.make_node("NoSuchStep", ["audio"], ["out"])], [1, 16_000]), BANG, "NoSuchStep"),
        (with_outside_weights(), BANG, "weights in other files"),
        (onnx.load_from_string(default_model_bytes()), BANG, "has its own card"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_model_is_refused_with_its_cause(model, fields, cause):
    with pytest.raises(InvalidInputError, match=cause):
        ensure_card(model.SerializeToString(), described(**fields), "mine")


def test_a_file_that_is_no_model_is_refused_and_nothing_is_stored(bench):
    response = add(bench, b"site,source\n" * 300_000)
    assert (response.status_code, bench.items("/models")) == (422, [])
    assert "not an ONNX model" in response.json()["detail"]


def test_a_model_that_needs_too_much_memory_or_time_is_stopped():
    def spread(n_values):
        nodes = [
            helper.make_node("ReduceMax", ["audio"], ["peak"], axes=[1]),
            helper.make_node("Expand", ["peak", "size"], ["many"]),
            helper.make_node("ReduceMax", ["many"], ["out"], axes=[1]),
        ]
        return graph_of(nodes, [None, 16_000], size=[1, n_values]).SerializeToString()

    with pytest.raises(InvalidInputError, match=r"(?i)alloc|memory"):
        check_model(spread(2**31), described(**BANG))
    with pytest.raises(InvalidInputError, match=r"limit of 0\.05 s"):
        check_model(spread(10), described(**BANG), limit_s=0.05)
