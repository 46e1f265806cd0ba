"""The archive that the tests of housekeeping start from."""

import pytest

from tests.support.housekeeping import name, review_each
from tests.support.scenes import scene


@pytest.fixture
def archive(bench):
    """Four hourly files of one size, a whistle in the second, and a review of each."""
    for hour in range(4):
        scene(bench.folder / name(hour), 9, *[("tonal", 3, 3)] * (hour == 1), seed=hour)
    bench.run()
    review_each(bench)
    return bench
