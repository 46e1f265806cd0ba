import numpy as np
import pytest

from seasift.acoustics.scoring import score_segment
from tests.support.default_model import default_model, detected, scores_of, sea
from tests.support.memory import peak_bytes

RATE = 48_000


def tone(hz, seconds, rate_hz=RATE):
    return np.sin(2 * np.pi * hz * np.arange(round(seconds * rate_hz)) / rate_hz).astype(np.float32)


@pytest.mark.parametrize("block", [997, 144_000, 144_001, 400_000])
def test_block_boundaries_change_nothing(block):
    audio = sea(10.5, events=[("tonal", 3, 3)])
    result = score_segment(default_model(), np.split(audio, range(block, len(audio), block)), RATE)
    assert result.n_samples == len(audio)
    np.testing.assert_array_equal(result.scores, scores_of(audio))


def test_no_audio_gives_no_frames():
    result = score_segment(default_model(), [], RATE)
    assert (result.scores.shape, result.scores.dtype, result.n_samples) == ((0, 3), np.float32, 0)


@pytest.mark.parametrize("value", [0, 0.25])
def test_digital_silence_is_no_effort(value):
    result = score_segment(default_model(), [np.full(10 * RATE, value, np.float32)], RATE)
    assert np.isnan(result.scores).all()
    assert (len(result.scores), result.lost) == (4, {"silent": [0, 1, 2, 3]})


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_bad_sample_costs_only_its_own_frame(value):
    audio = sea(9, events=[("tonal", 0, 9)])
    clean = scores_of(audio)
    audio[3 * RATE] = value
    result = score_segment(default_model(), [audio], RATE)
    assert np.isnan(result.scores[1]).all()
    assert result.lost == {"invalid_samples": [1]}
    np.testing.assert_array_equal(result.scores[::2, ::2], clean[::2, ::2])
    np.testing.assert_allclose(result.scores[::2, 1], clean[::2, 1], atol=0.01)  # clicks have lost a neighbour


@pytest.mark.parametrize("gain", [1e-38, 1e38])
def test_extreme_floats_are_still_scored(gain):
    audio = sea(3, events=[("tonal", 0, 3)])
    assert detected(audio * np.float32(gain * 3)) == {"tonal": [0]}


@pytest.mark.parametrize(
    ("rate_hz", "effort"),
    [(1, "---"), (2000, "---"), (8000, "--v"), (32_000, "t-v"), (44_100, "tcv"), (48_001, "tcv"), (576_000, "tcv")],
)
def test_a_class_that_the_rate_cannot_hold_is_no_effort(rate_hz, effort):
    scores = scores_of(np.random.default_rng(0).normal(0, 0.01, 6 * rate_hz), rate_hz)
    assert np.isnan(scores).tolist() == [[mark == "-" for mark in effort]] * 2


@pytest.mark.parametrize("seconds", [1, 1.4, 2, 2.9])
def test_a_mirrored_tail_invents_nothing_and_keeps_what_is_there(seconds):
    assert detected(sea(3 + seconds)) == {}
    assert detected(sea(3 + seconds, events=[("tonal", 3, seconds)])) == {"tonal": [1]}


@pytest.mark.parametrize("silent_s", [0.05, 1, 2, 2.9])
def test_a_dropout_is_no_detection(silent_s):
    audio = sea(6)
    audio[round((3 - silent_s) * RATE) : round((3 + silent_s) * RATE)] = 0
    assert detected(audio) == {}


def test_opening_calibration_tones_are_no_detection():
    audio = sea(12)
    audio[: 5 * RATE] += 0.5 * np.concatenate([tone(hz, 1) for hz in (1000, 2000, 4000, 8000, 16_000)])
    assert detected(audio) == {}


@pytest.mark.parametrize("hz", [36_000, 84_000])
def test_a_tone_far_above_the_whistles_does_not_alias_into_them(hz):
    assert detected(sea(3, 192_000) + 0.5 * tone(hz, 3, 192_000), 192_000) == {}


def test_memory_does_not_grow_with_length():
    block = sea(3)

    def held_bytes(n_blocks):
        return peak_bytes(lambda: score_segment(default_model(), (block.copy() for _ in range(n_blocks)), RATE))

    assert held_bytes(60) < held_bytes(2 * default_model().batch) + block.nbytes


@pytest.mark.parametrize(("gap_s", "every_s"), [(0.001, 0.07), (0.005, 0.1), (0.02, 0.25)])
def test_regular_dropouts_are_no_click_train_and_hide_no_whistle(gap_s, every_s):
    audio = sea(6, events=[("tonal", 3, 3)]) + 0.05
    assert detected(audio * (np.arange(len(audio)) / RATE % every_s >= gap_s)) == {"tonal": [1]}
