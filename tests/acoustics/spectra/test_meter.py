import numpy as np
import pytest

from seasift.acoustics.frontends.frame import Frame
from seasift.acoustics.spectra.bands import centres_hz, count_bands, edges_hz
from seasift.acoustics.spectra.meter import MinuteSpectra
from seasift.acoustics.spectra.pieces import unpack_density
from tests.support.audio_files import noise
from tests.support.spectra import plain_db


def measured(samples, rate_hz, start_s=0.0):
    spectra = MinuteSpectra(rate_hz, round(start_s * 1e6), opens_file=True)
    for first in range(0, len(samples), 3 * rate_hz):
        spectra.add(Frame(samples[first : first + 3 * rate_hz].astype(np.float32), rate_hz))
    pieces, levels = spectra.finish()
    return pieces, unpack_density(levels.tobytes(), count_bands(rate_hz))


def mean_db(pieces, density):
    return 10 * np.log10(np.average(density, axis=0, weights=pieces["n_measured"]))


def test_the_bands_are_the_published_ones():
    rates_hz = 48_000, 96_000, 192_000, 384_000, 512_000
    assert [count_bands(rate_hz) for rate_hz in rates_hz] == [2178, 2479, 2780, 3081, 3206]
    assert centres_hz(48_000)[[0, 434, 435, -1]] == pytest.approx([0, 434, 435.0108, 24_000], abs=1e-4)
    assert edges_hz(48_000)[[0, 434, 435, -1]] == pytest.approx([-0.5, 433.5, 434.5102, 24_000], abs=1e-4)
    assert centres_hz(100).tolist() == list(range(51))


@pytest.mark.parametrize("rate_hz", [100, 1235, 44_100])
def test_it_is_welchs_method(rate_hz):
    samples = noise(20.3, rate_hz) + 0.1
    assert np.abs(mean_db(*measured(samples, rate_hz)) - plain_db(samples, rate_hz)).max() < 0.006


def test_a_sine_gives_the_check_value():
    sine = 0.1 * np.sin(2 * np.pi * 1000.5 * np.arange(4 * 48_000) / 48_000)
    power = 10 ** (mean_db(*measured(sine, 48_000)) / 10) @ np.diff(edges_hz(48_000))
    assert 10 * np.log10(power) + 176 == pytest.approx(152.99, abs=0.01)


def test_pieces_follow_the_utc_minute_and_no_window_crosses_it():
    samples = noise(90, 1000)
    pieces, density = measured(samples, 1000, start_s=39.75)
    assert (pieces["start"] / 1000).tolist() == [0, 3, 5.25, 6, 20.25, 35.25, 50.25, 65.25, 80.25]
    assert pieces["end"].tolist() == [*pieces["start"][1:], 90_000]
    assert pieces["n_measured"][4:8].sum() == 119
    assert np.abs(mean_db(pieces[4:8], density[4:8]) - plain_db(samples[20_250:80_250], 1000)).max() < 0.006


@pytest.mark.parametrize("fault", [0, np.nan, np.inf])
def test_windows_with_a_dropout_or_a_broken_sample_are_left_out(fault):
    samples = noise(12, 8000) + 0.3
    samples[65_600:66_400] = fault
    pieces, density = measured(samples, 8000)
    assert (pieces["n_windows"] - pieces["n_measured"]).tolist() == [0, 0, 2]
    assert mean_db(pieces, density)[2:6].max() < mean_db(pieces, density)[100:].mean() + 3


@pytest.mark.parametrize("samples", [np.zeros(40_000), np.full(40_000, 0.2), noise(0.9), noise(5) * 1e30])
def test_what_cannot_be_measured_has_no_piece(samples):
    assert not len(measured(samples, 8000)[0])
