"""Which analysed files have codes, and how much would be read and stored to fetch the rest."""

from sqlalchemy import ColumnElement, exists, func, select
from sqlalchemy.orm import Session

from seasift.acoustics.models.runtime import open_session
from seasift.queries.scope.resolving import jobs_asked
from seasift.schemas.codes import MAX_UNREADABLE_NAMED, CodeCoverage, UnreadableFile
from seasift.schemas.filters import Filters
from seasift.schemas.states import FileState
from seasift.store.catalogue import card_of, model_id
from seasift.store.codes import codes_key, find_projection
from seasift.store.tables import Analysis, FrameCodes, Job, Recording, Scan, StoredModel

# In Postgres, with probes' codes, the rows' own bytes and their indexes; by benchmarks/codes.py.
_STORED_BYTES_PER_FRAME = 44
_STORED_BYTES_PER_FILE = 150
_IN_SOURCE = ~Recording.missing & ~Recording.replaced
_HAS_EMBEDDING: dict[str, bool] = {}  # by a model's hash, so they never go stale


def code_coverage(session: Session, filters: Filters) -> list[CodeCoverage]:
    """One for each deployment, whatever the period. `services.codes.preview_codes` adds how long a fetch would take."""
    return [coverage_of(session, job) for job in jobs_asked(session, filters)[0]]


def coverage_of(session: Session, job: Job) -> CodeCoverage:
    is_possible = can_have_codes(session, job.model)
    to_fetch = _lacks_codes(job) & _IN_SOURCE & is_possible
    unreadable = to_fetch & Analysis.fetch_problem.is_not(None) & ~Analysis.lacks_facts
    counts = (
        select(func.count(), *(func.count().filter(each) for each in (_lacks_codes(job), to_fetch, unreadable)))
        .add_columns(func.count().filter(to_fetch & Analysis.lacks_facts))
        .add_columns(*(func.sum(each).filter(to_fetch) for each in (Analysis.duration_s, Recording.size_bytes)))
        .join_from(Analysis, Recording)
        .where(_is_analysed(job))
    )
    n_files, n_without, n_to_fetch, n_unreadable, n_queued, audio_s, size_bytes = session.execute(counts).one()
    named = select(Recording.file, Analysis.fetch_problem).join_from(Analysis, Recording)
    named = named.where(_is_analysed(job), unreadable).order_by(Recording.file).limit(MAX_UNREADABLE_NAMED)
    problems = session.execute(named).all() if n_unreadable else []
    scanning = select(exists().where(Scan.deployment_id == job.deployment_id))
    n_frames = (audio_s or 0) / card_of(job.model).hop_s
    return CodeCoverage(
        site=job.deployment.site.name,
        deployment=job.deployment_id,
        job=job.id,
        model=model_id(job.model),
        can_have_codes=is_possible,
        fetching=bool(job.fetches_codes and n_to_fetch and (n_queued or session.scalar(scanning))),
        files_with_codes=n_files - n_without,
        files_without_codes=n_without,
        files_to_fetch=n_to_fetch,
        files_unreadable=n_unreadable,
        unreadable=[UnreadableFile(file=file, problem=problem) for file, problem in problems],
        audio_s_to_fetch=audio_s or 0,
        bytes_to_read=size_bytes or 0,
        bytes_to_store=round(n_frames * _STORED_BYTES_PER_FRAME + n_to_fetch * _STORED_BYTES_PER_FILE),
    )


def audio_s_to_fetch(session: Session, job: Job) -> dict[int, float]:
    """By sample rate."""
    by_rate = select(Recording.rate_hz, func.sum(Analysis.duration_s)).join_from(Analysis, Recording)
    by_rate = by_rate.where(_is_analysed(job), _lacks_codes(job), _IN_SOURCE).group_by(Recording.rate_hz)
    return {rate_hz: audio_s for rate_hz, audio_s in session.execute(by_rate) if rate_hz and audio_s}


def can_have_codes(session: Session, model: StoredModel) -> bool:
    """Until a scan has tried the model's embedding, it is enough that it has one."""
    if stored := find_projection(session, model):
        return stored.values is not None
    if model.sha256 not in _HAS_EMBEDDING:
        _HAS_EMBEDDING[model.sha256] = any(each.name == "embedding" for each in open_session(model.onnx).get_outputs())
    return _HAS_EMBEDDING[model.sha256]


def _is_analysed(job: Job) -> ColumnElement[bool]:
    return (Analysis.job_id == job.id) & (Analysis.state == FileState.DONE)


def _lacks_codes(job: Job) -> ColumnElement[bool]:
    return ~exists().where(FrameCodes.recording_id == Recording.id, codes_key(job)).correlate(Recording)
