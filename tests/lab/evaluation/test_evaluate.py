import json
import re

import pytest
import soundfile

from seasift.acoustics.models.contour_model import contour_model
from seasift.acoustics.models.files import default_model_bytes
from seasift.acoustics.models.stamp import with_card
from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.recordings import LabelledRecording, fingerprint_of_file
from seasift.lab.simulate.deployment import Event, write_recording
from seasift_cli.main import app
from tests.support.default_model import default_model
from tests.support.graphs import OPENSOUNDSCAPE

CLEAN = """file,start_s,tonal,clicks,vessel
clips/a.wav,10.5,1,0,?
clips/a.wav,0,0,0,0
clips/a.wav,1.5,1,0,0
clips/a.wav,15,0,0,0
clips/slow.wav,0,0,0,1
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    (folder / "clips").mkdir()
    write_recording(folder / "clips/a.wav", duration_s=17, rate_hz=96_000, seed=1, events=[Event("tonal", 12, 1.4)])
    write_recording(folder / "clips/slow.wav", duration_s=3, rate_hz=8000, seed=1, events=[Event("vessel", 0, 3)])
    (folder / "clips/bad.wav").write_text("not audio")
    return folder


@pytest.fixture
def run(folder, capsys):
    def run(table, *options, form="json"):
        (folder / "labels.csv").write_text(table)
        app(["evaluate", str(folder / "labels.csv"), "--format", form, *map(str, options)], standalone_mode=False)
        printed = capsys.readouterr().out
        return json.loads(re.sub(r'"ms_per_3_s": .*', "", printed)) if form == "json" else printed

    return run


def test_frames_are_scored_where_the_table_says(run):
    result = run(CLEAN)
    counts = [
        [each[key] for key in ("found", "positives", "false_frames", "negatives", "no_effort")]
        for each in result["models"][0]["frames"]["classes"]
    ]
    assert counts == [[1, 2, 0, 2, 1], [0, 0, 0, 4, 1], [1, 1, 0, 3, 0]]
    assert (result["n_frames"], result["n_files"]) == (5, 2)
    assert "1/2" in run(CLEAN, form="table")


def test_a_table_as_people_save_it_reads_like_a_clean_one(run):
    untidy = """Survey of June

Vessel;File;Start (s);TONAL;Clicks;notes
NA;clips\\a.wav;10,5;yes;FALSE;faint
0;clips/a.wav;0;0,0;no;
0;clips/a.wav;0;0;0;the same again

