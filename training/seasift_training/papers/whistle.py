"""Nur Korkmaz et al.'s recipes, `whistle-cnn` and `whistle-vgg16`: search, cross-validate, then fit on it all."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from shutil import disk_usage
from tempfile import TemporaryDirectory

import numpy as np
import optuna

from seasift.acoustics.frontends import whistle
from seasift.acoustics.frontends.pictures import SIDE
from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.frames import LabelledFrame, cut
from seasift.inputs.labels.reading import LabelSet
from seasift.inputs.labels.splits import divide
from seasift_training.papers.backbones import VGG16, pretrained
from seasift_training.papers.examples import class_counts, frames_with_audio, require_every_class, single_label_frames
from seasift_training.papers.loop import Examples, Outcome, Schedule, fit
from seasift_training.papers.plan import Fitted, Plan
from seasift_training.papers.whistle_labels import CLASS, without_outliers
from seasift_training.papers.whistle_networks import PUBLISHED, Design, Network, Scorer
from seasift_training.papers.white import SHARES

FOLDS = 5
MAX_EPOCHS = 100  # the paper gives only its early stop

Fold = tuple[Examples, Examples]


def train(labels: LabelSet, classes: Sequence[str], plan: Plan) -> Fitted:
    frames = cut(labels, whistle.FRAME_S, whistle.HOP_S)
    require_every_class(frames, classes, "in the labels")
    # The same three parts as White et al.'s recipes get, so that all hold out the same recordings.
    first, second, held_out = divide(frames, labels.recordings, SHARES, plan.split, plan.seed)
    chosen = {*first, *second}
    kept, notes = without_outliers(
        [frame for frame in frames if frame in chosen and frame.recording.rate_hz >= whistle.MIN_RATE_HZ]
    )
    kept = single_label_frames(kept, classes, plan.seed)
    require_every_class(kept, classes, "among those to learn from")
    n_folds, recordings = plan.folds or FOLDS, list(dict.fromkeys(frame.recording for frame in kept))
    parts = [second] if n_folds == 1 else divide(kept, recordings, [1 / n_folds] * n_folds, plan.split, plan.seed)
    vgg16 = pretrained(VGG16, plan.weights).get_submodule("features") if plan.recipe == "whistle-vgg16" else None

    def fitted(
        design: Design, title: str, training: Examples, validation: Examples | None, epochs: int
    ) -> tuple[Network, Outcome]:
        network = Network(design, vgg16)
        schedule = Schedule(design.learning_rate, epochs, design.patience, plan.batch_size or 32)
        return network, fit(network, training, validation, schedule, plan.stage(title, epochs * len(training.rows)))

    with TemporaryDirectory(prefix=".seasift-images-", dir=plan.scratch) as folder:
        examples, learned = _make_images(kept, Path(folder) / "images.npy", plan)
        if len(learned) < len(kept):
            notes.append(f"{len(kept) - len(learned):,} frames are left out, as silent or cut off.")
        require_every_class(learned, classes, "that is not cut off")
        notes.append(f"Learned from {class_counts(learned, classes)} frames.")
        folds, epochs = [_fold(examples, learned, part) for part in parts], plan.epochs or MAX_EPOCHS
        design = PUBLISHED[plan.recipe]
        design = replace(design, learning_rate=plan.learning_rate or design.learning_rate)
        if plan.trials:

            def loss(trial: optuna.Trial) -> float:
                trial.set_user_attr("design", candidate := design.varied(trial) if trial.number else design)
                return fitted(candidate, f"Trial {trial.number + 1}", *folds[0], epochs)[1].loss

            optuna.logging.set_verbosity(optuna.logging.ERROR)
            study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=plan.seed))
            study.optimize(loss, n_trials=plan.trials, catch=InvalidInputError)
            if not any(trial.state == optuna.trial.TrialState.COMPLETE for trial in study.trials):
                raise InvalidInputError("Training diverged in every trial. Give a lower --learning-rate.")
            design = study.best_trial.user_attrs["design"]
            notes.append(f"The best of {plan.trials} trials, the first of them the paper's, had {design}.")
        outcomes = []
        for number, fold in enumerate(folds, 1):
            network, outcome = fitted(design, f"Fold {number} of {n_folds}", *fold, epochs)
            outcomes.append(outcome)
        if n_folds > 1:
            network, _ = fitted(design, "Fitting", examples, None, round(np.mean([each.epoch for each in outcomes])))
    accuracies = ", ".join(f"{each.accuracy:.1%} (epoch {each.epoch})" for each in outcomes)
    return Fitted(Scorer(network), learned, held_out, [*notes, f"Validation accuracy by fold: {accuracies}."])


def _make_images(frames: list[LabelledFrame], path: Path, plan: Plan) -> tuple[Examples, list[LabelledFrame]]:
    """The images, kept on disk, and the frames that gave one."""
    if disk_usage(path.parent).free < 1.1 * (n_bytes := len(frames) * SIDE**2):
        raise InvalidInputError(f"Training needs {n_bytes / 1e9:.1f} GB free in {plan.scratch}. Write to another disk.")
    images = np.lib.format.open_memmap(path, "w+", np.uint8, (len(frames), 1, SIDE, SIDE))
    advance, with_image = plan.stage("Making images", len(frames)), list[LabelledFrame]()
    for frame, audio in frames_with_audio(frames, whistle.FRAME_S):
        if views := whistle.image(audio, frame.recording.rate_hz, **plan.response):
            images[len(with_image)] = np.round(views["image"] * 255)
            with_image.append(frame)
        advance(1)
    labels = np.array([frame.single_label([CLASS]) != CLASS for frame in with_image], np.int64)
    return Examples(images, labels, np.arange(len(with_image))), with_image


def _fold(examples: Examples, frames: list[LabelledFrame], validation: list[LabelledFrame]) -> Fold:
    chosen = set(validation)
    in_validation = np.array([frame in chosen for frame in frames])
    if in_validation.all() or not in_validation.any():
        raise InvalidInputError("A fold has no frames. Label more days, or give fewer --folds or --split recording.")
    return replace(examples, rows=np.flatnonzero(~in_validation)), replace(examples, rows=np.flatnonzero(in_validation))
