"""What a deployment's files say of its recorder: serial, sample rate, bit depth, channels and duty cycle."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from sqlalchemy import Double, cast, func, select
from sqlalchemy.orm import Session

from seasift.acoustics.audio.layout import SAMPLE_BYTES
from seasift.schemas.states import FileState
from seasift.store.tables import Analysis, Job, Recording, StoredSegment

_REGULAR_SHARE = 0.8  # of the audio, in cycles that are alike; a lost file spoils only the cycle before it
_CONTINUOUS_SHARE = 0.95  # of the files, or of the time
_BATCH_ROWS = 2000


class Schedule(NamedTuple):
    """A duty cycle. Continuous recording has the usual file's length for both."""

    duration_s: float
    interval_s: float

    @property
    def share(self) -> float:
        return self.duration_s / self.interval_s

    def is_like(self, other: "Schedule") -> bool:
        return self.share == other.share == 1 or all(
            abs(a - b) <= _slack_s(a) for a, b in zip(self, other, strict=True)
        )


@dataclass(frozen=True)
class RecorderFacts:
    """Each value with its number of files."""

    serials: Counter[str]
    rates_hz: Counter[int]
    bit_depths: Counter[int | None]  # None for a lossy encoding
    channels: Counter[int]
    schedule: Schedule | None  # None if the files show no regular one

    def serial_or(self, given: str | None) -> str | None:
        """Return the files' serial number, or the user's if they state none or several."""
        return next(iter(self.serials)) if len(self.serials) == 1 else given


def read_recorder(session: Session, job: Job, *, needs_effort: bool = True) -> RecorderFacts:
    """Read them from the files with effort, or from all that were analysed: a rate too low for effort has spectra."""
    counted = [Analysis.job_id == job.id, Analysis.state == FileState.DONE]
    if needs_effort:
        counted.append(Analysis.effort_s > 0)
    length_s = func.coalesce(StoredSegment.n_samples / cast(Recording.rate_hz, Double), Analysis.duration_s)
    segments = (
        select(Recording.sorts_at, StoredSegment.offset_s, length_s)
        .join_from(Recording, Analysis)
        .join(StoredSegment, StoredSegment.recording_id == Recording.id)
        .where(*counted)
        .order_by(Recording.sorts_at, Recording.id, StoredSegment.number)
    )
    rows = session.execute(segments.execution_options(yield_per=_BATCH_ROWS))
    schedule = schedule_of((start.timestamp() + offset_s, duration_s) for start, offset_s, duration_s in rows)
    facts = RecorderFacts(Counter(), Counter(), Counter(), Counter(), schedule)
    form = Recording.serial, Recording.rate_hz, Recording.encoding, Recording.channels
    forms = select(*form, func.count()).join_from(Recording, Analysis).where(*counted).group_by(*form).order_by(*form)
    for serial, rate_hz, encoding, channels, n_files in session.execute(forms):
        assert rate_hz and encoding and channels  # since it was analysed
        if serial:
            facts.serials[serial] += n_files
        facts.rates_hz[rate_hz] += n_files
        facts.bit_depths[8 * SAMPLE_BYTES.get(encoding, 0) or None] += n_files
        facts.channels[channels] += n_files
    return facts


def schedule_of(spans: Iterable[tuple[float, float]]) -> Schedule | None:
    """Find the duty cycle in spans of audio, as (start, length) in seconds and in order of start.

    Spans that follow on from each other are one run, since a recorder may cut a cycle into several files.
    """
    cycles, lengths_s = Counter[Schedule](), Counter[float]()
    first_s = run_start_s = run_end_s = last_length_s = audio_s = 0.0
    for start_s, length_s in spans:
        if not lengths_s:
            first_s = run_start_s = run_end_s = start_s
        elif start_s - run_end_s > _slack_s(last_length_s):
            cycles[Schedule(_rounded(run_end_s - run_start_s), _rounded(start_s - run_start_s))] += 1
            audio_s += run_end_s - run_start_s
            run_start_s = start_s
        run_end_s, last_length_s = max(run_end_s, start_s + length_s), length_s
        lengths_s[_rounded(length_s)] += 1
    if not lengths_s:
        return None
    last_run_s = run_end_s - run_start_s
    audio_s += last_run_s
    for usual, _ in cycles.most_common(1):
        alike = {cycle: count for cycle, count in cycles.items() if usual.is_like(cycle)}
        n_alike = sum(alike.values())
        if n_alike >= 2 and n_alike * usual.duration_s + min(last_run_s, usual.duration_s) >= _REGULAR_SHARE * audio_s:
            return Schedule(*(_rounded(fmean(values, alike.values())) for values in zip(*alike, strict=True)))
    most_follow_on = cycles.total() <= (1 - _CONTINUOUS_SHARE) * lengths_s.total()
    if most_follow_on or audio_s >= _CONTINUOUS_SHARE * (run_end_s - first_s):
        return Schedule(*2 * [lengths_s.most_common(1)[0][0]])
    return None


def _slack_s(length_s: float) -> float:
    """Names give whole seconds, and a recorder takes a moment to open its next file."""
    return 1.5 + length_s / 100


def _rounded(seconds: float) -> float:
    return round(seconds) or seconds
