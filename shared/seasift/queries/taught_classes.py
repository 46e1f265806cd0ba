"""Fits a new class on the stored codes of a site's answers and examples, and says how good it is. No audio is read."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from seasift.acoustics.codes.projection import similarities
from seasift.core.arrays import Codes, Integers
from seasift.core.errors import InvalidInputError
from seasift.derive.unusable_ranges import usable_verdicts
from seasift.lab.adapt.new_classes import fit_new_class, safe_min_rate_hz
from seasift.lab.adapt.teaching import BACKGROUND_FRAMES, Answers, cross_validate
from seasift.queries.adaptations import MAX_REVIEWS, original_of
from seasift.queries.reviews.sampling import taught_as
from seasift.queries.scope.resolving import jobs_asked
from seasift.queries.scope.site_names import find_site
from seasift.queries.search.examples import Example, read_examples
from seasift.queries.search.files import CodedFrames, coded_frames
from seasift.queries.search.scanning import random_codes
from seasift.schemas.cards import CODE_BYTES, ClassCard
from seasift.schemas.filters import Filters
from seasift.schemas.states import FileState, Verdict
from seasift.schemas.teaching import ClassState, NewClass
from seasift.store.catalogue import card_of
from seasift.store.tables import Adaptation, Analysis, FrameCodes, Job, Review, Site, StoredModel
from seasift.store.verdicts import SampleRange

_COVERED_BY_NO = 0.9  # of a frame, as for a rejected detection: the sound could be in the rest


class FittedClass(NamedTuple):
    site: Site
    jobs: list[Job]  # the site's current ones
    original: StoredModel
    card: ClassCard | None  # None until there is a yes
    answers: Answers
    state: ClassState
    answered: list[SampleRange]  # whatever the verdict
    examples: list[SampleRange]
    stated_rate_hz: int | None  # the lowest rate, if a user gave it: now, or for the class in use


class _Row(NamedTuple):
    codes: Codes  # of the frames that it may speak of
    present: bool
    recording_id: int


def fit_from_answers(session: Session, asked: NewClass) -> FittedClass:
    """The same answers and examples give the same class, in whatever order they came."""
    site, name = find_site(session, asked.site), asked.class_name
    jobs = jobs_asked(session, Filters(site=[site.name]))[0]
    original = original_of(session, jobs)
    if name in card_of(original).class_names:
        raise InvalidInputError(
            f"The model has the class {name} already. Give the new sound another name; or, to improve {name}, review "
            "it and adapt the model."
        )
    background = random_codes(session, jobs, BACKGROUND_FRAMES)
    if not len(background):
        raise InvalidInputError(
            f"{site.name} has no codes to teach from yet. Wait for its files to be analysed, or fetch their codes."
        )
    reviewed = usable_verdicts(session, [job.deployment for job in jobs], Review.class_name == name)
    if len(reviewed) > MAX_REVIEWS:
        raise InvalidInputError(f"Over {MAX_REVIEWS:,} frames are reviewed. Export them for `seasift train` instead.")
    verdicts = {samples: verdict for (samples, _), verdict in sorted(reviewed.items())}
    definite = {samples: verdict == Verdict.YES for samples, verdict in verdicts.items() if verdict != Verdict.UNSURE}
    rows = list(_answered_rows(session, jobs, definite))
    projection_id = next(job.projection_id for job in jobs if job.projection_id)
    examples = _unanswered_examples(read_examples(session, jobs, asked.like), definite)
    answers = _one_frame_each([*rows, *(_example_row(each, projection_id) for each in examples)])
    rates_hz = _true_rates_hz(session, projection_id, answers.recordings[answers.present])
    # A clip's token does not hold its rate, so until a frame is answered yes only the model's own is known to be safe.
    safe_hz = safe_min_rate_hz(rates_hz, card_of(original))
    stated_hz = asked.min_rate_hz or _stated_rate_hz(session, jobs, name)
    card, tested = None, "it has no example, and no frame is answered yes"
    if answers.present.any():
        card = fit_new_class(name, answers, background, stated_hz or safe_hz)
    outcome = cross_validate(name, answers, background) if card else tested
    test = None if isinstance(outcome, str) else outcome
    state = ClassState(
        site=site.name,
        class_name=name,
        yes=sum(row.present for row in rows),
        no=sum(not row.present for row in rows),
        examples=len(examples),
        test=test,
        lacking=None if test else f"{name} has too few answers to be tested: {outcome}.",
        good=test and test.better,
        min_rate_hz=card.min_rate_hz if card and (rates_hz or stated_hz) else None,
        notes=[],
    )
    state.notes += _notes(state, len(definite) - len(rows), safe_hz)
    if stated_hz and not asked.min_rate_hz and stated_hz != safe_hz:
        state.notes.append(
            f"Its lowest sample rate stays {stated_hz:,} Hz, as stated when it was applied, until you state another. "
            f"The frames answered yes would give {safe_hz:,} Hz."
        )
    places = [each.samples for each in examples if each.samples]
    return FittedClass(site, jobs, original, card, answers, state, list(verdicts), places, stated_hz)


def files_of(session: Session, jobs: Sequence[Job], recording_ids: Collection[int]) -> Iterator[CodedFrames]:
    """The frames of those of these recordings that have effort and codes, in order of recording."""
    by_id = {job.id: job for job in jobs if job.projection_id}
    done = select(Analysis.job_id, Analysis.id).filter_by(state=FileState.DONE).order_by(Analysis.recording_id)
    wanted = done.where(Analysis.job_id.in_(by_id), Analysis.recording_id.in_(recording_ids))
    for job_id, analysis_id in session.execute(wanted).all():
        if frames := coded_frames(session, by_id[job_id], analysis_id):
            yield frames


def shared_samples(frames: CodedFrames, samples: SampleRange) -> Integers:
    """How much of each frame lies in a range of the same recording."""
    ends = np.minimum(frames.first_samples + frames.lengths, samples.first_sample + samples.n_samples)
    shared = np.maximum(ends - np.maximum(frames.first_samples, samples.first_sample), 0)
    return np.asarray(shared * (samples.channel == frames.job.channel))


def _stated_rate_hz(session: Session, jobs: list[Job], name: str) -> int | None:
    """Forgetting it would turn audio that cannot hold the sound into absence, when the class is taught again."""
    in_use = [each for job in jobs for each in card_of(job.model).classes if each.name == name]
    for taught in session.scalars(taught_as(name).order_by(Adaptation.id.desc())):
        if (rate_hz := taught.test.get("stated_rate_hz")) and any(
            each in in_use for each in card_of(taught.model).classes
        ):
            return int(rate_hz)
    return None


def _answered_rows(session: Session, jobs: list[Job], present: dict[SampleRange, bool]) -> Iterator[_Row]:
    """A no speaks of the frames that it covers; a yes, of those that hold half of it or that it half covers."""
    by_recording = defaultdict(list)
    for samples in present:
        by_recording[samples.recording_id].append(samples)
    for frames in files_of(session, jobs, by_recording):
        for samples in by_recording[frames.recording_id]:
            needed = _COVERED_BY_NO * frames.lengths
            if present[samples]:
                needed = np.minimum(frames.lengths, samples.n_samples) / 2
            if (spoken_of := shared_samples(frames, samples) >= needed).any():
                yield _Row(frames.codes[spoken_of], present[samples], frames.recording_id)


def _unanswered_examples(examples: list[Example], answered: Collection[SampleRange]) -> list[Example]:
    """An answer overrules an example of the same frame."""
    distinct = {each.name: each for each in examples if each.samples not in answered}
    return [distinct[name] for name in sorted(distinct)]


def _example_row(example: Example, projection_id: int) -> _Row:
    return _Row(example.codes[projection_id][None], True, example.samples.recording_id if example.samples else -1)


def _one_frame_each(rows: list[_Row]) -> Answers:
    """Of an answer's frames, the one most like the other yeses: the likeliest to hold the sound, or the hardest no."""
    plain = [row.codes[0] for row in rows if row.present and len(row.codes) == 1]

    def chosen(codes: Codes) -> Codes:
        if len(codes) == 1 or not plain:
            return np.asarray(codes[len(codes) // 2])
        return np.asarray(codes[similarities(codes, np.array(plain)).mean(axis=1).argmax()])

    return Answers(
        np.array([chosen(row.codes) for row in rows], np.int8).reshape(-1, CODE_BYTES),
        np.array([row.present for row in rows], bool),
        np.array([row.recording_id for row in rows], np.int64),
    )


def _true_rates_hz(session: Session, projection_id: int, recording_ids: Integers) -> list[int]:
    rates = select(func.max(FrameCodes.true_rate_hz)).filter_by(projection_id=projection_id)
    rates = rates.where(FrameCodes.recording_id.in_(set(recording_ids.tolist()))).group_by(FrameCodes.recording_id)
    return list(session.scalars(rates))


def _notes(state: ClassState, n_unused: int, safe_hz: int) -> Iterator[str]:
    if n_unused:
        yield (
            f"{n_unused} answers are not used. They are of audio with no effort or no codes, of another channel, or "
            "are a no that covers no whole frame."
        )
    if (test := state.test) and not state.good:
        yield (
            f"{state.class_name} is poor so far. On recordings that it had not learned from, it found {test.found} of "
            f"{test.positives} frames answered yes, and mistook {test.false} of {test.negatives} answered no. "
            "Answer more before you rely on it."
        )
    if state.min_rate_hz and state.min_rate_hz < safe_hz:
        yield (
            f"No frame answered yes shows that it can be heard at under {safe_hz:,} Hz. If it cannot, slower audio "
            "will read as absence."
        )
