"""Claim, renew and release work. Leases run by the database's clock, and no counter is shared."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import (
    ColumnElement,
    Integer,
    Interval,
    Update,
    and_,
    bindparam,
    exists,
    func,
    literal_column,
    or_,
    select,
    update,
)
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import InstrumentedAttribute, Session, aliased

from seasift.schemas.states import FileState
from seasift.store.tables import Analysis, Deployment, Job, Leased, Rescoring, Scan

# Long enough not to hammer storage that is down, short enough to go unnoticed when it is back.
RETRY_AFTER = timedelta(seconds=3)

# Written into the statement, since a prepared plan cannot use the partial index for a parameter.
FILE_IS_PENDING = (Analysis.state == literal_column(f"'{FileState.PENDING}'")) | Analysis.lacks_facts
_FILE_ORDER = Analysis.deferrals, Analysis.id
# The order keeps Postgres to the index of pending files. For EXISTS it may walk through all that are done.
_NEXT_FILE = select(Analysis.id).where(Analysis.job_id == Job.id, FILE_IS_PENDING).order_by(*_FILE_ORDER).limit(1)
# Files wait for the scan: until it ends, nobody knows which are duplicates or how they are timed.
JOB_IS_READY = and_(
    Job.hold.is_(None),
    _NEXT_FILE.correlate(Job).scalar_subquery().is_not(None),
    or_(Job.retry_at.is_(None), Job.retry_at < func.now()),
    ~exists().where(Scan.deployment_id == Job.deployment_id),
    ~exists().where(Deployment.id == Job.deployment_id, Deployment.problem.is_not(None)),
    ~exists().where(Rescoring.job_id == Job.id, ~Rescoring.is_filled),  # which spares most of them the reading
)
_EARLIER, _WAITING, _CURRENT = aliased(Analysis), aliased(Analysis), aliased(Job)
# It has yet to read a file that counts in the current job, so a switch now would take results away.
JOB_IS_BEHIND = (
    exists()
    .where(_WAITING.job_id == Job.id, _WAITING.state == FileState.PENDING)
    .where(_CURRENT.deployment_id == Job.deployment_id, _CURRENT.current, _EARLIER.job_id == _CURRENT.id)
    .where(_EARLIER.recording_id == _WAITING.recording_id, _EARLIER.state == FileState.DONE)
    .where(or_(_EARLIER.finished_at.is_(None), _EARLIER.finished_at < Rescoring.looked_at))  # codes may give the others
    .correlate(Job, Rescoring)
)
# It needs no storage, so it does not wait for a scan that does.
RESCORING_MAY_RUN = and_(
    Job.hold.is_(None),
    ~exists().where(Scan.deployment_id == Job.deployment_id, Scan.waiting.is_(None)).correlate(Job),
    exists()
    .where(Deployment.id == Job.deployment_id, Deployment.revision == Deployment.applied_revision)
    .correlate(Job),
    ~Rescoring.is_filled | ~Rescoring.switch | ~JOB_IS_BEHIND,
)
JOB_LAST_CLAIMED_AT = select(func.max(_EARLIER.claimed_at)).where(_EARLIER.job_id == Job.id).scalar_subquery()
_OWNER = bindparam("owner", type_=Integer)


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


# Leases one row for so long. Given the id of a deployment or site, it takes only that one's work.
Claimer = Callable[[Session, timedelta, int | None], Claim | None]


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


def queue_rescoring(session: Session, job_id: int, *, switch: bool) -> None:
    """Ask for a job to be filled from stored codes. One that is under way looks through its files afresh."""
    afresh = {"after_analysis_id": None, "is_filled": False, "claim": Rescoring.claim + 1, "lease_until": None}
    session.execute(
        insert(Rescoring)
        .values(job_id=job_id, switch=switch)
        .on_conflict_do_update(index_elements=[Rescoring.job_id], set_=afresh | {"switch": Rescoring.switch | switch})
    )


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


def is_free(table: type[Leased]) -> ColumnElement[bool]:
    return or_(table.lease_until.is_(None), table.lease_until < func.now())


def oldest_first(table: type[Leased], owner: InstrumentedAttribute[int], pending: ColumnElement[bool]) -> Claimer:
    """Claims the pending rows in the order in which they were written."""
    # Built once, since building a statement takes longer than running it.
    take = _take_first(table, pending & (_OWNER.is_(None) | (owner == _OWNER)), table.id)

    def claim(session: Session, lease: timedelta, owner_id: int | None) -> Claim | None:
        taken = session.execute(take, {"lease": lease, "owner": owner_id}).first()
        return Claim(table, *taken) if taken else None

    return claim


def _take_first(table: type[Leased], among: ColumnElement[bool], *order: InstrumentedAttribute[int]) -> Update:
    free = select(table.id).where(among, is_free(table)).order_by(*order).limit(1)
    first = free.with_for_update(skip_locked=True, key_share=True).correlate(None).scalar_subquery()
    lease_until = func.now() + bindparam("lease", type_=Interval)
    return (
        update(table)
        .where(table.id == first)
        .values(claim=table.claim + 1, claimed_at=func.now(), lease_until=lease_until)
        .returning(table.id, table.claim)
        .execution_options(synchronize_session=False)
    )


_JOBS_IN_TURN = (
    select(Job.id)
    .where(JOB_IS_READY)
    .where(_OWNER.is_(None) | (Job.deployment_id == _OWNER))
    .order_by(JOB_LAST_CLAIMED_AT.nulls_first(), Job.id)
)
_TAKE_FILE = _take_first(Analysis, (Analysis.job_id == _OWNER) & FILE_IS_PENDING, *_FILE_ORDER)


_OF_OWNER = _OWNER.is_(None) | (Job.deployment_id == _OWNER)
_MAY_RESCORE = exists().where(Job.id == Rescoring.job_id, RESCORING_MAY_RUN, _OF_OWNER).correlate(Rescoring)
_TAKE_RESCORING = _take_first(Rescoring, _MAY_RESCORE, Rescoring.id)


def claim_rescoring(session: Session, lease: timedelta, deployment_id: int | None) -> Claim | None:
    taken = session.execute(_TAKE_RESCORING, {"lease": lease, "owner": deployment_id}).first()
    return Claim(Rescoring, *taken) if taken else None


def claim_file(session: Session, lease: timedelta, deployment_id: int | None) -> Claim | None:
    """Claims a file of the job that has gone longest without a turn."""
    for job_id in session.scalars(_JOBS_IN_TURN, {"owner": deployment_id}).all():
        if taken := session.execute(_TAKE_FILE, {"lease": lease, "owner": job_id}).first():
            return Claim(Analysis, *taken)
    return None
