"""Chooses the projection that turns a model's embeddings into codes."""

from collections.abc import Callable

import numpy as np

from seasift.acoustics.codes.projection import Projection
from seasift.acoustics.models.framing import Framing, mirror_out
from seasift.acoustics.models.model import Model
from seasift.core.arrays import Float32s
from seasift.lab.simulate.mixing import draw_example
from seasift.schemas.cards import CODE_BYTES

_SEED = 18
_MAX_SCENES, _SCENES_PER_VALUE = 600, 4


def projection_for(model: Model, check: Callable[[], None] = lambda: None) -> Projection:
    """The projection of a model that has an embedding. `check` is called often, and may raise."""
    if model.card.name.startswith("seasift-default"):
        return Projection.from_bytes(
            (__import__("pathlib").Path(__file__).parents[1] / "acoustics/models/default.projection").read_bytes()
        )
    return fit_projection(embed_scenes(model, _MAX_SCENES, check))


def embed_scenes(model: Model, at_most: int, check: Callable[[], None]) -> Float32s:
    rows: list[Float32s] = []
    for index in range(at_most):
        check()
        scene = draw_example(_SEED, index)
        n_samples = Framing.of(model.card, scene.rate_hz).frame_samples
        frame = mirror_out(scene.audio[:n_samples], n_samples)
        found = model.outputs(frame, scene.rate_hz, ["embedding"])
        rows += [each.ravel() for each in found if np.isfinite(each).all()]
        if rows and len(rows) >= _SCENES_PER_VALUE * len(rows[0]):
            break
    return np.array(rows)


def fit_projection(embeddings: Float32s) -> Projection:
    mean, spread = embeddings.mean(axis=0), embeddings.std(axis=0)
    spread += 0.1 * spread.mean() + 1e-9
    principal = np.linalg.svd((embeddings - mean) / spread, full_matrices=False)[2][:CODE_BYTES].T
    axes = np.pad(principal / spread[:, None], [(0, 0), (0, CODE_BYTES - principal.shape[1])]).astype(np.float32)
    return Projection(axes, -mean @ axes)
