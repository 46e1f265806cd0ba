"""How well each deployment could hear in a period, beside how well it usually could."""

from sqlalchemy import ColumnElement, Date, cast, select
from sqlalchemy.orm import Session

from seasift.deployments.registry import applied_settings_of
from seasift.findings.periods import files_near
from seasift.findings.series import SiteScope
from seasift.findings.spans import HOUR_US, Times, from_us
from seasift.levels.units import unit_of
from seasift.masking.floors import FloorModel, Floors, Soundings, soundings_from
from seasift.store.database import packed
from seasift.store.tables import Analysis, Job, Recording, Summary

# What is usual is learnt from no more days than this, so that a cabled station costs what a year's mooring does.
USUAL_DAYS = 400

_DAY = cast(Recording.sorts_at, Date)


class Ear:
    """One class in one deployment. What is usual comes from all of its stay, and never from the period asked."""

    def __init__(self, session: Session, site: SiteScope, job: Job, name: str) -> None:
        self._session, self._job, self._name = session, job, name
        self.unit = unit_of(applied_settings_of(job.deployment))
        first_us, last_us = site.stays_us[job]
        self._is_long = last_us - first_us > USUAL_DAYS * 24 * HOUR_US
        self._period_us: tuple[int, int] | None = None
        self._soundings = self._read(self._some_days()) if self._is_long else self._read()
        self._model = FloorModel(self._soundings)

    def floors_in(self, edges_us: Times) -> Floors:
        period_us = edges_us[0], edges_us[-1]
        if self._is_long and period_us != self._period_us:
            self._soundings = self._read(*files_near(self._job.deployment, *map(from_us, period_us)))
            self._period_us = period_us
        return self._model.in_bins(self._soundings, edges_us)

    def _some_days(self) -> ColumnElement[bool]:
        """Spread evenly over those with effort, so that every season and hour has its share."""
        heard = select(_DAY).join_from(Recording, Analysis)
        heard = heard.where(Analysis.job_id == self._job.id, Analysis.effort_s > 0)
        days = self._session.scalars(heard.group_by(_DAY).order_by(_DAY)).all()
        return _DAY.in_({days[index * len(days) // USUAL_DAYS] for index in range(USUAL_DAYS)} if days else ())

    def _read(self, *of_recordings: ColumnElement[bool]) -> Soundings:
        statement = packed(Summary.soundings).join_from(Summary, Analysis)
        statement = statement.where(Analysis.job_id == self._job.id, Summary.class_name == self._name)
        if of_recordings:
            statement = statement.join(Recording).where(*of_recordings)
        return soundings_from(self._session.scalar(statement) or b"")
