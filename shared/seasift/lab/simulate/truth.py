"""What a finished scene can fairly be said to hold: a label for each class, and marks of where it lies."""

import math
from collections.abc import Sequence

import numpy as np

from seasift.core.arrays import Float32s, Floats
from seasift.lab.simulate.scene import CLASSES, ENGINE, VESSEL_KINDS, Scene

FAINT_ENGINE_DB = 5
MARK_SHAPES = {"tonal": (27, 25), "clicks": (1, 125)}  # steps of 800 Hz by 120 ms, and of 24 ms


def label_scene(
    scene: Scene, loss_db: Floats, classes: Sequence[str] = CLASSES, kept_share: float = 1
) -> tuple[Floats, dict[str, Floats]]:
    """Label each class and then `VESSEL_KINDS`, and mark where they lie: 1, 0, or NaN where neither would be fair.

    Only the first `kept_share` of the scene counts, mirrored out to the frame as a file's tail is.
    """
    labels = {name: np.nan if name in scene.doubtful else 0.0 for name in (*classes, *VESSEL_KINDS)}
    marks = {name: np.zeros(shape) for name, shape in MARK_SHAPES.items()}
    if scene.vessel_db.max() > -200:
        labels[ENGINE] = 1 if (scene.vessel_db - loss_db).max() >= FAINT_ENGINE_DB else np.nan
    for event in scene.events:
        ratio, faint = scene.unmasked(event, loss_db), 10 ** (event.measure.faint_db / 10)
        n_times = ratio.shape[1]
        n_kept = round(kept_share * n_times)
        unmirrored = event.measure.read(ratio * (np.arange(n_times) < n_kept))
        ratio = np.pad(ratio[:, :n_kept], ((0, 0), (0, n_times - n_kept)), "symmetric")
        # One click that is mirrored is still one click.
        rank = event.measure.rank
        if min(event.measure.read(ratio)[-rank], unmirrored[-math.ceil(2 * rank / 3)]) >= faint:
            labels[event.name] = 1
        elif labels[event.name] != 1:
            labels[event.name] = np.nan
        if event.name in marks:
            peaks = _peaks(ratio, *MARK_SHAPES[event.name])
            marks[event.name][peaks > max(0.7 * faint, peaks.max() / 300)] = 1
    kinds = [labels[name] for name in VESSEL_KINDS]
    labels["vessel"] = 1 if 1 in kinds else sum(kinds)
    unmarked = set()
    if (verdicts := scene.clip_verdicts) is not None:
        unmarked = {name for name in labels if verdicts.get(name) != 0}
        for name in unmarked:
            # Where the clip leaves a class open, a simulated sound of it does not count either. Such scenes would
            # only ever be examples for the class, and a network would learn that the clip's own sounds belong to it.
            whole = kept_share == 1 or name == "vessel"
            labels[name] = 1 if verdicts.get(name) == 1 and (whole or labels[name] == 1) else np.nan
    for name in marks:
        if np.isnan(labels[name]) or name in unmarked:
            marks[name][marks[name] == 0] = np.nan
    return np.array(list(labels.values()), float), marks


def _peaks(ratio: Float32s, n_rows: int, n_columns: int) -> Float32s:
    if n_rows > 1:  # a narrow recording lacks the top bands
        ratio = np.pad(ratio, ((0, 8 * n_rows - len(ratio)), (0, 0)))
    rows = ratio.reshape(n_rows, -1, ratio.shape[1]).max(axis=1)
    return np.asarray(rows.reshape(n_rows, n_columns, -1).max(axis=2))
