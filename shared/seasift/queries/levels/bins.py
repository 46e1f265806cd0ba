"""Sum minutes up into bins, and lay the bins out as rows. No I/O."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np

from seasift.acoustics.levels.bands import labels
from seasift.acoustics.levels.summary import ONE_BIN, LongSummary, Peaks, summarise_bins
from seasift.core.arrays import Floats, Integers
from seasift.core.bins import Bin
from seasift.core.calendar import Days, bin_of
from seasift.core.spans import Times
from seasift.queries.columns import Column, Columns, Repeated, time_column
from seasift.queries.levels.broadband import Band
from seasift.queries.levels.minutes import Minutes, Pool, in_order
from seasift.queries.scope.series import SiteScope
from seasift.schemas.levels import LevelView, UnitName

_UNITS = get_args(UnitName)


class LevelBins(NamedTuple):
    sorts_at_us: Times
    starts_us: Times
    ends_us: Times
    deployments: Integers  # 0 where they are pooled
    units: Integers  # indexes of _UNITS
    measured_s: Floats
    broadband_s: Floats
    peaks_db: Floats
    clipped_shares: Floats
    levels_db: Floats  # (bins, statistics, broadband and bands)


class LevelBinner:
    """Makes one site's rows. `names` are those of the bands that each row lists."""

    def __init__(self, site: SiteScope, band: Band, names: Sequence[str], statistics: Sequence[str]) -> None:
        self.site, self.band, self.names, self.statistics = site, band, names, statistics

    def bins(self, pools: dict[Pool, Minutes], days: Days, kind: Bin) -> list[LevelBins]:
        return [self._bins(pool, minutes, days, kind) for pool, minutes in pools.items() if len(minutes.ends)]

    def columns(self, pools: list[LevelBins]) -> tuple[Times, dict[str, Column]]:
        """Return a row for each bin and statistic in order of time, and the times by which they are sorted."""
        site, band, names, statistics = self.site, self.band, self.names, self.statistics
        bins = LevelBins._make(map(np.concatenate, zip(*pools, strict=True)))
        of_bin = np.repeat(np.argsort(bins.sorts_at_us, kind="stable"), len(statistics))
        of_statistic = np.arange(len(of_bin)) % len(statistics)
        broadband_db, *bands_db = bins.levels_db[of_bin, of_statistic].T.copy()
        deployments, of_deployment = np.unique(bins.deployments, return_inverse=True)
        omitted = [labels(band.end)[each] for each in band.omitted]
        same = {"site": site.site.name, "low_hz": band.low_hz, "high_hz": band.high_hz, "omitted_bands": omitted}
        return bins.sorts_at_us[of_bin], {
            **{name: Repeated.constant(value, len(of_bin)) for name, value in same.items()},
            "deployment": Repeated([each or None for each in deployments.tolist()], of_deployment[of_bin]),
            "start": time_column(bins.starts_us[of_bin]),
            "end": time_column(bins.ends_us[of_bin]),
            "measured_s": bins.measured_s.round(3)[of_bin],
            "statistic": Repeated(statistics, of_statistic),
            "unit": Repeated(_UNITS, bins.units[of_bin]),
            "broadband_db": broadband_db,
            "broadband_s": bins.broadband_s.round(3)[of_bin],
            "peak_db": bins.peaks_db[of_bin],
            "clipped_share": bins.clipped_shares[of_bin],
            "bands": dict(zip(names, bands_db, strict=True)),
        }

    def views(self, pools: list[LevelBins]) -> list[LevelView]:
        if not pools:
            return []
        times_us, fields = self.columns(pools)
        return Columns(LevelView, fields, [], len(times_us)).items()

    def _bins(self, pool: Pool, minutes: Minutes, days: Days, kind: Bin) -> LevelBins:
        if kind == Bin.MINUTE:  # each is a bin of its own, from its file's start
            firsts = np.arange(len(minutes.ends))
            places = minutes.middles, minutes.starts, minutes.ends, minutes.deployments
        else:
            edges = days.edges(kind)
            indexes, firsts = np.unique(bin_of(minutes.middles, edges), return_index=True)
            places = edges[indexes], edges[indexes], edges[indexes + 1], np.full(len(firsts), pool.deployment or 0)
        power, seconds = self.band.with_bands(minutes), self.band.seconds_with_bands(minutes)
        levels_db = np.full((len(firsts), len(self.statistics), 1 + len(self.names)), np.nan)
        shares = minutes.shares_of(seconds)
        levels_db[..., : power.shape[1]] = summarise_bins(power, seconds, firsts, self.statistics, shares)
        peaks = minutes.peaks.in_bins(firsts)
        return LevelBins(
            *places,
            np.full(len(firsts), _UNITS.index(pool.unit)),
            np.add.reduceat(minutes.measured_s, firsts),
            np.add.reduceat(seconds[:, 0] * (power[:, 0] > 0), firsts),
            peaks.shown_db(),
            peaks.shown_share(),
            levels_db,
        )


class LongBin:
    """One bin whose minutes are too many to hold at once."""

    def __init__(self, binner: LevelBinner, first_us: int, last_us: int) -> None:
        self._binner, self._period_us = binner, (first_us, last_us)
        self._summaries: dict[Pool, LongSummary] = defaultdict(lambda: LongSummary(1 + len(binner.names)))
        self._peaks: dict[Pool, list[Peaks]] = defaultdict(list)

    def add(self, pools: dict[Pool, Minutes]) -> None:
        for pool, minutes in pools.items():
            if len(minutes.ends):
                power, seconds = self._binner.band.with_bands(minutes), self._binner.band.seconds_with_bands(minutes)
                self._summaries[pool].add(power, minutes.measured_s, seconds, minutes.shares_of(seconds))
                self._peaks[pool].append(minutes.peaks.in_bins(ONE_BIN))

    def bins(self) -> list[LevelBins]:
        return [self._of_pool(pool) for pool in in_order(self._summaries)]

    def _of_pool(self, pool: Pool) -> LevelBins:
        summary = self._summaries[pool]
        peak = Peaks._make(map(np.concatenate, zip(*self._peaks[pool], strict=True))).in_bins(ONE_BIN)
        places = self._period_us[0], *self._period_us, pool.deployment or 0, _UNITS.index(pool.unit)
        figures = summary.measured_s, summary.present_s[0], *peak.shown_db(), *peak.shown_share()
        levels_db = [summary.summarise(statistic) for statistic in self._binner.statistics]
        return LevelBins._make(np.array([each]) for each in (*places, *figures, levels_db))
