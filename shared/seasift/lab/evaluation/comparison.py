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
from seasift.core.units import counted
from seasift.inputs.labels.frames import LabelledFrame
from seasift.inputs.labels.marks import by_priority
from seasift.inputs.labels.reading import LabelSet
from seasift.inputs.labels.recordings import LabelledRecording
from seasift.inputs.tables.cells import Cell, number
from seasift.lab.evaluation.events import EventFigures, event_figures
from seasift.lab.evaluation.groups import Intervals, sources_of, values_in
from seasift.lab.evaluation.metrics import Curve, Figures, curve_of, estimate, figures_of, resampled_sums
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


def with_mapped_classes(model: Model, labels: LabelSet) -> Model:
    """The model with its classes renamed by the user's `--label`, so that two models can be compared on one sound."""
    meanings = {name: labels.meaning(name) for name in model.card.class_names}
    names = [meaning if meaning in labels.classes else name for name, meaning in meanings.items()]
    if len(set(names)) < len(names):
        raise InvalidInputError(f"--label gives two classes of the model {model.card.name} one name. Map only one.")
    classes = tuple(
        each.model_copy(update={"name": name}) for each, name in zip(model.card.classes, names, strict=True)
    )
    return replace(model, card=model.card.model_copy(update={"classes": classes}))


def unseen_recordings(
    recordings: Sequence[LabelledRecording], models: Sequence[Model]
) -> tuple[list[LabelledRecording], list[str]]:
    """The recordings that none of the models learned from, and a note if that is not all."""
    learned = set().union(*(model.learned_from for model in models))
    seen = [each for each in recordings if each.is_among(learned)]
    kept = [each for each in recordings if not each.is_among(learned)]
    if seen and not kept:
        raise InvalidInputError(
            "A model learned from every one of these recordings, so its figures on them would flatter it. "
            "Give other labels, or --include-learned to see them anyway."
        )
    note = f"Left out for all models: {counted(len(seen), 'recording')} that a model learned from."
    return kept, [note] if seen else []


def distinct_names(models: Sequence[Model]) -> list[str]:
    """The models' names, with the start of the hash where two share one, as after training again."""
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
    """Evaluate models on the same frames. Figures are split by SNR, by site if given, and by the columns in `by`."""
    if not frames:
        raise InvalidInputError(
            "The labels say nothing certain of any frame. An ambient label must be at least a frame long."
        )
    rows = [frame.columns for frame in frames]
    columns = {name: values_in(rows, name, needed=name in by, also=[SNR]) for name in ("site", *by) if name != SNR}
    sources, intervals, source_notes = sources_of([frame.recording for frame in frames])
    scored, measured_db = score_frames(models, frames, advance)
    given_db = [_labelled_snr_db(frame) for frame in frames]
    snrs_db = [each if db is None else dict.fromkeys(each, db) for each, db in zip(measured_db, given_db, strict=True)]
    named = zip(scored, distinct_names(models), strict=True)
    results = [_model_figures(each, name, frames, columns, snrs_db, sources) for each, name in named]
    caveats = [note for model in models for note in model.card.caveats]
    notes = list(dict.fromkeys([*notes, *source_notes, *caveats, *_coverage_notes(results)]))
    n_files = len({frame.recording for frame in frames})
    return Comparison(n_frames=len(frames), n_files=n_files, intervals=intervals, notes=notes, models=results)


