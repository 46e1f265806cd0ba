"""The recipe of the default model: simulate with any real clips, fit, calibrate, choose thresholds, export."""

import math
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import torch

from seasift.acoustics.frontends import relative
from seasift.acoustics.frontends.filterbank import FRAME_S, TOP_HZ
from seasift.acoustics.models.files import default_model_bytes
from seasift.acoustics.models.model import Model
from seasift.acoustics.models.stamp import with_card
from seasift.core.arrays import Float32s
from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.frames import LabelledFrame, cut
from seasift.inputs.labels.marks import PRESENT
from seasift.inputs.labels.reading import LabelSet
from seasift.inputs.labels.splits import Split, divide
from seasift.lab.evaluation.trials import THRESHOLD_DRAW, empty_sea_scores
from seasift.lab.simulate.empty_sea import CONDITIONS
from seasift.lab.simulate.scene import CLASSES
from seasift.schemas.cards import Card, ClassCard, ContextCard, FrontEndCard
from seasift_training.default import real_sounds
from seasift_training.default.calibration import calibrate, choose_threshold
from seasift_training.default.fitting import fit, predict_logits
from seasift_training.default.network import Network
from seasift_training.default.own_classes import leave_open, sources_like
from seasift_training.default.scenes import SCENE_BYTES, simulate_scenes
from seasift_training.default.weights import graph_of, start_from

# Below these, finding nothing would say nothing. Most whistles lie under 16 kHz; a dolphin's click has
# little under 20 kHz; a vessel's lines and cavitation are mostly under 4 kHz.
MIN_RATES_HZ = {"tonal": 32_000, "clicks": 44_100, "vessel": 8000}
# Not for whistles, which often come alone, or for vessels, whose pings do.
CONTEXTS = {"clicks": ContextCard(frames=3, weight=0.5, max_log_odds=2)}
HELD_OUT_SHARE = 0.05  # of the scenes
# What the empty seas hold. They cannot set the threshold of a class that is one of these.
_IN_EMPTY_SEAS = {"shrimp", "humpbacks", "knocks", "chain", "drumming"}

Stage = Callable[[str, int], Callable[[int], None]]  # begins a stage of so many steps


@dataclass(frozen=True)
class Recipe:
    seed: int
    name: str = "default"
    start: bytes | None = None  # a model of this recipe, whose weights it goes on from
    only: str | None = None  # the one of `CLASSES` that learns; the others keep the start's scores and thresholds
    scenes: int = 70_000
    epochs: int = 9
    trial_hours: float = 10.0  # of each condition of the false-alarm set, for the thresholds
    real_share: float = 0.35  # of the scenes, where there are labels
    pace: float = 1  # of learning
    hold_out: float = 0.2  # of the labels, for a test
    split: Split = Split.DAY
    credit: str = ""


# Slowly, since the real clips that the shipped weights learned from are not there to be met again.
FINE_TUNING = {"scenes": 12_000, "epochs": 4, "trial_hours": 5, "real_share": 0.5, "pace": 0.1}
ONE_CLASS = {"scenes": 24_000, "epochs": 3, "trial_hours": 5, "pace": 0.3}


class Trained(NamedTuple):
    onnx: bytes
    held_out: list[LabelledFrame]
    notes: list[str]


