import numpy as np
import pytest
import scipy.signal
import soxr

from seasift.acoustics.frontends.filterbank import Bank, first_bins, frame_spectrum
from seasift.acoustics.frontends.frame import Frame
from seasift.acoustics.frontends.relative import CONTOURS, RANGE_DB, SHAPES, views
from tests.support.default_model import default_model


def noise(rate_hz):
    return np.random.default_rng(0).normal(0, 0.01, 3 * rate_hz).astype(np.float32)


def tone(hz, rate_hz):
    return np.sin(2 * np.pi * hz * np.arange(3 * rate_hz) / rate_hz).astype(np.float32)


@pytest.mark.parametrize("rate_hz", [1, 7, 8000, 44_100, 48_001, 96_000, 250_000])
def test_the_quick_transform_is_the_plain_one(rate_hz):
    plain = np.fft.rfft(noise(rate_hz).astype(float))[:144_000]
    np.testing.assert_allclose(first_bins(noise(rate_hz), 144_000), np.pad(plain, (0, 144_000 - len(plain))), atol=1e-4)


@pytest.mark.parametrize(
    ("bank", "n_summed"), [(Bank(4, 2, 4, 9), 1), (Bank(0, 12, 24, 6), 3), (Bank(9, 50, 100, 5), 2)]
)
def test_a_bank_gives_the_power_of_each_windowed_band(bank, n_summed):
    bins, n = frame_spectrum(noise(8000), 8000), 3 * bank.width_hz
    window = np.sin(np.pi * (np.arange(n) + 0.5) / n)
    bands = [bins[3 * (bank.low_hz + band * bank.step_hz) :][:n] * window for band in range(bank.n_bands)]
    plain = (np.abs(np.fft.ifft(bands)) ** 2 * 2 * n).reshape(bank.n_bands, -1, n_summed).sum(axis=2)
    np.testing.assert_allclose(bank.power(bins, n_summed), plain, rtol=1e-4, atol=1e-6 * plain.mean())


def test_a_frame_has_the_same_views_whatever_shares_its_batch():
    clicky = noise(96_000)
    clicky[::9600] += 1
    resampled = scipy.signal.resample_poly(clicky[::2], 2, 1)
    frames = [clicky, np.zeros(100, np.float32), resampled, 1e3 * noise(96_000) + 50 * tone(700, 96_000)]
    model = default_model()
    usable, inputs = model.front_end([Frame.intact(each, 96_000) for each in frames])
    assert usable == [0, 2, 3]
    for position, row in enumerate(usable):
        for name, view in views(frames[row], 96_000, model.card.front_end.version).items():
            np.testing.assert_allclose(inputs[name][position], view, atol=1e-5, err_msg=name)


@pytest.mark.parametrize("rate_hz", [8000, 48_000, 96_000])
def test_views_have_their_stated_shapes_and_range(rate_hz):
    found = views(noise(rate_hz), rate_hz)
    assert {name: view.shape for name, view in found.items()} == SHAPES
    assert all(view.dtype == np.float32 and view.min() >= 0 and view.max() <= 1 for view in found.values())


def test_a_tone_and_a_click_land_at_their_frequency_time_and_level():
    audio = noise(96_000)
    audio[96_000:144_000] += 0.02 * tone(10_000, 96_000)[:48_000]
    audio[int(2.4 * 96_000)] += 1
    found = views(audio, 96_000)
    contours = found["contours"][0]
    band = contours.mean(axis=1).argmax()
    assert CONTOURS.centres_hz[band] == 10_000
    assert np.flatnonzero(contours[band] > 0.4)[[0, -1]] * 0.015 == pytest.approx([1, 1.5], abs=0.03)
    snr_db = 10 * np.log10(0.02**2 / 2 / (0.01**2 * 100 / 48_000))
    assert contours[band, 75:95].mean() * RANGE_DB == pytest.approx(snr_db, abs=1.5)
    assert found["clicks"].sum(axis=0).argmax() == 2400


@pytest.mark.parametrize(("rate_hz", "hz"), [(96_000, 36_000), (192_000, 84_000)])
def test_a_high_tone_leaves_no_image_at_12_khz(rate_hz, hz):
    high, real = (CONTOURS.power(frame_spectrum(tone(each, rate_hz), rate_hz)) for each in (hz, 12_000))
    assert high.max() < 1e-6 * real.max()


def test_gain_offset_and_rate_leave_the_views_alone():
    audio = noise(48_000) + 0.01 * tone(700, 48_000)
    plain = views(audio, 48_000)
    for other in (
        views(audio / 100, 48_000),
        views(audio * 1e-25, 48_000),
        views(audio * 1e36, 48_000),
        views(audio + 0.3, 48_000),
        views(scipy.signal.resample(audio, 576_000), 192_000),
    ):
        for name, view in plain.items():
            assert np.abs(other[name] - view).mean() < 1e-3, name


def test_what_a_resampler_leaks_into_the_top_bands_is_no_click():
    audio = noise(48_000)
    audio[::4800] += 1
    clicks = views(scipy.signal.resample_poly(audio, 2, 1), 96_000)["clicks"]
    assert clicks[:11].max() > 0.3
    assert not clicks[11:].any()


@pytest.mark.parametrize("rate_hz", [60_000, 72_000, 81_920])
def test_a_resampler_hardly_changes_the_bands_in_which_the_audio_ends(rate_hz):
    audio = noise(rate_hz)
    audio[:: rate_hz // 10] += 0.3
    copies = [(scipy.signal.resample_poly(audio, 2, 1), 2 * rate_hz), (soxr.resample(audio, rate_hz, 192_000), 192_000)]

    def most_change(version):
        own = views(audio, rate_hz, version)["clicks"]
        return max(np.abs(views(*copy, version)["clicks"] - own).mean(axis=1).max() for copy in copies)

    assert most_change(2) < most_change(1) / 3
