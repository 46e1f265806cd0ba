import itertools

import numpy as np
import pytest
import soundfile
from scipy.signal import welch

from seasift.acoustics.analyser import SegmentContext
from seasift.acoustics.file_pass import analyse_segment
from seasift.acoustics.levels.bands import count_bands, edges_hz, labels
from seasift.acoustics.levels.meter import LevelMeter
from tests.support.reference import SHARED, needs_shared


def measure(samples, rate_hz, block=2**17, opens_file=False):
    context = SegmentContext(None, rate_hz, opens_file)
    blocks = np.split(samples.astype(np.float32), range(block, len(samples), block))
    analyse_segment(lambda: blocks, [LevelMeter], context)
    return context.rows["sound_levels"]["power"]


def levels_db(row):
    return dict(zip(labels(len(row) - 1), 10 * np.log10(row[1:]), strict=True))


def by_welch(samples, rate_hz):
    frequencies_hz, density = welch(samples, rate_hz, "hann", nperseg=rate_hz)
    edges = edges_hz(count_bands(rate_hz))
    return np.array(
        [density[(low <= frequencies_hz) & (frequencies_hz < high)].sum() for low, high in itertools.pairwise(edges)]
    )


def test_bands_are_base_10_and_stop_below_half_the_rate():
    assert edges_hz(9)[-2:].round(2).tolist() == [56.23, 70.79]
    assert [labels(count_bands(rate_hz))[-1] for rate_hz in (8000, 44_100, 48_000, 576_000)] == [
        "3150",
        "16000",
        "20000",
        "250000",
    ]


@pytest.mark.parametrize("rate_hz", [8000, 44_100, 44_101, 96_000, 576_000])
@pytest.mark.parametrize(
    ("frequency_hz", "band"), [(63, "63"), (1000, "1000"), (1000.5, "1000"), (1259, "1250"), (3000, "3150")]
)
def test_a_sine_of_peak_a_tenth_at_176_db_reads_152_99(rate_hz, frequency_hz, band):
    samples = 0.3 + 0.1 * np.sin(2 * np.pi * frequency_hz * np.arange(3 * rate_hz) / rate_hz)
    levels = levels_db(measure(samples, rate_hz)[0])
    assert 176 + levels.pop(band) == pytest.approx(152.99, abs=0.005)
    assert 176 + max(levels.values()) < 125


def test_noise_reads_as_by_welchs_method_whatever_the_blocks():
    samples = np.random.default_rng(0).standard_normal(60 * 48_000) * 0.01
    (minute,) = measure(samples, 48_000)
    assert np.abs(10 * np.log10(minute[1:] / by_welch(samples, 48_000))).max() < 0.15
    assert measure(samples, 48_000, block=10_007)[0] == pytest.approx(minute, rel=1e-3)


@needs_shared
@pytest.mark.parametrize("pattern", ["sanctsound/*minkewhale*", "sanctsound/*SB03_05_humpback*", "sanctsound/*_wind_*"])
def test_real_sound_reads_as_by_welchs_method(pattern):
    samples, rate_hz = soundfile.read(next((SHARED / "recordings").glob(pattern)))
    assert np.abs(10 * np.log10(measure(samples, rate_hz)[0, 1:] / by_welch(samples, rate_hz))).max() < 0.5


def test_a_loud_start_stays_in_its_own_pieces():
    samples = np.random.default_rng(0).standard_normal(70 * 48_000) * 1e-3
    samples[: 6 * 48_000] *= 100
    table = measure(samples, 48_000, opens_file=True)
    assert table[:, 0].tolist() == [3, 3, 3, 3, 3, 6, 9, 30, 10]
    assert 10 * np.log10(table[:, 1:].sum(axis=1)) == pytest.approx([-20.3] * 2 + [-60.3] * 7, abs=0.3)


def test_silence_and_broken_samples_are_not_measured():
    samples = np.random.default_rng(0).standard_normal(180 * 48_000) * 0.01
    samples[: 60 * 48_000 + 48_000] = 0.25
    samples[[130 * 48_000, 150 * 48_000]] = np.nan, np.inf
    silent, _, broken = measure(samples, 48_000)
    assert not silent.any()
    assert 56 < broken[0] < 59
    assert 10 * np.log10(broken[1:].sum()) == pytest.approx(-40.3, abs=0.1)


def test_a_dropout_lowers_no_band():
    samples = np.random.default_rng(0).standard_normal(60 * 48_000) * 0.01
    whole = measure(samples, 48_000)[0]
    samples.reshape(20, -1)[:, 48_000:96_000] = 0
    assert 10 * np.log10(measure(samples, 48_000)[0, -10:] / whole[-10:]) == pytest.approx(0, abs=0.1)
