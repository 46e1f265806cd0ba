"""The files of a job that want a look: those that failed, were skipped or are flagged."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import any_, func, literal, select
from sqlalchemy.orm import Session

from seasift.queries.recordings import FLAGS
from seasift.schemas.states import FileState
from seasift.store.tables import Analysis, Recording

_IS_UNREAD = Analysis.state.in_([FileState.FAILED, FileState.SKIPPED])
IS_FLAGGED = func.cardinality(FLAGS) > 0


class ProblemFile(NamedTuple):
    file: str
    state: FileState
    problem: str | None
    flags: list[str]


def count_flagged(session: Session, job_ids: Collection[int]) -> dict[int, int]:
    """Count each job's flagged files, apart from those that it counts as failed or skipped."""
    counts = select(Analysis.job_id, func.count()).join(Recording).group_by(Analysis.job_id)
    rows = session.execute(counts.where(Analysis.job_id.in_(job_ids), ~_IS_UNREAD, IS_FLAGGED))
    return dict.fromkeys(job_ids, 0) | {row[0]: row[1] for row in rows}


def list_problem_files(session: Session, job_id: int, flag: str | None, *, skip: int, limit: int) -> list[ProblemFile]:
    """List those with one flag, or all of them. Files with no results come first."""
    files = (
        select(Recording.file, Analysis.state, Analysis.problem, FLAGS)
        .join_from(Recording, Analysis)
        .where(Analysis.job_id == job_id, literal(flag) == any_(FLAGS) if flag else _IS_UNREAD | IS_FLAGGED)
        .order_by(_IS_UNREAD.desc(), Recording.sorts_at, Recording.id)
    )
    rows = session.execute(files.offset(skip).limit(limit))
    return [ProblemFile(file, state, problem, sorted(set(flags))) for file, state, problem, flags in rows]
