"""Tables in the shapes that Raven and APLOSE really write, with made-up contents."""

import math
from datetime import UTC

import pytest

from seasift.core.errors import InvalidInputError
from tests.inputs.labels.test_reading import RAVEN, marks, sound, table


def test_a_raven_table_over_several_files_counts_each_selection_once(tmp_path):
    for name in ("a.wav", "b.wav"):
        sound(tmp_path / name)
    rows = [
        f"{number}\t{view} 1\t1\t{start_s}\t{start_s + 1}\t100\t400\t{name}\t{start_s % 12}\ttonal"
        for number, name, start_s in [(1, "a.wav", 2), (2, "b.wav", 17)]
        for view in ("Waveform", "Spectrogram")
    ]
    text = "\n".join([f"{RAVEN}\tBegin File\tFile Offset (s)\tClass", *rows])
    assert [each[:3] for each in marks(table(tmp_path, text, "all.txt"))] == [("a.wav", 2, 3), ("b.wav", 5, 6)]


def test_raven_columns_may_come_in_any_order_and_rows_may_end_early(tmp_path):
    sound(tmp_path / "a.wav")
    header = RAVEN.replace("High", "Peak Freq (Hz)\tHigh")
    text = f"{header}\tSpecies\tNotes\t\n1\tSpectrogram 1\t1\t2\t3\t100\t250\t400\ttonal\n"
    assert marks(table(tmp_path, text, "a.Table.1.selections.txt")) == [("a.wav", 2, 3, {"tonal": 1}, (100, 400))]


def test_aplose_labels_are_placed_by_time_with_their_corrections_and_verdicts(tmp_path):
    first, second = (sound(tmp_path / f"r_20210317_1452{at_s:02}.wav").name for at_s in (0, 12))

    def row(number, start_s, end_s, label, *, updates="", checked="True"):
        times = ",".join(f"2021-03-17T14:52:{at_s:02}.000+00:00" for at_s in (start_s, end_s))
        return f"piece,{number},{updates},0,{end_s - start_s},100,400,{label},{times},1,ANNOTATION,{checked}"

    lines = [
        "filename,annotation_id,is_update_of_id,start_time,end_time,start_frequency,end_frequency,annotation,"
        "start_datetime,end_datetime,is_box,created_at_phase,checker",
        row(1, 10, 15, "tonal"),
        row(2, 1, 2, "clicks"),
        row(3, 3, 4, "clicks", updates=2),
        row(4, 20, 22, "vessel", checked="False"),
    ]
    with pytest.raises(InvalidInputError, match="--timezone"):
        table(tmp_path, "\n".join(lines))
    found = {each[:3]: each[3] for each in marks(table(tmp_path, "\n".join(lines), zone=UTC))}
    assert math.isnan(found.pop((second, 8, 10))["vessel"])
    assert found == {(first, 3, 4): {"clicks": 1}, (first, 10, 12): {"tonal": 1}, (second, 0, 3): {"tonal": 1}}
