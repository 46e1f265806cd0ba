"""The work on one claimed file: have it scored, then commit the result or the fault."""

import logging
import time

from sqlalchemy import bindparam, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from seasift.acoustics.audio import header
from seasift.acoustics.results import CODES_TABLE, SCORES_TABLE, ScoredFile
from seasift.core.errors import BadFileError, FileChangedError, ForbiddenError, MissingSourceError, UnavailableError
from seasift.core.settings import Settings
from seasift.core.spans import to_us
from seasift.core.text import printable
from seasift.derive.rows import delete_derived_rows, write_derived_rows
from seasift.derive.timeline import clock_span
from seasift.inputs.archive.records import HARP_FLAGS, key_from_bytes
from seasift.inputs.archive.sources import Entry, OutOfReachError
from seasift.schemas.deployments import DeploymentSettings
from seasift.schemas.states import FileState
from seasift.services.jobs.lease import Lease
from seasift.services.jobs.messages import Assignment
from seasift.services.jobs.renames import drop_replaced
from seasift.services.jobs.scorer import DecoderCrashError, Scorer
from seasift.services.jobs.wanted_facts import mark_lacking, plan_pass
from seasift.store.codes import projection_of
from seasift.store.database import Database, lock_results
from seasift.store.facts import read_scores, write_facts
from seasift.store.ledger import RETRY_AFTER, Claim, ClaimLostError, release, request_scan
from seasift.store.registry import settings_of
from seasift.store.tables import Analysis, Job, Recording, StoredModel, StoredSegment

log = logging.getLogger(__name__)

MAX_CRASHES = 3
_LOST_HARP_TABLE = (
    "it has lost the HARP table that gave its true gain or rate; compress the original with "
    "`flac --keep-foreign-metadata`"
)
_OTHER_LENGTH = (
    "It no longer decodes to the length that was scored, so its codes would not match its scores. Restore the file, "
    "or have it analysed again with `seasift deployments change ID --analyse-again FILE`."
)
_EARLIER = aliased(Recording)
_REPLACES = exists().where(
    _EARLIER.deployment_id == Recording.deployment_id, _EARLIER.key == Recording.key, _EARLIER.replaced
)
_CLAIMED = select(Analysis, Job, Recording, _REPLACES).join_from(Analysis, Job).join_from(Analysis, Recording)
_CLAIMED = _CLAIMED.where(Analysis.id == bindparam("id"), Analysis.claim == bindparam("claim"))
_SEGMENTS = select(StoredSegment.first_sample, StoredSegment.n_samples, StoredSegment.offset_s).order_by(
    StoredSegment.number
)
_SEGMENTS = _SEGMENTS.where(StoredSegment.recording_id == bindparam("id"))


def analyse(database: Database, lease: Lease, scorer: Scorer, settings: Settings) -> None:
    claim = lease.claim
    with database.begin() as session:
        claimed = session.execute(_CLAIMED, {"id": claim.id, "claim": claim.number}).first()
        if claimed is None:
            raise ClaimLostError
        analysis, job, recording, replaces = claimed
        tables, stored = plan_pass(session, job, analysis)
        if not tables:  # another job has stored them meanwhile
            release(session, claim, lacks_facts=False)
            return
        segments = [header.Segment(*row) for row in session.execute(_SEGMENTS, {"id": recording.id})]
        projection = projection_of(session, job) if CODES_TABLE in tables else None
        is_for_codes = CODES_TABLE in tables and SCORES_TABLE not in tables
        earlier = next(read_scores(session, [analysis.id], len(job.thresholds)), None) if is_for_codes else None
    about = f'job={job.id} file="{recording.file}"'

    def onnx() -> bytes:
        with database.begin() as session:
            return session.scalars(select(StoredModel.onnx).filter_by(id=job.model_id)).one()

    entry = Entry(key_from_bytes(recording.key), recording.size_bytes, recording.version)
    deployment = job.deployment
    assignment = Assignment(
        deployment.source,
        deployment.roots,
        entry,
        recording.identity,
        segments,
        job.channel,
        tables,
        stored,
        job.model.sha256,
        job.gain_db,
        settings.spool_dir,
        settings.provider,
        projection,
        [part.probes for part in earlier.segments] if earlier else None,
        _starts_us(recording, segments, settings_of(deployment)),
    )
    started_s = time.monotonic()
    log.info("%s started", about)
    try:
        scored = scorer.score(assignment, onnx, lease.check)
        if HARP_FLAGS.intersection(recording.flags).difference(scored.flags):
            raise BadFileError(_LOST_HARP_TABLE)
        if earlier and [part.n_samples for part in earlier.segments] != [part.n_samples for part in scored.segments]:
            raise BadFileError(_OTHER_LENGTH)
    except BadFileError as error:
        _fail(database, claim, job, str(error), for_good=not isinstance(error, OutOfReachError))
        log.warning("%s failed: %s", about, error)
    except DecoderCrashError as error:
        count_crash(database, claim, str(error))
        log.warning("%s decoder %s", about, error)
    except (FileChangedError, ForbiddenError, MissingSourceError, UnavailableError) as error:
        _defer(database, claim, job, f"{recording.file}: {error}", rescan=isinstance(error, FileChangedError))
        log.warning("%s waiting: %s", about, error)
    else:
        with database.begin() as session:
            _commit(session, claim, analysis, job, scored, recording if replaces else None)
        log.info("%s done audio_s=%.0f took_s=%.2f", about, scored.duration_s, time.monotonic() - started_s)


