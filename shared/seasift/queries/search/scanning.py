"""The one scan of stored codes: the frames that a function ranks highest, or a random draw of them.

A first pass streams every code and keeps only each file's highest rank. Files are then opened in that order, and only
while they could hold a better frame than those in hand. So times and effort are worked out for few files, and yet the
answer is exact.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray
from sqlalchemy.orm import Session

from seasift.core.arrays import Codes, Float32s
from seasift.core.spans import to_us
from seasift.queries.search.files import CodedFrames, code_batches, coded_frames, files_with_effort
from seasift.queries.search.spreading import GAP_S, RankedFrame, spread
from seasift.schemas.cards import CODE_BYTES
from seasift.schemas.periods import PeriodQuery
from seasift.schemas.search import ROWS_PER_HOUR
from seasift.store.tables import Job
from seasift.store.verdicts import SampleRange

__all__ = ["Rank", "RankedFrame", "best_frames", "random_codes"]

# One value for each code, from that code alone. Higher is better; a frame with NaN or -inf is never listed.
Rank = Callable[[Codes], Float32s]

_BOUND = np.dtype([("rank", "f4"), ("job", "i4"), ("analysis", "i4")])
_FRAMES_HELD = 512  # of an opened file, at first, so that day-long files do not fill memory
_FILES_TO_DRAW = 200


def best_frames(
    session: Session,
    jobs: Sequence[Job],
    period: PeriodQuery | None,
    rank: Rank | Mapping[int, Rank],
    n: int,
    exclude: Collection[SampleRange] = (),
    *,
    classes: Sequence[str] = (),
    per_hour: int = ROWS_PER_HOUR,
    gap_s: float = GAP_S,
) -> list[RankedFrame]:
    """The `n` frames of effort that rank highest, best first, kept apart in time as `spread` says.

    `rank` is one function, or one for each job by id. A frame is left out if a range in `exclude` covers its middle,
    or if there are `classes` and it is detected as none of them.
    """
    ranks = rank if isinstance(rank, Mapping) else dict.fromkeys((job.id for job in jobs), rank)
    excluded = defaultdict(list)
    for samples in exclude:
        excluded[samples.recording_id, samples.channel].append(samples)
    scan = _Scan(session, {job.id: job for job in jobs if job.projection_id}, period, ranks, classes, dict(excluded))
    return spread(scan.best_first(), n, per_hour=per_hour, gap_s=gap_s)


def random_codes(session: Session, jobs: Sequence[Job], n: int) -> Codes:
    """Up to `n` codes of frames that are effort, the same each time, from at most 200 files spread over the effort.

    The jobs must share a projection.
    """
    listed = [(job, files_with_effort(session, job, coded=True)) for job in jobs if job.projection_id]
    efforts_s = np.concatenate([np.zeros(0), *(files["effort_s"] for _, files in listed)])
    rng, shares = np.random.default_rng(0), efforts_s / (efforts_s.sum() or 1)
    if len(shares) > _FILES_TO_DRAW:
        # One point in each of equal stretches, at random, so as not to fall in step with days or tides.
        points = (np.arange(_FILES_TO_DRAW) + rng.random(_FILES_TO_DRAW)) / _FILES_TO_DRAW
        shares = np.bincount(np.searchsorted(np.cumsum(shares)[:-1], points), minlength=len(shares)) / _FILES_TO_DRAW
    drawn = [np.zeros((0, CODE_BYTES), np.int8)]
    for job, files in listed:
        own, shares = shares[: len(files)], shares[len(files) :]
        for analysis_id, share in zip(files["analysis"][own > 0].tolist(), own[own > 0], strict=True):
            if frames := coded_frames(session, job, analysis_id):
                drawn.append(frames.codes[rng.permutation(len(frames.codes))[: int(np.ceil(n * share))]])
    return rng.permutation(np.concatenate(drawn))[:n]


@dataclass(frozen=True)
class _Scan:
    session: Session
    jobs: dict[int, Job]
    period: PeriodQuery | None
    ranks: Mapping[int, Rank]
    classes: Sequence[str]
    excluded: dict[tuple[int, int], list[SampleRange]]  # by recording and channel

    def best_first(self) -> Iterator[RankedFrame]:
        """Every frame that may be listed, in order of rank."""
        bounds = np.concatenate([np.zeros(0, _BOUND), *map(self._bounds, self.jobs.values())])
        opened: list[tuple[float, int, RankedFrame, Iterator[RankedFrame]]] = []
        ties = count()

        def push(frames: Iterator[RankedFrame]) -> None:
            if frame := next(frames, None):
                heapq.heappush(opened, (-frame.rank, next(ties), frame, frames))

        def pop_down_to(lowest: float) -> Iterator[RankedFrame]:
            while opened and opened[0][2].rank >= lowest:
                *_, frame, rest = heapq.heappop(opened)
                yield frame
                push(rest)

        for index in np.argsort(-bounds["rank"], kind="stable"):
            highest, job_id, analysis_id = bounds[index].item()
            yield from pop_down_to(highest)
            push(self._frames_of_file(self.jobs[job_id], analysis_id))
        yield from pop_down_to(-np.inf)

    def _bounds(self, job: Job) -> NDArray[np.void]:
        """For each file with codes, a rank that none of its frames passes."""
        files = files_with_effort(self.session, job, self.period, self.classes)
        recording_ids, highest = files["recording"].astype(np.int64), np.full(len(files), -np.inf, np.float32)
        for batch in code_batches(self.session, job, files, self.classes):
            ranks = np.where(batch.possible, self.ranks[job.id](batch.codes), np.float32(-np.inf))
            rows = np.searchsorted(recording_ids, batch.recording_ids)
            np.fmax.at(highest, rows, np.fmax.reduceat(ranks, batch.firsts))
        bounds = np.empty(len(files), _BOUND)
        bounds["rank"], bounds["job"], bounds["analysis"] = highest, job.id, files["analysis"]
        return bounds[highest > -np.inf]

    def _frames_of_file(self, job: Job, analysis_id: int) -> Iterator[RankedFrame]:
        """In order of rank. It holds the best few, and reads the file's codes again if more are asked for."""
        first, end = 0, _FRAMES_HELD
        while found := self._ranked(job, analysis_id, slice(first, end)):
            frames, ranks = found
            for row, rank in enumerate(ranks):
                times_us = int(frames.starts_us[row]), int(frames.ends_us[row])
                yield RankedFrame(job, frames.sample_range(row), *times_us, frames.codes[row], float(rank))
            if len(ranks) < end - first:
                return
            first, end = end, 4 * end

    def _ranked(self, job: Job, analysis_id: int, places: slice) -> tuple[CodedFrames, Float32s] | None:
        frames = coded_frames(self.session, job, analysis_id, self.classes)
        if frames is None:
            return None
        ranks = self.ranks[job.id](frames.codes)
        kept, middles = ranks > -np.inf, frames.first_samples + frames.lengths // 2
        if self.period and self.period.start:
            kept &= frames.ends_us > to_us(self.period.start)
        if self.period and self.period.end:
            kept &= frames.starts_us < to_us(self.period.end)
        for samples in self.excluded.get((frames.recording_id, job.channel), ()):
            kept &= (middles < samples.first_sample) | (middles >= samples.first_sample + samples.n_samples)
        rows = np.flatnonzero(kept)[np.argsort(-ranks[kept], kind="stable")[places]]
        return frames.only(rows), ranks[rows]
