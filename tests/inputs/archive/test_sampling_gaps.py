"""What a SoundTrap log says of gaps is placed, or the file is flagged."""

from dataclasses import astuple, replace
from datetime import UTC, datetime

import pytest

from seasift.acoustics.audio.header import Header, Segment, read_file_header
from seasift.inputs.archive.sampling_gaps import with_likely_gaps
from seasift.inputs.archive.soundtrap import apply_log
from tests.support.audio_files import write_soundtrap_log
from tests.support.reference import SHARED, needs_shared

START = datetime(2024, 1, 1, tzinfo=UTC)
RATE_HZ = 1000
WHOLE, JOINED = [(0, 12, 0)], [(0, 6, 0), (6, 6, 54)]
FILLED = [(0, 6, 0), (6, 48, 6), (54, 6, 54)]


def header_of(duration_s):
    return Header(RATE_HZ, 1, "PCM_16", (Segment(0, duration_s and duration_s * RATE_HZ, 0),))


@pytest.fixture
def applied(tmp_path):
    """The log is of a 48 kHz original. Gaps are (where, length), and everything is in seconds."""

    def apply(file_s, gaps, total_s, counted_s, period_s, lines=(), **stated):
        info = [f"Sampling Gap {length * 1e6:.0f} us at sample {at * 48_000} ({at} s), chunk 9" for at, length in gaps]
        for name, seconds in {"CumulativeSamplingGap": total_s, "SamplingTimePeriod": period_s}.items():
            stated |= {} if seconds is None else {name: f"{seconds * 1e6:.0f} us"}
        stated |= {"SampleCount": counted_s * 48_000} if counted_s else {}
        path = write_soundtrap_log(tmp_path / "a.wav", START, rate_hz=48_000, info=[*info, *lines], **stated)
        with path.open("rb") as log:
            return apply_log(header_of(file_s), log, None)

    return apply


def in_seconds(header):
    return [(first / RATE_HZ, n and n / RATE_HZ, offset_s) for first, n, offset_s in map(astuple, header.segments)]


@pytest.mark.parametrize(
    ("log", "segments"),
    [
        pytest.param((12, [(6, 48)], 48, 12, 59.97), JOINED, id="joined"),
        pytest.param((12, [(6, 48)], 48, 12, None), JOINED, id="joined, no period"),
        pytest.param((None, [(6, 48)], 48, 12, 60), [(0, 6, 0), (6, None, 54)], id="no stated length"),
        pytest.param((12, [(3, 2), (6, 1)], 3, 12, 15), [(0, 3, 0), (3, 3, 5), (6, 6, 9)], id="two"),
        pytest.param((12, [(0, 2), (12, 1)], 3, 12, 15), [(0, 12, 2)], id="at the very ends"),
        pytest.param((12, [(2, 0.06), (4, 0.06), (6, 0.01)], 0.13, 12, 12.1), [(0, 4, 0), (4, 8, 4.12)], id="small"),
        pytest.param((60, [(6, 48)], 48, 12, None), FILLED, id="zeros not counted"),
        pytest.param((60, [(6, 48)], 48, 12, 60), FILLED, id="zeros not counted, with a period"),
        pytest.param((60, [(6, 48)], 48, 60, 59.97), FILLED, id="zeros counted"),
        pytest.param((60, [(6, 48)], 0, 60, None, ["added 2304000 zeros"]), FILLED, id="zeros named"),
        pytest.param((60, [], 48, 12, 60), [(0, 60, 0)], id="zeros for a gap that is not listed"),
        pytest.param((86_400, [], -1.4, 86_400, 86_398), [(0, 86_400, 0)], id="a day's drift"),
        pytest.param((12, [], 0, 300, 300), WHOLE, id="an excerpt with no gaps"),
    ],
)
def test_gaps_that_can_be_placed(applied, log, segments):
    header = applied(*log)
    assert (in_seconds(header), header.flags, header.start) == (segments, (), START)


@pytest.mark.parametrize(
    ("log", "segments"),
    [
        pytest.param((12, [], 48, 12, None), WHOLE, id="only a total"),
        pytest.param((12, [], -5, 12, None), WHOLE, id="the clock was set back"),
        pytest.param((12, [], None, 12, 60), WHOLE, id="only a period"),
        pytest.param((12, [(6, 48)], 55, 12, None), JOINED, id="more than is listed"),
        pytest.param((12, [(6, 48)], None, None, None), JOINED, id="a log cut short"),
        pytest.param((12, [(6, 48)], 48, 20, 68), JOINED, id="a trimmed file"),
        pytest.param((12, [(20, 48)], 48, 12, 60), WHOLE, id="past the end"),
        pytest.param((12, [(6, 2)], 2, 12, None), [(0, 6, 0), (6, 6, 8)], id="perhaps filled"),
        pytest.param((12, [], 0, 12, 12, ["Sampling Gap {0} us at sample {1}"]), WHOLE, id="no figures"),
        pytest.param((12, [(6, 9e6)], 9e6, 12, None), WHOLE, id="months"),
    ],
)
def test_gaps_that_cannot_are_flagged(applied, log, segments):
    header = applied(*log)
    assert (in_seconds(header), header.flags) == (segments, ("unplaced_gaps",))


def test_the_stop_stands_in_for_the_period_and_the_start_has_its_fraction(applied):
    stated = {"SamplingStopTimeUTC": "2024-01-01T00:00:59", "SamplingStartTimeSubS": "250000 us"}
    header = applied(60, [(6, 48)], 48, 60, None, **stated)
    assert (in_seconds(header), header.flags, header.start) == (FILLED, (), START.replace(microsecond=250_000))


def test_a_file_of_pieces_that_lost_its_header_is_flagged():
    header = header_of(12)
    for key in ("a_210610_033655.x.flac", "a.d100.X.WAV", "a.x.wav.flac", "20210610_033655T.flac"):
        assert with_likely_gaps(header, key).flags == ("unplaced_gaps",)
    assert with_likely_gaps(header, "a.x.b/box.flac") == header
    assert with_likely_gaps(replace(header, recorder="HARP"), "a.x.flac").flags == ()


@needs_shared
@pytest.mark.parametrize("stem", ["67416073.210610033655", "67416073.210610034155"])
def test_the_click_stream_of_a_real_log_is_no_gap(stem):
    folder = SHARED / "formats" / "files" / "recorders"
    plain = read_file_header(folder / f"{stem}.flac")
    with (folder / f"{stem}.log.xml").open("rb") as log:
        header = apply_log(plain, log, None)
    assert (header.segments, header.flags) == (plain.segments, ())
