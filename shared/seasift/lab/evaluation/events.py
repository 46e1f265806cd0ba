"""Labelled sounds against detections, by Nur Korkmaz et al.'s rule: an overlap of 5% of the sound is a match."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from pydantic import BaseModel, Field

from seasift.core.arrays import Integers
from seasift.core.spans import Spans
from seasift.inputs.labels.frames import LabelledFrame, samples_of
from seasift.inputs.labels.marks import ABSENT, PRESENT, Extent
from seasift.lab.evaluation.metrics import estimate, resampled_sums
from seasift.lab.evaluation.scoring import ModelScores
from seasift.schemas.accuracy import Estimate

MIN_OVERLAP = 0.05


class EventFigures(BaseModel):
    name: str
    sounds: int
    found: int
    true_detections: int
    false_detections: int = Field(
        description="Those that match no sound, and reach into a frame that is known to hold none."
    )
    recall: Estimate | None
    precision: Estimate | None


def event_figures(
    model_scores: ModelScores, frames: Sequence[LabelledFrame], name: str, sources: Integers
) -> EventFigures | None:
    """Match single sounds of a class to detections; None if none is marked. `sources` is by frame."""
    card = model_scores.model.card
    column, table = card.class_names.index(name), np.zeros((sources.max() + 1, 4))
    for (recording, source), group in groupby(enumerate(frames), lambda pair: (pair[1].recording, sources[pair[0]])):
        indices = [index for index, _ in group]
        scores = np.concatenate([model_scores.scores[index][:, column] for index in indices])
        starts, ends = np.hstack([model_scores.bounds[index] for index in indices])
        is_absent = [frames[index].verdicts.get(name) == ABSENT for index in indices]
        in_absent = np.repeat(is_absent, [len(model_scores.scores[index]) for index in indices])
        masks = scores >= np.float32(card.classes[column].threshold), ~np.isnan(scores), in_absent
        detections, scored, absent = (Spans.union_of(starts[mask], ends[mask]) for mask in masks)
        marks = [mark for mark in recording.marks if mark.extent == Extent.SOUND and mark.verdicts.get(name) == PRESENT]
        matched = np.zeros(len(detections.starts), bool)
        n_sounds = n_found = 0
        for first, last in {samples_of(mark, recording.rate_hz) for mark in marks}:
            needed = MIN_OVERLAP * (last - first)
            if np.diff(scored.covered_before(np.array([first, last])))[0] >= needed:
                matches = np.minimum(last, detections.ends) - np.maximum(first, detections.starts) >= needed
                matched |= matches
                n_sounds, n_found = n_sounds + 1, n_found + bool(matches.any())
        lengths = absent.covered_before(detections.ends) - absent.covered_before(detections.starts)
        table[source] += n_sounds, n_found, matched.sum(), (~matched & (lengths > 0)).sum()
    if not table[:, 0].any():
        return None
    sounds, found, true, false = resampled_sums(table, np.arange(len(table)))
    with np.errstate(invalid="ignore"):
        return EventFigures(
            name=name,
            sounds=sounds[0],
            found=found[0],
            true_detections=true[0],
            false_detections=false[0],
            recall=estimate(found / sounds, int(np.count_nonzero(table[:, 0]))),
            precision=estimate(true / (true + false), int(np.count_nonzero(table[:, 2:].sum(axis=1)))),
        )
