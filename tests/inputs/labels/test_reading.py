import math
from collections import Counter
from datetime import UTC

import numpy as np
import pytest

from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.frames import cut, with_audio
from seasift.inputs.labels.reading import LabelOptions, read_labels
from seasift.inputs.labels.splits import Split, divide
from seasift.schemas.cards import PRIORITY
from tests.support.audio_files import wav_bytes, write
from tests.support.reference import SHARED, needs_shared

RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"
WHISTLE = {"names": ["Whistle=tonal"]}


def sound(path, duration_s=12, rate_hz=1000):
    noise = np.random.default_rng(list(str(path.name).encode())).uniform(-0.5, 0.5, duration_s * rate_hz)
    return write(path, wav_bytes(noise, rate_hz))


def read(path, **options):
    return read_labels([path], PRIORITY, LabelOptions(**options), new_classes=True)


def table(folder, text, name="labels.csv", **options):
    (folder / name).write_text(text)
    return read(folder / name, **options)


def marks(labels):
    return [
        (each.path.name, round(mark.start_s, 3), round(mark.end_s, 3), mark.verdicts, mark.band_hz)
        for each in labels.recordings
        for mark in each.marks
    ]


def singles(labels, frame_s=3, hop_s=3):
    return [(frame.start / 1000, frame.single_label(["tonal", "clicks"])) for frame in cut(labels, frame_s, hop_s)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.Table.1.selections.txt",
            f"{RAVEN}\tSpecies\n1\tWaveform 1\t1\t4.5\t5.25\t6000\t9000\tWhistle\n"
            "1\tSpectrogram 1\t1\t4.5\t5.25\t6000\t9000\tWhistle\n",
        ),
        (
            "all.txt",
            f"{RAVEN}\tBegin Path\tFile Offset (s)\tAnnotation\n"
            "1\tSpectrogram 1\t1\t104.5\t105.25\t6000\t9000\tE:\\sea\\A.WAV\t4.5\twhistle\n",
        ),
        ("a_labels.txt", "4.500000\t5.250000\tWhistle\r\n\\\t6000.0\t9000.0\r\n"),
        ("a.txt", '4.5\t5.25\t"Whistle"\n\\\t6000\t9000\n'),
        ("a.txt", "\ufeff4,5\t5,25\tWHISTLE\n\\\t6000,0\t9000,0\n"),
        ("mine.csv", "File;Start (s);End (s);Label;Low freq (kHz);High freq (kHz)\nsea/a.wav;4,5;5,25;Whistle;6;9\n"),
        ("mine.csv", "file,onset_s,offset_s,label,low_hz,high_hz\na.wav,4.5,5.25,whistle,6000,9000\n"),
        (
            "aplose.csv",
            "filename,start_time,end_time,start_frequency,end_frequency,annotation,start_datetime,end_datetime,is_box\n"
            "a,4.5,5.25,6000,9000,Whistle,2024-01-01T00:00:04.5Z,2024-01-01T00:00:05.25Z,1\n",
        ),
    ],
)
def test_every_format_gives_the_same_mark(tmp_path, name, text):
    sound(tmp_path / "sea/a.wav")
    assert marks(table(tmp_path, text, name, **WHISTLE)) == [("a.wav", 4.5, 5.25, {"tonal": 1}, (6000, 9000))]


def test_unlabelled_time_is_ambient_only_if_the_user_says_so(tmp_path):
    sound(tmp_path / "a.wav", 15)
    sound(tmp_path / "never_opened.wav")
    sound(tmp_path / "empty.wav", 3)
    (tmp_path / "empty.txt").write_text("")
    (tmp_path / "a.txt").write_text("3.5\t6.1\ttonal\n4\t4.5\tclicks\n10\t10\tclicks\n")
    assert {label for _, label in singles(read(tmp_path))} == {"tonal", "clicks"}
    assert "vessel" not in cut(read(tmp_path, rest_is_ambient=True), 3, 3)[0].verdicts, "nobody looked for vessels"
    whole = [(0, "ambient"), (3, "tonal"), (6, None), (9, "clicks"), (12, "ambient"), (0, "ambient")]
    assert singles(read(tmp_path, rest_is_ambient=True)) == whole


