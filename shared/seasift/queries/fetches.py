"""Count the analysed files that lack some fact, and what reading them again would take."""

from collections.abc import Callable

from sqlalchemy import ColumnElement, exists, func, select
from sqlalchemy.orm import Session

from seasift.schemas.fetches import MAX_UNREADABLE_NAMED, Fetch, UnreadableFile
from seasift.schemas.states import FileState
from seasift.store.tables import Analysis, Job, Recording, Scan

_IN_SOURCE = ~Recording.missing & ~Recording.replaced


def count_lacking(session: Session, job: Job, lacks: ColumnElement[bool]) -> tuple[int, int]:
    """The numbers of analysed files with the fact, and without."""
    counts = select(func.count(), func.count().filter(lacks)).join_from(Analysis, Recording).where(_is_analysed(job))
    n_files, n_without = session.execute(counts).one()
    return n_files - n_without, n_without


def describe_fetch(
    session: Session, job: Job, lacks: ColumnElement[bool], *, is_asked: bool, bytes_of: Callable[[int, float], float]
) -> Fetch:
    """`bytes_of` gives what is stored for a file, from its sample rate and seconds. It is used on mean lengths."""
    unreadable = Analysis.fetch_problem.is_not(None) & ~Analysis.lacks_facts
    by_rate = session.execute(
        select(Recording.rate_hz, func.count().label("n_files"), func.count().filter(unreadable).label("n_unreadable"))
        .add_columns(func.count().filter(Analysis.lacks_facts).label("n_queued"))
        .add_columns(func.sum(Analysis.duration_s).label("audio_s"), func.sum(Recording.size_bytes).label("size_bytes"))
        .join_from(Analysis, Recording)
        .where(_is_analysed(job), lacks, _IN_SOURCE)
        .group_by(Recording.rate_hz)
    ).all()
    n_unreadable = sum(each.n_unreadable for each in by_rate)
    named = select(Recording.file, Analysis.fetch_problem).join_from(Analysis, Recording)
    named = named.where(_is_analysed(job), lacks, _IN_SOURCE, unreadable).order_by(Recording.file)
    problems = session.execute(named.limit(MAX_UNREADABLE_NAMED)).all() if n_unreadable else []
    scanning = select(exists().where(Scan.deployment_id == job.deployment_id))
    return Fetch(
        fetching=bool(is_asked and by_rate and (any(each.n_queued for each in by_rate) or session.scalar(scanning))),
        files_to_fetch=sum(each.n_files for each in by_rate),
        files_unreadable=n_unreadable,
        unreadable=[UnreadableFile(file=file, problem=problem) for file, problem in problems],
        audio_s_to_fetch=sum(each.audio_s for each in by_rate),
        bytes_to_read=sum(each.size_bytes for each in by_rate),
        bytes_to_store=round(
            sum(each.n_files * bytes_of(each.rate_hz, each.audio_s / each.n_files) for each in by_rate)
        ),
    )


def audio_s_to_fetch(session: Session, job: Job, lacks: ColumnElement[bool]) -> dict[int, float]:
    """By sample rate."""
    by_rate = select(Recording.rate_hz, func.sum(Analysis.duration_s)).join_from(Analysis, Recording)
    by_rate = by_rate.where(_is_analysed(job), lacks, _IN_SOURCE).group_by(Recording.rate_hz)
    return {rate_hz: audio_s for rate_hz, audio_s in session.execute(by_rate) if rate_hz and audio_s}


def _is_analysed(job: Job) -> ColumnElement[bool]:
    return (Analysis.job_id == job.id) & (Analysis.state == FileState.DONE)
