"""Any models on a table of whole clips: those with a sound are judged as wholes, and the others frame by frame."""

import hashlib
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, Field

from seasift.acoustics.models.framing import MIN_TAIL_S
from seasift.acoustics.models.model import Model
from seasift.core.arrays import Float32s, Integers, Mask
from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.formats.clips import KIND
from seasift.inputs.labels.marks import ABSENT, Extent, Target
from seasift.inputs.labels.reading import ANY_OF_NOTE, LabelSet
from seasift.inputs.labels.recordings import LabelledRecording
from seasift.lab.evaluation.clip_scoring import score_clip
from seasift.lab.evaluation.comparison import distinct_names
from seasift.lab.evaluation.groups import Intervals, sources_of, values_in
from seasift.lab.evaluation.metrics import share_of
from seasift.schemas.accuracy import Estimate


class ClipFigures(BaseModel):
    """One model's figures for one label, such as `tonal or clicks`."""

    name: str
    positives: int = Field(description="Clips with the sound, in which it could be heard.")
    found: int = Field(description="Those with a detection of any of its classes in any frame.")
    positive_sources: int
    recall: Estimate | None
    negative_clips: int
    negative_frames: int
    false_frames: int
    negative_sources: int
    false_rate: Estimate | None
    no_effort: int = Field(description="Clips that are no effort for all of its classes, and are left out.")
    partial_effort: int = Field(description="Clips that are judged by only some of its classes.")


class ClipError(BaseModel):
    file: str
    name: str
    missed: bool
    false_frames: int


class ModelClipFigures(BaseModel):
    name: str
    sha256: str
    thresholds: dict[str, float]
    ms_per_3_s: float = Field(description="Processor time to decode and score 3 s of this audio on this machine.")
    clips: list[ClipFigures]
    splits: dict[str, dict[str, list[ClipFigures]]] = Field(description="By column, then by its value.")
    errors: list[ClipError] = Field(description="Each clip that was missed, or has false frames.")


class ClipComparison(BaseModel):
    n_files: int
    intervals: Intervals
    notes: list[str]
    models: list[ModelClipFigures]

    def side_by_side(self, column: str | None = None) -> list[tuple[str, str, ClipFigures]]:
        """Each value of the column (or `all`), model and figures, with the models of one label and value together."""
        rows = [
            (value, model.name, each)
            for model in self.models
            for value, figures in (model.splits[column] if column else {"all": model.clips}).items()
            for each in figures
        ]
        names = [each.name for model in self.models for each in model.clips]
        return sorted(rows, key=lambda row: (names.index(row[2].name), not row[2].positives, row[0].casefold()))


@dataclass(frozen=True)
class _Outcomes:
    """One model and one label. Each array is (n_clips,)."""

    name: str
    positive: Mask
    negative: Mask
    frames: Integers  # that are effort for any of the classes
    detected: Integers
    partial: Mask

    def figures(self, chosen: Mask, sources: Integers) -> ClipFigures:
        labelled = chosen & (self.positive | self.negative)
        with_effort = labelled & (self.frames > 0)
        yes, no = with_effort & self.positive, with_effort & self.negative
        found = np.minimum(self.detected[yes], 1)
        return ClipFigures(
            name=self.name,
            positives=len(found),
            found=int(found.sum()),
            positive_sources=len(np.unique(sources[yes])),
            recall=share_of(found, np.ones_like(found), sources[yes]),
            negative_clips=int(no.sum()),
            negative_frames=int(self.frames[no].sum()),
            false_frames=int(self.detected[no].sum()),
            negative_sources=len(np.unique(sources[no])),
            false_rate=share_of(self.detected[no], self.frames[no], sources[no]),
            no_effort=int((labelled & ~with_effort).sum()),
            partial_effort=int((with_effort & self.partial).sum()),
        )

    def errors(self, clips: Sequence[LabelledRecording]) -> Iterator[ClipError]:
        missed, false = self.positive & (self.frames > 0) & (self.detected == 0), self.negative * self.detected
        for index in np.flatnonzero(missed | (false > 0)).tolist():
            yield ClipError(
                file=str(clips[index].path), name=self.name, missed=missed[index], false_frames=false[index]
            )


def is_clip_table(labels: LabelSet) -> bool:
    listed = {mark.extent == Extent.LISTED_CLIP for each in labels.recordings for mark in each.marks}
    if len(listed) > 1:
        raise InvalidInputError("A table of whole clips is judged in its own way. Evaluate the other labels apart.")
    return listed == {True}


