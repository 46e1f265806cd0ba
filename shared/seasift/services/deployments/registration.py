"""Register deployments and open their jobs, one or a spreadsheet at a time. Workers do the rest."""

from collections.abc import Collection, Sequence
from functools import cache, partial

from sqlalchemy import func, select
from sqlalchemy.orm import Session, selectinload

from seasift.core.errors import ConflictError, InvalidInputError, SeasiftError
from seasift.queries.newer_default import adapted_model_of
from seasift.queries.rescoring import find_sources
from seasift.schemas.cards import DEFAULT
from seasift.schemas.deployments import DeploymentSettings, JobRequest
from seasift.services.deployments.neighbours import Neighbours
from seasift.store.catalogue import card_of, describe_model, model_to_run
from seasift.store.database import lock_registry
from seasift.store.ledger import queue_rescoring, request_scan
from seasift.store.registry import (
    Roots,
    checked_source,
    get_deployment,
    job_for,
    matches_settings,
    settings_of,
    site_key,
)
from seasift.store.switching import apply_thresholds, make_current
from seasift.store.tables import Deployment, Job, Site, StoredModel


def submit(session: Session, request: JobRequest, roots: Roots) -> Job:
    """Register the deployment if it is new, and open its one job for this model."""
    source = checked_source(request.source, roots)
    job = Registrar(session, [request.site], [source]).submit(request, source, roots)
    _queue(session, [job])
    return job


def submit_all(session: Session, rows: Sequence[tuple[int, JobRequest]], roots: Roots) -> list[Job]:
    """Submit a spreadsheet's rows. One error lists every row's fault, so the caller commits all or none."""
    sources, faults = {}, {}
    for row, request in rows:
        try:
            sources[row] = checked_source(request.source, roots)
        except SeasiftError as error:
            faults[row] = error
    registrar = Registrar(session, [request.site for _, request in rows], sources.values())
    jobs, row_of = [], dict[Deployment, int]()
    for row, request in rows:
        neighbours = registrar.neighbours(request.site)
        if "latitude" in request.model_fields_set and (known := neighbours.by_source.get(sources.get(row, ""))):
            neighbours.forget_position(known)
    with session.no_autoflush:
        for row, request in rows:
            try:
                if row in sources:
                    jobs.append(registrar.submit(request, sources[row], roots))
                    if (first := row_of.setdefault(jobs[-1].deployment, row)) != row:
                        raise ConflictError(f"It has the same site and source as row {first}.")
            except SeasiftError as error:
                faults[row] = error
    if faults:
        lines = [f"Row {row}: {faults[row]}" for row in sorted(faults)]
        raise InvalidInputError("\n".join(["Nothing was registered.", *lines]))
    _queue(session, jobs)
    return jobs


def _queue(session: Session, jobs: Sequence[Job]) -> None:
    """Have the sources listed, and then stored codes used wherever they can spare a job the audio."""
    rescorable = [job for job in jobs if find_sources(job.deployment, job.model)]
    session.flush()
    request_scan(session, *(job.deployment_id for job in jobs), relist=True)
    for job in rescorable:
        queue_rescoring(session, job.id, switch=False)


def rerun_request(session: Session, deployment_id: int, model: str | None, roots: Roots) -> tuple[JobRequest, Roots]:
    """The request that runs a registered deployment again. With no `roots`, it keeps those that it has."""
    deployment = get_deployment(session, deployment_id)
    request = JobRequest.model_validate({"site": deployment.site.name, "source": deployment.source, "model": model})
    return request, deployment.roots if roots is None else roots


class Registrar:
    """Changes deployments under the registry's lock. It reads its sites once; its changes wait for a flush."""

    def __init__(self, session: Session, sites: Collection[str], sources: Collection[str]) -> None:
        """`sources` are those of the deployments that will be changed."""
        lock_registry(session)
        self._session, self._model = session, cache(partial(model_to_run, session))
        self._adapted_model = cache(partial(adapted_model_of, session))
        self.now = session.scalars(select(func.now())).one()
        known = session.scalars(select(Site).where(Site.key.in_({site_key(name) for name in sites})))
        self._sites = {site.key: Neighbours(session, site) for site in known}
        of_sites = select(Deployment).where(Deployment.site_id.in_(each.site.id for each in self._sites.values()))
        of_sites = of_sites.order_by(Deployment.id).execution_options(populate_existing=True)
        # A finishing scan locks this row before the jobs and its own; the same order here rules out deadlock.
        changing = of_sites.where(Deployment.source.in_(sources)).with_for_update(key_share=True, of=Deployment)
        deployments = session.scalars(of_sites).all()
        session.scalars(changing.options(selectinload(Deployment.jobs).lazyload(Job.deployment))).all()
        for deployment in deployments:
            self._sites[deployment.site.key].add(deployment)

    def neighbours(self, site: str) -> Neighbours:
        if (key := site_key(site)) not in self._sites:
            self._sites[key] = Neighbours(self._session, Site(name=site, key=key))
        return self._sites[key]

    def submit(self, request: JobRequest, source: str, roots: Roots) -> Job:
        neighbours = self.neighbours(request.site)
        adapted = None
        if (deployment := neighbours.by_source.get(source)) is None:
            if neighbours.site.id and not request.model:
                adapted = self._adapted_model(neighbours.site.name)
            neighbours.claim_source(source)
            deployment = Deployment(site=neighbours.site, source=source, settings={}, revision=1, jobs=[])
            self._session.add(deployment)
            neighbours.add(deployment)
        deployment.roots = None if roots is None else list(roots)
        self.apply_settings(deployment, request)
        current = deployment.current_job
        model = current.model if current and not request.model else adapted or self._model(request.model or DEFAULT)
        job = self.open_job(deployment, model)
        job.current |= current is None
        apply_thresholds(job, request.thresholds)
        return job

    def apply_settings(self, deployment: Deployment, given: DeploymentSettings, site: str | None = None) -> None:
        """`site` is the one that it is moving to, if it is."""
        settings = given.merged_into(settings_of(deployment))
        self.neighbours(site or deployment.site.name).check_position(deployment, settings)
        if not deployment.settings or settings.behind_results() != settings_of(deployment).behind_results():
            deployment.revision += 1
        deployment.settings = settings.model_dump(mode="json")
        if (current := deployment.current_job) and not matches_settings(current):
            job = self.open_job(deployment, current.model)
            apply_thresholds(job, current.thresholds)
            make_current(self._session, job)

    def open_job(self, deployment: Deployment, model: StoredModel) -> Job:
        job = job_for(deployment, model)
        if job is None:
            input_config = settings_of(deployment).input_config(card_of(model))
            job = Job(model=model, thresholds=describe_model(model).thresholds, current=False, **input_config)
            deployment.jobs.append(job)
        job.takes_new_files, job.hold, job.waiting, job.retry_at, job.posted_at = True, None, None, None, self.now
        return job
