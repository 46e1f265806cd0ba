"""A site's figures over time, a panel for each year where one would be too crowded."""

from collections.abc import Sequence
from datetime import date, timedelta, tzinfo
from typing import NamedTuple, TypeVar

from seasift.core.calendar import local
from seasift.exports.report import figures
from seasift.exports.report.figures import Figure
from seasift.queries.levels.overview import SiteLevels
from seasift.queries.presence.light import position_of
from seasift.queries.scope.series import SiteScope
from seasift.schemas.levels import LevelView
from seasift.schemas.presence import PresenceView

Timed = TypeVar("Timed", PresenceView, LevelView)

_MAX_DAYS_A_PANEL = 400  # past that a day is thinner than a pixel, and a lone detection would vanish


class LevelFigures(NamedTuple):
    overall: dict[str, LevelView]  # by statistic
    spectrum: Figure
    spectrograms: list[Figure]
    is_by_day: bool


class Panels:
    def __init__(self, site: SiteScope, zone: tzinfo) -> None:
        self._zone, self._position = zone, position_of(site)
        self.first, self.last = local(site.start_us, zone).date(), local(site.end_us - 1, zone).date()
        self._is_by_year = (self.last - self.first).days >= _MAX_DAYS_A_PANEL

    def presence(self, hours: Sequence[PresenceView], days: Sequence[PresenceView]) -> list[tuple[str, Figure, Figure]]:
        """Return, for each panel with effort: its year if there are several, its map, and its daily presence."""
        days_of = self._by_panel(days)
        return [
            (
                str(year or ""),
                figures.presence_map(of_year, self._dates(year), self._zone, self._position),
                figures.daily_presence(days_of[year], self._dates(year)),
            )
            for year, of_year in self._by_panel(hours).items()
        ]

    def levels(self, levels: SiteLevels) -> list[LevelFigures]:
        """Draw levels for the calibrated deployments together, and for each other one alone."""
        drawn, spectrum, series = [], levels.spectrum, levels.series
        for pool in dict.fromkeys(each.deployment for each in spectrum):
            overall, over_time = ([each for each in rows if each.deployment == pool] for rows in (spectrum, series))
            parts, hours = self._by_panel(over_time).values(), levels.hours.get(pool)
            spectrograms = [figures.long_term_spectrogram(part, overall, self._zone, hours) for part in parts]
            by_statistic = {each.statistic: each for each in overall}
            drawn.append(LevelFigures(by_statistic, figures.level_spectrum(overall), spectrograms, hours is not None))
        return drawn

    def _by_panel(self, rows: Sequence[Timed]) -> dict[int | None, list[Timed]]:
        """By year, or under None where there is one panel."""
        panels: dict[int | None, list[Timed]] = {}
        for each in rows:
            panels.setdefault(each.start.astimezone(self._zone).year if self._is_by_year else None, []).append(each)
        return panels

    def _dates(self, year: int | None) -> list[date]:
        first = max(self.first, date(year, 1, 1)) if year else self.first
        last = min(self.last, date(year, 12, 31)) if year else self.last
        return [first + timedelta(days=count) for count in range((last - first).days + 1)]
