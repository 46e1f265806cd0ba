from datetime import UTC, datetime, timedelta

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from seasift.acoustics.models.framing import Framing
from seasift.acoustics.results import PROBE
from seasift.derive.findings import derive
from seasift.schemas.cards import Card
from seasift.schemas.deployments import DeploymentSettings
from seasift.store.facts import SegmentFacts

START = datetime(2024, 1, 1, tzinfo=UTC)
RATE_HZ = 10
NAN = float("nan")


def card(hop_s=3):
    return Card(
        name="test",
        front_end={"name": "none", "version": 1},
        rate_hz=RATE_HZ,
        frame_s=3,
        hop_s=hop_s,
        exclusive=False,
        classes=[{"name": "tonal", "threshold": 0.7, "min_rate_hz": 1}],
    )


def segment(scores, n_samples=None, first_sample=0, offset_s=0):
    scores = np.array(scores, np.float32).reshape(-1, 1)
    return SegmentFacts(
        first_sample, offset_s, 30 * len(scores) if n_samples is None else n_samples, scores, np.zeros(0, PROBE)
    )


def tonal(*segments, hop_s=3, **settings):
    findings = derive(
        segments,
        start=START,
        rate_hz=RATE_HZ,
        card=card(hop_s),
        thresholds={"tonal": 0.7},
        settings=DeploymentSettings(**settings),
    )
    return findings.classes.get("tonal")


def seconds(*instants):
    return tuple((instant - START).total_seconds() for instant in instants)


def test_a_detection_is_a_run_at_or_over_the_threshold_and_no_effort_breaks_it():
    found = tonal(segment([0.1, 0.7, 0.9, NAN, 0.8, 0.69, 0.75], n_samples=195))
    assert [(*seconds(run.start, run.end), run.n_frames) for run in found.detections] == [
        (3, 9, 2),
        (12, 15, 1),
        (18, 19.5, 1),
    ]
    assert [seconds(*span) for span in found.effort] == [(0, 9), (12, 19.5)]
    assert (found.effort_samples, found.detected_samples, found.frames) == (165, 105, 6)


def test_each_segment_has_its_own_time_and_no_run_crosses_a_pause():
    found = tonal(segment([0, 1]), segment([1, 0], first_sample=60, offset_s=600), skip_s=1)
    assert [(run.first_sample, *seconds(run.start)) for run in found.detections] == [(30, 3), (60, 600)]
    assert found.effort_samples == 90


def test_a_class_that_was_never_scored_has_no_findings():
    assert tonal(segment([NAN, NAN])) is None


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.data(), st.integers(0, 300), st.sampled_from([0.5, 1, 3]), *[st.integers(0, 150)] * 3)
def test_effort_and_detected_time_equal_a_count_of_samples(data, n_samples, hop_s, skipped, wet_from, wet_for):
    bounds = list(zip(*Framing.of(card(hop_s), RATE_HZ).bounds(n_samples), strict=True))
    scores = data.draw(st.lists(st.sampled_from([0.1, 0.9, NAN]), min_size=len(bounds), max_size=len(bounds)))
    wet_until = wet_from + wet_for + 1
    found = tonal(
        segment(scores, n_samples),
        hop_s=hop_s,
        skip_s=skipped / RATE_HZ,
        in_water_start=START + timedelta(seconds=wet_from / RATE_HZ),
        in_water_end=START + timedelta(seconds=wet_until / RATE_HZ),
    )
    heard, detected = set(), set()
    for (first, end), score in zip(bounds, scores, strict=True):
        if first >= max(skipped, wet_from) and end <= wet_until and not np.isnan(score):
            heard.update(range(first, end))
            detected.update(range(first, end) if score > 0.7 else ())
    assert (found.effort_samples if found else 0) == len(heard)
    assert (found.detected_samples if found else 0) == len(detected)
    if found:
        assert round(sum((end - start).total_seconds() for start, end in found.effort) * RATE_HZ) == len(heard)
        assert round(sum((run.end - run.start).total_seconds() for run in found.detections) * RATE_HZ) == len(detected)
