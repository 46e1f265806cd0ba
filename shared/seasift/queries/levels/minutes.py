"""Read a site's stored levels as timed, calibrated minutes."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Row, Select
from sqlalchemy.orm import Session

from seasift.acoustics.levels.bands import BAND_SCHEME, count_bands, edges_hz
from seasift.acoustics.levels.pieces import MINUTE_S, REACH_S, piece_edges_s
from seasift.acoustics.levels.summary import Peaks
from seasift.acoustics.levels.units import band_offsets_db, unit_of
from seasift.core.arrays import Floats, Integers, Mask
from seasift.core.spans import MINUTE_US, SECOND_US, Spans, Times, from_us
from seasift.derive.timed_windows import TimedWindows
from seasift.derive.unusable import unusable_of
from seasift.queries.scope.periods import files_near
from seasift.queries.scope.series import SiteScope, measured_for
from seasift.schemas.deployments import DeploymentSettings
from seasift.schemas.levels import UnitName
from seasift.schemas.states import FileState
from seasift.store.facts import select_segments, unpack
from seasift.store.registry import applied_settings_of
from seasift.store.tables import Analysis, FrameScores, Job, Recording, SoundLevels

DAYS_AT_ONCE = 30  # a day of minutes takes a few megabytes to read
_NO_PEAK = np.full(2, np.nan, "<f4").tobytes()


class Pool(NamedTuple):
    """Levels that may be averaged together: all calibrated ones, or the dBFS of one deployment."""

    unit: UnitName
    deployment: int | None


class Minutes(NamedTuple):
    """The minutes of the files, each from its file's own start, in order of their middles."""

    starts: Times
    ends: Times
    deployments: Integers
    measured_s: Floats
    power: Floats  # (minutes, bands); NaN for a band that the file's rate cannot hold, or that is unusable
    peak_power: Floats  # the square of the zero-to-peak value; NaN if it is not known, or a band is unusable
    clipped_share: Floats  # NaN if it is not known
    # What counts of `measured_s` in each band, which is more if an overlapping file lacks that band.
    band_s: Floats  # (minutes, bands), or (minutes, 1) if it is the same in all
    own_s: Floats  # what the file measured, before overlaps were shared out

    @property
    def middles(self) -> Times:
        return (self.starts + self.ends) // 2

    @property
    def peaks(self) -> Peaks:
        return Peaks(self.peak_power, self.clipped_share, self.measured_s)

    def shares_of(self, counted_s: Floats) -> Floats:
        """What each minute weighs in a ranking, from (minutes, columns) of the seconds that count: 1 if it is alone."""
        return (counted_s / self.own_s[:, None]).round(6)

    def take(self, which: Any) -> "Minutes":
        return Minutes._make(column[which] for column in self)

    def within(self, start_us: int, end_us: int) -> "Minutes":
        return self.take((self.middles >= start_us) & (self.middles < end_us))


def read_minutes(session: Session, site: SiteScope, start_us: int, end_us: int) -> dict[Pool, Minutes]:
    """Read the minutes whose middles lie in the period, and in the site's."""
    start_us, end_us = max(start_us, site.start_us), min(end_us, site.end_us)
    parts: dict[Pool, list[Minutes]] = {}
    # A minute more on each side, for the neighbours that may overlap the outermost.
    near_us = start_us - MINUTE_US, end_us + MINUTE_US
    for job in site.jobs_in(*near_us):
        settings = applied_settings_of(job.deployment)
        unit = unit_of(settings)
        segments = session.connection().execute(select_levels(job, *near_us).execution_options(binary=True)).all()
        pool = Pool(unit.name, None if settings.calibration else job.deployment_id)
        own_last = sorted(segments, key=lambda each: (each.job_id == job.id, each.job_id))
        latest = {(each.recording_id, each.first_sample): each for each in own_last}.values()
        for _, alike in groupby(latest, key=lambda each: each.rate_hz):
            parts.setdefault(pool, []).append(minutes_of(list(alike), job.deployment_id, settings))
    pools = {pool: _counted_once(parts[pool]) for pool in in_order(parts)}
    return {pool: each.within(start_us, end_us) for pool, each in pools.items()}


def select_levels(job: Job, start_us: int, end_us: int) -> Select[Any]:
    """Select the segments of the files that reach into a period, with what `minutes_of` needs."""
    return (
        select_segments()
        .add_columns(SoundLevels.power, SoundLevels.peaks, SoundLevels.n_samples.label("n_measured"))
        .add_columns(FrameScores.dead_pieces, Analysis.recording_id, Analysis.job_id)
        .join(SoundLevels, (SoundLevels.recording_id == Recording.id) & (SoundLevels.segment == FrameScores.segment))
        .where(SoundLevels.channel == job.channel, SoundLevels.band_scheme == BAND_SCHEME)
        .where(measured_for(job), Analysis.state == FileState.DONE)
        .where(*files_near(job.deployment, from_us(start_us), from_us(end_us)), Analysis.audio_end > from_us(start_us))
    )


def in_order(pools: Iterable[Pool]) -> list[Pool]:
    """Pools in an order that is the same whichever days are read, since a cursor counts the rows that share a time."""
    return sorted(pools, key=lambda pool: pool.deployment or 0)


class _Pieces(NamedTuple):
    """The pieces of time for which levels are stored, with what the segment that holds them says of each."""

    starts: Times
    ends: Times
    counted: Mask
    minutes: Integers  # the number of its minute in the segment
    lengths: Integers  # in samples


