import numpy as np
import pytest

from seasift.findings.calendar import Bin
from seasift.presence.rule import FALSE_ALARMS, FalseAlarms, Rule, frames_needed
from seasift.presence.tally import Tally
from tests.support.false_alarms import false_frames, heard_from

N_HOURS = 24 * 600


@pytest.mark.parametrize("minutes_an_hour", [1, 5, 20, 60])
@pytest.mark.parametrize("classes", [["tonal"], ["clicks"], ["vessel"], ["tonal", "clicks"]], ids=",".join)
def test_few_empty_hours_and_days_turn_positive(classes, minutes_an_hour):
    rng, heard = np.random.default_rng(minutes_an_hour), {}
    for name in classes:
        days, heard[name] = heard_from(false_frames(rng, (N_HOURS, 20 * minutes_an_hour), FALSE_ALARMS[name]))
    assert 0 < Tally(heard, days, Bin.HOUR, Rule()).positive.mean() <= 0.01
    assert Tally(heard, days, Bin.DAY, Rule()).positive.mean() <= 0.05
    assert Tally(heard, days, Bin.HOUR, Rule(min_detected_s=0)).positive.mean() > 0.04  # any frame would not do


def test_the_frames_needed_match_a_poisson_tail_when_runs_are_single():
    # 1,000 frames at 0.2% give 2 on average; 7 or more has a chance of 0.45%, and 6 or more 1.66%.
    assert frames_needed(1000, 0.005, FalseAlarms(0.002, 1)) == 7


@pytest.mark.parametrize("rule", [Rule(), Rule(false_share=0)])
def test_one_stray_frame_is_never_enough(rule):
    for n_frames in (1, 2, 400):
        detected = np.zeros((24, n_frames), bool)
        detected[0, 0] = True
        days, heard = heard_from(detected)
        assert not any(
            Tally({"tonal": heard}, days, kind, rule).positive.any() for kind in (Bin.MINUTE, Bin.HOUR, Bin.DAY)
        )


def test_one_encounter_makes_its_day_though_a_days_false_alarms_would_drown_it():
    detected = np.zeros((24, 400), bool)
    detected[5, 100:140] = True
    days, heard = heard_from(detected)
    assert frames_needed(detected.size, 0.05, FALSE_ALARMS["tonal"]) > 40
    assert Tally({"tonal": heard}, days, Bin.DAY, Rule()).positive.tolist() == [True]
