"""Times that one file states plainly, but that the rest of its deployment puts in doubt. No I/O."""

from collections.abc import Mapping
from datetime import date, timedelta
from itertools import pairwise

# Longer than any pause within one stay, or between the seasons of a yearly survey.
_BREAK = timedelta(days=366)
# A clock that has lost power starts again in 2000 or earlier, and may stay so for many files.
_ERA = timedelta(days=3653)
_FEW = 0.1


def stray_days(files_by_day: Mapping[date, int]) -> dict[date, str]:
    """The days that lie far from the deployment's main run of files, each with the reason."""
    days = sorted(files_by_day)
    runs = [[day] for day in days[:1]]
    for earlier, day in pairwise(days):
        if day - earlier > _BREAK:
            runs.append([])
        runs[-1].append(day)
    sizes = [sum(files_by_day[day] for day in run) for run in runs]
    if len(runs) < 2:
        return {}
    n_main, main = max(zip(sizes, runs, strict=True))
    return {
        day: f"It is dated {day}, far from most of this deployment's files ({main[0]} to {main[-1]}), as after a "
        "clock's reset. Give it its true time in its name (with times_from set to `names` if a log or header dates "
        "it). If this date is right, set stray_dates (--stray-dates) to `accept`."
        for n_files, run in zip(sizes, runs, strict=True)
        if run is not main and (n_files <= _FEW * n_main or max(main[0] - run[-1], run[0] - main[-1]) > _ERA)
        for day in run
    }
