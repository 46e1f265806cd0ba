import numpy as np
import pytest

from seasift.lab.evaluation.metrics import curve_of, figures_of, share_of
from seasift.schemas.cards import ClassCard

CARD = ClassCard(name="tonal", threshold=0.6, min_rate_hz=1)


def figures(scores, labels, clips=None):
    clips = range(len(scores)) if clips is None else clips
    clips = np.array(clips)
    return figures_of([CARD], np.float32(scores)[:, None], np.array(labels, float)[:, None], clips, clips).classes[0]


def test_figures_worked_by_hand():
    found = figures([0.9, 0.6, 0.3, 0.7, 0.3, 0.1, 0.99, np.nan], [1, 1, 1, 0, 0, 0, np.nan, 1])
    assert (found.found, found.positives, found.false_frames, found.negatives, found.no_effort) == (2, 3, 1, 3, 1)
    assert found.auc.value == pytest.approx((3 + 2 + 1.5) / 9)
    assert (found.recall.value, found.false_rate.value) == pytest.approx((2 / 3, 1 / 3))
    assert (found.accuracy.value, found.precision.value, found.f1.value) == pytest.approx((4 / 6, 2 / 3, 2 / 3))
    assert found.average_precision.value == pytest.approx((1 + 2 / 3 + 3 / 5) / 3)


def test_macro_weighs_classes_alike_and_micro_weighs_frames():
    labels = np.array([[1, 1]] + [[1, 0]] * 8 + [[0, 0]], float)
    scores = np.float32([[0.9, 0.1]] * 10)
    both = figures_of([CARD, CARD], scores, labels, np.arange(10), np.arange(10))
    assert (both.macro.recall.value, both.macro.precision.value) == pytest.approx((0.5, 0.45))
    assert (both.micro.recall.value, both.micro.precision.value) == pytest.approx((0.9, 0.9))


def test_a_curve_has_a_point_for_each_distinct_score():
    curve = curve_of(CARD, np.float32([0.75, 0.5, 0.5, 0.25]), np.array([1, 1, 0, 0], float))
    assert curve.threshold == [0.75, 0.5, 0.25]
    assert (curve.recall, curve.false_rate) == ([0.5, 1, 1], [0, 0.5, 1])
    assert curve.precision == pytest.approx([1, 2 / 3, 0.5], abs=1e-6)


def test_alike_frames_of_one_clip_do_not_narrow_the_interval():
    scores, labels = [0.9, 0.1] * 10, [1] * 20
    single = figures(scores, labels).recall
    assert figures(scores * 10, labels * 10, list(range(20)) * 10).recall == single
    assert (single.low, single.high) == pytest.approx((0.272, 0.728), abs=0.025)  # Clopper and Pearson's


def test_a_clean_sheet_still_has_an_interval():
    found = figures([0.9] * 5 + [0.1] * 5, [1] * 5 + [0] * 5)
    assert found.recall.low == pytest.approx(0.478, abs=0.001)  # Clopper and Pearson's for 5 of 5
    assert found.false_rate.high == pytest.approx(0.522, abs=0.001)


def test_two_sources_that_nearly_agree_do_not_give_a_tight_interval():
    recall = share_of(np.array([50, 52]), np.array([100, 100]), np.array([0, 1]))
    assert recall.value == 0.51
    assert recall.low < 0.1 < 0.9 < recall.high


@pytest.mark.parametrize("n_sources", [2, 4, 12])
def test_intervals_cover_the_truth_when_sources_differ(n_sources):
    rng, totals = np.random.default_rng(1), np.full(n_sources, 10)
    hits = rng.binomial(10, rng.beta(1.6, 0.4, (100, n_sources)))  # a mean of 0.8, and a few bad sources
    found = [share_of(each, totals, np.arange(n_sources)) for each in hits]
    assert sum(each.low <= 0.8 <= each.high for each in found) >= 95


def test_what_the_labels_cannot_give_is_none():
    negatives, unknown = figures([0.1, 0.9], [0, 0]), figures([0.1], [np.nan])
    assert (negatives.auc, negatives.recall, negatives.false_rate.value) == (None, None, 0.5)
    assert (unknown.auc, unknown.recall, unknown.false_rate) == (None, None, None)
