"""Register, change and delete deployments. Each only writes the ledger; workers do the rest."""

import unicodedata
from collections.abc import Mapping, Sequence

from sqlalchemy import delete, exists, func, select
from sqlalchemy.orm import Session

from seasift.archive.location import confine, contains, normalise
from seasift.deployments.moves import check_move, has_scores
from seasift.deployments.request import DeploymentChange, DeploymentSettings, JobRequest
from seasift.errors import ConflictError, InvalidInputError, NotFoundError, SeasiftError
from seasift.jobs.ledger import request_scan
from seasift.jobs.status import JobState, describe_job
from seasift.store.catalogue import DEFAULT, card_of, describe_model, find_model, model_id, model_to_run
from seasift.store.database import Database, Lock, lock_results
from seasift.store.tables import Deployment, Hold, Job, Recording, Scan, Site, StoredModel

Roots = Sequence[str] | None

_SITE_WIDTH_KM = 100  # a few minutes of sunrise


def site_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def settings_of(deployment: Deployment) -> DeploymentSettings:
    return DeploymentSettings.model_validate(deployment.settings)


def applied_settings_of(deployment: Deployment) -> DeploymentSettings:
    """Those that the derived rows follow. Answers use these, since a change takes effect only at its scan."""
    return DeploymentSettings.model_validate(deployment.applied_settings or deployment.settings)


def applied_thresholds_of(job: Job) -> dict[str, float]:
    return job.applied_thresholds or job.thresholds


def checked_source(source: str, roots: Roots) -> str:
    """`roots` is None for a user's own command, which may read whatever that user can."""
    return normalise(source) if roots is None else confine(source, roots)


def get_deployment(session: Session, deployment_id: int) -> Deployment:
    if deployment := session.get(Deployment, deployment_id):
        return deployment
    raise NotFoundError(f"There is no deployment {deployment_id}.")


def find_deployment(session: Session, site: str, source: str) -> Deployment | None:
    return session.scalar(select(Deployment).join(Site).where(Site.key == site_key(site), Deployment.source == source))


def current_job(session: Session, deployment_id: int) -> Job | None:
    return session.scalar(select(Job).where(Job.deployment_id == deployment_id, Job.current))


def is_heard_as_set(job: Job) -> bool:
    """False for a job left over from another channel or gain."""
    return settings_of(job.deployment).hearing(card_of(job.model)) == {"channel": job.channel, "gain_db": job.gain_db}


def model_for(session: Session, deployment: Deployment | None, asked: str | None) -> StoredModel:
    """The one that is asked for, else the deployment's current one, else the default."""
    current = deployment and current_job(session, deployment.id)
    return current.model if current and not asked else model_to_run(session, asked or DEFAULT)


def submit(session: Session, request: JobRequest, roots: Roots) -> Job:
    """Register the deployment if it is new, and open its one job for this model."""
    source = checked_source(request.source, roots)
    _lock_registry(session)
    deployment = find_deployment(session, request.site, source)
    if deployment is None:
        site = session.scalar(select(Site).where(Site.key == site_key(request.site)))
        site = site or Site(name=request.site, key=site_key(request.site))
        _make_room(session, site, source)
        deployment = Deployment(site=site, source=source, settings={})
        session.add(deployment)
        session.flush()
    _lock_row(session, deployment)
    deployment.roots = None if roots is None else list(roots)
    _apply_settings(session, deployment, request)

    current = current_job(session, deployment.id)
    job = _open_job(session, deployment, model_for(session, deployment, request.model))
    if current is None:
        job.current = True
    _apply_thresholds(job, request.thresholds)
    request_scan(session, deployment.id, relist=True)
    return job


def again(session: Session, deployment_id: int, model: str | None, roots: Roots) -> tuple[JobRequest, Roots]:
    """The request that runs a registered deployment again. With no `roots`, it keeps those that it has."""
    deployment = get_deployment(session, deployment_id)
    request = JobRequest.model_validate({"site": deployment.site.name, "source": deployment.source, "model": model})
    return request, deployment.roots if roots is None else roots


def submit_all(session: Session, rows: Sequence[tuple[int, JobRequest]], roots: Roots) -> list[Job]:
    """Submit a spreadsheet's rows. Any fault raises, with every row's, so the caller commits all or none."""
    row_of_job: dict[Job, int] = {}
    faults = []
    for row, request in rows:
        try:
            with session.begin_nested():
                job = submit(session, request, roots)
                for other, other_row in row_of_job.items():
                    if other.deployment_id == job.deployment_id:
                        raise ConflictError(f"It has the same site and source as row {other_row}.")
            row_of_job[job] = row
        except SeasiftError as error:
            faults.append(f"Row {row}: {error}")
    if faults:
        raise InvalidInputError("\n".join(["Nothing was registered.", *faults]))
    return list(row_of_job)


