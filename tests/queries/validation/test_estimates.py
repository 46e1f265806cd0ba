import numpy as np
import pytest

from seasift.queries.validation.estimates import Reviewed, precision_and_recall, precision_of, threshold_for
from tests.support.reviewed_archives import ARCHIVES, coverage


def sample(frames, *rows):
    scores, present = np.array([row[:2] for row in rows for _ in range(row[2])]).T
    return Reviewed(np.float32([0.5]), np.array(frames), np.float32(scores), present == 1)


def test_one_large_stratum_gives_clopper_and_pearsons_interval():
    precision, _ = precision_and_recall(sample([0, 10**7], (0.9, 1, 16), (0.9, 0, 4)), 0.5)
    assert (precision.value, precision.low, precision.high) == pytest.approx((0.8, 0.563, 0.943), abs=0.015)


def test_a_site_that_was_reviewed_whole_has_no_doubt_left():
    precision, recall = precision_and_recall(sample([10, 10], (0.9, 1, 8), (0.9, 0, 2), (0.1, 1, 8), (0.1, 0, 2)), 0.5)
    assert (precision.low, precision.high, recall.low, recall.high) == pytest.approx((0.8, 0.8, 0.5, 0.5))


def test_the_threshold_is_the_lowest_that_reaches_the_precision_by_weight():
    reviewed = sample([1000, 20], (0.9, 1, 10), (0.7, 0, 1), (0.6, 1, 9), (0.4, 0, 1), (0.3, 1, 9))
    assert [threshold_for(reviewed, wanted) for wanted in (1, 0.95, 0.9)] == [0.9, 0.6, 0.3]
    assert threshold_for(reviewed, 0.95, in_use=[0.5]) == 0.5, "frames between 0.5 and 0.6 would be lost for nothing"
    assert [threshold_for(reviewed, 0.95, in_use=[each]) for each in (0.35, 0.8)] == [0.6, 0.6]
    assert threshold_for(sample([0, 20], (0.9, 1, 9), (0.8, 0, 9)), 0.9) is None


@pytest.mark.slow
@pytest.mark.parametrize("archive", ARCHIVES)
def test_intervals_cover_the_truth(archive):
    covered, widths = coverage(archive, per_stratum=20, trials=100)
    assert covered.min() >= 0.93
    assert widths[0] < 0.4


def test_a_threshold_is_found_where_the_right_frames_all_lead_the_sample():
    scores = np.arange(20, 0, -1, dtype=np.float32) / 32
    sample = Reviewed(np.float32([]), np.array([20]), scores, np.arange(20) < 6)
    assert threshold_for(sample, 0.6) == scores[9]
    assert threshold_for(sample, 0.7) is None


def test_strata_with_no_review_count_against_each_end_of_precision():
    edges, frames = np.float32([0.5, 0.7, 0.9]), np.array([1000, 100, 400, 500])
    precision = precision_of(Reviewed(edges, frames, np.full(20, 0.6, np.float32), np.zeros(20, bool)), 0.5)
    assert precision.value == 0 and precision.high > 0.9
