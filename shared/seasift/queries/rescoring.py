"""Which of a deployment's files a model can score from stored codes, and which need their audio."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, case, exists, false, func, or_, select
from sqlalchemy.orm import Session, aliased

from seasift.acoustics.codes.rescoring import Rescorer
from seasift.schemas.states import FileState
from seasift.store.catalogue import card_of
from seasift.store.codes import codes_key, original_sha256
from seasift.store.registry import job_for, settings_of
from seasift.store.tables import Analysis, Deployment, FrameCodes, Job, Recording, StoredModel

_OTHER = aliased(Analysis)


class Source(NamedTuple):
    """A job from whose scores another model's can be worked out."""

    job: Job
    rescorer: Rescorer


@dataclass(frozen=True, kw_only=True)
class RescoringPlan:
    """Each file that counts, or is waiting to, is in one of the four counts."""

    already_scored: int
    from_codes: int
    from_audio: int
    gone: int  # they need audio that has left the source, so they would be skipped
    bytes_to_read: int
    why_audio: list[str]  # sentences; none if no file needs audio


def plan_rescoring(session: Session, deployment: Deployment, model: StoredModel) -> RescoringPlan:
    """What `request_rescoring` would do. It reads no audio and changes nothing."""
    sources = find_sources(deployment, model)
    own, current = job_for(deployment, model), deployment.current_job
    way = case(
        (is_scored_by(own) if own else false(), "already_scored"),
        (can_be_rescored(sources), "from_codes"),
        (Recording.missing, "gone"),
        (~is_scored_by(current) if current else false(), "unread"),
        (or_(false(), *(is_scored_by(each.job) & _has_codes(each.job) for each in sources)), "too_slow"),
        else_="no_codes",
    ).label("way")
    of_current = Analysis.job_id == (current and current.id), Analysis.state.in_([FileState.DONE, FileState.PENDING])
    files = select(way, func.count(), func.sum(Recording.size_bytes)).join(Analysis).where(*of_current)
    rows = session.execute(files.where(~Recording.replaced).group_by("way")).all()
    counts = {name: count for name, count, _ in rows}
    reasons = {
        "unread": "have not been analysed yet",
        "too_slow": "are sampled too slowly for the model that made their codes",
        "no_codes": "have no stored codes" if sources else "have no stored scores from which this model's follow",
    }
    why_audio = [f"{counts[name]:,} of the files {reason}." for name, reason in reasons.items() if name in counts]
    if "gone" in counts:
        why_audio.append(f"{counts['gone']:,} of the files need audio that has left the source, and will be skipped.")
    return RescoringPlan(
        already_scored=counts.get("already_scored", 0),
        from_codes=counts.get("from_codes", 0),
        from_audio=sum(counts.get(name, 0) for name in reasons),
        gone=counts.get("gone", 0),
        bytes_to_read=sum(int(size_bytes) for name, _, size_bytes in rows if name in reasons),
        why_audio=why_audio,
    )


def find_sources(
    deployment: Deployment, model: StoredModel, input_config: dict[str, float] | None = None
) -> list[Source]:
    """The jobs that can serve, the most exact first. The channel and gain are by default the deployment's."""
    card, sha256 = card_of(model), original_sha256(model)
    wanted = input_config or settings_of(deployment).input_config(card)
    related = [
        job
        for job in deployment.jobs
        if job.projection_id
        and job.model.sha256 != model.sha256
        and original_sha256(job.model) == sha256
        and {"channel": job.channel, "gain_db": job.gain_db} == wanted
    ]
    sources = [Source(job, rescorer) for job in related if (rescorer := Rescorer.between(card_of(job.model), card))]
    return sorted(sources, key=lambda each: (max(each.rescorer.steps), not each.job.current, each.job.id))


def can_be_rescored(sources: list[Source]) -> ColumnElement[bool]:
    """A condition on recordings."""
    return or_(false(), *(can_be_rescored_from(each) for each in sources))


def can_be_rescored_from(source: Source) -> ColumnElement[bool]:
    # Audio too slow for every class of a model is not put through it, so its codes may be blank.
    coded_hz = min((each.min_rate_hz for each in source.rescorer.source.classes if not each.is_taught), default=0)
    wanted_hz = min(each.min_rate_hz for each in source.rescorer.target.classes)
    is_heard = (Recording.rate_hz >= coded_hz) | (Recording.rate_hz < wanted_hz)
    return is_scored_by(source.job) & _has_codes(source.job) & is_heard


def is_scored_by(job: Job) -> ColumnElement[bool]:
    """A condition on recordings."""
    scored = _OTHER.recording_id == Recording.id, _OTHER.job_id == job.id, _OTHER.duration_s.is_not(None)
    return exists().where(*scored).correlate(Recording)


def _has_codes(job: Job) -> ColumnElement[bool]:
    return exists().where(FrameCodes.recording_id == Recording.id, codes_key(job)).correlate(Recording)
