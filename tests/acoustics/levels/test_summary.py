import numpy as np
import pytest

from seasift.acoustics.levels.summary import ONE_BIN, LongSummary, summarise_bins
from seasift.schemas.levels import percentile_of


@pytest.mark.parametrize("statistic", ["mean", "median", "p0", "p5", "p99.9", "p100"])
def test_minutes_added_in_parts_give_what_they_give_at_once(statistic):
    rng = np.random.default_rng(0)
    power, measured_s = 10 ** rng.normal(-7, 1, (5000, 4)), rng.uniform(1, 60, 5000)
    power[:4000, 2] = power[:, 3] = np.nan  # bands that a slower recorder lacks
    power[::7, 0] = power[0, 0]
    summary = LongSummary(4)
    summary.add(power[:4000, :2], measured_s[:4000])
    summary.add(power[4000:4001], measured_s[4000:4001])
    summary.add(power[4001:], measured_s[4001:])
    *levels_db, lacking = summarise_bins(power, measured_s, ONE_BIN, [statistic])[0, 0]
    assert summary.summarise(statistic) == pytest.approx([*levels_db, np.nan], abs=0.0101, nan_ok=True)
    assert np.isnan(lacking)
    assert summary.measured_s == pytest.approx(measured_s.sum())


def test_a_percentile_lies_between_its_neighbours():
    summary = LongSummary(1)
    summary.add(np.array([[1e-3], [1e-5], [1e-5]]), np.ones(3))
    assert [summary.summarise(name).tolist() for name in ("median", "p75")] == [[-50], [-40]]


@pytest.mark.parametrize("statistic", ["p0", "p5", "median", "p99.9", "max"])
def test_a_minute_in_equal_shares_ranks_as_the_whole_minute_does(statistic):
    rng = np.random.default_rng(0)
    power, n_copies = 10 ** rng.normal(-7, 1, (40, 2)), rng.integers(1, 4, 40)
    power[::3, 1] = np.nan
    expected_db = np.nanpercentile(10 * np.log10(power), percentile_of(statistic), axis=0)
    copies, shares = power.repeat(n_copies, axis=0), 1 / n_copies.repeat(n_copies)[:, None]
    twice = [np.vstack([each, each]) for each in (copies, 60 * shares, shares)]
    found_db = summarise_bins(*twice[:2], np.array([0, len(copies)]), [statistic], twice[2])
    summary = LongSummary(2)
    summary.add(copies, 60 * shares[:, 0], shares=shares)
    for levels_db in (*found_db[:, 0], summary.summarise(statistic)):
        assert levels_db == pytest.approx(expected_db, abs=0.0101)
