"""Change and delete deployments. Reviews go only when that is asked for."""

from fnmatch import fnmatchcase

from sqlalchemy import ColumnElement, delete, exists, func, select
from sqlalchemy.orm import Session

from seasift.acoustics.models.files import default_sha256, superseded_defaults
from seasift.core.errors import ConflictError, InvalidInputError
from seasift.core.units import counted
from seasift.queries.job_status import describe_job
from seasift.queries.rescoring import find_sources
from seasift.schemas.deployments import DeploymentChange
from seasift.schemas.jobs import JobState
from seasift.schemas.states import Hold
from seasift.services.deployments.moves import check_move
from seasift.services.deployments.neighbours import Neighbours
from seasift.services.deployments.registration import Registrar
from seasift.services.deployments.sites import move_to_site
from seasift.services.jobs.renames import hand_over_reviews
from seasift.store.catalogue import find_model, model_id
from seasift.store.database import Database, lock_registry, lock_results
from seasift.store.ledger import queue_rescoring, request_scan
from seasift.store.registry import Roots, carried_thresholds, checked_source, get_deployment, job_for, settings_of
from seasift.store.stored_files import update_files
from seasift.store.switching import apply_thresholds, drop_switches, make_current
from seasift.store.tables import Deployment, Job, Recording, Review, Site, StoredModel
from seasift.store.verdicts import IS_SUPERSEDED

IS_FORGETTABLE = Recording.missing & ~IS_SUPERSEDED


def change(database: Database, deployment_id: int, request: DeploymentChange, roots: Roots) -> Job:
    """Change settings, thresholds, site, source or current model. Returns the job that is then current."""
    source = request.source and checked_source(request.source, roots)
    if source:
        check_move(database, deployment_id, source, roots, accept_missing=request.accept_missing)
    with database.begin() as session:
        return apply_change(session, deployment_id, request, source, roots)


def apply_change(
    session: Session, deployment_id: int, request: DeploymentChange, source: str | None = None, roots: Roots = None
) -> Job:
    """The part of a change that is one transaction. `source` is the request's, once it has been checked."""
    if request.forget_missing or request.analyse_again:
        lock_results(session, deployment_id)
    lock_registry(session)
    deployment = get_deployment(session, deployment_id)
    site = request.site or deployment.site.name
    registrar = Registrar(session, [deployment.site.name, site], [deployment.source])
    neighbours = registrar.neighbours(site)
    former = deployment.current_job
    was_cancelled = former is not None and former.hold == Hold.CANCELLED
    if request.forget_missing:
        _forget_missing(session, deployment, delete_reviews=request.delete_reviews)
    if request.analyse_again:
        _mark_edited(session, deployment_id, request.analyse_again)
    if request.model:
        _switch_model(session, deployment, find_model(session, request.model))
    moved = bool(source) and source != deployment.source
    changes_site = neighbours.site is not deployment.site
    if moved or changes_site:
        neighbours.claim_source(source or deployment.source, except_for=deployment)
    if request.correct_site:
        _correct_positions(session, registrar, neighbours, deployment, request)
    registrar.apply_settings(deployment, request, site)
    with session.no_autoflush:  # the new source may be taken at the old site
        if source and moved:
            deployment.source, deployment.roots = source, None if roots is None else list(roots)
        if changes_site:
            move_to_site(session, deployment, neighbours)
    job = deployment.current_job
    assert job is not None
    apply_thresholds(job, request.thresholds)
    job.posted_at = registrar.now
    # Cancelling or a fault may have cut the listing short, and the job would take that part for the whole.
    partial = (was_cancelled or deployment.problem is not None) and job.hold != Hold.CANCELLED
    request_scan(session, deployment.id, relist=moved or partial or bool(request.analyse_again))
    return job