def _model_figures(
    scored: ModelScores,
    model_name: str,
    frames: Sequence[LabelledFrame],
    columns: dict[str, list[str]],
    snrs_db: list[dict[str, float]],
    sources: Integers,
) -> ModelFigures:
    card, scores = scored.model.card, scored.top_scores()
    names = card.class_names
    labels = np.array([[frame.verdicts.get(name, np.nan) for name in names] for frame in frames])
    new_file = np.array([True, *(one.recording is not two.recording for one, two in pairwise(frames))])
    file_numbers = np.cumsum(new_file) - 1
    minutes = np.array([frame.start // (60 * frame.recording.rate_hz) for frame in frames])

    def figures_where(kept: Mask) -> Figures:
        return figures_of(card.classes, scores, np.where(kept, labels, np.nan), file_numbers, sources)

    def pooled(firsts: NDArray[np.intp]) -> Figures:
        known = ~np.isnan(labels) & ~np.isnan(scores)
        top, any_present = (np.fmax.reduceat(np.where(known, each, np.nan), firsts) for each in (scores, labels))
        return figures_of(card.classes, top, any_present, file_numbers[firsts], sources[firsts])

    # Each band of SNR has its own positives, against all the negatives.
    ratios_db = np.array([[by_class.get(name, np.nan) for name in names] for by_class in snrs_db])
    in_band = {title: (low < ratios_db) & (ratios_db <= high) for title, (low, high) in _SNR_GROUPS_DB.items()}
    splits = {SNR: {title: figures_where(kept | (labels == 0)) for title, kept in in_band.items() if kept.any()}}
    for column, cells in columns.items():
        values = np.array(cells)[:, None]
        splits[column] = {value: figures_where(values == value) for value in sorted(set(cells))}
    audio_s = sum((frame.end - frame.start) / frame.recording.rate_hz for frame in frames)
    curves = {each.name: curve_of(each, scores[:, n], labels[:, n]) for n, each in enumerate(card.classes)}
    return ModelFigures(
        name=model_name,
        sha256=scored.model.sha256,
        ms_per_3_s=round(3000 * scored.processor_s / audio_s, 1),
        frames=figures_where(np.array(True)),
        minutes=pooled(np.flatnonzero(new_file | (np.diff(minutes, prepend=0) != 0))),
        files=pooled(np.flatnonzero(new_file)),
        splits={column: groups for column, groups in splits.items() if groups},
        curves={name: curve for name, curve in curves.items() if curve},
        confusion=_confusion(scored, frames, scores, sources),
        events=[found for name in names if (found := event_figures(scored, frames, name, sources))],
    )


def _confusion(scored: ModelScores, frames: Sequence[LabelledFrame], scores: Float32s, sources: Integers) -> Confusion:
    cards = {each.name: (column, np.float32(each.threshold)) for column, each in enumerate(scored.model.card.classes)}
    # A class of which the labels say nothing would leave every quiet frame open.
    classes = [name for name in by_priority(cards) if any(name in frame.verdicts for frame in frames)]
    labels = [*classes, AMBIENT]
    counts = np.zeros((len(labels), len(labels)), int)
    by_source: Floats = np.zeros((sources.max() + 1, 2))
    for frame, row, source in zip(frames, scores, sources, strict=True):
        true_label = frame.single_label(classes)
        if true_label and classes and not any(np.isnan(row[cards[name][0]]) for name in classes):
            predicted = next((name for name in classes if row[cards[name][0]] >= cards[name][1]), AMBIENT)
            counts[labels.index(true_label), labels.index(predicted)] += 1
            by_source[source] += true_label == predicted, 1
    right, total = resampled_sums(by_source, sources)
    with np.errstate(invalid="ignore"):
        accuracy = estimate(right / total, int(np.count_nonzero(by_source[:, 1])))
    return Confusion(labels=labels, counts=counts.tolist(), accuracy=accuracy)


def _labelled_snr_db(frame: LabelledFrame) -> float | None:
    text = frame.columns.get("snr_db") or frame.columns.get(SNR)
    try:
        return number(Cell(text, 0, SNR), units=("db",), under_1000=True) if text else None
    except InvalidInputError:
        raise InvalidInputError(f"The SNR {text!r:.40} for {frame.recording.path.name} is not in decibels.") from None


def _coverage_notes(results: list[ModelFigures]) -> Iterator[str]:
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