def train_default(recipe: Recipe, labels: LabelSet | None, *, scratch: Path, workers: int, stage: Stage) -> Trained:
    """The scenes are kept in a temporary folder under `scratch`."""
    frames, held_out_frames, notes = _divide(labels, recipe) if labels else ([], [], [])
    own_classes = _own_classes(labels, frames) if labels else ()
    classes = (*CLASSES, *own_classes)
    if recipe.only and own_classes:
        raise InvalidInputError(f"--only {recipe.only} cannot also teach {own_classes[0]}. Leave one of them out.")
    kept = [column for column, name in enumerate(CLASSES) if recipe.only not in (None, name)]
    needed_bytes = recipe.scenes * SCENE_BYTES + len(frames) * real_sounds.CLIP_BYTES
    if shutil.disk_usage(scratch).free < 1.1 * needed_bytes:
        raise InvalidInputError(
            f"Training needs {needed_bytes / 1e9:.1f} GB free in {scratch}. Write the model to another disk."
        )
    torch.manual_seed(recipe.seed)
    torch.set_num_threads(max(1, workers // 2))  # its threads wait for each other, so one busy core stalls all
    torch.set_flush_denormal(True)
    network, learned_from = Network(len(own_classes)), {frame.recording.lasting_mark for frame in frames}
    thresholds = dict.fromkeys(classes, 0.5)
    if recipe.start:
        start = Model.load(recipe.start)
        start_from(network, recipe.start, keep_calibration_of=kept)
        thresholds |= {CLASSES[column]: start.card.classes[column].threshold for column in kept}
        met_before = start.learned_from
        learned_from |= met_before
        unseen = [frame for frame in held_out_frames if not frame.recording.is_among(met_before)]
        if n_seen := len(held_out_frames) - len(unseen):
            notes.append(f"The test leaves out {n_seen:,} held-out frames that the starting model had learned from.")
        held_out_frames = unseen
    alike = _sources_like(frames, own_classes)

    with TemporaryDirectory(prefix=".seasift-scenes-", dir=scratch) as name:
        real, views = Path(name) / "real", Path(name) / "views.npy"
        advance = stage("Reading clips", len(frames)) if frames else lambda _: None
        real_sounds.store(real, frames, classes, recipe.real_share, advance)
        advance = stage("Simulating", recipe.scenes)
        scenes = simulate_scenes(views, real, n=recipe.scenes, seed=recipe.seed, workers=workers, advance=advance)
        leave_open(scenes, alike)
        held_out, learned = scenes.split(math.ceil(HELD_OUT_SHARE * recipe.scenes))
        advance = stage("Fitting", recipe.epochs * len(learned.labels))
        fit(network, learned, epochs=recipe.epochs, advance=advance, pace=recipe.pace, only=recipe.only)
        logits, truth = predict_logits(network, held_out).T, held_out.labels.T
    scores = {i: calibrate(network, i, logits[i], truth[i]) for i in range(len(classes)) if i not in kept}

    graph = graph_of(network)
    seas = _empty_seas(with_card(graph, _card(recipe, frames, thresholds)), recipe, workers, stage)
    sources = [*(set[str]() for _ in CLASSES), *alike]
    for column, scored in scores.items():
        own_seas = [] if sources[column] & _IN_EMPTY_SEAS else [np.nan_to_num(sea[:, column]) for sea in seas]
        thresholds[classes[column]] = choose_threshold(classes[column], scored[truth[column] == 0], own_seas)
    return Trained(with_card(graph, _card(recipe, frames, thresholds), learned_from), held_out_frames, notes)


def _divide(labels: LabelSet, recipe: Recipe) -> tuple[list[LabelledFrame], list[LabelledFrame], list[str]]:
    """The frames to learn from, those to test on, and notes."""
    frames, held_out, notes = cut(labels, FRAME_S, FRAME_S), list[LabelledFrame](), []
    if recipe.hold_out and frames:
        try:
            shares = (1 - recipe.hold_out, recipe.hold_out)
            frames, held_out = divide(frames, labels.recordings, shares, recipe.split, recipe.seed)
        except InvalidInputError as error:
            raise InvalidInputError(f"{error} Or learn from them all, untested, with --hold-out 0.") from None
    chosen = real_sounds.choose(frames, recipe.seed)
    if not chosen:
        raise InvalidInputError(f"The labels say nothing certain of any stretch of {real_sounds.SHORTEST_S} s or more.")
    if len(chosen) < len(frames):
        notes.append(
            f"It learned from {len(chosen):,} of {len(frames):,} frames: it takes at most {real_sounds.MAX_CLIPS:,}, "
            f"and none under {real_sounds.SHORTEST_S} s."
        )
    return chosen, held_out, notes


def _own_classes(labels: LabelSet, frames: Sequence[LabelledFrame]) -> tuple[str, ...]:
    own = tuple(name for name in labels.classes if name not in CLASSES)
    for name in own:
        if not any(frame.verdicts.get(name) == PRESENT for frame in frames):
            raise InvalidInputError(
                f"No frame of {name} is left to learn from. Label more of it, or give --hold-out 0."
            )
    return own


def _sources_like(frames: Sequence[LabelledFrame], own_classes: Sequence[str]) -> list[set[str]]:
    if not own_classes:
        return []
    shipped = Network().eval()
    start_from(shipped, default_model_bytes())
    return [sources_like(shipped, frames, name) for name in own_classes]


def _empty_seas(draft: bytes, recipe: Recipe, workers: int, stage: Stage) -> list[Float32s]:
    advance, seas = stage("Choosing thresholds", len(CONDITIONS)), []
    for condition in CONDITIONS:
        seas.append(empty_sea_scores(draft, condition, draw=THRESHOLD_DRAW, hours=recipe.trial_hours, workers=workers))
        advance(1)
    return seas


def _card(recipe: Recipe, frames: Sequence[LabelledFrame], thresholds: dict[str, float]) -> Card:
    def min_rate_hz(name: str) -> int:
        """A user's class may lie anywhere in the band of its clips."""
        rates_hz = (frame.recording.rate_hz for frame in frames if frame.verdicts.get(name) == PRESENT)
        return MIN_RATES_HZ.get(name) or int(0.9 * min(2 * TOP_HZ, *rates_hz))

    start = f"Starting from {Model.load(recipe.start).card.name}, it learned" if recipe.start else "Learned"
    start += f" only {recipe.only}" if recipe.only else ""
    n_recordings = len({frame.recording for frame in frames})
    real = f"with {len(frames):,} real frames of {n_recordings:,} recordings among their sources" if frames else "alone"
    description = (
        f"{start} from {recipe.scenes:,} simulated scenes {real} ({recipe.epochs} epochs, seed {recipe.seed}). "
        f"Its thresholds were set on further scenes, and {recipe.trial_hours:g} simulated hours of each kind of empty "
        f"sea. {recipe.credit}"
    )
    return Card(
        name=recipe.name,
        description=description.strip(),
        front_end=FrontEndCard(name=relative.NAME, version=relative.VERSION),
        rate_hz=2 * TOP_HZ,
        frame_s=FRAME_S,
        hop_s=FRAME_S,
        exclusive=False,
        classes=tuple(
            ClassCard(name=name, threshold=threshold, min_rate_hz=min_rate_hz(name), context=CONTEXTS.get(name))
            for name, threshold in thresholds.items()
        ),
    )
