"""Teaching a class from codes, on made-up codes whose truth is known."""

import numpy as np
import pytest

from seasift.acoustics.codes.heads import head_log_odds
from seasift.acoustics.codes.projection import Projection
from seasift.lab.adapt.teaching import Answers, NextFrames, cross_validate, fit_class

AS_THEY_ARE = Projection(np.eye(32, dtype=np.float32), np.zeros(32, np.float32))


def site(n_frames, share, seed=0):
    rng = np.random.default_rng(seed)
    present = np.arange(n_frames) < share * n_frames
    points = rng.standard_normal((n_frames, 32)) + np.outer(present, np.eye(32)[0]) * 9
    return AS_THEY_ARE.encode(points.astype(np.float32)), present


def answers_after(rounds, codes, present):
    recordings, answered = np.arange(len(codes)), np.array([0])
    for _ in range(rounds):
        answers = Answers(codes[answered], present[answered], recordings[answered])
        chooser = NextFrames(fit_class(answers, codes[5::10]), answers)
        others = np.setdiff1d(recordings, answered)
        answered = np.append(answered, others[chooser.choose(codes[others], others, 10)])
    return Answers(codes[answered], present[answered], recordings[answered])


@pytest.mark.parametrize("share", [0.002, 0.4])
def test_one_example_and_fifty_answers_teach_a_rare_or_a_common_sound(share):
    codes, present = site(20_000, share)
    answers = answers_after(5, codes, present)
    fresh, truth = site(50_000, share, seed=1)
    detected = head_log_odds(fit_class(answers, codes[5::10]), fresh) >= 0
    assert detected[truth].mean() > 0.9
    assert truth[detected].mean() > 0.9
    assert min(answers.present.sum(), (~answers.present).sum()) >= 5  # so that it can be tested


def test_a_class_is_tested_on_recordings_that_it_did_not_learn_from():
    """Each recording's frames are alike, and its answer is arbitrary. Only a leak could get them right."""
    recordings = np.repeat(np.arange(20), 5)
    answers = Answers(site(20, 0)[0][recordings], recordings % 2 == 0, recordings)
    background = site(500, 0, seed=1)[0]
    assert ((head_log_odds(fit_class(answers, background), answers.codes) >= 0) == answers.present).all()
    outcome = cross_validate("noise", answers, background)
    assert (outcome.positives, outcome.negatives, outcome.better) == (50, 50, False)


def test_an_uploaded_clip_is_no_part_of_the_test():
    codes, present = site(10, 0.5)
    assert "4 yes" in cross_validate("call", Answers(codes, present, np.arange(-1, 9)), codes[:0])


def test_a_round_is_spread_over_recordings():
    codes, present = site(200, 0.5)
    answers = Answers(codes[:1], present[:1], np.array([0]))
    chooser, recordings = NextFrames(fit_class(answers, codes[100:]), answers), np.arange(100) // 10
    assert len(set(recordings[chooser.choose(np.repeat(codes[:1], 100, 0), recordings, 10)])) == 10
