"""Claim, renew and release work. Leases run by the database's clock, and no counter is shared."""

from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache

from sqlalchemy import (
    ColumnElement,
    Select,
    Update,
    and_,
    bindparam,
    exists,
    func,
    literal_column,
    or_,
    select,
    true,
    update,
)
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session, aliased

from seasift.schemas.states import FileState
from seasift.store.tables import Analysis, Deployment, Job, Leased, Scan

# Long enough not to hammer storage that is down, short enough to go unnoticed when it is back.
RETRY_AFTER = timedelta(seconds=3)


class ClaimLostError(Exception):
    """The work was taken over, cancelled or deleted. Whatever was done under the claim is dropped."""


@dataclass(frozen=True)
class Claim:
    table: type[Leased]
    id: int
    number: int

    @property
    def is_current(self) -> ColumnElement[bool]:
        return and_(self.table.id == self.id, self.table.claim == self.number)


def request_scan(session: Session, *deployment_ids: int, relist: bool) -> None:
    """Ask for the deployments' settings to be applied and, with `relist`, for their sources to be listed."""
    session.flush()
    session.execute(
        insert(Scan)
        .values([{"deployment_id": each, "relist": relist} for each in deployment_ids])
        .on_conflict_do_update(
            index_elements=[Scan.deployment_id],
            set_={"relist": Scan.relist | relist, "requests": Scan.requests + 1, "waiting": None},
        )
    )


def claim_next(session: Session, lease_s: float, deployment_id: int | None = None) -> Claim | None:
    """A scan if one is due; else a file of the job that has gone longest without a turn."""
    scans, jobs, files = _claiming(lease_s, deployment_id)
    if taken := session.execute(scans).first():
        return Claim(Scan, *taken)
    for job_id in session.scalars(jobs).all():
        if taken := session.execute(files, {"of_job": job_id}).first():
            return Claim(Analysis, *taken)
    return None


@lru_cache(maxsize=16)  # building them takes longer than running them
def _claiming(lease_s: float, deployment_id: int | None) -> tuple[Update, Select[int], Update]:
    of_deployment = true() if deployment_id is None else Scan.deployment_id == deployment_id
    served = aliased(Analysis)
    last_turn = select(func.max(served.claimed_at)).where(served.job_id == Job.id).scalar_subquery()
    jobs = (
        select(Job.id)
        .where(_job_may_run(), exists().where(Analysis.job_id == Job.id, _is_pending()))
        .where(true() if deployment_id is None else Job.deployment_id == deployment_id)
        .order_by(last_turn.nulls_first(), Job.id)
    )
    files = and_(Analysis.job_id == bindparam("of_job"), _is_pending())
    return (
        _take_first(Scan, of_deployment, [Scan.id], lease_s),
        jobs,
        _take_first(Analysis, files, [Analysis.deferrals, Analysis.id], lease_s),
    )


def count_claimable(session: Session, at_most: int) -> int:
    scans = select(Scan.id).where(_is_free(Scan))
    files = select(Analysis.id).join(Job).where(_is_pending(), _is_free(Analysis), _job_may_run())
    work = scans.union_all(files).limit(at_most).subquery()
    return session.scalars(select(func.count()).select_from(work)).one()


def renew(session: Session, claim: Claim, lease_s: float) -> None:
    lease_until = func.clock_timestamp() + timedelta(seconds=lease_s)
    update_claimed(session, claim, lease_until=lease_until)


def release(session: Session, claim: Claim, **values: object) -> None:
    """End a claim. Its number rises, so that a renewal still on its way finds nothing."""
    update_claimed(session, claim, **{"claim": claim.number + 1, "lease_until": None, **values})


def update_claimed(session: Session, claim: Claim, /, **values: object) -> None:
    changed = update(claim.table).where(claim.is_current).values(values).returning(claim.table.id)
    if session.scalar(changed, execution_options={"synchronize_session": False}) is None:
        raise ClaimLostError


def _take_first(table: type[Leased], among: ColumnElement[bool], order: list[object], lease_s: float) -> Update:
    first_free = (
        select(table.id)
        .where(among, _is_free(table))
        .order_by(*order)  # type: ignore[arg-type]
        .limit(1)
        .with_for_update(skip_locked=True, key_share=True)
        .correlate(None)
    )
    return (
        update(table)
        .where(table.id == first_free.scalar_subquery())
        .values(claim=table.claim + 1, claimed_at=func.now(), lease_until=func.now() + timedelta(seconds=lease_s))
        .returning(table.id, table.claim)
        .execution_options(synchronize_session=False)
    )


def _is_free(table: type[Leased]) -> ColumnElement[bool]:
    return or_(table.lease_until.is_(None), table.lease_until < func.now())


def _is_pending() -> ColumnElement[bool]:
    # Written into the statement, since a prepared plan cannot use the partial index for a parameter.
    return Analysis.state == literal_column(f"'{FileState.PENDING}'")


def _job_may_run() -> ColumnElement[bool]:
    """Files wait for the scan: until it ends, nobody knows which are duplicates or how they are timed."""
    return and_(
        Job.hold.is_(None),
        or_(Job.retry_at.is_(None), Job.retry_at < func.now()),
        ~exists().where(Scan.deployment_id == Job.deployment_id),
        ~exists().where(Deployment.id == Job.deployment_id, Deployment.problem.is_not(None)),
    )
