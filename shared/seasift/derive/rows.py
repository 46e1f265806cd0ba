"""Write the rows that follow from the stored facts of analyses."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from psycopg.types.multirange import Multirange
from psycopg.types.range import Range
from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.orm import Session

from seasift.core.spans import Spans
from seasift.derive.findings import ReviewedSpans, derive
from seasift.schemas.states import Verdict
from seasift.store.catalogue import card_of
from seasift.store.database import copy_rows, in_ids
from seasift.store.facts import read_scores
from seasift.store.registry import settings_of
from seasift.store.tables import Analysis, Confirmation, Detection, Job, Review, Summary
from seasift.store.verdicts import consensus_verdicts

_DETECTION = ("analysis_id", "job_id", "class_name", "threshold", "first_sample", "start", "end", "n_frames", "score")
_SUMMARY = (
    "analysis_id",
    "class_name",
    "effort",
    "effort_s",
    "detected_s",
    "frames",
    "frames_detected",
    "top_score",
    "soundings",
)
_SET_TOTALS = update(Analysis).where(Analysis.id == bindparam("of_analysis"))
_REVIEWED = select(Review.recording_id).join(Analysis, Analysis.recording_id == Review.recording_id)
_REVIEWED = _REVIEWED.where(in_ids(Analysis.id)).distinct()


def delete_derived_rows(session: Session, analysis_ids: Sequence[int]) -> None:
    for table in (Detection, Summary, Confirmation):
        session.execute(delete(table).where(table.analysis_id.in_(analysis_ids)))


def write_derived_rows(session: Session, job: Job, analysis_ids: Sequence[int]) -> None:
    """Derive and store the rows of one job's analyses, which have scores and no derived rows yet."""
    card = card_of(job.model)
    settings = settings_of(job.deployment)
    detections: list[tuple[object, ...]] = []
    summaries, totals = [], []
    confirmations: list[tuple[object, ...]] = []
    reviews = _reviews(session, job, analysis_ids)
    for analysis_id, recording_id, start, rate_hz, segments in read_scores(session, analysis_ids, len(card.classes)):
        findings = derive(
            segments,
            start=start,
            rate_hz=rate_hz,
            card=card,
            thresholds=job.thresholds,
            settings=settings,
            reviews=reviews.get(recording_id),
        )
        totals.append(
            {
                "of_analysis": analysis_id,
                "effort_s": findings.effort_samples / rate_hz or None,
                "audio_end": findings.audio_end,
                "derived_revision": job.deployment.revision,
            }
        )
        for name, found in findings.classes.items():
            detections += [(analysis_id, job.id, name, job.thresholds[name], *run) for run in found.detections]
            confirmations += [(analysis_id, job.id, name, *span) for span in set(found.confirmed)]
            summaries.append(
                (
                    analysis_id,
                    name,
                    Multirange([Range(*span) for span in found.effort]),
                    found.effort_samples / rate_hz,
                    found.detected_samples / rate_hz,
                    found.frames,
                    sum(run.n_frames for run in found.detections),
                    found.top_score,
                    found.probe_results,
                )
            )
    if detections:
        copy_rows(session, Detection, _DETECTION, detections)
    if summaries:
        copy_rows(session, Summary, _SUMMARY, summaries)
    if confirmations:
        copy_rows(session, Confirmation, ("analysis_id", "job_id", "class_name", "start", "end"), confirmations)
    if totals:
        session.connection().execute(_SET_TOTALS, totals)


def _reviews(session: Session, job: Job, analysis_ids: Sequence[int]) -> dict[int, dict[str, ReviewedSpans]]:
    """By recording and class."""
    if not (recordings := session.scalars(_REVIEWED, {"ids": analysis_ids}).all()):
        return {}
    bounds = defaultdict[tuple[int, str], dict[Verdict, list[tuple[int, int]]]](lambda: defaultdict(list))
    verdicts = consensus_verdicts(session, Review.recording_id.in_(recordings), Review.channel == job.channel)
    for (samples, name), verdict in verdicts.items():
        end_sample = samples.first_sample + samples.n_samples
        bounds[samples.recording_id, name][verdict].append((samples.first_sample, end_sample))
    reviewed: dict[int, dict[str, ReviewedSpans]] = defaultdict(dict)
    for (recording_id, name), by_verdict in bounds.items():
        reviewed[recording_id][name] = ReviewedSpans(_union(by_verdict[Verdict.YES]), _union(by_verdict[Verdict.NO]))
    return reviewed


def _union(bounds: list[tuple[int, int]]) -> Spans:
    return Spans.union_of(*np.array(bounds, np.int64).reshape(-1, 2).T)
