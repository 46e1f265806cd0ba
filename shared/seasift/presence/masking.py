"""How well each bin could be heard: its floor, and whether it was masked."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from seasift.fields import Input
from seasift.findings.calendar import Bin, Days, bin_of
from seasift.findings.scope import Scope
from seasift.findings.series import SiteScope
from seasift.levels.units import UnitName
from seasift.masking.references import REFERENCES
from seasift.presence.ears import Ear
from seasift.presence.tally import Flags, Floats, Tally, where_known
from seasift.store.tables import Job


class MaskingQuery(Input):
    masked_db: float = Field(6, gt=0, le=100, description="A bin is masked if its floor is this far over the usual.")


class MaskingFields(BaseModel):
    floor_db: float | None = Field(None, description="The level at which the reference sound is half detected.")
    floor_unit: UnitName | None = None
    floor_excess_db: float | None = Field(None, description="Over the deployment's usual floor.")
    masked: bool | None = Field(None, description="Null for a class that is not probed, such as vessel.")


class PresenceMaskingFields(BaseModel):
    masked_hours: int | None = None
    floor_class: str | None = Field(None, description="Of several classes, the most masked gives the floor.")


class Masking(NamedTuple):
    floor_db: Floats  # NaN where there is none
    excess_db: Floats
    units: NDArray[np.object_]
    classes: NDArray[np.object_]


class ChunkMasking:
    """One group of classes over some whole days."""

    def __init__(self, ears: dict[str, list[Ear]], days: Days, query: MaskingQuery) -> None:
        self.in_bins: Callable[[Bin], Masking] = cache(partial(masking, ears, days))
        self._masked_db = query.masked_db

    def is_masked(self, kind: Bin) -> Flags:
        return np.round(self.in_bins(kind).excess_db, 1) >= self._masked_db  # as it is shown

    def is_probed(self, kind: Bin) -> Flags:
        return ~np.isnan(self.in_bins(kind).floor_db)

    def columns(self, kind: Bin, tally: Callable[[Bin], Tally]) -> dict[str, list[Any]]:
        """The fields of every bin."""
        bins, found = tally(kind), self.in_bins(kind)
        floors = {
            "floor_db": found.floor_db.round(1),
            "floor_excess_db": found.excess_db.round(1),
            "floor_unit": found.units,
            "floor_class": found.classes,
            "masked": self.is_masked(kind),
        }
        if not kind.is_under_an_hour:
            hours = tally(Bin.HOUR)
            floors["masked_hours"] = hours.count_in(hours.surveyed & self.is_masked(Bin.HOUR), bins.edges)
        known = (bins.effort_s > 0) & self.is_probed(kind)
        return {name: where_known(known, values) for name, values in floors.items()}


class SiteMasking:
    def __init__(self, session: Session, site: SiteScope, query: MaskingQuery) -> None:
        self._session, self._site, self._query = session, site, query
        self._kept: dict[tuple[Job, str], Ear] = {}  # only those of the days in hand

    def of_groups(self, days: Days, groups: list[list[str]]) -> list[ChunkMasking]:
        names, jobs = {name for group in groups for name in group}, self._site.jobs_in(days.start_us, days.end_us)
        probed = [(job, name) for job in jobs for name in names if name in REFERENCES and name in job.thresholds]
        self._kept = {each: self._kept.get(each) or Ear(self._session, self._site, *each) for each in probed}
        ears = {name: [ear for (_, own), ear in self._kept.items() if own == name] for name in names}
        return [ChunkMasking({name: ears[name] for name in group}, days, self._query) for group in groups]


def masking_notes(session: Session, scope: Scope) -> list[str]:
    return []


def masking(ears: dict[str, list[Ear]], days: Days, kind: Bin) -> Masking:
    """In each bin: of a class's recorders the least masked, and of the classes the most."""
    # A minute seldom holds a probe, so it takes its hour's floor.
    edges = days.edges(Bin.HOUR if kind.is_under_an_hour else kind)
    worst = _unknown(len(edges) - 1)
    for name, of_class in ears.items():
        best = _unknown(len(edges) - 1)
        for ear in of_class:
            floor_dbfs, excess_db = ear.floors_in(edges)
            found = _labelled(floor_dbfs + ear.unit.offset_db, excess_db, ear.unit.name, name)
            best = _choose(np.isnan(best.excess_db) | (excess_db < best.excess_db), found, best)
        worst = _choose(np.isnan(worst.excess_db) | (best.excess_db > worst.excess_db), best, worst)
    which = bin_of(days.edges(kind)[:-1], edges)
    return Masking(worst.floor_db[which], worst.excess_db[which], worst.units[which], worst.classes[which])


def _unknown(n_bins: int) -> Masking:
    return _labelled(np.full(n_bins, np.nan), np.full(n_bins, np.nan), None, None)


def _labelled(floor_db: Floats, excess_db: Floats, unit: UnitName | None, name: str | None) -> Masking:
    return Masking(floor_db, excess_db, np.full(len(floor_db), unit, object), np.full(len(floor_db), name, object))


def _choose(first: Flags, one: Masking, other: Masking) -> Masking:
    return Masking._make(np.where(first, ours, theirs) for ours, theirs in zip(one, other, strict=True))
