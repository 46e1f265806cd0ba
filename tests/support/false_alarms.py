"""Empty seas with false alarms in runs, put through the presence rule. The test and the benchmark share this."""

from datetime import UTC, date, timedelta

import numpy as np

from seasift.findings.calendar import Days
from seasift.findings.spans import HOUR_US, SECOND_US, Spans
from seasift.presence.heard import Heard

FRAME_US = 3 * SECOND_US


def false_frames(rng, shape, alarms):
    """A two-state chain, which shares no arithmetic with the rule: runs and pauses of geometric length."""
    n_frames = int(np.prod(shape))
    pause_frames = alarms.run_frames * (1 - alarms.share) / alarms.share
    n_runs = int(1.5 * n_frames / pause_frames) + 50
    lengths = np.column_stack([rng.geometric(1 / pause_frames, n_runs), rng.geometric(1 / alarms.run_frames, n_runs)])
    return np.repeat(np.tile([False, True], n_runs), lengths.ravel())[:n_frames].reshape(shape)


def heard_from(detected):
    """`detected` is (hours, frames recorded at the start of each)."""
    days = Days(date(2000, 1, 1), date(2000, 1, 1) + timedelta(days=len(detected) // 24), UTC)
    hours_us = days.start_us + HOUR_US * np.arange(len(detected))
    effort = Spans(hours_us, hours_us + detected.shape[1] * FRAME_US)
    hour, frame = np.nonzero(detected)
    starts_us = hours_us[hour] + frame * FRAME_US
    return days, Heard(
        effort, effort, Spans.union_of(starts_us, starts_us + FRAME_US), effort.clipped(0, 0), frame_s=3, step_s=3
    )
