import numpy as np
import pytest

from seasift.acoustics.levels.summary import LongSummary, summarise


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
    *levels_db, lacking = summarise(power, measured_s, statistic)
    assert summary.summarise(statistic) == pytest.approx([*levels_db, np.nan], abs=0.0101, nan_ok=True)
    assert lacking is None
    assert summary.measured_s == pytest.approx(measured_s.sum())


def test_a_percentile_lies_between_its_neighbours():
    summary = LongSummary(1)
    summary.add(np.array([[1e-3], [1e-5], [1e-5]]), np.ones(3))
    assert [summary.summarise(name).tolist() for name in ("median", "p75")] == [[-50], [-40]]
