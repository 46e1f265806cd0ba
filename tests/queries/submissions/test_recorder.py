"""A duty cycle is reported only where the files show one."""

import pytest

from seasift.queries.submissions.recorder import schedule_of


def every(interval_s, length_s, count, first_s=0):
    return [(first_s + interval_s * n, length_s) for n in range(count)]


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        (every(3600, 1200, 3), (1200, 3600)),
        ([(start + n % 2, length - 0.02) for n, (start, length) in enumerate(every(3600, 1200, 4))], (1200, 3600)),
        ([span for n, span in enumerate(every(3600, 1200, 30)) if n != 9], (1200, 3600)),
        ([span for hour in range(4) for span in every(300, 300, 3, 3600 * hour)], (900, 3600)),
        (every(3600, 3300, 9), (3300, 3600)),
        (every(600, 600, 1), (600, 600)),
        (every(14_407, 14_400, 5), (14_400, 14_400)),
        (every(600, 600, 50) + every(600, 600, 50, 10**6), (600, 600)),
        (every(3600, 600, 2), None),
        (every(3600, 600, 20) + every(1800, 600, 20, 72_000), None),
        (every(3600, 600, 20) + every(600, 600, 20, 72_000), None),
        ([(0, 60), (500, 30), (4000, 90), (4700, 10)], None),
        ([], None),
    ],
)
def test_schedules(spans, expected):
    assert schedule_of(spans) == expected
