"""Make a taught class part of a model, and have that model applied to deployments from their stored codes."""

from collections.abc import Iterator

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seasift.acoustics.models.model import Model
from seasift.core.errors import ConflictError, InvalidInputError
from seasift.queries.reviews.sampling import taught_as
from seasift.queries.taught_classes import FittedClass, fit_from_answers
from seasift.queries.teaching import why_not_teachable
from seasift.schemas.teaching import TaughtClass, TeachRequest
from seasift.services.applying import check_codes, jobs_to_change, switch_from_codes
from seasift.store.catalogue import add_model, card_of
from seasift.store.codes import codes_key, original_sha256, projection_of
from seasift.store.database import lock_registry
from seasift.store.stored_files import audio_marks
from seasift.store.tables import Adaptation, FrameCodes, Job, Recording, Rescoring, StoredModel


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
    notes += _check_effort(session, fitted, jobs)
    bases = {job: _model_to_build_on(session, job) for job in jobs}
    models = {base: _with_class(session, fitted, base) for base in dict.fromkeys(bases.values())}
    _keep_stated_rate(session, fitted)
    notes += _threshold_notes(fitted, jobs)
    notes += _lacking_notes(fitted, {job: models[base] for job, base in bases.items()})
    applications = [switch_from_codes(session, job, models[base]) for job, base in bases.items()]
    return TaughtClass(**dict(fitted.state) | {"notes": list(dict.fromkeys(notes))}, applications=applications)


def _check_effort(session: Session, fitted: FittedClass, jobs: list[Job]) -> list[str]:
    """Refuse a class that would have no effort at all; else name the deployments in which it would have none."""
    assert fitted.card
    name, min_rate_hz = fitted.card.name, fitted.card.min_rate_hz
    fastest = select(func.max(FrameCodes.true_rate_hz)).join(Recording)
    rates_hz = {
        job.deployment_id: session.scalar(fastest.where(Recording.deployment_id == job.deployment_id, codes_key(job)))
        for job in jobs
    }
    slow = {key: rate_hz for key, rate_hz in rates_hz.items() if rate_hz and rate_hz < min_rate_hz}
    if slow and len(slow) == len(jobs):
        raise InvalidInputError(
            f"{name} would have no effort: its lowest sample rate is {min_rate_hz:,} Hz, and this audio reaches only "
            f"{max(slow.values()):,} Hz. State a lower rate if the sound can be heard there."
        )
    return [f"Deployment {key} is sampled below {min_rate_hz:,} Hz, so it has no effort for {name}." for key in slow]


def _keep_stated_rate(session: Session, fitted: FittedClass) -> None:
    assert fitted.card
    for taught in session.scalars(taught_as(fitted.card.name)) if fitted.stated_rate_hz else ():
        if fitted.card in card_of(taught.model).classes:
            taught.test = taught.test | {"stated_rate_hz": fitted.stated_rate_hz}


def _threshold_notes(fitted: FittedClass, jobs: list[Job]) -> Iterator[str]:
    assert fitted.card
    for job in jobs:
        for old in card_of(job.model).classes:
            if old.name == fitted.card.name and old != fitted.card and job.thresholds[old.name] != old.threshold:
                yield (
                    f"The threshold of {job.thresholds[old.name]:g} that you set for {old.name} in deployment "
                    f"{job.deployment_id} stays with its earlier version, whose scores differ."
                )


def _lacking_notes(fitted: FittedClass, models: dict[Job, StoredModel]) -> Iterator[str]:
    """A deployment that came after the site's other classes were taught does not get them with this one."""
    used = {name for job in fitted.jobs for name in card_of(job.model).class_names}
    for job, model in models.items():
        if job in fitted.jobs and (lacking := sorted(used - set(card_of(model).class_names))):
            yield f"Deployment {job.deployment_id} still lacks {', '.join(lacking)}, which others at the site have."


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
    marks = audio_marks(session, set(fitted.answers.recordings.tolist()))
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
