"""The question that presence, rates, patterns and the hourly table share, and the walk that answers it."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from seasift.findings.calendar import Bin, Days, chunks
from seasift.findings.notes import no_effort
from seasift.findings.recorded import SKIPPED_GAP_US, recorded_periods
from seasift.findings.scope import ClassFilters, Scope
from seasift.findings.series import SiteScope, Zoned
from seasift.masking.references import REFERENCES
from seasift.presence.ears import Ear
from seasift.presence.heard import Heard, read_heard
from seasift.presence.rule import Rule
from seasift.presence.tally import Flags, Masking, Tally, masking
from seasift.reviews.validation import Validation, validation_note
from seasift.store.tables import Job

TOOTHED_WHALES = ("tonal", "clicks")
_EITHER = "tonal,clicks means either, counted once: toothed whales, species not identified, porpoises not surveyed."


class SurveyQuery(ClassFilters, Zoned):
    min_detected_s: float | None = Field(
        None, ge=0, le=3e6, description="Your own rule: a bin is positive with this many seconds detected."
    )
    false_share: float | None = Field(
        None, ge=0, le=0.5, description="The share of empty frames that the default rule takes to be false alarms."
    )
    masked_db: float = Field(6, gt=0, le=100, description="A bin is masked if its floor is this far over the usual.")

    @property
    def rule(self) -> Rule:
        return Rule(self.min_detected_s, self.false_share)


class Stated(BaseModel):
    """What every row of a finding says of itself, so that it cannot travel without it."""

    model: str
    validation: Validation = Field(description="Unvalidated until a random sample has been reviewed at the site.")


def groups_in(scope: Scope, query: ClassFilters) -> list[list[str]]:
    """The classes that were named, as one group that means either; or else each class alone."""
    return [scope.classes] if query.classes else [[name] for name in scope.classes]


def caveats(session: Session, scope: Scope, query: ClassFilters, groups: list[list[str]]) -> list[str]:
    either = [_EITHER] if set(TOOTHED_WHALES) in map(set, groups) else []
    unheard = no_effort(session, list(scope.jobs.values()), scope.classes, query.start, query.end, but=())
    return [validation_note(session, scope.jobs.values(), scope.classes), *either, *scope.notes, *unheard]


def notes_on(session: Session, scope: Scope, query: SurveyQuery, groups: list[list[str]], kind: Bin) -> list[str]:
    return [f"Rule: {query.rule.in_full(scope.classes, kind)}", *caveats(session, scope, query, groups)]


class Chunk:
    """One group of classes at one site, over some whole days. Each kind of bin is worked out once, when asked for."""

    def __init__(self, days: Days, heard: dict[str, Heard], ears: dict[str, list[Ear]], query: SurveyQuery) -> None:
        self.days, self.heard, self.classes, self.label = days, heard, list(heard), ",".join(heard)
        self.tally: Callable[[Bin], Tally] = cache(partial(Tally, heard, days, rule=query.rule))
        self.masking: Callable[[Bin], Masking] = cache(partial(masking, ears, days))
        self._masked_db = query.masked_db

    @property
    def has_effort(self) -> bool:
        return any(len(heard.effort.starts) for heard in self.heard.values())

    def is_masked(self, found: Masking) -> Flags:
        return np.round(found.excess_db, 1) >= self._masked_db  # as it is shown


def walk(
    session: Session,
    site: SiteScope,
    query: SurveyQuery,
    groups: list[list[str]],
    kind: Bin,
    *,
    from_us: int | None = None,
    n_bins: int = 10**6,
    gap_us: int = SKIPPED_GAP_US,
) -> Iterator[list[Chunk]]:
    """For each run of days, a chunk for each group. It passes over more than `gap_us` with no recording."""
    names = {name for group in groups for name in group}
    kept: dict[tuple[Job, str], Ear] = {}  # only those of the days in hand, however many deployments the site has had
    for days in chunks(recorded_periods(session, site, gap_us, from_time_us=from_us), kind, query.zone, n_bins):
        heard = {name: read_heard(session, site, name, days.start_us, days.end_us) for name in names}
        jobs = site.jobs_in(days.start_us, days.end_us)
        probed = [(job, name) for job in jobs for name in names if name in REFERENCES and name in job.thresholds]
        kept = {each: kept.get(each) or Ear(session, site, *each) for each in probed}
        ears = {name: [ear for (_, own), ear in kept.items() if own == name] for name in names}
        yield [
            Chunk(days, {name: heard[name] for name in group}, {name: ears[name] for name in group}, query)
            for group in groups
        ]
