"""Any models on the same labelled frames, side by side: overall, pooled, and split by SNR, site or condition."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from seasift.acoustics.models.model import Model
from seasift.core.arrays import Float32s, Floats, Integers, Mask
from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.frames import LabelledFrame
from seasift.inputs.labels.marks import by_priority
from seasift.inputs.labels.reading import LabelSet
from seasift.inputs.labels.recordings import LabelledRecording
from seasift.inputs.tables.cells import Cell, number
from seasift.lab.evaluation.events import EventFigures, event_figures
from seasift.lab.evaluation.groups import Intervals, sources_of, values_in
from seasift.lab.evaluation.metrics import Curve, Figures, curve_of, estimate, figures_of, resamples
from seasift.lab.evaluation.scoring import ModelScores, score_frames
from seasift.schemas.accuracy import Estimate
from seasift.schemas.cards import AMBIENT

SNR = "snr"
_SNR_GROUPS_DB = {"over 10 dB": (10, np.inf), "5 to 10 dB": (5 - 1e-9, 10), "under 5 dB": (-np.inf, 5 - 1e-9)}


class Confusion(BaseModel):
    """Each frame under one label, by White et al.'s priority."""

    labels: list[str]
    counts: list[list[int]] = Field(description="A row for each true label, a column for each given one.")
    accuracy: Estimate | None


class ModelFigures(BaseModel):
    name: str
    sha256: str
    ms_per_3_s: float = Field(description="Processor time to score 3 s of this audio on this machine.")
    frames: Figures
    minutes: Figures = Field(description="A minute's score is that of its best labelled frame.")
    files: Figures
    splits: dict[str, dict[str, Figures]] = Field(description="By column, then by its value.")
    curves: dict[str, Curve]
    confusion: Confusion
    events: list[EventFigures]


class Comparison(BaseModel):
    n_frames: int
    n_files: int
    intervals: Intervals
    notes: list[str]
    models: list[ModelFigures]


def renamed(model: Model, labels: LabelSet) -> Model:
    """The user's map of names holds for a model's classes too, so that two models can be compared on one sound."""
    meanings = {name: labels.meaning(name) for name in model.card.class_names}
    names = [meaning if meaning in labels.classes else name for name, meaning in meanings.items()]
    if len(set(names)) < len(names):
        raise InvalidInputError(f"--label gives two classes of the model {model.card.name} one name. Map only one.")
    classes = tuple(
        each.model_copy(update={"name": name}) for each, name in zip(model.card.classes, names, strict=True)
    )
    return replace(model, card=model.card.model_copy(update={"classes": classes}))


def without_learned(
    recordings: Sequence[LabelledRecording], models: Sequence[Model]
) -> tuple[list[LabelledRecording], list[str]]:
    """The recordings that none of the models learned from, and a note if that is not all."""
    learned = set().union(*(model.learned_from for model in models))
    seen = [each for each in recordings if each.fingerprint in learned]
    kept = [each for each in recordings if each.fingerprint not in learned]
    if seen and not kept:
        raise InvalidInputError(
            "A model learned from every one of these recordings, so its figures on them would flatter it. "
            "Give other labels, or --include-learned to see them anyway."
        )
    return kept, [f"{len(seen):,} recordings are left out for all models, since one learned from them."] * bool(seen)


def distinct_names(models: Sequence[Model]) -> list[str]:
    """Two share a name when a model is trained again."""
    names = [each.card.name for each in models]
    return [
        f"{name} {each.sha256[:6]}" if names.count(name) > 1 else name for name, each in zip(names, models, strict=True)
    ]


def compare(
    models: Sequence[Model],
    frames: Sequence[LabelledFrame],
    *,
    by: Sequence[str] = (),
    notes: Sequence[str] = (),
    advance: Callable[[int], None] = lambda _: None,
) -> Comparison:
    """Figures are always split by SNR and site, where there is one, and also by the columns in `by`."""
    if not frames:
        raise InvalidInputError(
            "The labels say nothing certain of any frame. An ambient label must be at least a frame long."
        )
    rows = [frame.columns for frame in frames]
    columns = {name: values_in(rows, name, needed=name in by, also=[SNR]) for name in ("site", *by) if name != SNR}
    sources, intervals, source_notes = sources_of([frame.recording for frame in frames])
    heard, measured_db = score_frames(models, frames, advance)
    stated_db = [_stated_snr_db(frame) for frame in frames]
    snrs_db = [own if db is None else dict.fromkeys(own, db) for own, db in zip(measured_db, stated_db, strict=True)]
    results = [_model_figures(each, frames, columns, snrs_db, sources) for each in heard]
    for result, name in zip(results, distinct_names(models), strict=True):
        result.name = name
    said = [*notes, *source_notes, *(note for model in models for note in model.card.caveats), *_gaps(results)]
    n_files = len({frame.recording for frame in frames})
    return Comparison(
        n_frames=len(frames), n_files=n_files, intervals=intervals, notes=list(dict.fromkeys(said)), models=results
    )


