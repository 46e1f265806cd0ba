"""A round of teaching: the class as it now is, how much of the site it would detect, and the frames to answer next."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import scipy  # its parts load on first use
from sqlalchemy import select
from sqlalchemy.orm import Session

from seasift.acoustics.codes.heads import head_log_odds
from seasift.core.arrays import Codes, Integers
from seasift.lab.adapt.teaching import SHORTLIST, NextFrames
from seasift.queries.reviews.sample_ranges import describe_ranges
from seasift.queries.search.files import CodedFrames, code_batches, files_with_effort
from seasift.queries.taught_classes import FittedClass, files_of, fit_from_answers, shared_samples
from seasift.schemas.cards import CODE_BYTES
from seasift.schemas.reviews import QueueItem
from seasift.schemas.teaching import TeachingRound, TeachQuery
from seasift.store.catalogue import card_of
from seasift.store.codes import codes_key
from seasift.store.tables import FrameCodes, Job, Recording
from seasift.store.verdicts import SampleRange

_CANDIDATE = np.dtype([("interest", "f4"), ("recording", "i8"), ("code", "i1", CODE_BYTES)])
_MAX_TRIES = 20  # to fill a round, where chosen frames turn out to be answered or no effort


@dataclass
class _Survey:
    """What one pass over a site's codes finds."""

    size: int
    frames: int = 0
    detected: int = 0
    too_slow: int = 0
    uncoded_files: int = 0
    least_interest: float = -np.inf  # that can still reach the shortlist
    held: list[np.ndarray] = field(default_factory=lambda: [np.zeros(0, _CANDIDATE)])

    def offer(self, interest: np.ndarray, recordings: Integers, codes: Codes) -> None:
        if len(rows := np.flatnonzero(interest > self.least_interest)):
            added = np.empty(len(rows), _CANDIDATE)
            added["interest"], added["recording"], added["code"] = interest[rows], recordings[rows], codes[rows]
            self.held.append(added)
            if sum(map(len, self.held)) > 2 * self.size:
                self.held = [self.shortlist()]
                self.least_interest = self.held[0]["interest"][-1]

    def shortlist(self) -> np.ndarray:
        held = np.concatenate(self.held)
        return held[np.argsort(-held["interest"], kind="stable")[: self.size]]


def teaching_round(session: Session, query: TeachQuery) -> TeachingRound:
    """Refit the class from its answers so far. No audio is read, and nothing is stored."""
    fitted = fit_from_answers(session, query)
    survey, items = _Survey(SHORTLIST + len(fitted.answered)), []
    if (card := fitted.card) and card.head:
        chooser = NextFrames(card.head, fitted.answers)
        for job in fitted.jobs:
            _survey_job(session, job, fitted, chooser, survey, offers_slow=not fitted.stated_rate_hz)
        chosen = _next_frames(session, fitted, chooser, survey.shortlist(), query.limit)
        codes = np.array(list(chosen.values()), np.int8).reshape(-1, CODE_BYTES)
        views, scores = describe_ranges(session, chosen), scipy.special.expit(head_log_odds(card.head, codes))
        items = [
            QueueItem(**dict(views[samples]), class_name=card.name, score=round(float(score), 4))
            for samples, score in zip(chosen, scores, strict=True)
        ]
    return TeachingRound(
        **dict(fitted.state) | {"notes": [*fitted.state.notes, *_notes(fitted, survey)]},
        frames=survey.frames,
        frames_detected=survey.detected,
        applied=all(card in card_of(job.model).classes for job in fitted.jobs),
        items=items,
    )


def why_not_teachable(job: Job) -> str | None:
    """Why a class cannot be added to the model that this job uses, if it cannot."""
    if not (card := card_of(job.model)).has_embedding_heads:
        return None
    return (
        f"Deployment {job.deployment_id} uses {card.name}, whose adapted heads do not read codes and would be lost. "
        "First adapt again with heads that read codes, and apply that model; or go back to its parent."
    )


