"""Store and undo reviews. Detections and presence follow in the same transaction."""

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from seasift.core.errors import InvalidInputError, NotFoundError
from seasift.derive.rows import delete_derived_rows, write_derived_rows
from seasift.queries.reviews.sample_ranges import describe_ranges
from seasift.queries.validation.sample_answers import covered_jobs
from seasift.schemas.deployments import channel_number
from seasift.schemas.reviews import NewReview
from seasift.schemas.states import FileState, Queue, Verdict
from seasift.store.database import lock_results
from seasift.store.tables import Analysis, Job, Recording, Review, Sample, SampledFrame
from seasift.store.verdicts import SampleRange

MAX_REVIEW_S = 30


def add_review(session: Session, new: NewReview) -> list[Review]:
    """Store a review. Returns its row, and a second if it names another class."""
    sample_range = SampleRange(new.recording, channel_number(new.channel), new.first_sample, new.n_samples)
    recording = _lock(session, new.recording)
    _require_audio(session, recording, sample_range)
    common = sample_range._asdict() | {"reviewer": new.reviewer, "queue": new.queue}
    reviews = [Review(class_name=new.class_name, answer=new.answer, **common)]
    if new.queue == Queue.RANDOM:
        drawn = _drawn_frame(session, recording, sample_range, new.class_name)
        reviews[0].sample_id, reviews[0].chance = drawn.sample_id, drawn.chance
    if new.other_class:
        reviews.append(Review(class_name=new.other_class, answer=Verdict.YES, instead_of=new.class_name, **common))
    session.add_all(reviews)
    session.flush()
    _derive_again(session, recording)
    return reviews


def remove_review(session: Session, review_id: int) -> None:
    """Delete a review. The same reviewer's earlier answer, if there is one, counts again."""
    recording_id = session.scalar(select(Review.recording_id).filter_by(id=review_id))
    if recording_id is None:
        raise NotFoundError(f"There is no review {review_id}.")
    recording = _lock(session, recording_id)
    session.execute(delete(Review).filter_by(id=review_id))
    _derive_again(session, recording)


def _drawn_frame(session: Session, recording: Recording, sample_range: SampleRange, class_name: str) -> SampledFrame:
    draws = select(SampledFrame, Sample).filter_by(**sample_range._asdict()).join(Sample)
    rows = session.execute(draws.where(Sample.class_name == class_name).order_by(Sample.id.desc())).all()
    if not rows:
        raise InvalidInputError("This frame is in no random sample of that class. Leave out the queue.")
    # A later sample, of a model that has been put aside, may hold the same frame.
    current = session.scalars(select(Job).where(Job.deployment_id == recording.deployment_id, Job.current)).all()
    frame: SampledFrame = next((frame for frame, sample in rows if covered_jobs(session, sample, current)), rows[0][0])
    return frame


def _lock(session: Session, recording_id: int) -> Recording:
    if deployment_id := session.scalar(select(Recording.deployment_id).filter_by(id=recording_id)):
        lock_results(session, deployment_id, shared=True)
    # A worker that commits this file meanwhile waits for these rows, and then sees the review.
    session.execute(select(Analysis.id).filter_by(recording_id=recording_id).order_by(Analysis.id).with_for_update())
    if recording := session.get(Recording, recording_id):
        return recording
    raise NotFoundError(f"There is no recording {recording_id}.")


def _require_audio(session: Session, recording: Recording, sample_range: SampleRange) -> None:
    if not recording.rate_hz or sample_range.channel > (recording.channels or 0):
        raise InvalidInputError(f"{recording.file} has no audio on that channel.")
    view = describe_ranges(session, [sample_range])[sample_range]
    if view.offset_s + view.duration_s > view.unbroken_to_s + 2e-6 or view.duration_s > MAX_REVIEW_S:
        raise InvalidInputError(
            f"A review is of up to {MAX_REVIEW_S} s of unbroken audio, which here ends {view.unbroken_to_s:g} s into "
            f"{recording.file}."
        )


def _derive_again(session: Session, recording: Recording) -> None:
    done = select(Analysis.id, Job).join(Job).where(Analysis.recording_id == recording.id)
    for analysis_id, job in session.execute(done.where(Analysis.state == FileState.DONE)).all():
        if job.deployment.is_up_to_date:
            delete_derived_rows(session, [analysis_id])
            write_derived_rows(session, job, [analysis_id])
        else:  # new settings are waiting, and the scan that applies them derives these rows too
            session.execute(update(Analysis).filter_by(id=analysis_id).values(derived_revision=None))
