"""The rule's promises, on seeded random recordings and on a few that can be worked out by hand."""

from datetime import UTC, date, timedelta, timezone

import numpy as np
import pytest

from seasift.core.bins import Bin
from seasift.core.calendar import Days
from seasift.core.spans import MINUTE_US, SECOND_US, Spans
from seasift.queries.presence.evidence import Evidence
from seasift.queries.presence.rule import Rule
from seasift.queries.presence.tally import Tally
from tests.support.frame_scores import heard_in

FIRST, END = date(2024, 1, 1), date(2024, 1, 3)
DAYS = Days(FIRST, END, UTC)
NESTED = (Bin.MINUTE, Bin.TEN_MINUTES, Bin.HOUR, Bin.DAY)
RULES = [Rule(), Rule(0), Rule(20), Rule(90)]
# A model's frame, hop and threshold, its user's threshold, and what its scores make of a chance.
MODELS = {
    "calibrated": (3, 3, 0.8, None, lambda chance: chance),
    "lowered": (3, 3, 0.9, 0.4, lambda chance: chance),
    "raised": (3, 3, 0.5, 0.99, lambda chance: chance),
    "saturated": (3, 3, 1, None, lambda chance: 1.0 * (chance > 0.8)),
    "timid": (3, 3, 0.45, None, lambda chance: 0.6 * chance),
    "overlapping": (5, 1, 0.8, None, lambda chance: chance),
    "short": (0.8, 0.8, 0.8, None, lambda chance: chance),
    "long": (20, 20, 0.8, None, lambda chance: chance),
}


def random_recorder(rng, model):
    """Files of any length in the hours around a midnight, some with a visit in them."""
    _, hop_s, _, _, scaled = MODELS[model]
    times_us, scores = [], []
    for start_min in range(21 * 60, 27 * 60, 10):
        length_s = rng.choice([0, 0, 4, 25, 200, 400])
        offsets_s = np.arange(0, length_s, hop_s)
        visit = abs(offsets_s - rng.uniform(0, length_s)) < rng.choice([0, 0, 3, 8, 20, 70])
        log_odds = rng.normal(-2, 1.6, len(offsets_s)) + visit * rng.uniform(2, 11)
        start_us = DAYS.start_us + start_min * MINUTE_US - rng.integers(150 * SECOND_US)
        times_us.append(start_us + np.rint(offsets_s * SECOND_US).astype(np.int64))
        scores.append(scaled(1 / (1 + np.exp(-log_odds))))
    return np.concatenate(times_us), np.concatenate(scores).astype(np.float32)


def heard_by(model, recorders, days=DAYS):
    frame_s, _, model_threshold, threshold, _ = MODELS[model]
    return heard_in(days, recorders, frame_s=frame_s, model_threshold=model_threshold, threshold=threshold)


@pytest.mark.parametrize("model", MODELS)
def test_a_bin_that_holds_a_positive_one_is_positive_and_each_verdict_follows_from_its_figures(model):
    rng = np.random.default_rng(1)
    heard = {name: heard_by(model, [random_recorder(rng, model)]) for name in ("tonal", "clicks")}
    for rule in RULES:
        tallies = [Tally(heard, DAYS, kind, rule) for kind in NESTED]
        for kind, tally in zip(NESTED, tallies, strict=True):
            assert (Tally(heard, DAYS, kind, rule, minutes=tallies[0]).evidence == tally.evidence).all()
        assert tallies[1].positive.any() and (tallies[0].has_effort & ~tallies[0].positive).any()
        for index, own in enumerate(tallies):
            assert (own.positive == (own.evidence >= rule.evidence_needed) & own.has_detection).all()
            assert (own.positive <= own.surveyed).all() and (own.surveyed <= own.has_effort).all()
            for finer in tallies[:index]:
                assert own.positive[finer.count_in(finer.positive, own.edges) > 0].all()
                assert own.surveyed[finer.count_in(finer.surveyed, own.edges) > 0].all()
    either, *alone = (Tally(each, DAYS, Bin.MINUTE, Rule()) for each in (heard, *({k: v} for k, v in heard.items())))
    assert (either.evidence == np.maximum(alone[0].evidence, alone[1].evidence)).all()


@pytest.mark.parametrize("model", MODELS)
def test_more_audio_never_lowers_the_evidence_and_the_same_audio_never_raises_it(model):
    rng = np.random.default_rng(2)
    (starts_us, scores), other = random_recorder(rng, model), random_recorder(rng, model)
    with_holes = np.where(rng.random(len(scores)) < 0.3, np.nan, scores).astype(np.float32)
    whole = (starts_us, scores)
    steps = [heard_by(model, each) for each in ([(starts_us, with_holes)], [whole], [whole, whole], [whole, other])]
    for rule in RULES[:2]:
        for kind in NESTED:
            less, once, twice, more = (Tally({"tonal": each}, DAYS, kind, rule).evidence for each in steps)
            assert (less <= once).all() and (once == twice).all() and (once <= more).all()
            assert kind != Bin.MINUTE or less.sum() < once.sum() < more.sum()


