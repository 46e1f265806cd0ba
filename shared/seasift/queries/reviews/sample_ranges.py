"""Ranges of samples as a reviewer meets them: which file, where in it, and when."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from sqlalchemy import Row, func, select
from sqlalchemy.orm import Session

from seasift.core.arrays import Float32s
from seasift.core.text import printable
from seasift.derive.findings import frames_of
from seasift.derive.timeline import clock_span
from seasift.queries.placed_frames import PlacedFrames
from seasift.schemas.deployments import DeploymentSettings, channel_label
from seasift.schemas.reviews import SampleRangeView
from seasift.store.catalogue import card_of
from seasift.store.facts import read_scores
from seasift.store.registry import applied_settings_of
from seasift.store.tables import Analysis, Deployment, Job, Recording, StoredSegment
from seasift.store.verdicts import SampleRange

_FILES_AT_ONCE = 200


@dataclass(frozen=True)
class ScoredFrames(PlacedFrames):
    """The frames of one segment that are effort for a class."""

    scores: Float32s


def scored_frames(session: Session, job: Job, name: str, analysis_ids: Sequence[int]) -> Iterator[ScoredFrames]:
    card, settings = card_of(job.model), applied_settings_of(job.deployment)
    column = card.class_names.index(name)
    for first in range(0, len(analysis_ids), _FILES_AT_ONCE):
        for stored in read_scores(session, analysis_ids[first : first + _FILES_AT_ONCE], len(card.classes)):
            for segment in stored.segments:
                frames = frames_of(segment, stored.start, stored.rate_hz, card, settings)
                kept = frames.counted & ~np.isnan(segment.scores[:, column])
                starts, lengths = frames.starts[kept], (frames.ends - frames.starts)[kept]
                times_us, scores = frames.times_us(starts), segment.scores[kept, column]
                yield ScoredFrames(job, stored.recording_id, segment.first_sample + starts, lengths, times_us, scores)


def describe_ranges(session: Session, ranges: Collection[SampleRange]) -> dict[SampleRange, SampleRangeView]:
    ids = {samples.recording_id for samples in ranges}
    decoded_s = select(func.max(Analysis.duration_s)).where(Analysis.recording_id == Recording.id).scalar_subquery()
    rows = session.execute(select(Recording, Deployment, decoded_s).join(Deployment).where(Recording.id.in_(ids)))
    files = {row[0].id: row for row in rows}
    segments = defaultdict(list)
    for segment in session.scalars(
        select(StoredSegment).where(StoredSegment.recording_id.in_(ids)).order_by(StoredSegment.number)
    ):
        segments[segment.recording_id].append(segment)
    # Once for each deployment, since settings may hold thousands of unusable parts.
    settings = {deployment: applied_settings_of(deployment) for deployment in {row[1] for row in files.values()}}
    return {each: _view(each, files[each.recording_id], segments[each.recording_id], settings) for each in ranges}


def _view(
    samples: SampleRange,
    row: Row[Recording, Deployment, float | None],
    segments: list[StoredSegment],
    settings: Mapping[Deployment, DeploymentSettings],
) -> SampleRangeView:
    recording, deployment, decoded_s = row
    rate_hz = recording.rate_hz or 1
    segment = segments[bisect_right(segments, samples.first_sample, key=lambda each: each.first_sample) - 1]
    within = timedelta(seconds=(samples.first_sample - segment.first_sample) / rate_hz)
    start = recording.start and recording.start + clock_span(segment.offset_s, settings[deployment]) + within
    ends_s = [decoded_s, segment.n_samples and (segment.first_sample + segment.n_samples) / rate_hz]
    return SampleRangeView(
        site=deployment.site.name,
        deployment=deployment.id,
        source=printable(deployment.source),
        file=recording.file,
        offset_s=round(samples.first_sample / rate_hz, 6),
        duration_s=round(samples.n_samples / rate_hz, 6),
        start=start,
        recording=recording.id,
        channel=channel_label(samples.channel),
        first_sample=samples.first_sample,
        n_samples=samples.n_samples,
        rate_hz=rate_hz,
        unbroken_from_s=segment.first_sample / rate_hz,
        unbroken_to_s=min(filter(None, ends_s), default=0),
    )