@pytest.mark.parametrize("header", [RAVEN, f"{RAVEN}\tBegin File", "file\tstart_s\tend_s"])
def test_a_table_without_rows_needs_no_label_column(tmp_path, header):
    sound(tmp_path / "a.wav", 3)
    sound(tmp_path / "b.wav", 3)
    (tmp_path / "a.Table.1.selections.txt").write_text(f"{RAVEN}\tCall\n1\tS\t1\t1\t2\t0\t9\ttonal\n")
    (tmp_path / "b.Table.1.selections.txt").write_text(f"{header}\n")
    frames = cut(read(tmp_path, label_column="Call", rest_is_ambient=True), 3, 3)
    assert [(each.recording.path.stem, each.verdicts) for each in frames] == [("a", {"tonal": 1}), ("b", {"tonal": 0})]
    with pytest.raises(InvalidInputError, match="no column 'Cal'"):
        read(tmp_path, label_column="Cal", rest_is_ambient=True)


def test_audacity_labels_in_an_old_code_page_are_refused_and_never_garbled(tmp_path):
    sound(tmp_path / "a.wav")
    text, names = "0\t1\ttonal\n1\t2\tdélphin\n5\t6\tdèlphin\n", ["délphin=tonal", "dèlphin=clicks"]
    for encoding in ("utf-8", "utf-16"):
        labels = read(write(tmp_path / "a.txt", text.encode(encoding)), names=names)
        assert [each[3] for each in marks(labels)] == [{"tonal": 1}, {"tonal": 1}, {"clicks": 1}]
    with pytest.raises(InvalidInputError, match=r"a\.txt: Line 2 .* not UTF-8"):
        read(write(tmp_path / "a.txt", text.encode("cp1252")), names=names)


def test_a_recording_is_found_however_its_accents_are_composed(tmp_path):
    sound(tmp_path / "Sa\u0303o.wav")  # as macOS stores it
    assert len(marks(table(tmp_path, "file,start_s,end_s,label\nS\u00e3o.wav,1,2,tonal\n"))) == 1
    assert len(marks(table(tmp_path, "1\t2\ttonal\n", name="S\u00e3o.txt"))) == 1


def test_a_name_with_an_unclear_zone_has_a_day_but_places_no_label_by_time(tmp_path):
    sound(tmp_path / "a_20240101_000000_EST.wav")
    header = "filename,start_time,end_time,annotation,start_datetime,end_datetime\n"
    row = ",1,2,tonal,2024-01-01T00:00:01Z,2024-01-01T00:00:02Z\n"
    assert str(table(tmp_path, f"{header}a_20240101_000000_EST{row}").recordings[0].day) == "2024-01-01"
    with pytest.raises(InvalidInputError, match="may be a zone"):
        table(tmp_path, f"{header}piece{row}", zone=UTC)


def test_a_short_sound_lies_wholly_in_its_frame_and_ambient_must_fill_one(tmp_path):
    sound(tmp_path / "a.wav", 30)
    labels = table(tmp_path, "5\t5.5\ttonal\n12\t13\tambient\n20.2\t26.2\tambient\n", "a.txt")
    (start_s, label), *rest = singles(labels)
    assert (label, rest) == ("tonal", [(20.2, "ambient"), (23.2, "ambient")])
    assert 2.5 <= start_s <= 5


def test_no_part_of_a_marked_sound_becomes_an_absence(tmp_path):
    sound(tmp_path / "a.wav", 10)
    sound(tmp_path / "b.wav", 10)
    header = f"{RAVEN}\tBegin File\tEnd File\tFile Offset (s)\tClass"
    across = table(tmp_path, f"{header}\n1\tS\t1\t8\t16\t0\t9\ta.wav\tb.wav\t8\tvessel\n", "x.txt")
    assert [each[:3] for each in marks(across)] == [("a.wav", 8, 10), ("b.wav", 0, 6)]
    assert (3, "ambient") not in singles(table(tmp_path, "0\t10\tambient\n2.2\t3.7\ttonal\n", "a.txt"))
    with pytest.raises(InvalidInputError, match="'whistle' reads like labels"):
        table(tmp_path, "file,start_s,whistle,clicks\na.wav,0,1,0\n", rest_is_ambient=True)
    assert marks(table(tmp_path, "file,start,stop,label,present\na.wav,1,9,tonal,0\n"))[0][1:4] == (1, 9, {"tonal": 0})


