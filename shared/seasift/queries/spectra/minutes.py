"""Read a deployment's stored spectra as calibrated UTC minutes, a day at a time."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ARRAY, Integer, Row, bindparam, column, func, select
from sqlalchemy.orm import Session

from seasift.acoustics.levels.peaks import MIN_CLIPPED_SAMPLES
from seasift.acoustics.levels.pieces import piece_edges_s
from seasift.acoustics.levels.units import offsets_db, unit_of
from seasift.acoustics.spectra.bands import centres_hz, count_bands, edges_hz
from seasift.acoustics.spectra.pieces import LEVEL, PIECE, unpack_density
from seasift.core.arrays import Float32s, Floats, Mask
from seasift.core.spans import HOUR_US, MINUTE_US, Spans, Times, from_us, to_us
from seasift.derive.timed_windows import TimedWindows
from seasift.derive.unusable import Unusable
from seasift.queries.levels.minutes import select_levels
from seasift.queries.scope.recorded import recorded_periods
from seasift.queries.scope.series import SiteScope
from seasift.schemas.deployments import DeploymentSettings
from seasift.schemas.levels import UnitName
from seasift.schemas.periods import PeriodQuery
from seasift.store.facts import unpack
from seasift.store.registry import applied_settings_of
from seasift.store.tables import FrameScores, Job, Recording, SoundLevels, Spectra

Period = TypeVar("Period", bound=PeriodQuery)

DAY_US = 24 * HOUR_US
_MIN_EFFORT_S = 0.999  # a window, give or take the rounding of times
_ON_THE_MINUTE_US = 1000  # a cut at the nearest sample misses the minute by less than this
_PIECES_AT_ONCE = 256

_TIMED_PIECE = np.dtype(
    [
        ("recording_id", "i8"),
        ("segment", "i8"),
        ("row", "i8"),  # of the segment's levels
        ("rate_hz", "i8"),
        ("start_us", "i8"),
        ("end_us", "i8"),
        ("measured_s", "f8"),
        ("n_measured", "f8"),
        ("is_clipped", "?"),
    ]
)
# Only the rows that are wanted leave the database, however long their file is.
_PART_COLUMNS = ("recording_id", "segment", "first_byte", "n_bytes")
_UNNESTED = func.unnest(*(bindparam(name, type_=ARRAY(Integer)) for name in _PART_COLUMNS))
_PARTS = _UNNESTED.table_valued(*map(column, _PART_COLUMNS), with_ordinality="turn").render_derived()
_LEVELS = (
    select(func.substr(Spectra.levels, _PARTS.c.first_byte + 1, _PARTS.c.n_bytes))
    .join_from(_PARTS, Spectra, (Spectra.recording_id == _PARTS.c.recording_id) & (Spectra.segment == _PARTS.c.segment))
    .where(Spectra.channel == bindparam("channel"))
    .order_by(_PARTS.c.turn)
    .execution_options(binary=True)
)


class SpectraDay(NamedTuple):
    """The 1,440 minutes of one UTC day in one deployment."""

    job: Job
    start_us: int
    rate_hz: int  # the day's highest, whose bands these are
    unit: UnitName  # of the levels, which are densities: squared, and per Hz
    centres_hz: Floats
    offsets_db: Floats  # what the calibration added in each band; NaN outside its curve
    psd_db: Float32s  # (minutes, bands); NaN where not measured, not calibrated or unusable
    effort_s: Floats
    is_clipped: Mask
    is_estimated: Mask  # it shares a piece with the next or the last minute, since the clock was corrected later

    @property
    def starts_us(self) -> Times:
        return self.start_us + MINUTE_US * np.arange(len(self.effort_s))


def in_whole_minutes(query: Period) -> Period:
    """Move a period's ends so that it has the UTC minutes whose middles it holds, as with levels."""
    ends = {name: to_us(instant) for name in ("start", "end") if (instant := getattr(query, name))}
    return query.model_copy(
        update={name: from_us(-((MINUTE_US // 2 - at_us) // MINUTE_US) * MINUTE_US) for name, at_us in ends.items()}
    )


def read_spectra(session: Session, site: SiteScope) -> Iterator[SpectraDay]:
    """Yield each deployment's days that have spectra, in turn. Minutes wholly outside the site's period are empty."""
    return (day for job, start_us in days_of(session, site) if (day := read_day(session, site, job, start_us)))


def days_of(session: Session, site: SiteScope) -> list[tuple[Job, int]]:
    """The days on which each deployment may have recorded."""
    periods = recorded_periods(session, site)
    days_us = sorted({day for start, end in periods for day in range(start // DAY_US * DAY_US, end, DAY_US)})
    return [
        (job, day_us)
        for job, (first_us, last_us) in site.stays_us.items()
        for day_us in days_us
        if first_us < day_us + DAY_US and last_us > day_us
    ]


def read_day(session: Session, site: SiteScope, job: Job, start_us: int) -> SpectraDay | None:
    settings = applied_settings_of(job.deployment)
    minutes_us = np.arange(start_us, start_us + DAY_US + 1, MINUTE_US)
    first_us = max(start_us, site.start_us // MINUTE_US * MINUTE_US)
    last_us = min(start_us + DAY_US, -(-site.end_us // MINUTE_US) * MINUTE_US)
    timed = [_timed_pieces(each, settings) for each in _segments(session, job, first_us, last_us)]
    pieces = np.concatenate([np.empty(0, _TIMED_PIECE), *timed])
    pieces = pieces[(pieces["end_us"] > first_us) & (pieces["start_us"] < last_us)]
    if not len(pieces):
        return None

    # A piece lies in one minute or two. Where files overlap, they share each second equally.
    starts, ends = pieces["start_us"], pieces["end_us"]
    minutes = (starts // MINUTE_US - start_us // MINUTE_US)[:, None] + (0, 1)
    marks = np.column_stack([starts, np.minimum(start_us + minutes[:, 1] * MINUTE_US, ends), ends])
    shares = np.diff(Spans(starts, ends).counted_once_before(marks.clip(first_us, last_us))) / (ends - starts)[:, None]
    minutes, n_minutes = minutes.clip(0, len(minutes_us) - 2), len(minutes_us) - 1

    def total(values: NDArray[Any]) -> Floats:
        return np.bincount(minutes.ravel(), (shares * values[:, None]).ravel(), n_minutes).astype(np.float64)

    effort_s = total(pieces["measured_s"])
    effort_s[effort_s < _MIN_EFFORT_S] = 0
    if not effort_s.any():
        return None
    rate_hz = int(pieces["rate_hz"].max())
    density = _mean_density(session, job, pieces, minutes, shares * pieces["n_measured"][:, None], n_minutes)
    density[effort_s == 0] = np.nan
    offsets = offsets_db(settings.calibration, centres_hz(rate_hz))
    psd_db = 10 * np.log10(density) + offsets.astype(np.float32)
    bands = Unusable([part for part in settings.unusable if not part.is_period])  # periods have gone, piece by piece
    psd_db[bands.cells(minutes_us[:-1], minutes_us[1:], edges_hz(rate_hz))] = np.nan
    return SpectraDay(
        job=job,
        start_us=start_us,
        rate_hz=rate_hz,
        unit=unit_of(settings).name,
        centres_hz=centres_hz(rate_hz),
        offsets_db=offsets,
        psd_db=psd_db,
        effort_s=effort_s,
        is_clipped=(total(pieces["is_clipped"]) > 0) & (effort_s > 0),
        is_estimated=(total(marks[:, 1] < ends) > 0) & (effort_s > 0),
    )


def _segments(session: Session, job: Job, start_us: int, end_us: int) -> list[Row[Any]]:
    segments = session.execute(
        select_levels(job, start_us, end_us)
        .add_columns(Spectra.pieces, Spectra.segment)
        .join(Spectra, (Spectra.recording_id == Recording.id) & (Spectra.segment == FrameScores.segment))
        .where(Spectra.channel == job.channel, SoundLevels.peaks.is_not(None))  # a pass for spectra adds any it lacks
    )
    own_last = sorted(segments, key=lambda each: (each.job_id == job.id, each.job_id, each.recording_id, each.segment))
    return list({(each.recording_id, each.segment): each for each in own_last}.values())


def _timed_pieces(segment: Row[Any], settings: DeploymentSettings) -> NDArray[np.void]:
    """The segment's pieces that count, with their true times."""
    stored, rate_hz = np.frombuffer(segment.pieces, PIECE), segment.rate_hz
    starts, reaches = stored["start"], np.maximum(stored["end"], stored["reach"])
    windows = TimedWindows(
        (starts, reaches),
        first_sample=segment.first_sample,
        offset_s=segment.offset_s,
        file_start=segment.start,
        rate_hz=rate_hz,
        settings=settings,
    )
    # Dead sensors and clipping are known for the pieces of the levels, which are the minutes of the file.
    edges_s = piece_edges_s(segment.n_measured / rate_hz, opens_file=segment.first_sample == 0)
    edges = np.rint(edges_s * rate_hz).astype(np.int64)

    def overlaps(marked: Mask) -> Mask:
        spans = Spans(edges[:-1][marked], edges[1:][marked])
        return spans.covered_before(stored["end"]) > spans.covered_before(starts)

    counted = windows.counted & ~overlaps(np.isin(np.arange(len(edges) - 1), segment.dead_pieces))
    n_clipped = np.rint(unpack(segment.peaks, 2)[:, 1] * np.diff(edges))
    pieces = np.empty(len(stored), _TIMED_PIECE)
    pieces["recording_id"], pieces["segment"], pieces["rate_hz"] = segment.recording_id, segment.segment, rate_hz
    pieces["row"] = np.arange(len(stored))
    pieces["start_us"], pieces["end_us"] = (_snapped(windows.times_us(stored[each])) for each in ("start", "end"))
    pieces["measured_s"] = (stored["end"] - starts) / rate_hz * stored["n_measured"] / stored["n_windows"]
    pieces["n_measured"], pieces["is_clipped"] = stored["n_measured"], overlaps(n_clipped >= MIN_CLIPPED_SAMPLES)
    return np.asarray(pieces[counted & (pieces["end_us"] > pieces["start_us"])])


def _snapped(times_us: Times) -> Times:
    nearest = (times_us + MINUTE_US // 2) // MINUTE_US * MINUTE_US
    return np.where(np.abs(times_us - nearest) < _ON_THE_MINUTE_US, nearest, times_us)


def _mean_density(
    session: Session, job: Job, pieces: NDArray[np.void], minutes: Times, weights: Floats, n_minutes: int
) -> Float32s:
    """(minutes, bands). `minutes` and `weights` are (pieces, 2). A band's mean is over the pieces that hold it."""
    highest_hz = int(pieces["rate_hz"].max())
    energy, summed = np.zeros((2, n_minutes, count_bands(highest_hz)), np.float32)
    for rate_hz in np.unique(pieces["rate_hz"]).tolist():
        n_bands = count_bands(rate_hz)
        n_kept = n_bands if rate_hz == highest_hz else n_bands - 1  # its last band is cut short
        of_rate = np.flatnonzero(pieces["rate_hz"] == rate_hz)
        for batch in np.split(of_rate, range(_PIECES_AT_ONCE, len(of_rate), _PIECES_AT_ONCE)):
            density = _read_density(session, job, pieces[batch], n_bands)[:, :n_kept]
            for index, side in np.argwhere(weights[batch] > 0).tolist():
                energy[minutes[batch[index], side], :n_kept] += density[index] * float(weights[batch[index], side])
        summed[:, :n_kept] += np.bincount(minutes[of_rate].ravel(), weights[of_rate].ravel(), n_minutes)[:, None]
    with np.errstate(invalid="ignore"):
        return np.asarray(energy / summed)


def _read_density(session: Session, job: Job, pieces: NDArray[np.void], n_bands: int) -> Float32s:
    follows = (np.diff(pieces["recording_id"]) == 0) & (np.diff(pieces["segment"]) == 0) & (np.diff(pieces["row"]) == 1)
    firsts, row_bytes = np.flatnonzero(np.append(True, ~follows)), n_bands * LEVEL.itemsize
    runs = pieces[firsts]
    parts = (
        runs["recording_id"],
        runs["segment"],
        runs["row"] * row_bytes,
        np.diff(firsts, append=len(pieces)) * row_bytes,
    )
    values = {name: part.tolist() for name, part in zip(_PART_COLUMNS, parts, strict=True)}
    return unpack_density(b"".join(session.scalars(_LEVELS, values | {"channel": job.channel})), n_bands)
