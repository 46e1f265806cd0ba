"""Chooses among ranked frames so that one long sound does not fill a list. No I/O."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from seasift.core.arrays import Codes
from seasift.core.spans import HOUR_US, SECOND_US
from seasift.store.tables import Job
from seasift.store.verdicts import SampleRange

GAP_S = 10  # the least time between two listed frames of one site


class RankedFrame(NamedTuple):
    job: Job
    samples: SampleRange
    start_us: int
    end_us: int
    code: Codes  # (CODE_BYTES,)
    rank: float


def spread(best_first: Iterable[RankedFrame], n: int, *, per_hour: int, gap_s: float = GAP_S) -> list[RankedFrame]:
    """Take `n` frames, best first, reading no more of them than it must.

    A frame is dropped if a better one that was not dropped lies less than `gap_s` from it at its site. Of the rest,
    each hour of a site gives its best `per_hour`. Only if those are too few does each give as many again, and so on.
    """
    gap_us = round(gap_s * SECOND_US)
    taken: dict[int, list[tuple[int, int]]] = defaultdict(list)  # by site, in order of time
    in_hour = Counter[tuple[int, int]]()
    turns: dict[int, list[RankedFrame]] = defaultdict(list)
    for frame in best_first:
        site_id = frame.job.deployment.site_id
        spans, span = taken[site_id], (frame.start_us, frame.end_us)
        place = bisect_left(spans, span)
        neighbours = spans[max(place - 1, 0) : place + 1]
        if any(start < frame.end_us + gap_us and frame.start_us < end + gap_us for start, end in neighbours):
            continue
        spans.insert(place, span)
        hour = site_id, frame.start_us // HOUR_US
        if len(turn := turns[in_hour[hour] // per_hour]) < n:
            turn.append(frame)
        in_hour[hour] += 1
        if len(turns[0]) == n:
            break
    chosen = [frame for number in sorted(turns) for frame in turns[number]][:n]
    return sorted(chosen, key=lambda frame: -frame.rank)
