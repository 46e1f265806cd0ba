"""Tables of whole clips, judged with a model whose answers are known: a peak is `tonal`, and a trough is `clicks`."""

import json
import shutil

import numpy as np
import pytest
from onnx import helper
from scipy.signal import resample_poly

from seasift.acoustics.file_pass import score_file
from seasift.acoustics.models.contour_model import contour_model
from seasift.acoustics.models.model import Model
from seasift.acoustics.models.stamp import with_card
from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.recordings import LabelledRecording, fingerprint_of_file
from seasift.lab.evaluation.clip_scoring import score_clip
from seasift.schemas.cards import Card, ClassCard, FrontEndCard
from seasift_cli.main import app
from tests.support.audio_files import noise, write, write_flac, write_wav
from tests.support.graphs import graph_of

TABLE = """file,use,source,kind,toothed_whale,path
whistle.wav,check,A,dolphin,1,x
click_in_tail.wav,check,a,dolphin,1,x
lost_tail.wav,check,B,dolphin,1,x
slow.wav,check,C,<b>orca</b>,1,x
too_slow.wav,check,C,<b>orca</b>,1,x
too_short.wav,check,C,<b>orca</b>,1,x
ship.wav,check,D,ship,0,x
quiet.wav,learn,E,none,0,x
"""
KINDS = ["dolphin=tonal|clicks", "<b>orca</b>=clicks or tonal", "ship=ambient", "none=ambient"]


def peaks_model(name="peaks", learned_from=()):
    nodes = [
        helper.make_node("ReduceMax", ["audio"], ["peak"], axes=[1]),
        helper.make_node("ReduceMin", ["audio"], ["trough"], axes=[1]),
        helper.make_node("Concat", ["peak", "trough"], ["both"], axis=1),
        helper.make_node("Abs", ["both"], ["sizes"]),
        helper.make_node("Tanh", ["sizes"], ["scores"]),
    ]
    card = Card(
        name=name,
        front_end=FrontEndCard(name="waveform", version=1, parameters={"input": "audio", "shape": (48_000,)}),
        rate_hz=16_000,
        frame_s=3,
        hop_s=3,
        exclusive=False,
        classes=(
            ClassCard(name="tonal", threshold=0.5, min_rate_hz=8000),
            ClassCard(name="clicks", threshold=0.5, min_rate_hz=16_000),
        ),
    )
    return with_card(graph_of(nodes, [None, 48_000], ["scores"]).SerializeToString(), card, learned_from)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    clips = {
        "whistle": (9, 16_000, {4: 0.9}),
        "click_in_tail": (4.2, 16_000, {4: -0.9}),
        "lost_tail": (3.8, 16_000, {3.5: 0.9}),
        "slow": (3, 8000, {1: 0.9}),
        "too_slow": (3, 4000, {1: 0.9}),
        "too_short": (0.5, 16_000, {0.2: 0.9}),
        "ship": (12, 16_000, {1: 0.9, 2: -0.9, 7: -0.9}),
        "quiet": (6, 16_000, {}),
    }
    for seed, (name, (length_s, rate_hz, spikes)) in enumerate(clips.items()):
        samples = noise(length_s, rate_hz, seed=seed, peak=0.05)
        for at_s, size in spikes.items():
            samples[round(at_s * rate_hz)] = size
        write_wav(folder / "audio" / f"{name}.wav", samples, rate_hz)
    write_wav(folder / "audio/upsampled.wav", resample_poly(noise(7, 4000), 4, 1, window=("kaiser", 10)), 16_000)
    shutil.copy(folder / "audio/whistle.wav", folder / "audio/copy.wav")
    flac = write_flac(folder / "audio/cut.flac", noise(9, 16_000), 16_000)
    write(flac, flac.read_bytes()[:100_000])
    write(folder / "peaks.onnx", peaks_model())
    return folder


@pytest.fixture
def run(folder, tmp_path, capsys):
    def run(table, *options, form="json"):
        (tmp_path / "clips.csv").write_text(table)
        given = [tmp_path / "clips.csv", "--audio", folder / "audio", "--model", folder / "peaks.onnx", *options]
        app(["evaluate", "--format", form, *map(str, given)], standalone_mode=False)
        printed = capsys.readouterr().out
        return json.loads(printed) if form == "json" else printed

    return run


def counts(figures):
    keys = ("found", "positives", "false_frames", "negative_frames", "no_effort")
    return {each["name"]: [each[key] for key in keys] for each in figures}


def overall(result, model=0):
    return counts(result["models"][model]["clips"])


def test_clips_with_the_sound_are_judged_as_wholes_and_the_others_by_frame(run):
    result = run(TABLE)
    (model,) = result["models"]
    assert overall(result) == {"tonal or clicks": [3, 4, 2, 6, 2]}
    assert {kind: counts(own)["tonal or clicks"] for kind, own in model["splits"]["kind"].items()} == {
        "dolphin": [2, 3, 0, 0, 0],
        "<b>orca</b>": [1, 1, 0, 0, 2],
        "ship": [0, 0, 2, 4, 0],
        "none": [0, 0, 0, 2, 0],
    }
    assert [model["clips"][0][key] for key in ("positive_sources", "negative_sources", "partial_effort")] == [3, 2, 1]
    errors = [(each["file"].rpartition("/")[2], each["missed"], each["false_frames"]) for each in model["errors"]]
    assert errors == [("lost_tail.wav", True, 0), ("ship.wav", False, 2)]
    assert [note for note in result["notes"] if "no effort" not in note] == []


