"""Which analysed files have codes, and how much would be read and stored to fetch the rest."""

from sqlalchemy import ColumnElement, exists
from sqlalchemy.orm import Session

from seasift.acoustics.models.runtime import open_session
from seasift.queries.fetches import count_lacking, describe_fetch
from seasift.queries.scope.resolving import jobs_asked
from seasift.schemas.codes import CodeCoverage
from seasift.schemas.filters import Filters
from seasift.store.catalogue import card_of, model_id
from seasift.store.codes import codes_key, find_projection
from seasift.store.tables import FrameCodes, Job, Recording, StoredModel

# In Postgres, with probes' codes, the rows' own bytes and their indexes; by benchmarks/codes.py.
_STORED_BYTES_PER_FRAME = 44
_STORED_BYTES_PER_FILE = 150
_HAS_EMBEDDING: dict[str, bool] = {}  # by a model's hash, so they never go stale


def code_coverage(session: Session, filters: Filters) -> list[CodeCoverage]:
    """One for each deployment, whatever the period. `services.codes.preview_codes` adds how long a fetch would take."""
    return [coverage_of(session, job) for job in jobs_asked(session, filters)[0]]


def coverage_of(session: Session, job: Job) -> CodeCoverage:
    is_possible, hop_s = can_have_codes(session, job.model), card_of(job.model).hop_s
    n_with, n_without = count_lacking(session, job, lacks_codes(job))
    fetch = describe_fetch(
        session,
        job,
        lacks_codes(job) & is_possible,
        is_asked=job.fetches_codes,
        bytes_of=lambda _, duration_s: duration_s / hop_s * _STORED_BYTES_PER_FRAME + _STORED_BYTES_PER_FILE,
    )
    return CodeCoverage(
        site=job.deployment.site.name,
        deployment=job.deployment_id,
        job=job.id,
        model=model_id(job.model),
        can_have_codes=is_possible,
        files_with_codes=n_with,
        files_without_codes=n_without,
        **dict(fetch),
    )


def can_have_codes(session: Session, model: StoredModel) -> bool:
    """Until a scan has tried the model's embedding, it is enough that it has one."""
    if stored := find_projection(session, model):
        return stored.values is not None
    if model.sha256 not in _HAS_EMBEDDING:
        _HAS_EMBEDDING[model.sha256] = any(each.name == "embedding" for each in open_session(model.onnx).get_outputs())
    return _HAS_EMBEDDING[model.sha256]


def lacks_codes(job: Job) -> ColumnElement[bool]:
    return ~exists().where(FrameCodes.recording_id == Recording.id, codes_key(job)).correlate(Recording)