@pytest.mark.parametrize("model", ["calibrated", "overlapping"])
def test_a_minute_has_the_same_evidence_in_any_zone_and_any_run_of_days(model):
    recorders = [random_recorder(np.random.default_rng(3), model)]

    def by_minute(*runs):
        tallies = [Tally({"tonal": heard_by(model, recorders, days)}, days, Bin.MINUTE, Rule()) for days in runs]
        return {
            each.edges[n]: (each.evidence[n], each.surveyed[n])
            for each in tallies
            for n in np.flatnonzero(each.has_effort)
        }

    middle = FIRST + timedelta(days=1)
    for offset_min in range(-165, 180, 30):
        zone = timezone(timedelta(minutes=offset_min))
        assert by_minute(Days(FIRST, middle, zone), Days(middle, END, zone)) == by_minute(DAYS)


def test_the_best_window_is_that_which_trying_every_second_finds():
    rng = np.random.default_rng(4)
    for _ in range(30):
        starts_s = np.sort(rng.integers(100, 900, 25))
        ends_s, rates = starts_s + rng.choice([1, 3, 10, 70], 25, p=[0.4, 0.4, 0.15, 0.05]), rng.integers(1, 9, 25) / 2
        by_second = np.zeros(1100)
        for start_s, end_s, rate in zip(starts_s, ends_s, rates, strict=True):
            by_second[start_s:end_s] = np.maximum(by_second[start_s:end_s], rate)
        windows = np.convolve(by_second, np.ones(60), "valid")
        expected = [windows[start_s - 60 : end_s + 1].max() for start_s, end_s in zip(starts_s, ends_s, strict=True)]
        spans = Spans(starts_s * SECOND_US, ends_s * SECOND_US)
        assert Evidence(spans.starts, spans.ends, rates, 60).around(spans).tolist() == expected


def verdict(scores, *, hop_s=3, frame_s=3, model_threshold=0.8, threshold=None):
    """Of the hour that begins with these frames."""
    frames = DAYS.start_us + round(hop_s * SECOND_US) * np.arange(len(scores)), np.float32(scores)
    heard = heard_in(DAYS, [frames], frame_s=frame_s, model_threshold=model_threshold, threshold=threshold)
    hours = Tally({"tonal": heard}, DAYS, Bin.HOUR, Rule())
    return "detected" if hours.positive[0] else "not_detected" if hours.surveyed[0] else "too_short"


QUIET = [0] * 40


@pytest.mark.parametrize(
    ("scores", "how", "expected"),
    [
        ([0.9999] * 3 + QUIET, {}, "detected"),
        ([1] * 2 + QUIET, {}, "not_detected"),
        ([0.8] * 7 + QUIET, {}, "detected"),
        ([0.8] * 6 + QUIET, {}, "not_detected"),
        ([1, *[0] * 8] * 3, {}, "detected"),
        ([0.98, *[0] * 10] * 100, {}, "not_detected"),  # far more, but neither sure nor close together
        ([1, *[0] * 40] * 5, {}, "detected"),
        ([1, *[0] * 40] * 4, {}, "not_detected"),
        ([1, *[0] * 50] * 20, {}, "not_detected"),
        ([0.9999] * 3 + QUIET, {"threshold": 0.9998}, "detected"),
        ([0.3, 0.3, 0.3, 0] * 100, {"threshold": 0.2}, "not_detected"),
        ([0.79] * 19 + QUIET, {"threshold": 0.2}, "not_detected"),
        ([0.3] * 20 + QUIET, {"threshold": 0.2}, "detected"),
        ([0.55] * 10 + QUIET, {"model_threshold": 0.5}, "detected"),
        ([1] * 3 + QUIET, {"model_threshold": 1}, "detected"),
        ([1, *QUIET], {"frame_s": 30, "hop_s": 30}, "not_detected"),
        ([1, 1, *QUIET], {"frame_s": 30, "hop_s": 30}, "detected"),
        ([1] * 5 + QUIET, {"frame_s": 5, "hop_s": 1}, "not_detected"),  # one instant, in every frame that holds it
        ([1], {}, "too_short"),
        ([0, 0], {}, "too_short"),
        ([0, 0, 0], {}, "not_detected"),
        ([0.8] * 5, {}, "too_short"),
        ([0] * 100, {"frame_s": 1, "hop_s": 30}, "not_detected"),
        ([0] * 50, {"frame_s": 1, "hop_s": 60}, "too_short"),
    ],
)
def test_what_is_enough(scores, how, expected):
    assert verdict(scores, **how) == expected


def test_sure_detections_lend_no_evidence_to_a_doubtful_one_minutes_away():
    scores = np.zeros(1300, np.float32)
    scores[1100:1150], scores[1250] = 1, 0.85
    frames = DAYS.start_us + 3 * SECOND_US * np.arange(len(scores)), scores
    hours = Tally({"tonal": heard_in(DAYS, [frames], model_threshold=0.8)}, DAYS, Bin.HOUR, Rule())
    assert hours.has_detection[:2].tolist() == [True, True] and hours.positive[:2].tolist() == [True, False]