def test_a_folder_for_each_class_with_a_new_one_and_a_gain_for_a_source(tmp_path):
    for name in ("Whistles/north/a.wav", "clicks/b.wav", "noise/c.wav", "ADD/d.wav"):
        sound(tmp_path / name, 3)
    (tmp_path / "README.txt").write_text("Sorted in June")
    labels = read(tmp_path, names=["whistles=tonal", "noise=ambient", "add"], gains=["North=30", "-3"])
    found = {frame.recording.path.name: (frame.verdicts, frame.recording.gain_db) for frame in cut(labels, 3, 3)}
    assert found == {
        "a.wav": ({"tonal": 1, "add": 0}, 30),
        "b.wav": ({"tonal": 0, "clicks": 1, "add": 0}, -3),
        "c.wav": ({"tonal": 0, "clicks": 0, "vessel": 0, "add": 0}, -3),
        "d.wav": ({"tonal": 0, "clicks": 0, "add": 1}, -3),
    }


def test_frames_carry_the_very_samples_that_were_labelled(tmp_path):
    ramp = np.arange(400_000) % 30_000 / 32768
    write(tmp_path / "a.wav", wav_bytes(ramp, 8000))
    labels = table(tmp_path, "file,start_s,tonal\na.wav,45,1\na.wav,0.5,0\na.wav,2,0\n")
    frames = list(with_audio(cut(labels, 3, 3)))
    assert len(frames) == 3
    for frame, audio in frames:
        np.testing.assert_allclose(audio, ramp[frame.start : frame.start + 24_000], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", "1\t2\twhistel\n3\t4\twhistel\n", r"name no class: 'whistel' \(2\)"),
        ("a.txt", "1\t2\ttonal\nhello\n", "Row 2"),
        ("a.txt", "100\t101\ttonal\n", "ends at 12 s"),
        ("b.txt", "1\t2\ttonal\n", "names no recording"),
        ("a.txt", f"{RAVEN}\tClass\tSpecies\n1\tS\t1\t1\t2\t0\t9\ttonal\tTt\n", "--label-column"),
        ("a.txt", f"{RAVEN}\tClass\n1\tS\t2\t1\t2\t0\t9\ttonal\n", "is for channel 2"),
        ("x.txt", f"{RAVEN}\tBegin File\n1\tS\t1\t1\t2\t0\t9\ta.wav\n2\tS\t1\t14\t15\t0\t9\tc.wav\n", "File Offset"),
        ("x.csv", "file,start_s,end_s,label\ntwin.wav,1,2,tonal\n", "could be for"),
        ("x.csv", "file,start_s,end_s,label\na.wav,2,1,tonal\n", "before the start"),
        ("x.csv", "file,start_s,tonal\na.wav,0,?\na.wav,0,1\na.wav,0,0\n", "label the same time differently"),
        ("x.csv", "file,start,end,label,vessel\na.wav,1,2,tonal,no\n", "--label-column label"),
        ("x.csv", "file,start,end_ms,label\na.wav,1,2000,tonal\n", "give it as end_s"),
        ("x.csv", "file,start,end,label\na.wav,1,2000,tonal\n", "before its label does"),
        ("x.csv", "file,start,end,label\na.wav,00:01.5,2,tonal\n", "seconds from the start"),
    ],
)
def test_what_could_mislabel_audio_is_refused_with_its_cause(tmp_path, name, text, cause):
    for each in ("a.wav", "one/twin.wav", "two/twin.wav"):
        sound(tmp_path / each)
    with pytest.raises(InvalidInputError, match=cause):
        table(tmp_path, text, name)


