"""Read a site's period in batches of days, for presence, rates, patterns and the hourly table."""

from collections.abc import Callable, Iterator
from functools import cache

from sqlalchemy.orm import Session

from seasift.core.bins import Bin
from seasift.core.calendar import Days, day_batches
from seasift.queries.presence.activity import ClassActivity, read_activity
from seasift.queries.presence.masking import BatchMasking, SiteMasking, masking_notes
from seasift.queries.presence.rule import Rule
from seasift.queries.presence.tally import Tally
from seasift.queries.scope.notes import no_effort
from seasift.queries.scope.recorded import SKIPPED_GAP_US, recorded_periods
from seasift.queries.scope.resolving import Scope
from seasift.queries.scope.series import SiteScope
from seasift.queries.validation.status import validation_note
from seasift.schemas.filters import ClassFilters
from seasift.schemas.presence import PresenceFilters

TOOTHED_WHALES = ("tonal", "clicks")
_TOO_SHORT = "One with too little effort for that is too_short, and counts in no rate."
_EITHER = (
    "tonal,clicks means whistles or clicks of toothed whales, counted once: species not identified, "
    "porpoises not surveyed."
)


def groups_in(scope: Scope, query: ClassFilters) -> list[list[str]]:
    """Return the named classes as one group, which means any of them; if none were named, a group for each class."""
    return [scope.classes] if query.classes else [[name] for name in scope.classes]


def caveats(session: Session, scope: Scope, query: ClassFilters, groups: list[list[str]]) -> list[str]:
    either = [_EITHER] if set(TOOTHED_WHALES) in map(set, groups) else []
    without_effort = no_effort(session, list(scope.jobs.values()), scope.classes, query.start, query.end, but=())
    return [validation_note(scope.validations), *either, *scope.notes, *without_effort]


def notes_on(session: Session, scope: Scope, query: PresenceFilters, groups: list[list[str]]) -> list[str]:
    rule = f"Rule: {Rule(query.min_detected_s).in_full()} {_TOO_SHORT}"
    return [rule, *caveats(session, scope, query, groups), *masking_notes(session, scope, query)]


class PresenceBatch:
    """One group of classes at one site, over some whole days. Each kind of bin is worked out once, when asked for."""

    def __init__(self, days: Days, activity: dict[str, ClassActivity], masking: BatchMasking, rule: Rule) -> None:
        self.days, self._activity, self.classes, self.label = days, activity, list(activity), ",".join(activity)
        self.masking, self.rule = masking, rule
        minutes = Tally(activity, days, Bin.MINUTE, rule)
        self.tally: Callable[[Bin], Tally] = cache(
            lambda kind: minutes if kind == Bin.MINUTE else Tally(activity, days, kind, rule, minutes)
        )

    @property
    def has_effort(self) -> bool:
        return any(len(each.effort.starts) for each in self._activity.values())


def presence_batches(
    session: Session,
    site: SiteScope,
    query: PresenceFilters,
    groups: list[list[str]],
    kind: Bin,
    *,
    from_us: int | None = None,
    n_bins: int = 10**6,
    gap_us: int = SKIPPED_GAP_US,
) -> Iterator[list[PresenceBatch]]:
    """Yield, for each run of days, a batch for each group. Gaps of over `gap_us` with no recording are skipped."""
    names = {name for group in groups for name in group}
    masking = SiteMasking(session, site, query)
    for days in day_batches(recorded_periods(session, site, gap_us, from_time_us=from_us), kind, query.zone, n_bins):
        activity = {name: read_activity(session, site, name, days.start_us, days.end_us) for name in names}
        effort = {name: each.effort for name, each in activity.items()}
        yield [
            PresenceBatch(days, {name: activity[name] for name in group}, group_masking, Rule(query.min_detected_s))
            for group, group_masking in zip(groups, masking.for_groups(days, groups, effort), strict=True)
        ]
