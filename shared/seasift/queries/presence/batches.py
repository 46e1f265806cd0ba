"""The question that presence, rates, patterns and the hourly table share, and the walk that answers it."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from seasift.core.calendar import Bin, Days, chunks
from seasift.queries.notes import no_effort
from seasift.queries.presence.activity import Heard, read_heard
from seasift.queries.presence.masking import ChunkMasking, MaskingQuery, SiteMasking, masking_notes
from seasift.queries.presence.rule import Rule
from seasift.queries.presence.tally import Tally
from seasift.queries.recorded import SKIPPED_GAP_US, recorded_periods
from seasift.queries.reviews.validation import Validation, validation_note
from seasift.queries.scope import ClassFilters, Scope
from seasift.queries.series import SiteScope

TOOTHED_WHALES = ("tonal", "clicks")
_EITHER = "tonal,clicks means either, counted once: toothed whales, species not identified, porpoises not surveyed."


class SurveyQuery(MaskingQuery):
    min_detected_s: float | None = Field(
        None, ge=0, le=3e6, description="Your own rule: a bin is positive with this many seconds detected."
    )

    @property
    def rule(self) -> Rule:
        return Rule(self.min_detected_s)


class Stated(BaseModel):
    """What every row of a finding says of itself, so that it cannot travel without it."""

    model: str
    validation: Validation = Field(
        description="Unvalidated until a random sample has been reviewed at the site; failed if its precision is poor."
    )
    failed_classes: str | None = Field(None, description="Those of its classes that failed, with commas.")


def groups_in(scope: Scope, query: ClassFilters) -> list[list[str]]:
    """The classes that were named, as one group that means either; or else each class alone."""
    return [scope.classes] if query.classes else [[name] for name in scope.classes]


def caveats(session: Session, scope: Scope, query: ClassFilters, groups: list[list[str]]) -> list[str]:
    either = [_EITHER] if set(TOOTHED_WHALES) in map(set, groups) else []
    unheard = no_effort(session, list(scope.jobs.values()), scope.classes, query.start, query.end, but=())
    return [validation_note(scope.validations), *either, *scope.notes, *unheard]


def notes_on(session: Session, scope: Scope, query: SurveyQuery, groups: list[list[str]]) -> list[str]:
    rule = f"Rule: {query.rule.in_full()} One with too little effort for that is too_short, and counts in no rate."
    return [rule, *caveats(session, scope, query, groups), *masking_notes(session, scope, query)]


class Chunk:
    """One group of classes at one site, over some whole days. Each kind of bin is worked out once, when asked for."""

    def __init__(self, days: Days, heard: dict[str, Heard], masking: ChunkMasking, query: SurveyQuery) -> None:
        self.days, self.heard, self.classes, self.label = days, heard, list(heard), ",".join(heard)
        self.tally: Callable[[Bin], Tally] = cache(partial(Tally, heard, days, rule=query.rule))
        self.masking = masking

    @property
    def has_effort(self) -> bool:
        return any(len(heard.effort.starts) for heard in self.heard.values())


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
    masking = SiteMasking(session, site, query)
    for days in chunks(recorded_periods(session, site, gap_us, from_time_us=from_us), kind, query.zone, n_bins):
        heard = {name: read_heard(session, site, name, days.start_us, days.end_us) for name in names}
        effort = {name: each.effort for name, each in heard.items()}
        yield [
            Chunk(days, {name: heard[name] for name in group}, own, query)
            for group, own in zip(groups, masking.of_groups(days, groups, effort), strict=True)
        ]
