"""Make a taught class part of a model, and have that model applied to deployments from their stored codes."""

from collections.abc import Iterator

from sqlalchemy import select
from sqlalchemy.orm import Session

from seasift.acoustics.models.model import Model
from seasift.core.errors import ConflictError, InvalidInputError
from seasift.queries.codes import coverage_of
from seasift.queries.taught_classes import FittedClass, fit_from_answers
from seasift.queries.teaching import why_not_teachable
from seasift.schemas.cards import AUDIO_MARK
from seasift.schemas.teaching import Application, TaughtClass, TeachRequest
from seasift.services.deployments.registration import lock_registry
from seasift.services.rescoring import request_rescoring
from seasift.store.catalogue import add_model, card_of, model_id
from seasift.store.codes import original_sha256, projection_of
from seasift.store.registry import get_deployment
from seasift.store.tables import Adaptation, Job, Recording, Rescoring, StoredModel


def apply_class(session: Session, request: TeachRequest) -> TaughtClass:
    """Store the model and ask the ledger to apply it, or refuse with nothing changed. Asking twice does it once."""
    lock_registry(session)
    fitted = fit_from_answers(session, request)
    if fitted.state.lacking:
        raise InvalidInputError(f"{fitted.state.lacking} Answer more frames, and then apply it.")
    jobs = [_current_job(session, each) for each in dict.fromkeys(request.deployments)] or fitted.jobs
    notes = [*fitted.state.notes, *(note for job in jobs for note in _check(session, fitted, job))]
    bases = {job: _model_to_build_on(session, job) for job in jobs}
    models = {base: _with_class(session, fitted, base) for base in dict.fromkeys(bases.values())}
    applications = []
    for job, base in bases.items():
        model = models[base]
        applications.append(
            Application(
                deployment=job.deployment_id,
                job=request_rescoring(session, job.deployment_id, model, switch=True).id,
                model=model_id(model),
                name=card_of(model).name,
                previous_model=model_id(job.model),
            )
        )
    return TaughtClass(**dict(fitted.state) | {"notes": list(dict.fromkeys(notes))}, applications=applications)


def _current_job(session: Session, deployment_id: int) -> Job:
    if job := get_deployment(session, deployment_id).current_job:
        return job
    raise ConflictError(f"Deployment {deployment_id} has not been analysed yet.")


def _check(session: Session, fitted: FittedClass, job: Job) -> Iterator[str]:
    """Refuse a job that the class cannot be applied to, and yield notes on one that it can."""
    deployment, name = f"Deployment {job.deployment_id}", fitted.state.class_name
    if original_sha256(job.model) != fitted.original.sha256:
        raise ConflictError(
            f"{deployment} uses {card_of(job.model).name}, and {name} was taught on the codes of "
            f"{card_of(fitted.original).name}. Run it with that model first, or leave it out."
        )
    if cause := why_not_teachable(job):
        raise ConflictError(cause)
    coverage = coverage_of(session, job)
    if coverage.files_to_fetch > coverage.files_unreadable:
        raise ConflictError(
            f"{deployment} has {coverage.files_to_fetch:,} files with no codes. Fetch codes first, or leave it out."
        )
    if coverage.files_without_codes:
        yield f"{deployment} has {coverage.files_without_codes:,} files with no codes, whose audio is out of reach."
    if job.deployment.site_id != fitted.site.id:
        yield f"{name} is untested at {job.deployment.site.name}. Review a random sample there before you rely on it."


def _model_to_build_on(session: Session, job: Job) -> StoredModel:
    """The model in use, or the one that is about to be, so that a class applied a moment ago is kept."""
    waiting = select(Job).join(Rescoring).where(Job.deployment_id == job.deployment_id, Rescoring.switch)
    coming = session.scalar(waiting)
    is_alike = coming and original_sha256(coming.model) == original_sha256(job.model) and not why_not_teachable(coming)
    return coming.model if coming and is_alike else job.model


def _with_class(session: Session, fitted: FittedClass, base: StoredModel) -> StoredModel:
    from seasift.lab.adapt.assembly import assemble  # it imports onnx, which is slow to load

    card, state = fitted.card, fitted.state
    projection = projection_of(session, next(job for job in fitted.jobs if job.projection_id))
    assert card and state.test and projection
    if card in card_of(base).classes:
        return base
    identities = select(Recording.identity).where(Recording.id.in_(set(fitted.answers.recordings.tolist())))
    marks = [AUDIO_MARK + each for each in session.scalars(identities) if each]
    checked = assemble(
        fitted.original.onnx,
        projection,
        [*card_of(base).classes, card],
        name=f"{state.site[:35]} with {card.name}, {state.yes + state.no} answers",
        learned_from=[*marks, *Model.open_unchecked(base.onnx).learned_from],
    )
    model = add_model(session, checked)
    if not session.scalar(select(Adaptation.id).filter_by(site_id=fitted.site.id, model_id=model.id)):
        test = {"classes": [state.test.model_dump()], "notes": state.notes}
        taught = {"taught": card.name, "examples": fitted.examples}
        session.add(Adaptation(site_id=fitted.site.id, model=model, test=test | taught))
    return model