@pytest.mark.parametrize("choice", [[], ["--label-column", "kind"]])
def test_a_column_of_names_says_the_same(run, choice):
    table = TABLE.replace("none,0", "none,1")  # which shows that this column is not read
    assert overall(run(table, *choice, *(f"--label={each}" for each in KINDS))) == overall(run(TABLE))


def test_each_label_has_its_own_figures(run):
    table = "file,label\nwhistle.wav,tonal\nclick_in_tail.wav,tonal\nslow.wav,clicks\nship.wav,ambient\n"
    assert overall(run(table)) == {"tonal": [1, 2, 1, 4, 0], "clicks": [0, 0, 2, 4, 1]}


@pytest.mark.parametrize("name", ["click_in_tail", "lost_tail", "slow", "too_short", "upsampled"])
def test_a_clip_has_the_scores_that_a_job_gives_it(folder, name):
    path, model = folder / f"audio/{name}.wav", Model.load(peaks_model())
    with path.open("rb") as file:
        (segment,) = score_file(file, model, 1).segments
    np.testing.assert_array_equal(score_clip(model, LabelledRecording.of(path, [], 1)), segment.scores)
    assert np.isnan(segment.scores).all() == (name in {"too_short", "upsampled"})


@pytest.mark.parametrize("times", ["", "start_s,"])
def test_intervals_resample_sources_for_clips_and_for_frames(run, times):
    def recall(title):
        rows = [f"{name}.wav,{'0,' * bool(times)}tape,1" for name in ("slow", "ship")]
        result = run("\n".join([f"file,{times}{title},tonal", *rows]))
        model = result["models"][0]
        return result["intervals"]["unit"], (model["frames"]["classes"] if times else model["clips"])[0]["recall"][
            "low"
        ]

    assert recall("source") == ("source", pytest.approx(0.025, abs=0.001))
    assert recall("remark") == ("recording", pytest.approx(0.158, abs=0.001))


def test_the_source_of_exported_reviews_is_not_resampled(run):
    table = "source,file,start_s,class,verdict,queue\ns3://b,slow.wav,0,tonal,yes,top\ns3://b,ship.wav,0,tonal,yes,top"
    assert run(table)["intervals"]["n_units"] == 2


def test_models_stand_side_by_side_in_the_terminal_and_on_the_page(run, folder):
    other = write(folder / "contour.onnx", contour_model("classic"))
    lines = [line.split() for line in run(TABLE, "--model", other, "--by", "use", form="table").splitlines()]
    assert [line[4] for line in lines if "dolphin" in line] == ["peaks", "classic"]
    assert any({"dolphin", "peaks", "2/3", "0.667"} <= set(line) for line in lines)
    assert ["By", "use"] in lines
    page = run(TABLE, "--model", other, form="html")
    assert all(each in page for each in ("&lt;b&gt;orca", ">2/3<", ">2/4<", "whole sources", "has no class clicks"))
    assert "<b>orca" not in page


def test_learned_clips_copies_and_unknown_ones_are_left_out(run, folder):
    taught = write(folder / "taught.onnx", peaks_model("taught", [fingerprint_of_file(folder / "audio/ship.wav")]))
    result = run(TABLE + "copy.wav,check,A,dolphin,1,x\nupsampled.wav,check,A,dolphin,?,x\n", "--model", taught)
    assert overall(result) == overall(result, 1) == {"tonal or clicks": [3, 4, 0, 2, 2]}
    assert all(any(cause in note for note in result["notes"]) for cause in ("learned", "copies", "nothing certain"))


def test_only_some_rows_are_kept(run):
    table = TABLE + "missing.wav,lost,F,ship,0,x\n"
    assert overall(run(table, "--where", "use=check")) == {"tonal or clicks": [3, 4, 2, 4, 2]}


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (TABLE + "copy.wav,check,A,ship,0,x", [], "copies of one file differently"),
        (TABLE + "cut.flac,check,A,dolphin,1,x", [], "cut.flac cannot be read: it is cut or damaged"),
        (TABLE, ["--frame-s", 1], "Leave out --frame-s"),
        (TABLE, ["--by", "tape"], "no column 'tape'"),
        ("file,vessel\nship.wav,1", [], "No model has a class for vessel"),
        ("file,tonal\nship.wav,?", [], "nothing certain of any clip"),
    ],
)
def test_what_cannot_be_judged_is_refused(run, table, options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        run(table, *options)


def test_clips_are_not_mixed_with_other_labels(run, tmp_path):
    with pytest.raises(InvalidInputError, match="apart"):
        run(TABLE, write(tmp_path / "frames.csv", b"file,start_s,tonal\nupsampled.wav,0,1\n"))
