"""Guards on the shipped file. They say that it has not got worse on clips that guided the work, not how good it is."""

import io
from collections import Counter
from functools import cache

import numpy as np
import pytest
import scipy.signal
import soundfile
import soxr

from tests.support.default_model import decisions, scores_of
from tests.support.real_frames import open_clips
from tests.support.reference import needs_shared

pytestmark = needs_shared

USUAL_HZ, ODD_HZ = range(44_100, 48_001), range(48_001, 10**6)
FOUND_AT_LEAST = {"dolphin": 49, "blackfish": 22, "sperm_whale": 9, "killer_whale": 1}


def test_the_shipped_model_has_not_got_worse():
    found, n_false = Counter(), 0
    for row, audio, rate_hz in open_clips():
        heard = decisions(scores_of(audio, rate_hz))[:, :2].any(axis=1)
        found[row["kind"]] += heard.any()
        n_false += heard.sum() * (row["toothed_whale"] == "0")
    assert all(found[kind] >= least for kind, least in FOUND_AT_LEAST.items()), found
    assert n_false <= 1


def stored(audio, rate_hz, form, subtype):
    file = io.BytesIO()
    soundfile.write(file, audio, rate_hz, subtype, format=form)
    file.seek(0)
    return soundfile.read(file, dtype="float32")


def peaking(audio):
    return audio * 0.7 / np.abs(audio).max()


RECORDERS = {
    "-40 dB": lambda audio, rate_hz: (audio / 100, rate_hz),
    "+20 dB": lambda audio, rate_hz: (audio * 10, rate_hz),
    "offset": lambda audio, rate_hz: (audio + 0.2, rate_hz),
    "16-bit WAV": lambda audio, rate_hz: stored(peaking(audio), rate_hz, "WAV", "PCM_16"),
    "24-bit FLAC": lambda audio, rate_hz: stored(audio * 0.3, rate_hz, "FLAC", "PCM_24"),
    "twice the rate": lambda audio, rate_hz: (scipy.signal.resample_poly(audio, 2, 1), 2 * rate_hz),
    "192 kHz": lambda audio, rate_hz: stored(soxr.resample(peaking(audio), rate_hz, 192_000), 192_000, "WAV", "PCM_16"),
}


@cache
def decisions_through(recorder, rates_hz):
    through = RECORDERS.get(recorder, lambda *clip: clip)
    rows = [scores_of(*through(audio, rate_hz)) for _, audio, rate_hz in open_clips() if rate_hz in rates_hz]
    return decisions(np.concatenate(rows))


@pytest.mark.slow
@pytest.mark.parametrize("rates_hz", [USUAL_HZ, ODD_HZ], ids=["to 48 kHz", "over 48 kHz"])
@pytest.mark.parametrize("recorder", RECORDERS)
def test_the_recorder_changes_few_decisions(recorder, rates_hz):
    changed = decisions_through(recorder, rates_hz) != decisions_through(None, rates_hz)
    print(f"{recorder}: {changed.sum()} of {changed.size}")
    assert changed.mean() <= 0.01
