import numpy as np
import pytest
from scipy.special import expit, logit

from seasift.acoustics.models.context import with_context
from tests.support.default_model import default_model, detected, scores_of, sea
from tests.support.deterrents import scarer


def lowered(*log_odds):
    scores = np.tile(expit(np.float32(log_odds))[:, None], 3)
    after = with_context(scores, default_model().card.classes)
    np.testing.assert_array_equal(after[:, ::2], scores[:, ::2])
    return logit(after[:, 1]).tolist()


def test_a_frame_is_doubted_by_half_its_lead_over_its_neighbours_up_to_a_limit():
    assert lowered(-1, 2, -1) == pytest.approx([-1, 0.5, -1], abs=1e-4)
    assert lowered(-5, 8, -5) == pytest.approx([-5, 6, -5], abs=1e-2)


def test_a_lone_frame_and_a_steady_run_keep_their_scores():
    assert lowered(2) == pytest.approx([2], abs=1e-5)
    assert lowered(2, 2, 2, 2) == pytest.approx([2] * 4, abs=1e-5)


def test_frames_without_effort_and_frames_far_off_are_no_neighbours():
    after = lowered(2, np.nan, np.nan, np.nan, -9)
    assert after[0] == pytest.approx(2, abs=1e-5) and np.isnan(after[1:4]).all()


def test_a_plain_burst_of_clicks_in_a_quiet_sea_is_still_found_where_it_lies():
    audio = sea(21, events=[("clicks", 9, 3)])
    assert detected(audio) == {"clicks": [3]}
    assert scores_of(audio)[3, 1] < scores_of(audio[9 * 48_000 : 12 * 48_000])[0, 1]


@pytest.mark.parametrize("reverberant", [False, True])
def test_a_seal_scarer_is_not_clicks(reverberant):
    assert [detected(*scarer(index, reverberant=reverberant)) for index in range(6)] == [{}] * 6