def _starts_us(recording: Recording, segments: list[header.Segment], settings: DeploymentSettings) -> tuple[int, ...]:
    start = recording.start
    return tuple(to_us(start + clock_span(each.offset_s, settings)) for each in segments) if start else ()


def count_crash(database: Database, claim: Claim, fault: str) -> None:
    with database.begin() as session:
        claimed = session.execute(
            select(Job, Analysis.crashes).join_from(Analysis, Job).where(claim.is_current)
        ).first()
        if claimed is None:
            raise ClaimLostError
        job, crashes = claimed
        if crashes + 1 < MAX_CRASHES:
            release(session, claim, crashes=crashes + 1, deferrals=Analysis.deferrals + 1)
            return
    _fail(database, claim, job, f"Decoding was tried {MAX_CRASHES} times; the last time it {fault}.")


def _commit(
    session: Session, claim: Claim, analysis: Analysis, job: Job, scored: ScoredFile, successor: Recording | None
) -> None:
    """`successor` is the recording, if it has taken the name of another that still has results."""
    lock_results(session, job.deployment_id, shared=True)
    has_scores = SCORES_TABLE in scored.segments[0].rows
    done = {
        "state": FileState.DONE,
        "finished_at": func.now(),
        "duration_s": scored.duration_s,
        "flags": scored.flags,
        "lost_s": scored.lost_s or None,
    }
    release(session, claim, lacks_facts=False, fetch_problem=None, **(done if has_scores else {}))
    write_facts(session, analysis, job, scored.segments)
    planned, job = _what_is_wanted(job), session.get_one(Job, job.id)
    if _what_is_wanted(job) != planned:
        mark_lacking(session, job, Analysis.id == claim.id)
    # Settings that changed meanwhile have a scan waiting, which derives these rows with all the others.
    if has_scores and job.deployment.is_up_to_date:
        if analysis.lacks_facts:
            delete_derived_rows(session, [claim.id])
        write_derived_rows(session, job, [claim.id])
        if successor:
            namesakes = (Recording.deployment_id == job.deployment_id) & (Recording.key == successor.key)
            drop_replaced(session, namesakes, job.id)
    _stop_waiting(session, job)


def _what_is_wanted(job: Job) -> tuple[int, int | None, bool]:
    """A change in any of these may call for other facts."""
    return job.deployment.revision, job.projection_id, job.fetches_codes


def _fail(database: Database, claim: Claim, job: Job, problem: str, *, for_good: bool = True) -> None:
    """A failure with no `finished_at` lasts only until the next scan. So does one of a file that has its scores."""
    with database.begin() as session:
        lock_results(session, job.deployment_id, shared=True)
        if session.scalar(select(Analysis.state).filter_by(id=claim.id)) == FileState.DONE:
            release(session, claim, lacks_facts=False, fetch_problem=printable(problem))
        else:
            finished_at = func.now() if for_good else None
            release(session, claim, state=FileState.FAILED, problem=printable(problem), finished_at=finished_at)
        _stop_waiting(session, job)


def _stop_waiting(session: Session, job: Job) -> None:
    if job.waiting:
        session.execute(update(Job).filter_by(id=job.id).values(waiting=None))


def _defer(database: Database, claim: Claim, job: Job, reason: str, *, rescan: bool) -> None:
    with database.begin() as session:
        lock_results(session, job.deployment_id, shared=True)
        release(session, claim, deferrals=Analysis.deferrals + 1)
        waiting = {"waiting": printable(reason), "retry_at": func.now() + RETRY_AFTER}
        session.execute(update(Job).filter_by(id=job.id).values(waiting))
        if rescan:
            # Its listing may look as it did, and the scan must read it all the same.
            claimed = select(Analysis.recording_id).filter_by(id=claim.id).scalar_subquery()
            session.execute(update(Recording).where(Recording.id == claimed).values(survey_version=""))
            request_scan(session, job.deployment_id, relist=True)