def minutes_of(segments: Sequence[Row[Any]], deployment_id: int, settings: DeploymentSettings) -> Minutes:
    """Return the minutes of segments that share a sample rate, in the segments' order."""
    rate_hz, parts = segments[0].rate_hz, [_pieces_of(segment, settings) for segment in segments]
    starts, ends, counted, numbers, lengths = map(np.concatenate, zip(*parts, strict=True))
    counts = [len(part.starts) for part in parts]
    of_segment = np.repeat(np.arange(len(parts)), counts)
    segment_ends = ends[np.cumsum(counts)[of_segment] - 1]
    # The seconds measured, and then each band's power.
    table = unpack(b"".join(each.power for each in segments), 1 + count_bands(rate_hz))
    peaks = unpack(b"".join(each.peaks or _NO_PEAK * n for each, n in zip(segments, counts, strict=True)), 2)
    counted &= table[:, 0] > 0
    reaches_us = np.minimum(ends + round(REACH_S * SECOND_US), segment_ends)
    if settings.unusable:  # a piece also hears the start of the next, where a far louder visit may begin
        counted &= ~unusable_of(settings).times(starts, reaches_us)
    kept = np.flatnonzero(counted)
    table, peaks, lengths = table[kept].astype(np.float64), peaks[kept].astype(np.float64), lengths[kept]
    # The pieces of a file's first minute become that minute again.
    firsts = np.flatnonzero(np.diff(of_segment[kept], prepend=-1) | np.diff(numbers[kept], prepend=-1))
    measured_s = np.add.reduceat(table[:, 0], firsts)
    power = np.add.reduceat(table[:, 1:] * table[:, :1], firsts) / measured_s[:, None]
    minutes = Minutes(
        starts=starts[kept[firsts]],
        ends=np.maximum.reduceat(ends[kept], firsts),
        deployments=np.full(len(firsts), deployment_id),
        measured_s=measured_s,
        power=power * 10 ** (band_offsets_db(settings.calibration, power.shape[1]) / 10),
        peak_power=np.maximum.reduceat(peaks[:, 0], firsts) ** 2 * 10 ** (unit_of(settings).offset_db / 10),
        clipped_share=np.add.reduceat(peaks[:, 1] * lengths, firsts) / np.add.reduceat(lengths, firsts),
        band_s=measured_s[:, None],
        own_s=measured_s,
    )
    if not settings.unusable:
        return minutes
    # From the pieces, since a minute may have lost some in its middle to a period.
    cells = unusable_of(settings).cells(starts[kept], reaches_us[kept], _with_ends(edges_hz(power.shape[1]), rate_hz))
    cells = np.logical_or.reduceat(cells, firsts)
    minutes.power[cells[:, 1:-1]] = minutes.peak_power[cells.any(axis=1)] = np.nan
    return minutes.take(~cells[:, 1:-1].all(axis=1))


def _pieces_of(segment: Row[Any], settings: DeploymentSettings) -> _Pieces:
    edges, numbers, lengths = _layout(segment.n_measured, segment.rate_hz, opens_file=segment.first_sample == 0)
    windows = TimedWindows(
        (edges[:-1], edges[1:]),
        first_sample=segment.first_sample,
        offset_s=segment.offset_s,
        file_start=segment.start,
        rate_hz=segment.rate_hz,
        settings=settings,
    )
    times_us, counted, n_pieces = windows.times_us(edges), windows.counted, len(numbers)
    if segment.dead_pieces:
        counted[[piece for piece in segment.dead_pieces if piece < n_pieces]] = False
    return _Pieces(times_us[:-1], times_us[1:], counted, numbers, lengths)


@lru_cache(maxsize=64)  # most of a deployment's files have one length
def _layout(n_samples: int, rate_hz: int, *, opens_file: bool) -> tuple[Integers, Integers, Integers]:
    """Return the edges of a segment's pieces in samples, the minute of each, and its length."""
    edges_s = piece_edges_s(n_samples / rate_hz, opens_file=opens_file)
    edges = np.rint(edges_s * rate_hz).astype(np.int64)
    return edges, (edges_s[:-1] // MINUTE_S).astype(np.int64), np.diff(edges)


def _with_ends(edges: Floats, rate_hz: int) -> Floats:
    """A peak also holds the sound that lies below the lowest band and above the highest."""
    return np.concatenate([[0], edges, [rate_hz / 2]])


def _counted_once(parts: list[Minutes]) -> Minutes:
    """Where files overlap, they share each second equally, so it counts once and none is dropped."""
    n_bands = max(part.power.shape[1] for part in parts)
    power, first = np.full((sum(len(part.power) for part in parts), n_bands), np.nan), 0
    for part in parts:
        power[first : first + len(part.power), : part.power.shape[1]] = part.power
        first += len(part.power)
    starts, ends, deployments, measured_s = map(np.concatenate, zip(*(part[:4] for part in parts), strict=True))
    shared_s = measured_s * (share := _shares(starts, ends))
    band_s, is_shared = shared_s[:, None], share < 1 - 1e-6
    if (lacking := np.flatnonzero(np.isnan(power[is_shared]).any(axis=0))).size:
        band_s = band_s.repeat(n_bands, axis=1)
        for band in lacking:  # only those that hold it share it
            held = is_shared & ~np.isnan(power[:, band])
            band_s[held, band] = measured_s[held] * _shares(starts[held], ends[held])
    peak_power, clipped_share = map(np.concatenate, zip(*(part[5:7] for part in parts), strict=True))
    minutes = Minutes(starts, ends, deployments, shared_s, power, peak_power, clipped_share, band_s, measured_s)
    return minutes.take(np.lexsort((deployments, starts, minutes.middles)))


def _shares(starts: Times, ends: Times) -> Floats:
    counted_us = np.diff(Spans(starts, ends).counted_once_before(np.stack([starts, ends])), axis=0)[0]
    return np.asarray(counted_us / (ends - starts))
