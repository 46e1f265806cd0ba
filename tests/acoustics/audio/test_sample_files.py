"""Public sample files from real recorders and other libraries' test sets get their listed readings."""

from datetime import datetime

import numpy as np
import pytest
import soundfile

from seasift.acoustics.audio.decoding import read_blocks
from seasift.acoustics.audio.header import Segment
from seasift.inputs.archive.opening import open_source
from seasift.inputs.archive.survey import survey
from tests.support.reference import SHARED, cases_from, needs_shared, rows_of

FILES = SHARED / "formats" / "files"


def is_audio(row):
    return row["file"].lower().endswith((".wav", ".flac", ".aiff"))


@pytest.fixture(scope="module")
def found():
    return {item.entry.key: item for item in survey(open_source(str(FILES), None))}


@needs_shared
def test_the_audio_is_found_and_nothing_else(found):
    assert set(found) == {row["file"] for row in rows_of(FILES / "files.csv") if is_audio(row)}


@pytest.mark.parametrize("row", cases_from(FILES / "files.csv", "file", is_audio))
def test_listed_reading(found, row):
    item = found[row["file"]]
    if row["verdict"] == "refuse":
        assert item.problem and item.header is None
        return
    header = item.header
    assert (header.rate_hz, header.channels) == (int(row["sample_rate"]), int(row["channels"]))
    assert header.encoding == row["encoding"]
    assert sum(segment.n_samples for segment in header.segments) == int(row["samples"])
    assert bool(header.flags) == (row["verdict"] == "read, flag")
    stated = row["embedded_start"].partition(" ")[0]
    assert item.start == (datetime.fromisoformat(stated) if stated.endswith("Z") else None)

    path = FILES / row["file"]
    channels = [np.concatenate(list(read_blocks(path, n + 1))) for n in range(header.channels)]
    assert np.abs(channels).max() == pytest.approx(float(row["peak"]), abs=1e-6)
    np.testing.assert_array_equal(channels, soundfile.read(path, dtype="float32", always_2d=True)[0].T)


@needs_shared
def test_the_duty_cycled_harp_sample(found):
    segments = found["recorders/fixture_two_chunk_xwav.x.flac"].header.segments
    assert segments == (Segment(0, 10, 0), Segment(10, 10, 60))
