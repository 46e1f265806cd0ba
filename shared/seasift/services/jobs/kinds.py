"""The kinds of work in the ledger. Runners, the Celery tick and the metrics all follow this one table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from sqlalchemy import ColumnElement, bindparam, func, select, true, union_all
from sqlalchemy.orm import Session

from seasift.core.settings import Settings
from seasift.services.jobs.adapting import give_up_adaptation, run_adaptation
from seasift.services.jobs.analysis import analyse, count_crash
from seasift.services.jobs.lease import Lease
from seasift.services.jobs.rescoring import give_up_rescoring, run_rescoring
from seasift.services.jobs.scan import give_up_scan, run_scan
from seasift.services.jobs.scorer import Scorer
from seasift.store.database import Database
from seasift.store.ledger import (
    FILE_IS_PENDING,
    JOB_IS_READY,
    RESCORING_MAY_RUN,
    Claim,
    Claimer,
    claim_file,
    claim_rescoring,
    is_free,
    oldest_first,
)
from seasift.store.tables import AdaptationRun, Analysis, Job, Leased, Rescoring, Scan


@dataclass(frozen=True, kw_only=True, eq=False)
class Kind:
    name: str  # plural, as in the metrics
    table: type[Leased]
    owner: Literal["deployment", "site"]  # what a runner that works for one command keeps to
    pending: ColumnElement[bool]  # the rows that are still to do
    ready: ColumnElement[bool] = true()  # noqa: RUF009  # those of them that wait for nothing but a runner
    claim: Claimer
    run: Callable[[Database, Lease, Scorer, Settings], None]
    give_up: Callable[[Database, Claim, str], None]  # after a fault in our own code
    is_long: bool = False  # it gets a thread of its own, so that files go on; it must then leave the Scorer alone


SCANS = Kind(
    name="scans",
    table=Scan,
    owner="deployment",
    pending=true(),
    claim=oldest_first(Scan, Scan.deployment_id, true()),
    run=run_scan,
    give_up=give_up_scan,
)
ADAPTATIONS = Kind(
    name="adaptations",
    table=AdaptationRun,
    owner="site",
    pending=AdaptationRun.finished_at.is_(None),
    claim=oldest_first(AdaptationRun, AdaptationRun.site_id, AdaptationRun.finished_at.is_(None)),
    run=run_adaptation,
    give_up=give_up_adaptation,
    is_long=True,
)
RESCORINGS = Kind(
    name="rescorings",
    table=Rescoring,
    owner="deployment",
    pending=(Rescoring.job_id == Job.id) & Job.hold.is_(None),
    ready=RESCORING_MAY_RUN,
    claim=claim_rescoring,
    run=run_rescoring,
    give_up=give_up_rescoring,
)
FILES = Kind(
    name="files",
    table=Analysis,
    owner="deployment",
    pending=FILE_IS_PENDING & (Analysis.job_id == Job.id) & Job.hold.is_(None),
    ready=JOB_IS_READY,
    claim=claim_file,
    run=analyse,
    give_up=count_crash,
)
KINDS = (SCANS, ADAPTATIONS, RESCORINGS, FILES)  # in the order in which they are claimed
_CLAIMABLE = union_all(*(select(kind.table.id).where(kind.pending, kind.ready, is_free(kind.table)) for kind in KINDS))
_N_CLAIMABLE = select(func.count()).select_from(_CLAIMABLE.limit(bindparam("at_most")).subquery())


def claim_next(
    session: Session, lease_s: float, kinds: Sequence[Kind] = KINDS, owner_id: int | None = None
) -> Claim | None:
    """Lease the next piece of work. With `owner_id`, only that deployment's or site's."""
    for kind in kinds:
        if claim := kind.claim(session, timedelta(seconds=lease_s), owner_id):
            return claim
    return None


def count_claimable(session: Session, at_most: int) -> int:
    return session.scalars(_N_CLAIMABLE, {"at_most": at_most}).one()


def count_pending(session: Session, kind: Kind, *conditions: ColumnElement[bool]) -> int:
    return session.scalars(select(func.count(kind.table.id)).where(kind.pending, *conditions)).one()
