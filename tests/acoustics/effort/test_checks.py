from functools import cache

import numpy as np
import pytest
import soxr
from scipy import signal

from seasift.acoustics.audio.dropouts import find_gaps
from tests.support.default_model import sea
from tests.support.effort import checked, rounded

RATE = 48_000
STEP = 2.0**-15
SEA_STEPS = 131  # the RMS of `sea`


@cache
def live(seconds=6):
    return sea(seconds)


def hiss(steps, seconds=6):
    return np.random.default_rng(seconds).standard_normal(seconds * RATE) * steps * STEP


def tone(hz, steps, seconds=6):
    return steps * STEP * np.sin(2 * np.pi * hz * np.arange(round(seconds * RATE)) / RATE)


def effort(result):
    """The share of frames that count for tonal, clicks and vessel."""
    return (~np.isnan(result.scores)).mean(axis=0).tolist()


def butterworth(order, corner_hz, kind="low", audio=None):
    return signal.sosfilt(
        signal.butter(order, corner_hz, kind, fs=RATE, output="sos"), live() if audio is None else audio
    )


def resampled(audio, rate_hz):
    return soxr.resample(soxr.resample(audio, RATE, rate_hz), rate_hz, RATE)


def chorus():
    """From 900 Hz to 14 kHz, with nothing above."""
    rng, time_s = np.random.default_rng(0), np.arange(6 * RATE) / RATE
    phases = [
        2 * np.pi * np.cumsum(hz * (1.2 + 0.2 * np.sin(5 * time_s + hz))) / RATE for hz in rng.uniform(900, 1250, 4)
    ]
    return 0.01 * sum(np.sin(harmonic * phase) for phase in phases for harmonic in range(1, 9))


DEAD = {
    "last bit": lambda: rounded(hiss(0.6)),
    "a bit that seldom flips": lambda: rounded(hiss(0.17)),
    "last two bits, with an offset": lambda: rounded(hiss(2) + 0.1),
    "an amplifier's hiss": lambda: rounded(hiss(9)),
    "through the recorder's high-pass": lambda: rounded(butterworth(2, 150, "high", hiss(4))),
    "last bit of 24": lambda: rounded(hiss(1 / 256), 24),
    "last bit of 12": lambda: rounded(hiss(16), 12),
    "hiss far over the last bit of 24": lambda: rounded(hiss(1), 24),
    "float": lambda: hiss(0.01),
    "hum and a converter's tone": lambda: rounded(hiss(1.5) + tone(49.9, 60) + tone(149.7, 20) + tone(6001, 5)),
}


@pytest.mark.parametrize("kind", DEAD)
def test_a_dead_sensor_is_no_effort_and_has_no_levels(kind):
    result = checked(DEAD[kind]())
    assert (effort(result), result.lost_s) == ([0, 0, 0], {"dead_sensor": 6})
    assert not result.levels.any()


def with_sound(sound):
    audio = hiss(0.6, 12)
    audio[7 * RATE :][: len(sound)] += sound
    return rounded(audio)


LIVE = {
    "a sea in the last bit": lambda: rounded(live() / SEA_STEPS + hiss(0.5)),
    "a sea under the recorder's own noise": lambda: rounded(live() / SEA_STEPS + hiss(2)),
    "a sea in a few bits, undithered": lambda: rounded(3 * live() / SEA_STEPS),
    "a sea far down in 24 bits": lambda: rounded(live() / 1000, 24),
    "white noise": lambda: rounded(hiss(13)),
    "a high-passed sea under its own noise": lambda: rounded(
        butterworth(2, 150, "high", 3 * live() / SEA_STEPS + hiss(2))
    ),
    "a dense chorus of harmonics": lambda: rounded(live() / 4 + chorus()),
    "a whistle over the last bit": lambda: with_sound(tone(9000, 1.5, 0.5)),
    "a click over the last bit": lambda: with_sound([0.001, -0.001]),
    "a grunt over the last bit": lambda: with_sound(tone(150, 1.5, 0.3)),
    "loud clicks over the last bit": lambda: rounded(hiss(0.5) + np.diff(np.arange(6 * RATE + 3) % 4000 == 9.0, 3) / 9),
    "clipping": lambda: rounded((live() + tone(30, 9000)).clip(-0.2, 0.2)),
}


@pytest.mark.parametrize("kind", LIVE)
def test_faint_or_plain_audio_stays_effort(kind):
    result = checked(LIVE[kind]())
    assert (effort(result), result.lost_s) == ([1, 1, 1], {})