def change(database: Database, deployment_id: int, wanted: DeploymentChange, roots: Roots) -> Job:
    """Change settings, thresholds, source or current model. Returns the job that is then current."""
    source = wanted.source and checked_source(wanted.source, roots)
    if source:
        check_move(database, deployment_id, source, roots)
    with database.begin() as session:
        if wanted.forget_missing:
            lock_results(session, deployment_id)
            session.execute(delete(Recording).filter_by(deployment_id=deployment_id, missing=True))
        _lock_registry(session)
        deployment = get_deployment(session, deployment_id)
        _lock_row(session, deployment)
        former = current_job(session, deployment.id)
        was_cancelled = former is not None and former.hold == Hold.CANCELLED
        if wanted.model:
            _switch_model(session, deployment, find_model(session, wanted.model))
        moved = bool(source) and source != deployment.source
        if source and moved:
            _make_room(session, deployment.site, source, but=deployment)
            deployment.source, deployment.roots = source, None if roots is None else list(roots)
        _apply_settings(session, deployment, wanted)
        job = current_job(session, deployment.id)
        assert job is not None
        _apply_thresholds(job, wanted.thresholds)
        job.posted_at = session.scalars(select(func.now())).one()
        # Cancelling or a fault may have cut the listing short, and the job would take that part for the whole.
        partial = (was_cancelled or deployment.problem is not None) and job.hold != Hold.CANCELLED
        request_scan(session, deployment.id, relist=moved or partial, moved=moved)
        return job


def remove(session: Session, deployment_id: int) -> None:
    """Delete a deployment with all its results. Its audio is not touched."""
    lock_results(session, deployment_id)
    _lock_registry(session)
    site_id = get_deployment(session, deployment_id).site_id
    session.execute(delete(Deployment).where(Deployment.id == deployment_id))
    session.execute(delete(Site).where(Site.id == site_id, ~exists().where(Deployment.site_id == site_id)))


def _lock_registry(session: Session) -> None:
    # Registering is rare and brief, so one lock settles every race between two requests.
    session.execute(select(func.pg_advisory_xact_lock(Lock.REGISTRY.value, 0)))


def _lock_row(session: Session, deployment: Deployment) -> None:
    # A finishing scan locks this row before the jobs and its own; the same order here rules out deadlock.
    session.refresh(deployment, with_for_update={"key_share": True, "of": Deployment})


def _make_room(session: Session, site: Site, source: str, but: Deployment | None = None) -> None:
    """Refuse a source that would be counted twice. A failed attempt that holds no results gives way."""
    for other in session.scalars(select(Deployment).join(Site).where(Site.key == site.key)):
        if other is but or not (contains(other.source, source) or contains(source, other.source)):
            continue
        scanning = session.scalar(select(exists().where(Scan.deployment_id == other.id)))
        if not other.problem or scanning or has_scores(session, other.id):
            raise ConflictError(
                f"Deployment {other.id} of {site.name} already covers {other.source}, so the files of {source} would "
                "be counted twice. Run that source again, or delete that deployment first."
            )
        session.execute(delete(Deployment).filter_by(id=other.id))


def _apply_settings(session: Session, deployment: Deployment, given: DeploymentSettings) -> None:
    settings = given.merged_into(settings_of(deployment))
    _refuse_distant_position(session, deployment, settings)
    if (stored := settings.model_dump(mode="json")) != deployment.settings:
        deployment.settings = stored
        deployment.revision += 1
    current = current_job(session, deployment.id)
    if current and not is_heard_as_set(current):
        job = _open_job(session, deployment, current.model)
        _apply_thresholds(job, current.thresholds)
        _make_current(session, job)


def _refuse_distant_position(session: Session, deployment: Deployment, settings: DeploymentSettings) -> None:
    """A site has one sunrise. Positions far apart are a slip, such as a lost minus sign, or two sites."""
    for other in session.scalars(select(Deployment).filter_by(site_id=deployment.site_id)):
        if other is not deployment and (distance_km := settings.distance_km(settings_of(other))) > _SITE_WIDTH_KM:
            raise ConflictError(
                f"This position is {distance_km:,.0f} km from that of deployment {other.id} of the same site. Check "
                "both (west and south are negative), clear the wrong one first, or name another site."
            )


def _apply_thresholds(job: Job, given: Mapping[str, float | None]) -> None:
    names = {name.casefold(): name for name in job.thresholds}
    if unknown := [name for name in given if name.casefold() not in names]:
        raise InvalidInputError(f"Unknown class {unknown[0]!r}. Known classes: {', '.join(job.thresholds)}.")
    own = describe_model(job.model).thresholds
    wanted = {names[name.casefold()]: value for name, value in given.items()}
    thresholds = job.thresholds | {name: own[name] if value is None else value for name, value in wanted.items()}
    if thresholds != job.thresholds:
        job.thresholds = thresholds
        job.deployment.revision += 1


def _job_for(session: Session, deployment: Deployment, model: StoredModel) -> Job | None:
    hearing = settings_of(deployment).hearing(card_of(model))
    return session.scalar(select(Job).filter_by(deployment_id=deployment.id, model_id=model.id, **hearing))


def _open_job(session: Session, deployment: Deployment, model: StoredModel) -> Job:
    job = _job_for(session, deployment, model) or Job(
        deployment=deployment,
        model=model,
        thresholds=describe_model(model).thresholds,
        current=False,
        **settings_of(deployment).hearing(card_of(model)),
    )
    job.takes_new_files, job.hold, job.waiting, job.retry_at = True, None, None, None
    job.posted_at = session.scalars(select(func.now())).one()
    session.add(job)
    session.flush()
    return job


def _switch_model(session: Session, deployment: Deployment, model: StoredModel) -> None:
    job = _job_for(session, deployment, model)
    if job and job.current:
        return
    if job is None or describe_job(session, job).state != JobState.DONE:
        raise ConflictError(
            f"Model {model_id(model)} has no finished job on deployment {deployment.id}. "
            "Run the deployment with that model, and switch when its job is done."
        )
    _make_current(session, job)


def _make_current(session: Session, job: Job) -> None:
    if former := current_job(session, job.deployment_id):
        former.current = former.takes_new_files = False
        session.flush()
    job.current = job.takes_new_files = True
    session.flush()
