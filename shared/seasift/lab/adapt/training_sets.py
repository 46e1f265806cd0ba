"""From reviewed audio to what each class's head learns from. No I/O."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seasift.acoustics.models.framing import FrameCutter, Framing, mirror_out
from seasift.acoustics.models.model import Model
from seasift.core.arrays import Float32s
from seasift.lab.adapt.head import TrainingSet

MAX_MIXED = 40  # of each answer for each class; their audio is held until the end
MIXTURES = 120
QUIET_SCORE = 0.5  # a share of the parent's threshold, under which an unreviewed frame is taken to be without its class


class Excerpt(NamedTuple):
    recording: int
    samples: Float32s  # with its source's gain
    rate_hz: int
    answers: Mapping[str, bool]  # none for a frame that was taken at random


class _Row(NamedTuple):
    embedding: Float32s
    scores: Float32s
    recordings: tuple[int, int]


@dataclass
class _Embedded:
    recording: int
    answers: Mapping[str, bool]
    rows: list[_Row]  # a review can span several of the model's frames

    def best(self, column: int | None) -> _Row:
        return self.rows[len(self.rows) // 2] if column is None else max(self.rows, key=lambda row: row.scores[column])


def training_sets_from(
    model: Model, excerpts: Iterable[Excerpt], check: Callable[[], None]
) -> Iterator[tuple[str, TrainingSet]]:
    """Embed the excerpts, and yield a training set for each class that has an answer."""
    embedded, to_mix = [], defaultdict[tuple[str, bool], list[Excerpt]](list)
    for excerpt in excerpts:
        check()
        if rows := _rows(model, excerpt, excerpt.recording):
            embedded.append(_Embedded(excerpt.recording, excerpt.answers, rows))
            for key in excerpt.answers.items():
                if len(to_mix[key]) < MAX_MIXED:
                    to_mix[key].append(excerpt)
    for name in dict.fromkeys(name for each in embedded for name in each.answers):
        yield name, _training_set(model, name, embedded, to_mix[name, True], to_mix[name, False], check)


def _training_set(
    model: Model, name: str, embedded: list[_Embedded], yes: list[Excerpt], no: list[Excerpt], check: Callable[[], None]
) -> TrainingSet:
    classes = model.card.class_names
    column = classes.index(name) if name in classes else None
    named_in = {each.recording for each in embedded if each.answers.get(name)}
    rows: list[tuple[_Row, bool, bool]] = []
    for each in embedded:
        row = each.best(column)
        if name in each.answers:
            rows.append((row, each.answers[name], True))
        elif column is None:
            # Someone who names a new sound where they hear it has passed over this frame, or else nobody heard it.
            if any(each.answers.values()) or each.recording not in named_in:
                rows.append((row, False, bool(each.answers)))
        elif row.scores[column] < QUIET_SCORE * model.card.classes[column].threshold:
            rows.append((row, False, False))  # reviews are of odd frames; ordinary ones must stay quiet
    # Without these, the head would learn that the confuser means absence, and miss animals that call through it.
    rng = np.random.default_rng(0)
    for _ in range(MIXTURES if yes and no and column is not None else 0):
        check()
        call, other = yes[rng.integers(len(yes))], no[rng.integers(len(no))]
        is_alike = (call.rate_hz, len(call.samples)) == (other.rate_hz, len(other.samples))
        if is_alike and (mixed := _rows(model, call._replace(samples=call.samples + other.samples), other.recording)):
            rows.append((_Embedded(call.recording, {}, mixed).best(column), True, False))
    if column is not None:  # a rate too low for the class is no effort, whatever was heard
        rows = [each for each in rows if not np.isnan(each[0].scores[column])]
    return TrainingSet(
        embeddings=np.array([row.embedding for row, _, _ in rows], np.float32),
        parent_scores=np.array([np.nan if column is None else row.scores[column] for row, _, _ in rows], float),
        present=np.array([present for _, present, _ in rows], bool),
        reviewed=np.array([reviewed for _, _, reviewed in rows], bool),
        recordings=np.array([row.recordings for row, _, _ in rows], np.int64).reshape(-1, 2),
    )


def _rows(model: Model, excerpt: Excerpt, mixed_with: int) -> list[_Row]:
    framing, samples = Framing.of(model.card, excerpt.rate_hz), excerpt.samples
    if not (np.isfinite(samples).all() and samples.min() < samples.max()):
        return []
    audible = np.array([excerpt.rate_hz >= each.min_rate_hz for each in model.card.classes])
    rows = []
    for frame in FrameCutter(framing).frames([mirror_out(samples, max(len(samples), framing.frame_samples))]):
        outputs = model.outputs(frame, excerpt.rate_hz, ["scores", "embedding"])
        if outputs and np.isfinite(outputs[1]).all():
            scores = np.where(audible, outputs[0], np.float32(np.nan))
            rows.append(_Row(outputs[1].ravel(), scores, (excerpt.recording, mixed_with)))
    return rows
