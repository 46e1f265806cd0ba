import tempfile
from datetime import UTC, datetime

import numpy as np
import pytest

from seasift.acoustics.file_pass import score_file
from tests.support.audio_files import encoded, write_harp
from tests.support.default_model import default_model

RATE = 16_000


def measured(data, channel=1):
    """The peak and the clipped share of each 3 s, and whether the file is flagged."""
    with tempfile.TemporaryFile(buffering=0) as file:
        file.write(data)
        scored = score_file(file, default_model(), channel, tables=["sound_levels"])
    peaks = np.vstack([part.rows["sound_levels"]["peaks"] for part in scored.segments])
    return *peaks.T, "clipped" in scored.flags


def wav(samples, subtype="FLOAT", rate_hz=RATE):
    return encoded(samples, rate_hz, "WAV", subtype)


def noise(rms, seconds=3, seed=0):
    return np.random.default_rng(seed).standard_normal(seconds * RATE) * rms


def sine(hz, peak, rate_hz=RATE, phase=0.0):
    return peak * np.sin(2 * np.pi * hz * np.arange(3 * rate_hz) / rate_hz + phase)


@pytest.mark.parametrize("form", ["WAV PCM_16", "WAV PCM_24", "WAV PCM_32", "WAV FLOAT", "FLAC PCM_16", "FLAC PCM_24"])
def test_samples_at_full_scale_are_counted_in_their_own_piece(form):
    loud = noise(0.394)
    peaks, shares, flagged = measured(encoded(np.append(noise(0.01), loud.clip(-1, 1)), RATE, *form.split()))
    assert shares == pytest.approx([0, np.mean(np.abs(loud) >= 1)], abs=1e-4)
    assert peaks == pytest.approx([np.abs(noise(0.01)).max(), 1], rel=0.01)
    assert flagged


@pytest.mark.parametrize(
    ("lowest", "highest", "ripple"), [(-0.98, 0.98, 0), (-9, 0.7, 0), (-0.6, 0.9, 5e-4), (-1.2, 1.2, 0)]
)
def test_saturation_is_found_wherever_it_lies(lowest, highest, ripple):
    loud = noise(0.4)
    _, shares, flagged = measured(wav(loud.clip(lowest, highest) + noise(ripple, seed=1)))
    assert shares == pytest.approx([np.mean((loud <= lowest) | (loud >= highest))], rel=0.1)
    assert flagged


def test_a_float_file_may_pass_full_scale():
    peaks, shares, flagged = measured(wav(noise(2)))
    assert (peaks[0] > 7, shares[0], flagged) == (True, 0, False)


@pytest.mark.parametrize("subtype", ["PCM_16", "FLOAT", "PCM_U8", "ULAW"])
def test_the_crests_of_a_loud_tone_are_no_clipping(subtype):
    tones = [sine(hz, 0.9, phase=phase) for hz in (2, 50, 250, 333.3, 1000, 2000, 4000) for phase in (0, 0.4)]
    assert not measured(wav(np.concatenate(tones), subtype))[1].any()


def test_one_sample_at_full_scale_is_counted_and_flags_nothing():
    samples = noise(0.01)
    samples[100] = 1
    peaks, shares, flagged = measured(wav(samples, "PCM_16"))
    assert (peaks[0], shares[0] * 3 * RATE, flagged) == (pytest.approx(1, abs=1e-3), pytest.approx(1), False)


def test_offsets_dropouts_and_broken_samples_are_no_peak():
    samples = np.tile(0.3 + sine(1000, 0.01) + noise(1e-5), 4)
    samples[4 * RATE : 4 * RATE + 100], samples[7 * RATE : 8 * RATE], samples[10 * RATE] = 0, 0, np.inf
    peaks, shares, _ = measured(wav(samples))
    assert peaks == pytest.approx([0.01] * 4, rel=0.01)
    assert not shares.any()


def test_a_long_stay_at_full_scale_is_clipping_and_not_only_a_dropout():
    samples = noise(0.01)
    samples[RATE : 2 * RATE] = -1
    assert measured(wav(samples, "PCM_16"))[1] == pytest.approx([1 / 3])


@pytest.mark.parametrize("container", ["WAV", "FLAC"])
def test_the_mean_is_clipped_where_any_channel_is(container):
    loud = np.append(noise(0.01, 6), noise(0.4))
    data = encoded(np.column_stack([noise(0.01, 9, seed=1), loud.clip(-1, 1), loud.clip(-1, 1)]), RATE, container)
    assert measured(data, channel=0)[1] == pytest.approx([0, 0, np.mean(np.abs(noise(0.4)) >= 1)], abs=1e-4)
    assert not measured(data, channel=1)[2]


def test_a_harp_gain_lowers_the_peak_and_hides_no_clipping(tmp_path):
    samples = noise(0.4)
    path = write_harp(tmp_path / "a.x.wav", [(datetime(2020, 1, 1, tzinfo=UTC), samples)], RATE, gains=[50])
    peaks, shares, flagged = measured(path.read_bytes())
    assert (peaks[0], shares[0], flagged) == (pytest.approx(1 / 50, rel=0.01), pytest.approx(0.0124, rel=0.1), True)