def remove(session: Session, deployment_id: int, *, delete_reviews: bool) -> None:
    """Delete a deployment with all its results. Its audio is not touched."""
    lock_results(session, deployment_id)
    lock_registry(session)
    site_id = get_deployment(session, deployment_id).site_id
    if not delete_reviews:
        _refuse_if_reviewed(session, Recording.deployment_id == deployment_id, f"Deleting deployment {deployment_id}")
    session.execute(delete(Deployment).where(Deployment.id == deployment_id))
    session.execute(delete(Site).where(Site.id == site_id, ~exists().where(Deployment.site_id == site_id)))


def count_reviews(session: Session, recordings: ColumnElement[bool]) -> int:
    return session.scalars(select(func.count()).select_from(Review).join(Recording).where(recordings)).one()


def _refuse_if_reviewed(session: Session, recordings: ColumnElement[bool], action: str, advice: str = "") -> None:
    if n_reviews := count_reviews(session, recordings):
        n_superseded = count_reviews(session, recordings & IS_SUPERSEDED)
        exception = f", but for {n_superseded:,} of audio that has been replaced" if n_superseded else ""
        raise ConflictError(
            f"{action} would delete {counted(n_reviews, 'review')}, so nothing was changed. "
            f"{advice}To delete them too, add delete_reviews=true (--delete-reviews). "
            f"`seasift export reviews` saves a copy first{exception}."
        )


def _forget_missing(session: Session, deployment: Deployment, *, delete_reviews: bool) -> None:
    if receivers := hand_over_reviews(session, deployment):
        request_scan(session, *receivers, relist=False)
    missing = (Recording.deployment_id == deployment.id) & IS_FORGETTABLE
    if not delete_reviews:
        advice = "If the files were only renamed or compressed, run the deployment again, which finds them. "
        _refuse_if_reviewed(session, missing, "Forgetting the missing files", advice)
    session.execute(delete(Recording).where(missing))


def _correct_positions(
    session: Session, registrar: Registrar, neighbours: Neighbours, deployment: Deployment, request: DeploymentChange
) -> None:
    corrections = neighbours.corrections(deployment, request.merged_into(settings_of(deployment)))
    for each in (deployment, *corrections):
        neighbours.forget_position(each)
    for other, position in corrections.items():
        session.refresh(other, with_for_update={"key_share": True, "of": Deployment})
        registrar.apply_settings(other, position)
        request_scan(session, other.id, relist=False)


def _mark_edited(session: Session, deployment_id: int, pattern: str) -> None:
    files = select(Recording.id, Recording.file).where(Recording.deployment_id == deployment_id, ~Recording.missing)
    ids = [id_ for id_, file in session.execute(files) if file == pattern or fnmatchcase(file, pattern)]
    if not ids:
        raise InvalidInputError(f"No file matches {pattern!r}. Give its path within the source, or a pattern with *.")
    update_files(session, ids, analyse_again=True, survey_version="")


def _switch_model(session: Session, deployment: Deployment, model: StoredModel) -> None:
    job = job_for(deployment, model)
    if job and job.current:
        drop_switches(session, deployment)
        return
    if job is None or describe_job(session, job).state != JobState.DONE:
        advice = "Run the deployment with that model, and switch when its job is done."
        earlier = [each.model for each in deployment.jobs if each.model.sha256 in superseded_defaults()]
        if earlier and model.sha256 == default_sha256():
            advice = (
                "It is the newer default. Run the deployment with the model `default`, and switch when its job is "
                f"done. For the earlier default, give its id: {model_id(earlier[-1])}."
            )
        raise ConflictError(f"Model {model_id(model)} has no finished job on deployment {deployment.id}. {advice}")
    if (former := deployment.current_job) and former.id > job.id and find_sources(deployment, model):
        # Undoing a taught or adapted model leaves the other classes as they are, in files that came since too.
        apply_thresholds(job, carried_thresholds(former, job))
        queue_rescoring(session, job.id, switch=False)
    make_current(session, job)