def test_a_detection_in_the_hiss_is_never_dropped():
    assert effort(checked(rounded(hiss(0.6)), score=0.9)) == [1, 1, 1]


def test_calibration_tones_do_not_vouch_for_a_dead_sensor():
    audio = hiss(0.6, 36)
    audio[:RATE] += tone(1000, 9000, 1)
    assert checked(rounded(audio)).lost_s["dead_sensor"] >= 33


@pytest.mark.parametrize("block", [997, 500_000])
def test_a_sensor_dies_and_revives_within_a_file(block):
    audio = np.concatenate([live(), live()[:RATE], rounded(hiss(0.6, 11)), live()])
    result = checked(audio, block=block)
    assert np.flatnonzero(np.isnan(result.scores[:, 0])).tolist() == [2, 3, 4, 5]
    assert result.levels[:, 0].tolist() == [3, 3, 0, 0, 0, 0, 3]


def test_frames_of_another_length_lose_the_same_time():
    result = checked(np.concatenate([live(), rounded(hiss(0.6))]), frame_s=1, hop_s=0.5)
    assert result.lost_s == {"dead_sensor": pytest.approx(6, abs=0.5)}


FILTERED = {
    "to 1 kHz and back": (lambda: resampled(live(), 1000), [0, 0, 0]),
    "to 1 kHz and back, in 16 bits": (lambda: rounded(resampled(live(), 1000)), [0, 0, 0]),
    "to 1 kHz and back, in the last bits": (lambda: rounded(resampled(rounded(hiss(5)), 1000)), [0, 0, 0]),
    "to 16 kHz and back, in the last bits": (lambda: rounded(resampled(hiss(2), 16_000)), [0, 0, 1]),
    "sharply at 15 kHz": (lambda: rounded(resampled(live(), 31_000)), [1, 0, 1]),
    "gently at 500 Hz": (lambda: rounded(butterworth(4, 500)), [0, 0, 0]),
    "gently at 2 kHz, with dither": (lambda: rounded(butterworth(4, 2000) + hiss(0.4)), [0, 0, 1]),
    "so gently that calls remain": (lambda: rounded(butterworth(1, 4000)), [1, 1, 1]),
    "high-passed at 2 kHz": (lambda: rounded(butterworth(8, 2000, "high")), [1, 1, 0]),
    "high-passed as recorders are": (lambda: rounded(butterworth(2, 400, "high")), [1, 1, 1]),
}


@pytest.mark.parametrize("kind", FILTERED)
def test_a_class_loses_effort_only_with_the_band_that_it_needs(kind):
    make, expected = FILTERED[kind]
    result = checked(make())
    assert effort(result) == expected
    assert result.lost_s == ({} if all(expected) else {"high_passed" if "high" in kind else "low_passed": 6})


@pytest.mark.parametrize("steps", [3, SEA_STEPS])
@pytest.mark.parametrize("held", [False, True])
def test_gaps_are_found_from_a_millisecond_up(steps, held):
    audio = rounded(live()[: 3 * RATE] * steps / SEA_STEPS + hiss(1, 3) + 0.01)
    gaps = [(0, 500), (9000, 9048), (20_000, 20_960), (50_000, 98_000), (143_000, 144_000)]
    for start, end in gaps:
        audio[start:end] = audio[start] if held else 0
    np.testing.assert_allclose(find_gaps(audio, RATE), gaps, atol=3)


@pytest.mark.parametrize(("gap_s", "every_s", "lost_s"), [(0.02, 0.5, 0), (1, 3, 6), (0.001, 0.01, 6)])
def test_short_dropouts_count_whole_and_long_or_dense_ones_not_at_all(gap_s, every_s, lost_s):
    audio = live() * (np.arange(6 * RATE) / RATE % every_s >= gap_s)
    assert checked(audio).lost_s == {"dropouts": lost_s}


@pytest.mark.parametrize(("gap_s", "every_s"), [(0.02, 0.25), (1, 3)])
def test_dropouts_change_no_level(gap_s, every_s):
    audio = live(12) + 0.2
    broken = audio * (np.arange(len(audio)) / RATE % every_s >= gap_s)
    whole, cut = (np.average(each[:, 11:], 0, each[:, 0]) for each in (checked(audio).levels, checked(broken).levels))
    assert 10 * np.log10(cut / whole) == pytest.approx(0, abs=1)
