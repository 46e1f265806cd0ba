"""Find the ranges of samples that lie in unusable periods, among those that were drawn or reviewed earlier."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable

import numpy as np
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from seasift.derive.timed_windows import TimedWindows
from seasift.schemas.states import Verdict
from seasift.store.database import in_ids
from seasift.store.registry import applied_settings_of, applied_unusable_of
from seasift.store.tables import Deployment, Recording, StoredSegment
from seasift.store.verdicts import SampleRange, consensus_verdicts

_SEGMENTS = (
    select(Recording.id, Recording.deployment_id, Recording.start, Recording.rate_hz)
    .add_columns(StoredSegment.first_sample, StoredSegment.offset_s)
    .join(StoredSegment)
    .where(in_ids(Recording.id), Recording.start.is_not(None))
    .order_by(StoredSegment.number)
)


def usable_verdicts(
    session: Session, deployments: Collection[Deployment], *conditions: ColumnElement[bool]
) -> dict[tuple[SampleRange, str], Verdict]:
    """The verdicts that a model may learn from: all at these deployments, but those in unusable periods."""
    verdicts = consensus_verdicts(session, Recording.deployment_id.in_([each.id for each in deployments]), *conditions)
    unusable = unusable_ranges(session, deployments, {frame for frame, _ in verdicts})
    return {key: verdict for key, verdict in verdicts.items() if key[0] not in unusable}


def unusable_ranges(
    session: Session, deployments: Iterable[Deployment], ranges: Collection[SampleRange]
) -> set[SampleRange]:
    settings = {each.id: applied_settings_of(each) for each in deployments if applied_unusable_of(each)}
    if not settings:
        return set()
    segments, found = defaultdict(list), set()
    for row in session.execute(_SEGMENTS, {"ids": list({each.recording_id for each in ranges})}):
        if row.deployment_id in settings:
            segments[row.id].append(row)
    for each in ranges:
        if of_file := segments[each.recording_id]:
            segment = of_file[bisect_right(of_file, each.first_sample, key=lambda row: row.first_sample) - 1]
            starts = np.array([each.first_sample - segment.first_sample])
            window = TimedWindows(
                (starts, starts + each.n_samples),
                first_sample=segment.first_sample,
                offset_s=segment.offset_s,
                file_start=segment.start,
                rate_hz=segment.rate_hz,
                settings=settings[segment.deployment_id],
            )
            if window.is_unusable[0]:
                found.add(each)
    return found
