"""Tables of whole clips, labels for any of several classes, and `--where`, as training sees them."""

import math

import pytest

from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.frames import cut
from seasift.inputs.labels.reading import ANY_OF_NOTE, LabelOptions, read_labels
from seasift.schemas.cards import PRIORITY
from tests.support.audio_files import noise, write_wav

KINDS = "file,use,kind\na.wav,learn,Killer whale\nb.wav,learn,none\nc.wav,check,ship\n"
NAMES = ["killer_whale=tonal", "none=ambient", "ship=vessel"]


@pytest.fixture
def read(tmp_path):
    for seed, name in enumerate("abc"):
        write_wav(tmp_path / f"{name}.wav", noise(7, 1000, seed=seed), 1000)

    def read(text, name="clips.csv", **options):
        (tmp_path / name).write_text(text)
        return read_labels([tmp_path / name], PRIORITY, LabelOptions(**options), new_classes=True)

    return read


def certain(labels):
    return {
        frame.recording.path.stem: {
            name: verdict for name, verdict in frame.verdicts.items() if not math.isnan(verdict)
        }
        for frame in cut(labels, 3, 3)
    }


def test_a_clips_name_holds_for_all_its_frames_and_leaves_other_classes_open(read):
    labels = read(KINDS, names=NAMES, label_column="kind")
    assert certain(labels) == {"a": {"tonal": 1}, "b": dict.fromkeys(PRIORITY, 0), "c": {"vessel": 1}}
    assert [(each.start, each.end, each.columns) for each in cut(labels, 3, 3)[3:6]] == [
        (start, end, {"use": "learn", "kind": "none"}) for start, end in ((0, 3000), (3000, 6000), (6000, 7000))
    ]


@pytest.mark.parametrize("meaning", ["tonal|clicks", "Clicks, tonal", "tonal+clicks", "tonal or clicks"])
@pytest.mark.parametrize("rest_is_ambient", [False, True])
def test_any_of_several_is_certain_only_where_it_is_absent(read, meaning, rest_is_ambient):
    labels = read("file,whale\na.wav,1\nb.wav,0\n", names=[f"whale={meaning}"], rest_is_ambient=rest_is_ambient)
    assert certain(labels) == {"b": {"tonal": 0, "clicks": 0}}
    assert (labels.targets, labels.classes, labels.notes) == ([("tonal", "clicks")], list(PRIORITY), [ANY_OF_NOTE])


def test_one_animals_absence_does_not_deny_anothers_sound(read):
    names = ["dolphin=tonal|clicks", "sperm=clicks"]
    assert certain(read("file,dolphin,sperm\na.wav,1,0\nb.wav,0,1\n", names=names)) == {"b": {"tonal": 0, "clicks": 1}}
    assert certain(read("file,Toothed whale,tonal,clicks\na.wav,1,1,0\n")) == {"a": {"tonal": 1, "clicks": 0}}


def test_toothed_whale_can_be_chosen_or_given_another_meaning(read):
    text = "file,species,toothed_whale,duration_s,start_utc\na.wav,Orcinus,1,7,2020-01-01 10:00\nb.wav,,0,7,\n"
    assert certain(read(text)) == certain(read(text, label_column="toothed_whale")) == {"b": {"tonal": 0, "clicks": 0}}
    assert certain(read(text, names=["toothed_whale"])) == {"a": {"toothed_whale": 1}, "b": {"toothed_whale": 0}}


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        (["Use=LEARN"], "ab"),
        (["kind=none", "kind=ship"], "bc"),
        (["use=learn", "kind != none"], "a"),
    ],
)
def test_where_keeps_some_rows(read, where, kept):
    assert "".join(certain(read(KINDS, names=NAMES, where=where))) == kept


def test_where_keeps_rows_as_people_type_them_and_counts_the_rest(read):
    text = "file,use,tonal\na.wav,Check.,1.0E+00\nb.wav,\uff43heck,0\nc.wav,chek,0\n"
    labels = read(text, where=["use=check"])
    assert (certain(labels), labels.notes) == ({"a": {"tonal": 1}, "b": {"tonal": 0}}, ["--where keeps 2 of 3 rows."])


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("file,time_s,tonal\na.wav,3,1\n", {}, "If 'time_s' places labels"),
        ("file,end_s,label\na.wav,3,tonal\n", {}, "If 'end_s' places labels"),
        ("file,Time,label\na.wav,00:03.5,tonal\n", {}, "If 'Time' places labels"),
        ("file,whale\na.wav,1\n", {}, '--label "whale=CLASS"'),
        ("file,label,vessel\na.wav,tonal,1\n", {}, "--label-column label"),
        ("file,toothed_whale\na.wav,\n", {}, "absent or unknown"),
        ("file,toothed_whale\na.wav,1\na.wav,0\n", {}, "Row 2 of clips.csv has tonal or clicks .* Row 3"),
        ("file,toothed_whale,tonal,clicks\na.wav,1,0,0\n", {}, "it has none of them"),
        ("file,whale\na.wav,1\n", {"names": ["whale=tonal|click"]}, "'click' is not a class"),
        ("file,whale\na.wav,1\n", {"names": ["whale=tonal|ambient"]}, "'ambient' is not a class"),
        (KINDS, {}, "name no class: 'killer whale'"),
        (KINDS, {"where": ["use"]}, "write COLUMN=VALUE"),
        (KINDS, {"where": ["usage=learn"]}, "no column 'usage'"),
        (KINDS, {"where": ["use!=chek"]}, "no row's use is 'chek'. Its values: 'check', 'learn'"),
        (KINDS, {"where": ["use=check", "kind=none"]}, "no row meets all"),
        ("1\t2\ttonal\n", {"name": "a.txt", "where": ["use=check"]}, "no columns for --where"),
        (
            "file,start_s,end_s,label,sure\na.wav,1,2,tonal,very\na.wav,4,5,tonal,hardly\n",
            {"where": ["sure=very"], "rest_is_ambient": True},
            "would take their sounds for absent",
        ),
    ],
)
def test_what_could_mislabel_clips_is_refused_with_its_cause(read, text, options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(text, **options)


def test_a_recording_whose_rows_are_all_dropped_does_not_become_ambient(read, tmp_path):
    for name, site in (("a", "north"), ("b", "south")):
        (tmp_path / f"{name}.csv").write_text(f"file,start_s,end_s,label,site\n{name}.wav,1,2,tonal,{site}\n")
    labels = read_labels([tmp_path], PRIORITY, LabelOptions(where=["site=north"], rest_is_ambient=True))
    assert [each.path.stem for each in labels.recordings] == ["a"]
