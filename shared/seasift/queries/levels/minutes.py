"""Read a site's stored levels as timed, calibrated minutes."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Row, Select
from sqlalchemy.orm import Session

from seasift.acoustics.levels.bands import BAND_SCHEME, count_bands, edges_hz
from seasift.acoustics.levels.pieces import MINUTE_S, REACH_S, piece_edges_s
from seasift.acoustics.levels.units import band_offsets_db, unit_of
from seasift.core.arrays import Floats, Integers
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

    @property
    def middles(self) -> Times:
        return (self.starts + self.ends) // 2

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
        segments = session.execute(select_levels(job, *near_us))
        pool = Pool(unit.name, None if settings.calibration else job.deployment_id)
        own_last = sorted(segments, key=lambda each: (each.job_id == job.id, each.job_id))
        for segment in {(each.recording_id, each.first_sample): each for each in own_last}.values():
            parts.setdefault(pool, []).append(minutes_of(segment, job.deployment_id, settings))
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


def minutes_of(segment: Row[Any], deployment_id: int, settings: DeploymentSettings) -> Minutes:
    rate_hz = segment.rate_hz
    table = unpack(segment.power, 1 + count_bands(rate_hz)).astype(np.float64)
    edges_s = piece_edges_s(segment.n_measured / rate_hz, opens_file=segment.first_sample == 0)
    edges = np.rint(edges_s * rate_hz).astype(np.int64)
    pieces = TimedWindows(
        (edges[:-1], edges[1:]),
        first_sample=segment.first_sample,
        offset_s=segment.offset_s,
        file_start=segment.start,
        rate_hz=rate_hz,
        settings=settings,
    )
    table[[piece for piece in segment.dead_pieces if piece < len(table)]] = 0
    times_us = pieces.times_us(edges)
    if settings.unusable:  # a piece also hears the start of the next, where a far louder visit may begin
        reaches_us = np.minimum(times_us[1:] + round(REACH_S * SECOND_US), times_us[-1])
        table[unusable_of(settings).times(times_us[:-1], reaches_us)] = 0
    kept = np.flatnonzero(pieces.counted & (table[:, 0] > 0))
    # The pieces of a file's first minute become that minute again.
    _, firsts, counts = np.unique(edges_s[kept] // MINUTE_S, return_index=True, return_counts=True)
    measured_s = np.add.reduceat(table[kept, 0], firsts)
    power = np.add.reduceat(table[kept, 1:] * table[kept, :1], firsts) / measured_s[:, None]
    peaks = unpack(segment.peaks, 2)[kept].astype(np.float64) if segment.peaks else np.full((len(kept), 2), np.nan)
    lengths = np.diff(edges)[kept]
    minutes = Minutes(
        starts=times_us[kept[firsts]],
        ends=times_us[kept[firsts + counts - 1] + 1],
        deployments=np.full(len(firsts), deployment_id),
        measured_s=measured_s,
        power=power * 10 ** (band_offsets_db(settings.calibration, power.shape[1]) / 10),
        peak_power=np.maximum.reduceat(peaks[:, 0], firsts) ** 2 * 10 ** (unit_of(settings).offset_db / 10),
        clipped_share=np.add.reduceat(peaks[:, 1] * lengths, firsts) / np.add.reduceat(lengths, firsts),
    )
    if not settings.unusable:
        return minutes
    # From the pieces, since a minute may have lost some in its middle to a period.
    cells = unusable_of(settings).cells(times_us[kept], reaches_us[kept], _with_ends(edges_hz(power.shape[1]), rate_hz))
    cells = np.logical_or.reduceat(cells, firsts)
    minutes.power[cells[:, 1:-1]] = minutes.peak_power[cells.any(axis=1)] = np.nan
    return minutes.take(~cells[:, 1:-1].all(axis=1))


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
    share = np.diff(Spans(starts, ends).counted_once_before(np.stack([starts, ends])), axis=0)[0] / (ends - starts)
    peak_power, clipped_share = map(np.concatenate, zip(*(part[5:] for part in parts), strict=True))
    minutes = Minutes(starts, ends, deployments, measured_s * share, power, peak_power, clipped_share)
    return minutes.take(np.lexsort((deployments, starts, minutes.middles)))