0;clips/a.wav;1,5;1,0;0;
0;clips/a.wav;15;0;0;
TRUE;clips/slow.wav;0;0;0;
"""
    assert run(untidy) == run(CLEAN)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("file,start_s,whistle\nclips/a.wav,0,1", "none of the classes"),
        ("file,start (ms),tonal\nclips/a.wav,0,1", "in seconds"),
        ("file,start_s,tonal\n", "no labelled frames"),
        ("file,start_s,tonal\nclips/b.wav,0,1", "Row 2, file.*not a file"),
        ("file,start_s,tonal\nclips/bad.wav,0,1", "Row 2 of labels.csv: bad.wav cannot be read"),
        ("file,start_s,tonal\nclips/a.wav,-1,1", "Row 2, start_s"),
        ("file,start_s,tonal\nclips/a.wav,16.5,1", "Row 2 of labels.csv: a.wav ends at 17 s"),
        ("file,start_s,tonal\nclips/a.wav,99,1", "Row 2 of labels.csv: a.wav ends at 17 s"),
        ("file,start_s,tonal\nclips/a.wav,0,2", "not a label"),
        ("file,start_s,tonal\nclips/a.wav,0,", "absent or unknown"),
        ("file,start_s,tonal\nclips/a.wav,0,1\nclips/a.wav,0.0,0", "Row 2 of labels.csv and Row 3"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(run, table, cause):
    with pytest.raises(InvalidInputError, match=cause):
        run(table)


SPLIT = """file,start_s,tonal,site,weather,snr_db
clips/a.wav,10.5,1,North,<b>storm</b>,12
clips/a.wav,1.5,1,North,calm,3
clips/a.wav,0,0,north,Calm,
clips/a.wav,6,0,North,<b>storm</b>,
"""


def counts(figures):
    return [figures["classes"][0][key] for key in ("found", "positives", "negatives")]


def test_figures_are_split_by_snr_site_and_any_column_and_pooled(run):
    model = run(SPLIT, "--by", "Weather")["models"][0]
    assert {name: {value: counts(each) for value, each in own.items()} for name, own in model["splits"].items()} == {
        "snr": {"over 10 dB": [1, 1, 2], "under 5 dB": [0, 1, 2]},
        "site": {"north": [1, 2, 2]},
        "weather": {"<b>storm</b>": [1, 1, 1], "Calm": [0, 1, 1]},
    }
    assert counts(model["minutes"]) == counts(model["files"]) == [1, 1, 0]
    assert (model["confusion"]["labels"], model["confusion"]["counts"]) == (["tonal", "ambient"], [[1, 1], [0, 2]])
    with pytest.raises(InvalidInputError, match=r"no column 'wind'.*weather"):
        run(SPLIT, "--by", "wind")


def test_without_a_column_the_snr_is_measured(run):
    groups = run(CLEAN)["models"][0]["splits"]["snr"]
    assert (counts(groups["over 10 dB"]), counts(groups["under 5 dB"])) == ([1, 1, 2], [0, 1, 2])


def test_models_with_other_frames_stand_side_by_side_on_a_page(run, folder):
    (folder / "contour.onnx").write_bytes(contour_model("<i>classic</i>"))
    page = run(SPLIT, "--model", "default", "--model", folder / "contour.onnx", "--by", "weather", form="html")
    assert "&lt;i&gt;classic" in page
    assert "&lt;b&gt;storm" in page
    assert not re.search("<i>classic|<b>storm", page)
    assert page.count("<figure data-name=") == 2


def test_a_models_own_class_can_be_given_the_labels_name(run):
    result = run(SPLIT, "--model", OPENSOUNDSCAPE, "--label", "tursiops_truncatus=tonal")
    tonal, boat = result["models"][0]["frames"]["classes"]
    assert (tonal["name"], tonal["positives"], tonal["negatives"], boat["negatives"]) == ("tonal", 2, 2, 0)


def test_single_sounds_are_matched_by_a_small_overlap(run):
    table = "file,start_s,end_s,label\nclips/a.wav,12,13.4,Whistle\nclips/a.wav,3.5,4,whistle\n"
    (events,) = run(table, "--label", "whistle=tonal", "--unlabelled", "ambient")["models"][0]["events"]
    assert [events[key] for key in ("sounds", "found", "true_detections", "false_detections")] == [2, 1, 1, 0]


def test_a_model_is_not_judged_on_what_it_learned_from(run, folder):
    onnx = with_card(default_model_bytes(), default_model().card, [fingerprint_of_file(folder / "clips/a.wav")])
    (folder / "taught.onnx").write_bytes(onnx)
    result = run(CLEAN, "--model", folder / "taught.onnx")
    assert result["n_frames"] == 1
    assert "Left out for all models: 1 recording that" in result["notes"][0]
    with pytest.raises(InvalidInputError, match="every one"):
        run(SPLIT, "--model", folder / "taught.onnx")


def test_a_recording_that_was_learned_from_is_known_again_as_a_flac(folder, tmp_path):
    original = LabelledRecording.of(folder / "clips/a.wav", [], 1)
    samples, rate_hz = soundfile.read(original.path, dtype="int16")
    for name, held in (("same.flac", samples), ("other.flac", samples[::-1])):
        soundfile.write(tmp_path / name, held, rate_hz)
        assert LabelledRecording.of(tmp_path / name, [], 1).is_among({original.lasting_mark}) == (name == "same.flac")


def test_two_models_of_one_name_are_told_apart(run, folder):
    (folder / "again.onnx").write_bytes(contour_model("seasift-default"))
    result = run(SPLIT, "--model", "default", "--model", folder / "again.onnx")
    assert len({each["name"] for each in result["models"]}) == 2
