"""Make a taught class part of a model, and have that model applied to deployments from their stored codes."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from seasift.acoustics.models.model import Model
from seasift.core.errors import ConflictError, InvalidInputError
from seasift.queries.taught_classes import FittedClass, fit_from_answers
from seasift.queries.teaching import why_not_teachable
from seasift.schemas.cards import AUDIO_MARK
from seasift.schemas.teaching import TaughtClass, TeachRequest
from seasift.services.applying import check_codes, jobs_to_change, switch_from_codes
from seasift.store.catalogue import add_model, card_of
from seasift.store.codes import original_sha256, projection_of
from seasift.store.database import lock_registry
from seasift.store.tables import Adaptation, Job, Recording, Rescoring, StoredModel


def apply_class(session: Session, request: TeachRequest) -> TaughtClass:
    """Store the model and ask the ledger to apply it, or refuse with nothing changed. Asking twice does it once."""
    lock_registry(session)
    fitted = fit_from_answers(session, request)
    if fitted.state.lacking:
        raise InvalidInputError(f"{fitted.state.lacking} Answer more frames, and then apply it.")
    jobs, notes = jobs_to_change(session, fitted.site, request.deployments), list(fitted.state.notes)
    for job in jobs:
        notes += check_codes(session, fitted.site, job, fitted.original)
        if cause := why_not_teachable(job):
            raise ConflictError(cause)
    bases = {job: _model_to_build_on(session, job) for job in jobs}
    models = {base: _with_class(session, fitted, base) for base in dict.fromkeys(bases.values())}
    applications = [switch_from_codes(session, job, models[base]) for job, base in bases.items()]
    return TaughtClass(**dict(fitted.state) | {"notes": list(dict.fromkeys(notes))}, applications=applications)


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
