"""A site's figures over time, a panel for each year where one would be too crowded."""

from collections.abc import Sequence
from datetime import date, timedelta, tzinfo
from itertools import groupby
from typing import NamedTuple, TypeVar

from seasift.findings.calendar import local
from seasift.findings.series import SiteScope
from seasift.levels.statistics import LevelView
from seasift.presence.bins import PresenceView
from seasift.presence.light import position_of
from seasift.report import figures
from seasift.report.figures import Figure

Timed = TypeVar("Timed", PresenceView, LevelView)

_MOST_DAYS_A_PANEL = 400  # past that a day is thinner than a pixel, and a lone detection would vanish


class LevelFigures(NamedTuple):
    overall: dict[str, LevelView]  # by statistic
    spectrum: Figure
    spectrograms: list[Figure]


class Panels:
    def __init__(self, site: SiteScope, zone: tzinfo) -> None:
        self._zone, self._position = zone, position_of(site)
        self.first, self.last = local(site.start_us, zone).date(), local(site.end_us - 1, zone).date()
        dates = [self.first + timedelta(days=count) for count in range((self.last - self.first).days + 1)]
        years = [list(each) for _, each in groupby(dates, lambda day: day.year)]
        self._panels = [dates] if len(dates) <= _MOST_DAYS_A_PANEL else years

    def presence(self, hours: Sequence[PresenceView], days: Sequence[PresenceView]) -> list[tuple[str, Figure, Figure]]:
        """For each panel with effort: its year if there are several, its map, and its daily presence."""
        return [
            (
                str(panel[0].year) if len(self._panels) > 1 else "",
                figures.presence_map(own, panel, self._zone, self._position),
                figures.daily_presence(self._within(days, panel), panel),
            )
            for panel in self._panels
            if (own := self._within(hours, panel))
        ]

    def levels(self, spectrum: Sequence[LevelView], series: Sequence[LevelView]) -> list[LevelFigures]:
        """For the calibrated deployments together, and for each other one alone."""
        drawn = []
        for pool in dict.fromkeys(each.deployment for each in spectrum):
            overall, own = ([each for each in rows if each.deployment == pool] for rows in (spectrum, series))
            parts = filter(None, (self._within(own, panel) for panel in self._panels))
            spectrograms = [figures.long_term_spectrogram(part, overall, self._zone) for part in parts]
            drawn.append(
                LevelFigures({each.statistic: each for each in overall}, figures.level_spectrum(overall), spectrograms)
            )
        return drawn

    def _within(self, rows: Sequence[Timed], panel: list[date]) -> list[Timed]:
        return [each for each in rows if panel[0] <= each.start.astimezone(self._zone).date() <= panel[-1]]