def compare_clips(
    models: Sequence[Model],
    labels: LabelSet,
    *,
    by: Sequence[str] = (),
    notes: Sequence[str] = (),
    stage: Callable[[str, int], Callable[[int], None]] = lambda *_: lambda _: None,
) -> ClipComparison:
    """Evaluate models on whole clips. Figures are split by kind if given, and by the columns in `by`."""
    remarks = [note for note in notes if note != ANY_OF_NOTE]
    clips, truths = _distinct_clips(labels, remarks)
    rows = [each.columns for each in clips]
    columns = {name: cells for name in (KIND, *by) if (cells := values_in(rows, name, needed=name in by))}
    sources, intervals, source_notes = sources_of(clips)
    if not any(set(target) & set(model.card.class_names) for target in labels.targets for model in models):
        sought = ", ".join(map(_title, labels.targets))
        raise InvalidInputError(f"No model has a class for {sought}. If it has another name there, give --label.")
    advance, results = stage("Scoring", len(clips) * len(models)), []
    audio_s = sum(each.n_samples / each.rate_hz for each in clips)
    for model, name in zip(models, distinct_names(models), strict=True):
        began_s, scores = time.thread_time(), []
        for clip in clips:
            scores.append(score_clip(model, clip))
            advance(1)
        processor_s = time.thread_time() - began_s
        outcomes = [
            _outcomes(model, target, scores, [each[number] for each in truths])
            for number, target in enumerate(labels.targets)
            if set(target) & set(model.card.class_names)
        ]
        result = ModelClipFigures(
            name=name,
            sha256=model.sha256,
            thresholds={each.name: each.threshold for each in model.card.classes},
            ms_per_3_s=round(3000 * processor_s / audio_s, 1) if audio_s else 0,
            clips=[each.figures(np.ones(len(clips), bool), sources) for each in outcomes],
            splits={column: _split(outcomes, cells, sources) for column, cells in columns.items()},
            errors=[error for each in outcomes for error in each.errors(clips)],
        )
        results.append(result)
        remarks += [*model.card.caveats, *_coverage_notes(result, labels.targets)]
    if len({(each.card.frame_s, each.card.hop_s) for each in models}) > 1:
        remarks.append("The models' frames differ in length or step, so each one's false frames are of its own frames.")
    notes = list(dict.fromkeys(remarks + source_notes))
    return ClipComparison(n_files=len(clips), intervals=intervals, notes=notes, models=results)


def _distinct_clips(labels: LabelSet, notes: list[str]) -> tuple[list[LabelledRecording], list[list[bool | None]]]:
    """The clips of which something is known, copies counted once, and whether each holds each target."""
    firsts: dict[str, tuple[LabelledRecording, list[bool | None]]] = {}
    n_unknown = 0
    for clip in labels.recordings:
        truth = [_truth_of(clip, target, labels.absent_elsewhere) for target in labels.targets]
        if set(truth) == {None}:
            n_unknown += 1
            continue
        with clip.path.open("rb") as file:  # a fingerprint would match clips that only share their background
            first, first_truth = firsts.setdefault(hashlib.file_digest(file, "sha256").hexdigest(), (clip, truth))
        if truth != first_truth:
            raise InvalidInputError(
                f"{first.marks[0].origin} and {clip.marks[0].origin} label copies of one file differently. Keep one."
            )
    if not firsts:
        raise InvalidInputError("The labels say nothing certain of any clip.")
    if n_unknown:
        notes.append(f"Clips that are left out, since their labels say nothing certain: {n_unknown:,}.")
    if n_copies := len(labels.recordings) - n_unknown - len(firsts):
        notes.append(f"Clips that are left out as copies of others: {n_copies:,}.")
    return [clip for clip, _ in firsts.values()], [truth for _, truth in firsts.values()]


def _truth_of(clip: LabelledRecording, target: Target, absent_elsewhere: Collection[str | None]) -> bool | None:
    if any(target in mark.targets for mark in clip.marks):
        return True
    for name in target:
        verdicts = {mark.verdicts[name] for mark in clip.marks if name in mark.verdicts}
        if not (verdicts == {ABSENT} if verdicts else name in absent_elsewhere):
            return None
    return False


def _outcomes(model: Model, target: Target, scores: list[Float32s], truths: list[bool | None]) -> _Outcomes:
    columns = [column for column, name in enumerate(model.card.class_names) if name in target]
    thresholds = np.array([model.card.classes[column].threshold for column in columns], np.float32)
    effort = [~np.isnan(each[:, columns]) for each in scores]
    return _Outcomes(
        name=_title(target),
        positive=np.array([each is True for each in truths]),
        negative=np.array([each is False for each in truths]),
        frames=np.array([each.any(axis=1).sum() for each in effort]),
        detected=np.array([(each[:, columns] >= thresholds).any(axis=1).sum() for each in scores]),
        partial=np.array([not each.any(axis=0).all() for each in effort]),
    )


def _split(outcomes: list[_Outcomes], cells: list[str], sources: Integers) -> dict[str, list[ClipFigures]]:
    values = np.array(cells)
    groups = {value: [each.figures(values == value, sources) for each in outcomes] for value in sorted(set(cells))}
    return {
        value: [each for each in figures if each.positives + each.negative_clips + each.no_effort]
        for value, figures in groups.items()
    }


def _coverage_notes(result: ModelClipFigures, targets: list[Target]) -> Iterator[str]:
    for target in targets:
        if lacking := [name for name in target if name not in result.thresholds]:
            outcome = "has no figures for" if len(lacking) == len(target) else "is judged without it on"
            yield f"{result.name} has no class {' or '.join(lacking)}, so it {outcome} {_title(target)}."
    for each in result.clips:
        if each.no_effort:
            yield (
                f"{result.name}, {each.name}: clips that are left out as no effort (sampled too slowly, low-passed, "
                f"silent or shorter than {MIN_TAIL_S:g} s): {each.no_effort:,}."
            )
        if each.partial_effort:
            yield (
                f"{result.name}, {each.name}: clips that are no effort for some of these classes, and are judged by "
                f"the rest: {each.partial_effort:,}."
            )
        if not each.negative_clips:
            yield f"{result.name}, {each.name}: no clip with effort is without it, so false frames are not measured."


def _title(target: Target) -> str:
    return " or ".join(target)
