"""What can be claimed of each deployment's bins. An archive has no column for doubt, so a doubtful absence is none."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from heapq import merge
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from sqlalchemy.orm import Session

from seasift.core.calendar import BINS_A_DAY
from seasift.core.spans import HOUR_US, SECOND_US, Spans, to_us
from seasift.queries.presence.activity import read_confirmed
from seasift.queries.presence.batches import presence_batches
from seasift.queries.presence.bins import rows_by_bin
from seasift.queries.presence.rule import Rule
from seasift.queries.scope.recorded import Period
from seasift.queries.scope.series import SiteScope
from seasift.schemas.presence import PresenceView, Status
from seasift.schemas.submissions import SubmissionQuery
from seasift.store.registry import applied_settings_of
from seasift.store.tables import Job

_DAYS_AT_ONCE = 60
_LONGER_THAN_A_BIN_US = 48 * HOUR_US
_STAMP_ERROR_US = 2 * SECOND_US  # a deployment that carries straight on from another seems to overlap it by this


class Result(IntEnum):
    """In order of what they show."""

    UNKNOWN = 0
    ABSENT = 1
    PREDICTED = 2  # positive by the rule, and not reviewed
    CONFIRMED = 3


@dataclass(frozen=True)
class Finding:
    """One group of classes in one bin."""

    result: Result = Result.UNKNOWN
    effort_s: float = 0
    rows: tuple[PresenceView, ...] = ()  # of the classes that give it its result
    n_confirmed: int = 0  # unbroken stretches in which a reviewer heard it


class Stay(NamedTuple):
    """One deployment's time in the water with its recorder running, in whole seconds."""

    job: Job
    site: SiteScope  # with this job alone, and the part of the stay that was asked about
    whole_us: Period

    @classmethod
    def of(cls, site: SiteScope, job: Job) -> "Stay | None":
        if job not in site.stays_us:
            return None
        settings, (first_us, last_us) = applied_settings_of(job.deployment), site.stays_us[job]
        first_us = max(first_us, to_us(settings.in_water_start)) if settings.in_water_start else first_us
        last_us = min(last_us, to_us(settings.in_water_end)) if settings.in_water_end else last_us
        start_us, end_us = max(first_us, site.start_us), min(last_us, site.end_us)
        if start_us >= end_us:
            return None
        start_us, end_us = _in_whole_seconds(start_us, end_us)
        alone = replace(site, jobs=[job], stays_us={job: site.stays_us[job]}, start_us=start_us, end_us=end_us)
        return cls(job, alone, _in_whole_seconds(first_us, last_us))


class BinResults(NamedTuple):
    job: Job
    bin_start_us: int
    period_us: Period  # the bin's part of the stay
    findings: list[Finding]  # one for each group


def results_at_site(
    session: Session, duty_shares: Sequence[tuple[Stay, float]], query: SubmissionQuery, groups: list[list[str]]
) -> Iterator[BinResults]:
    """Yield every bin of some stays at one site, in order of time. Each stay comes with the share that it recorded."""
    each_stay = (_results_of(session, stay, share, query, groups) for stay, share in duty_shares)
    for _, together in groupby(merge(*each_stay, key=itemgetter(0)), key=itemgetter(0)):
        bins = [each for _, each in together if each]
        if len(bins) > 1:
            for index in range(len(groups)):
                _count_once(bins, index)
        yield from bins


def _results_of(
    session: Session, stay: Stay, duty_share: float, query: SubmissionQuery, groups: list[list[str]]
) -> Iterator[tuple[int, BinResults | None]]:
    site = stay.site
    yield site.start_us - _LONGER_THAN_A_BIN_US, None  # so that the merge reads nothing of a stay before its time
    query = query.model_copy(update={"deployment": stay.job.deployment_id})  # still compared with the site's quiet
    classes, n_bins = [[name] for group in groups for name in group], int(_DAYS_AT_ONCE * BINS_A_DAY[query.bin])
    no_gap_us = site.end_us - site.start_us  # a bin with no row could be taken for an absence
    for batches in presence_batches(session, site, query, classes, query.bin, n_bins=n_bins, gap_us=no_gap_us):
        edges = batches[0].days.edges(query.bin)
        for index, rows in rows_by_bin(site, batches, edges, query.bin, query.zone):
            start_us, end_us = int(edges[index]), int(edges[index + 1])
            period_us = max(start_us, site.start_us), min(end_us, site.end_us)
            needed_s = query.min_effort * duty_share * (end_us - start_us) / SECOND_US
            by_class = {row.class_name: row for row in rows}
            findings = [_finding(session, site, period_us, by_class, group, needed_s) for group in groups]
            yield start_us, BinResults(stay.job, start_us, period_us, findings)


def _finding(
    session: Session,
    site: SiteScope,
    period_us: Period,
    rows: Mapping[str, PresenceView],
    group: list[str],
    needed_s: float,
) -> Finding:
    """Any class of a group shows presence. Absence takes all those that were listened for."""
    results = {name: _result(rows[name], needed_s) for name in group if rows[name].effort_s}
    if not results:
        return Finding()
    result = max(results.values()) if max(results.values()) > Result.ABSENT else min(results.values())
    deciding = [name for name, each in results.items() if each == result]
    confirmed = [read_confirmed(session, site, name, *period_us) for name in deciding if result == Result.CONFIRMED]
    effort_s = max(rows[name].effort_s or 0 for name in results)
    n_confirmed = len(Spans.joined(confirmed).starts) if confirmed else 0
    return Finding(result, effort_s, tuple(rows[name] for name in deciding), n_confirmed)


def _result(row: PresenceView, needed_s: float) -> Result:
    if row.review == "confirmed":
        return Result.CONFIRMED
    if row.failed_classes:
        return Result.UNKNOWN
    if row.status == Status.DETECTED:
        return Result.PREDICTED
    has_enough_effort = round(row.effort_s or 0, 3) >= round(needed_s, 3)
    is_absent = row.status == Status.NOT_DETECTED and has_enough_effort and not row.masked
    return Result.ABSENT if is_absent else Result.UNKNOWN


def _count_once(bins: list[BinResults], index: int) -> None:
    """Where deployments ran at the same time, leave one group's finding only to the one that shows the most."""
    kept: list[Period] = []
    for each in sorted(bins, key=lambda one: (-one.findings[index].result, -one.findings[index].effort_s)):
        start_us, end_us = each.period_us
        if any(min(end_us, end) - max(start_us, start) > _STAMP_ERROR_US for start, end in kept):
            each.findings[index] = Finding()
        else:
            kept.append(each.period_us)


def _in_whole_seconds(start_us: int, end_us: int) -> Period:
    return start_us - start_us % SECOND_US, end_us + -end_us % SECOND_US


def method_in_words(query: SubmissionQuery) -> str:
    noun = query.bin.noun
    return (
        f"{Rule(query.min_detected_s).in_full(f'Each {noun}')} Absence is reported only with at least "
        f"{query.min_effort:.0%} of the {noun}'s scheduled effort, and not where noise raised the detection floor by "
        f"{query.masked_db:g} dB or more. Of a class that failed validation, only what a reviewer heard is reported. "
        f"Where deployments of a site ran at the same time, the {noun} is reported for one of them."
    )
