"""Adapt a site's model: read the reviewed audio, teach, and store the new model with its test."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seasift.acoustics.audio.clips import read_clip
from seasift.acoustics.models.checking import CheckedModel
from seasift.core.errors import BadFileError, ConflictError, FileChangedError, InvalidInputError
from seasift.inputs.labels.recordings import fingerprint
from seasift.lab.adapt.training_sets import Excerpt
from seasift.queries.reviews.sample_ranges import describe_ranges, scored_frames
from seasift.queries.scope.resolving import resolve
from seasift.queries.scope.site_names import find_site
from seasift.schemas.adaptation import AdaptationView, AdaptRequest
from seasift.schemas.filters import Filters
from seasift.schemas.reviews import SampleRangeView
from seasift.schemas.states import FileState, Verdict
from seasift.services.excerpts import open_recording
from seasift.store.catalogue import add_model, card_of, find_model, model_id
from seasift.store.database import Database
from seasift.store.registry import Roots, settings_of
from seasift.store.tables import Adaptation, Analysis, Job, Recording, StoredModel
from seasift.store.verdicts import SampleRange, consensus_verdicts

MAX_REVIEWS = 20_000
_RANDOM_FILES, _RANDOM_FRAMES_A_FILE = 60, 2


def adapt(
    database: Database,
    request: AdaptRequest,
    roots: Roots,
    stage: Callable[[str, int], Callable[[int], None]] = lambda *_: lambda _: None,
) -> AdaptationView:
    from seasift.acoustics.models.model import Model
    from seasift.acoustics.models.stamp import with_card
    from seasift.lab.adapt.fitting import fit_heads

    with database() as session:
        site = find_site(session, request.site)
        jobs = list(resolve(session, Filters(site=[site.name])).jobs.values())
        parent = _parent_of(session, jobs)
        onnx, thresholds = parent.onnx, _thresholds(session, jobs, parent)
        answers = _answers(session, jobs)
        views = describe_ranges(session, answers)
        number = session.scalars(select(func.count()).where(Adaptation.site_id == site.id)).one() + 1
    gains_db = {job.deployment_id: settings_of(job.deployment).input_config(card_of(parent))["gain_db"] for job in jobs}
    by_file: dict[int, list[SampleRange]] = defaultdict(list)
    for place in sorted(answers):
        by_file[place.recording_id].append(place)
    advance, learned, unread = stage("Listening to the reviews", len(answers)), [], []

    def excerpts() -> Iterator[Excerpt]:
        for recording_id, places in by_file.items():
            try:
                with open_recording(database, recording_id, roots) as opened:
                    learned.append(fingerprint(*opened))
                    for place in places:
                        view: SampleRangeView = views[place]
                        clip = read_clip(
                            *opened, offset_s=view.offset_s, duration_s=view.duration_s, channel=place.channel
                        )
                        samples = clip.samples * np.float32(10 ** (gains_db[view.deployment] / 20))
                        yield Excerpt(recording_id, samples, clip.rate_hz, answers[place])
                        advance(1)
            except (BadFileError, FileChangedError) as error:
                unread.append(f"{views[places[0]].file}: {error}")

    taught = fit_heads(onnx, excerpts(), thresholds, request.name or f"{site.name[:80]} {number}")
    finished = with_card(taught.graph, taught.card, [*learned, *Model.load(onnx).learned_from])
    tried = CheckedModel(finished, Model.load(finished).card)
    notes = taught.notes + [f"{len(unread)} recordings could not be read, such as {each}" for each in unread[:1]]
    if parent.id != jobs[0].model_id:
        notes.append(
            f"It learned from all the reviews afresh, so its parent is {parent.card['name']}, not the model in use."
        )
    with database.begin() as session:
        test = {"classes": [each.model_dump() for each in taught.outcomes], "notes": notes}
        latest = adaptations_at(session, site.name)[:1]
        if latest and (latest[0].classes, latest[0].parent) == (taught.outcomes, model_id(parent)):
            raise ConflictError(
                f"These reviews teach nothing that {latest[0].name} has not learned. Review more first."
            )
        session.add(adaptation := Adaptation(site_id=site.id, model=add_model(session, tried), test=test))
        session.flush()
        return _view(site.name, adaptation)


def adaptations_at(session: Session, site_name: str) -> list[AdaptationView]:
    """The newest first."""
    site = find_site(session, site_name)
    own = session.scalars(select(Adaptation).filter_by(site_id=site.id).order_by(Adaptation.id.desc()))
    return [_view(site.name, each) for each in own]


def _view(site: str, adaptation: Adaptation) -> AdaptationView:
    card = card_of(adaptation.model)
    return AdaptationView(
        site=site,
        model=model_id(adaptation.model),
        name=card.name,
        parent=(card.parent or "")[:12],
        recommended=any(each["better"] for each in adaptation.test["classes"]),
        made_at=adaptation.made_at,
        **adaptation.test,
    )


def _parent_of(session: Session, jobs: list[Job]) -> StoredModel:
    """An adapted model has learned from these reviews already, so they could not test its child fairly."""
    first = {card_of(job.model).parent or job.model.sha256 for job in jobs}
    if len(first) > 1:
        raise InvalidInputError("The site's deployments use different models. Switch them all to one first.")
    try:
        return find_model(session, first.pop())
    except InvalidInputError:
        raise InvalidInputError(
            "This model was adapted from one that is not stored here. Add that one first."
        ) from None


def _thresholds(session: Session, jobs: list[Job], parent: StoredModel) -> dict[str, float]:
    of_parent = select(Job.thresholds).where(
        Job.model_id == parent.id, Job.deployment_id.in_([job.deployment_id for job in jobs])
    )
    used = session.scalar(of_parent.order_by(Job.posted_at.desc()))
    return used or {each.name: each.threshold for each in card_of(parent).classes}


def _answers(session: Session, jobs: list[Job]) -> dict[SampleRange, dict[str, bool]]:
    """The reviewed frames, and some ordinary ones that have no answer."""
    answers: dict[SampleRange, dict[str, bool]] = defaultdict(dict)
    verdicts = consensus_verdicts(session, Recording.deployment_id.in_([job.deployment_id for job in jobs]))
    for (place, name), verdict in verdicts.items():
        if verdict != Verdict.UNSURE:
            answers[place][name] = verdict == Verdict.YES
    if not answers:
        raise InvalidInputError("There are no reviews here to learn from. Review the teach queue first.")
    if len(answers) > MAX_REVIEWS:
        raise InvalidInputError(f"Over {MAX_REVIEWS:,} frames are reviewed. Export them for `seasift train` instead.")
    rng, doubted = np.random.default_rng(0), {place for place, _ in verdicts}
    for job in jobs:
        done = select(Analysis.id).filter_by(job_id=job.id, state=FileState.DONE).order_by(func.hashint4(Analysis.id))
        ids = session.scalars(done.limit(-(-_RANDOM_FILES // len(jobs)))).all()
        files = {
            each.recording_id: each for each in scored_frames(session, job, card_of(job.model).class_names[0], ids)
        }
        for frames in files.values():
            drawn = map(frames.place, rng.permutation(len(frames.scores))[:_RANDOM_FRAMES_A_FILE])
            answers |= {place: {} for place in drawn if place not in doubted}
    return answers