def _survey_job(
    session: Session, job: Job, fitted: FittedClass, chooser: NextFrames, survey: _Survey, *, offers_slow: bool
) -> None:
    """With `offers_slow`, audio under the class's rate is still asked about, since a yes there would lower the rate."""
    card, min_rate_hz = fitted.card, fitted.state.min_rate_hz or 0
    assert card and card.head
    slow = select(FrameCodes.recording_id).join(Recording).where(Recording.deployment_id == job.deployment_id)
    slow_ids = set(session.scalars(slow.where(codes_key(job), FrameCodes.true_rate_hz < min_rate_hz)))
    files, coded = files_with_effort(session, job), set[int]()
    for batch in code_batches(session, job, files) if job.projection_id else ():
        lengths = np.diff(batch.firsts, append=len(batch.codes))
        effort = batch.possible & np.repeat([each not in slow_ids for each in batch.recording_ids], lengths)
        log_odds = head_log_odds(card.head, batch.codes)
        survey.frames += int(np.count_nonzero(effort))
        survey.detected += int(np.count_nonzero(effort & (log_odds >= 0)))
        survey.too_slow += int(np.count_nonzero(batch.possible & ~effort))
        interest = np.where(batch.possible if offers_slow else effort, chooser.interest(log_odds), -np.inf)
        survey.offer(interest, np.repeat(batch.recording_ids, lengths), batch.codes)
        coded.update(batch.recording_ids)
    survey.uncoded_files += len(files) - len(coded)


def _next_frames(
    session: Session, fitted: FittedClass, chooser: NextFrames, shortlist: np.ndarray, limit: int
) -> dict[SampleRange, Codes]:
    """Only the files of chosen frames are opened, to place them. Those that may not be offered make way for others."""
    seen, files = defaultdict(list), dict[int, CodedFrames | None]()
    for samples in (*fitted.answered, *fitted.examples):
        seen[samples.recording_id].append(samples)

    def open_files(recording_ids: set[int]) -> None:
        new = recording_ids - files.keys()
        files.update(dict.fromkeys(new))
        for frames in files_of(session, fitted.jobs, new):
            answered = sum((shared_samples(frames, each) for each in seen[frames.recording_id]), 0 * frames.lengths)
            files[frames.recording_id] = frames.only(2 * answered < frames.lengths)

    def place(candidate: np.void) -> SampleRange | None:
        frames = files[int(candidate["recording"])]
        if frames is None or not len(rows := np.flatnonzero((frames.codes == candidate["code"]).all(axis=1))):
            return None
        return frames.sample_range(rows[0])

    learned = set(zip(fitted.answers.recordings.tolist(), map(bytes, fitted.answers.codes), strict=True))
    keys = zip(shortlist["recording"].tolist(), map(bytes, shortlist["code"]), strict=True)
    shortlist, chosen = shortlist[np.array([key not in learned for key in keys], bool)], {}
    for _ in range(_MAX_TRIES):
        if not (limit and len(shortlist)):
            break
        picked = shortlist[chooser.choose(np.ascontiguousarray(shortlist["code"]), shortlist["recording"], limit)]
        open_files(set(picked["recording"].tolist()))
        places = [place(each) for each in picked]
        chosen = {samples: code for samples, code in zip(places, picked["code"], strict=True) if samples}
        if all(places):
            break
        opened = np.flatnonzero(np.isin(shortlist["recording"], list(files)))
        shortlist = np.delete(shortlist, [row for row in opened if not place(shortlist[row])])
    return chosen


def _notes(fitted: FittedClass, survey: _Survey) -> Iterator[str]:
    if survey.uncoded_files:
        yield f"{survey.uncoded_files:,} files have no codes, and are left out. Fetch their codes before you apply it."
    if survey.too_slow:
        share = survey.too_slow / (survey.too_slow + survey.frames)
        yield f"{share:.0%} of the site's frames are sampled too slowly for it, and would be no effort."
    yield from filter(None, map(why_not_teachable, fitted.jobs))
