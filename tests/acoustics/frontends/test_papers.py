"""Each paper's front end against a plain rendering of its method."""

import numpy as np
import pytest
import pywt
import scipy.ndimage
import scipy.signal
from PIL import Image

from seasift.acoustics.frontends import contour, whistle, white
from tests.support.default_model import sea
from tests.support.plain_front_ends import plain_grey, plain_stacked

BUSY = [("tonal", 0, 3), ("clicks", 0, 3), ("vessel", 0, 3)]
VIRIDIS = [
    *[(68, 1, 84), (72, 40, 120), (62, 73, 137), (49, 104, 142), (38, 130, 142)],
    *[(31, 158, 137), (53, 183, 121), (110, 206, 88), (181, 222, 43), (253, 231, 37)],
]


@pytest.mark.parametrize("rate_hz", [48_000, 96_000, 192_000])
def test_stacked_is_three_spectrograms_as_red_green_and_blue(rate_hz):
    audio = 10 * sea(3, rate_hz, BUSY) + 0.1
    (image,) = white.stacked(audio, rate_hz)["images"]
    np.testing.assert_allclose(image, plain_stacked(audio, rate_hz), atol=1e-4)
    assert image.std() > 0.05
    assert (image[:, :110].max() < 1e-6) == (rate_hz == 48_000)


def test_standard_is_each_spectrogram_through_a_colour_map():
    audio = 10 * sea(3, 96_000, BUSY)
    images = white.standard(audio, 96_000)["images"]
    for image, size in zip(images, (1024, 2048, 4096), strict=True):
        position = 9 * plain_grey(audio, 96_000, size)[:, 100].clip(0, 1)
        expected = [np.interp(position, range(10), channel) / 255 for channel in zip(*VIRIDIS, strict=True)]
        np.testing.assert_allclose(image[:, :, 100], expected, atol=1e-3)


def test_the_colours_are_those_that_stored_models_learned():
    np.testing.assert_array_equal(white.COLOURS, np.float32(np.array(VIRIDIS) / 255), strict=True)


def plain_spectrogram(audio):
    hz, _, power = scipy.signal.spectrogram(audio, 96_000, "blackman", 2048, 2048 - 1638, detrend=False)
    shown = (hz >= 3000) & (hz <= 20_000)
    return hz[shown], 10 * np.log10(power[shown])


def test_the_whistle_image_is_cleaned_filtered_whitened_and_grey():
    audio = sea(3, 96_000, BUSY)[:76_800] + 0.05
    coarse, *details = pywt.wavedec(audio.astype(float) - audio.mean(), "db4", level=4)
    for detail, size in zip(details, (60, 120, 240, 480), strict=True):
        for first in range(0, len(detail) - size + 1, size):
            block = detail[first : first + size]
            limit = 5 * np.sort(np.abs(block))[size // 2]
            block[:] = block.clip(-limit, limit)
    filtered = scipy.signal.lfilter(
        *scipy.signal.butter(4, [5000, 20_000], "bandpass", fs=96_000), pywt.waverec([coarse, *details], "db4")[:76_800]
    )
    hz, level_db = plain_spectrogram(filtered)
    level_db -= np.interp(hz, [1000, 30_000], [-170, -180])[:, None]
    grey = (level_db - level_db.min()) / np.ptp(level_db)
    expected = Image.fromarray(grey[::-1].astype(np.float32)).resize((224, 224), Image.Resampling.BILINEAR)
    (image,) = whistle.image(audio, 96_000, [1000, 30_000], [-170, -180])["image"]
    np.testing.assert_allclose(image, expected, atol=1 / 255)


def test_transients_go_and_whistles_stay():
    def kept(events):
        audio, quiet = sea(3, 96_000, events), sea(3, 96_000)
        return np.sum((whistle.without_transients(audio, 96_000) - quiet) ** 2) / np.sum((audio - quiet) ** 2)

    assert kept([("clicks", 0, 3)]) < 0.02
    assert kept([("tonal", 0, 3)]) == pytest.approx(1, abs=0.02)


def test_a_frame_that_the_recorder_cut_off_is_no_effort():
    audio = sea(1, 96_000)[:76_800]
    assert whistle.image(audio, 96_000) is not None
    audio[30_000:31_000] = 0
    assert whistle.image(audio, 96_000) is None


def test_contours_stand_out_after_three_noise_removals():
    audio = sea(3, 96_000, BUSY)[:76_800].astype(float)
    centred = audio - audio.mean()
    _, level_db = plain_spectrogram(centred / (1 + (centred / (5 * centred.std())) ** 6))
    level_db -= np.median(
        np.lib.stride_tricks.sliding_window_view(np.pad(level_db, ((30, 30), (0, 0)), "symmetric"), 61, 0), 2
    )
    start = np.median(level_db, axis=1, keepdims=True)
    level_db -= start + scipy.signal.lfilter([0, 0.02], [1, -0.98], level_db - start)
    expected = scipy.ndimage.convolve(level_db, np.outer([1, 2, 1], [1, 2, 1]) / 16, mode="nearest")
    np.testing.assert_allclose(contour.cleaned_db(audio.astype(np.float32), 96_000).T, expected, atol=0.02)


@pytest.mark.parametrize(("sweep_s", "steady", "found"), [(0.4, 0, True), (0.08, 0, False), (0, 1, False)])
def test_only_a_long_enough_moving_tone_is_a_contour(sweep_s, steady, found):
    time_s = np.arange(76_800) / 96_000
    sweep = np.sin(2 * np.pi * (8000 + 2500 * time_s) * time_s) * (abs(time_s - 0.4) < sweep_s / 2)
    audio = sea(1, 96_000, [("clicks", 0, 1)])[:76_800] + 0.003 * (sweep + steady * np.sin(70_000 * time_s))
    assert (contour.measure(audio.astype(np.float32), 96_000)["score"][0] >= 0.5) == found
