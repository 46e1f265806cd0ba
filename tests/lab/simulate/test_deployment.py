import numpy as np
import pytest
import soundfile

from seasift.lab.simulate.deployment import NOISE_RMS, Event, write_recording
from tests.support.default_model import detected, sea


@pytest.mark.parametrize(("rate_hz", "seed"), [(44_100, 1), (48_000, 2), (96_000, 3), (96_000, 4), (192_000, 5)])
def test_the_default_model_finds_the_events_and_nothing_else(rate_hz, seed):
    events = [("tonal", 3, 6), ("clicks", 12, 6), ("vessel", 21, 6), ("tonal", 31, 1), ("clicks", 37, 1)]
    assert detected(sea(42, rate_hz, events, seed), rate_hz) == {
        "tonal": [1, 2, 10],
        "clicks": [4, 5, 12],
        "vessel": [7, 8],
    }


def test_events_at_the_same_time_are_all_found():
    events = [(kind, 3, 3) for kind in ("tonal", "clicks", "vessel")]
    assert detected(sea(9, 96_000, events), 96_000) == {"tonal": [1], "clicks": [1], "vessel": [1]}


def test_an_empty_recording_has_no_detections():
    assert detected(sea(300)) == {}


@pytest.mark.parametrize("kind", ["tonal", "clicks", "vessel"])
def test_an_event_fills_its_span_and_no_more(kind):
    changed = np.flatnonzero(sea(9, events=[(kind, 2.5, 4)]) != sea(9))
    assert 2.5 <= changed[0] / 48_000 < 2.6
    assert 6.4 < changed[-1] / 48_000 <= 6.5


def test_wav_and_flac_hold_the_same_seeded_samples(tmp_path):
    for name, seed in (("a.wav", 1), ("a.flac", 1), ("b.wav", 2)):
        write_recording(tmp_path / name, duration_s=5.5, rate_hz=48_000, seed=seed, events=[Event("clicks", 5, 9)])
    wav, flac, other = (soundfile.read(tmp_path / name)[0] for name in ("a.wav", "a.flac", "b.wav"))
    assert len(wav) == 264_000
    assert np.array_equal(wav, flac) and not np.array_equal(wav, other)
    assert wav[:240_000].std() == pytest.approx(NOISE_RMS, rel=0.1)