@needs_shared
def test_real_aplose_labels_are_placed_by_time():
    path = SHARED / "recordings/osekit/aplose_results.csv"
    names = ["Odontocete whistle=tonal", "Odontocete click=clicks", "Odontocete buzz=clicks", "Boat=vessel"]
    with pytest.raises(InvalidInputError, match="--timezone"):
        read(path, names=names)
    found = {each[:3]: each[3:] for each in marks(read(path, names=names, zone=UTC))}
    # One box runs from 22:35:19.931 to 22:35:21.703, across two files.
    assert found["sample_220925_223510.wav", 9.931, 10] == ({"tonal": 1}, (6665, 22_181))
    assert ("sample_220925_223520.wav", 0, 1.703) in found
    assert math.isnan(found["sample_220925_223530.wav", 2.431, 4.786][0]["vessel"]), "it was checked and refused"
    assert ("sample_220925_223600.wav", 9.042, 10) not in found, "it was drawn again"


@needs_shared
@pytest.mark.parametrize(
    ("name", "audio", "column", "count", "first"),
    [
        ("multi-file.selections.txt", [f"Phae.long{n}" for n in "1234"], None, 11, (1.169, 1.342)),
        ("7817.230831000000.Table.1.selections.txt", ["7817.230831000000"], None, 5, (23.377, 27.183)),
        ("67674121.181018013806.Table.1.selections.txt", ["67674121.181018013806"], "Class", 773, (9.754, 9.985)),
        (
            "MSD-0003_20180427_2minstart00.Table.1.selections.txt",
            ["MSD-0003_20180427_2minstart00"],
            None,
            10,
            (1.898, 4.111),
        ),
        ("spinetail.audacity.txt", ["spinetail"], None, 18, (0.101, 0.368)),
        ("plain.audacity.txt", ["plain"], None, 12, (0, 0.827)),
    ],
)
def test_public_samples(tmp_path, name, audio, column, count, first):
    for stem in audio:
        sound(tmp_path / f"{stem}.wav", 1800, 100)
    path = SHARED / "formats/files/annotations" / name
    words = {word for line in path.read_text().splitlines() for word in line.split("\t")}
    names = [f"{word}=tonal" for word in words | {""} if len(word) < 6]
    found = marks(read(path, audio=tmp_path, names=names, label_column=column))
    assert (len(found), found[0][1:3]) == (count, pytest.approx(first, abs=0.0011))


@pytest.fixture
def month(tmp_path):
    rows = []
    for day, hour in np.ndindex(20, 2):
        path = sound(tmp_path / f"r_202403{day + 1:02}_{hour:02}0000.wav")
        rows += [f"{path.name},0,{int(day % 2)}", f"{path.name},6,0"]
    return table(tmp_path, "\n".join(["file,start_s,tonal", *rows]))


def test_a_split_keeps_days_together_and_is_the_same_for_every_frame_length(month):
    def days(frame_s):
        parts = divide(cut(month, frame_s, frame_s), month.recordings, (0.7, 0.2, 0.1), Split.DAY, 1)
        assert all(any(frame.verdicts["tonal"] for frame in part) for part in parts)
        return [{frame.recording.day for frame in part} for part in parts]

    assert list(map(len, days(3))) == [14, 4, 2]
    assert len(set.union(*days(3))) == 20
    assert days(3) == days(0.8)


def test_the_papers_shuffled_split_goes_frame_by_frame(month):
    parts = divide(cut(month, 3, 3), month.recordings, (0.7, 0.2, 0.1), Split.SHUFFLED, 1)
    assert [Counter(frame.verdicts["tonal"] for frame in part) for part in parts] == [
        {0: 42, 1: 14},
        {0: 12, 1: 4},
        {0: 6, 1: 2},
    ]
    with pytest.raises(InvalidInputError, match="span 1 day, too few"):
        divide([], month.recordings[:2], (0.7, 0.2, 0.1), Split.DAY, 1)


def test_a_name_that_an_export_kept_from_being_a_formula_is_found(tmp_path):
    sound(tmp_path / "-20m.wav")
    assert marks(table(tmp_path, "file,start_s,tonal\n'-20m.wav,0,1\n"))[0][0] == "-20m.wav"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"names": ["w=tonal", "W=clicks"]}, "two meanings"),
        ({"names": ["w=tonal"], "gains": ["3", "6"]}, "more than once"),
    ],
)
def test_a_second_meaning_or_gain_does_not_replace_the_first(tmp_path, options, cause):
    sound(tmp_path / "a.wav")
    with pytest.raises(InvalidInputError, match=cause):
        read(write(tmp_path / "a.txt", b"0\t1\tw\n"), **options)
