"""Chooses the projection that turns a model's embeddings into codes.

Its axes are those along which different sounds differ most, against how much one sound differs from sea to sea.
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy  # its parts load on first use

from seasift.acoustics.codes.projection import Projection
from seasift.acoustics.codes.trial import embed_check_signal
from seasift.acoustics.models.files import default_model_bytes, default_projection_bytes, default_sha256
from seasift.acoustics.models.framing import Framing, mirror_out
from seasift.acoustics.models.model import Model
from seasift.core.arrays import Float32s, Integers
from seasift.lab.simulate.renditions import Counts, Rendition, renditions
from seasift.schemas.cards import CODE_BYTES

_SOUNDS = (
    40,
    1000,
)  # the fewest and most for another model: one for every two values of its embedding
_LIKE_DEFAULT = 0.95  # the correlation of embeddings that further training of the default's weights stays over
_KIND_SHARE = 0.3  # of the scatter that is held down: that within a kind, beside that of one sound
_KNOWN_WEIGHT = 3  # of a sound of some kind, against an invented one
_RIDGE = 1
_MAX_AXES = 2048  # a longer embedding is first cut to its principal axes


class Embedded(NamedTuple):
    """A row for each rendition."""

    embeddings: Float32s
    sounds: Integers
    kinds: list[str]


def projection_for(model: Model, check: Callable[[], None] = lambda: None) -> Projection:
    """The projection of a model that has an embedding. `check` is called often, and may raise."""
    if model.sha256 == default_sha256():
        return Projection.from_bytes(default_projection_bytes())
    own, default = np.asarray(embed_check_signal(model)), _default_on_check_signal()
    if own.shape == default.shape and np.corrcoef(own.ravel(), default.ravel())[0, 1] > _LIKE_DEFAULT:
        return Projection.from_bytes(default_projection_bytes())  # which has learned from far more sounds
    n_sounds = int(np.clip(own.shape[-1] // 2, *_SOUNDS))
    return fit_projection(embed(model, renditions(Counts(n_sounds // 4, n_sounds // 2, n_sounds // 2)), check))


def embed(model: Model, sounds: Iterable[Rendition], check: Callable[[], None] = lambda: None) -> Embedded:
    rows = []
    for each in sounds:
        check()
        n_samples = Framing.of(model.card, each.rate_hz).frame_samples
        middle = each.audio[max(0, len(each.audio) - n_samples) // 2 :][:n_samples]
        found = model.outputs(mirror_out(middle, n_samples), each.rate_hz, ["embedding"])
        rows += [(values.ravel(), each.sound, each.kind) for values in found if np.isfinite(values).all()]
    embeddings, numbers, kinds = zip(*rows, strict=True)
    return Embedded(np.array(embeddings), np.array(numbers), list(kinds))


def fit_projection(embedded: Embedded) -> Projection:
    """Linear discriminant analysis, in which each sound is a class."""
    mean, spread = embedded.embeddings.mean(axis=0), embedded.embeddings.std(axis=0)
    spread += 0.05 * np.median(spread) + 0.002 * spread.mean() + 1e-12  # a value that is still here may move elsewhere
    points, basis = (embedded.embeddings - mean) / spread, None
    if len(mean) > _MAX_AXES:
        basis = np.linalg.svd(points, full_matrices=False)[2][:_MAX_AXES].T
        points = points @ basis
    weights = np.sqrt([_KNOWN_WEIGHT if kind else 1 for kind in embedded.kinds], dtype=np.float32)[:, np.newaxis]

    def scatter(groups: Iterable[object]) -> Float32s:
        _, rows, sizes = np.unique(np.array(list(groups)), return_inverse=True, return_counts=True)
        sums = np.zeros((len(sizes), points.shape[1]), np.float32)
        np.add.at(sums, rows, points)
        offsets = weights * (points - (sums / sizes[:, np.newaxis].astype(np.float32))[rows])
        return np.asarray(offsets.T @ offsets)

    kinds = (kind or str(sound) for kind, sound in zip(embedded.kinds, embedded.sounds, strict=True))
    within = (1 - _KIND_SHARE) * scatter(embedded.sounds) + _KIND_SHARE * scatter(kinds)
    within += (_RIDGE * within.diagonal().mean() + 1e-6) * np.eye(n_values := len(within), dtype=np.float32)
    best = max(0, n_values - CODE_BYTES), n_values - 1
    axes = scipy.linalg.eigh(scatter([0] * len(points)), within, subset_by_index=best)[1][:, ::-1]
    axes = (axes if basis is None else basis @ axes) / spread[:, np.newaxis]
    axes = np.pad(axes, [(0, 0), (0, CODE_BYTES - axes.shape[1])]).astype(np.float32)
    return Projection(axes, -mean @ axes)


@cache
def _default_on_check_signal() -> Float32s:
    return np.asarray(embed_check_signal(Model.open_unchecked(default_model_bytes())))