def _model_figures(
    heard: ModelScores,
    frames: Sequence[LabelledFrame],
    columns: dict[str, list[str]],
    snrs_db: list[dict[str, float]],
    sources: Integers,
) -> ModelFigures:
    card, scores = heard.model.card, heard.top_scores()
    names = card.class_names
    labels = np.array([[frame.verdicts.get(name, np.nan) for name in names] for frame in frames])
    clips = np.cumsum([0, *(one.recording is not two.recording for one, two in pairwise(frames))])
    minutes = np.array([frame.start // (60 * frame.recording.rate_hz) for frame in frames])

    def only(kept: Mask) -> Figures:
        return figures_of(card.classes, scores, np.where(kept, labels, np.nan), clips, sources)

    def pooled(firsts: NDArray[np.intp]) -> Figures:
        known = ~np.isnan(labels) & ~np.isnan(scores)
        top, any_present = (np.fmax.reduceat(np.where(known, each, np.nan), firsts) for each in (scores, labels))
        return figures_of(card.classes, top, any_present, clips[firsts], sources[firsts])

    # Each band of SNR has its own positives, against all the negatives.
    ratios_db = np.array([[own.get(name, np.nan) for name in names] for own in snrs_db])
    in_band = {title: (low < ratios_db) & (ratios_db <= high) for title, (low, high) in _SNR_GROUPS_DB.items()}
    splits = {SNR: {title: only(kept | (labels == 0)) for title, kept in in_band.items() if kept.any()}}
    for column, cells in columns.items():
        values = np.array(cells)[:, None]
        splits[column] = {value: only(values == value) for value in sorted(set(cells))}
    audio_s = sum((frame.end - frame.start) / frame.recording.rate_hz for frame in frames)
    new_file = np.diff(clips, prepend=-1) > 0
    curves = {each.name: curve_of(each, scores[:, n], labels[:, n]) for n, each in enumerate(card.classes)}
    return ModelFigures(
        name=card.name,
        sha256=heard.model.sha256,
        ms_per_3_s=round(3000 * heard.processor_s / audio_s, 1),
        frames=only(np.array(True)),
        minutes=pooled(np.flatnonzero(new_file | (np.diff(minutes, prepend=0) != 0))),
        files=pooled(np.flatnonzero(new_file)),
        splits={column: groups for column, groups in splits.items() if groups},
        curves={name: curve for name, curve in curves.items() if curve},
        confusion=_confusion(heard, frames, scores, sources),
        events=[found for name in names if (found := event_figures(heard, frames, name, sources))],
    )


def _confusion(heard: ModelScores, frames: Sequence[LabelledFrame], scores: Float32s, sources: Integers) -> Confusion:
    cards = {each.name: (column, np.float32(each.threshold)) for column, each in enumerate(heard.model.card.classes)}
    # A class of which the labels say nothing would leave every quiet frame open.
    classes = [name for name in by_priority(cards) if any(name in frame.verdicts for frame in frames)]
    labels = [*classes, AMBIENT]
    counts = np.zeros((len(labels), len(labels)), int)
    by_source: Floats = np.zeros((sources.max() + 1, 2))
    for frame, row, source in zip(frames, scores, sources, strict=True):
        true = frame.single_label(classes)
        if true and classes and not any(np.isnan(row[cards[name][0]]) for name in classes):
            given = next((name for name in classes if row[cards[name][0]] >= cards[name][1]), AMBIENT)
            counts[labels.index(true), labels.index(given)] += 1
            by_source[source] += true == given, 1
    right, total = np.vstack([weights @ by_source for weights in resamples(sources)]).T
    with np.errstate(invalid="ignore"):
        accuracy = estimate(right / total, int(np.count_nonzero(by_source[:, 1])))
    return Confusion(labels=labels, counts=counts.tolist(), accuracy=accuracy)


def _stated_snr_db(frame: LabelledFrame) -> float | None:
    stated = frame.columns.get("snr_db") or frame.columns.get(SNR)
    try:
        return number(Cell(stated, 0, SNR), units=("db",), under_1000=True) if stated else None
    except InvalidInputError:
        raise InvalidInputError(f"The SNR {stated!r:.40} for {frame.recording.path.name} is not in decibels.") from None


def _gaps(results: list[ModelFigures]) -> Iterator[str]:
    for result in results:
        for each in result.frames.classes:
            if each.no_effort:
                yield f"{result.name}, {each.name}: {each.no_effort} frames are left out, as no effort."
            elif not each.positives + each.negatives:
                yield f"The labels say nothing of {each.name}. If they have another name for it, give --label."
            elif not each.negatives:
                yield (
                    f"No frame is known to be without {each.name}, so false alarms are not measured. Label some "
                    "ambient time, or give --unlabelled ambient if every sound was marked."
                )
