"""The part of a scan that gives each job the projection of its model, so that its files get codes."""

import logging
from collections.abc import Callable

import numpy as np
from sqlalchemy import exists, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from seasift.acoustics.models.files import default_projection_bytes, default_sha256
from seasift.core.errors import SeasiftError
from seasift.store.codes import find_projection, original_sha256
from seasift.store.database import Database
from seasift.store.tables import Analysis, Job, Recording, StoredModel, StoredProjection

log = logging.getLogger(__name__)

_IS_SCORED = exists().where(
    Analysis.job_id == Job.id, Analysis.recording_id == Recording.id, Analysis.duration_s.is_not(None)
)
_MAY_SCORE = Job.takes_new_files & exists().where(
    Recording.deployment_id == Job.deployment_id,
    Recording.problem.is_(None),
    ~Recording.replaced,
    ~_IS_SCORED.correlate(Job, Recording),
).correlate(Job)


def assign_projections(database: Database, deployment_id: int, check: Callable[[], None]) -> None:
    """Making one takes some seconds, so that is done only for a job with files to read, and outside any transaction."""
    with database.begin() as session:
        lacking = select(Job, Job.fetches_codes | _MAY_SCORE)
        lacking = lacking.where(Job.deployment_id == deployment_id, Job.projection_id.is_(None))
        jobs = session.execute(lacking.order_by(Job.id)).all()
    for job, reads_files in jobs:
        if reads_files:
            store_projection(database, job.model, check)
        with database.begin() as session:
            if (stored := find_projection(session, job.model)) and stored.values:
                session.execute(update(Job).filter_by(id=job.id).values(projection_id=stored.id))


def store_projection(database: Database, model: StoredModel, check: Callable[[], None]) -> None:
    """Of two scans that make it at once, both go on with the one that was stored first."""
    with database.begin() as session:
        if find_projection(session, model):
            return
        # Opening the default model for a projection that is shipped would leave the worker much larger.
        onnx = None if original_sha256(model) == default_sha256() else _original_onnx(session, model)
    try:
        values = default_projection_bytes() if onnx is None else _make_projection(onnx, check)
    except (SeasiftError, MemoryError) as error:  # it may pass, so nothing is stored and the next scan tries again
        log.warning("model=%s has no projection yet, so its files get no codes: %s", model.sha256[:12], error)
        return
    with database.begin() as session:
        added = insert(StoredProjection).values(original_sha256=original_sha256(model), values=values)
        session.execute(added.on_conflict_do_nothing())


def _original_onnx(session: Session, model: StoredModel) -> bytes:
    """Where the original is not at hand, an adapted model stands in for it, since it has the same embedding."""
    original = session.scalar(select(StoredModel.onnx).filter_by(sha256=original_sha256(model)))
    return original or session.scalars(select(StoredModel.onnx).filter_by(id=model.id)).one()


def _make_projection(onnx: bytes, check: Callable[[], None]) -> bytes | None:
    """None for a model that has no usable embedding."""
    from seasift.acoustics.codes.trial import embed_check_signal  # these import scipy, which is slow to load
    from seasift.acoustics.models.model import Model
    from seasift.lab.projections import projection_for

    model = Model.open_unchecked(onnx)
    if embed_check_signal(model) is None:
        return None
    try:
        with np.errstate(all="ignore"):
            projection = projection_for(model, check)
    except (ValueError, IndexError) as error:  # numpy's, where the embedding fails on other sounds or rates
        log.warning("model=%s can have no codes: %s", model.sha256[:12], error)
        return None
    return projection.to_bytes() if np.isfinite(projection.axes).all() and np.isfinite(projection.shift).all() else None
