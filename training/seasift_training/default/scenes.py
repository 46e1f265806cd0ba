"""Simulates the training scenes on every core and keeps their views on disk, a byte a value."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from seasift.acoustics.frontends import relative
from seasift.core.arrays import Float32s
from seasift.lab.evaluation.parallel import map_on_cores
from seasift.lab.simulate.mixing import SOURCE_NAMES, draw_example
from seasift_training.default import real_sounds

SCENE_BYTES = sum(math.prod(shape) for shape in relative.SHAPES.values())
_CHUNK = 25


@dataclass(frozen=True)
class Scenes:
    packed: NDArray[np.uint8]  # (n_scenes, the views flattened and joined)
    labels: Float32s  # (n_scenes, the classes, SOURCE_NAMES, VESSEL_KINDS and the marks); NaN is unknown

    def split(self, n: int) -> tuple["Scenes", "Scenes"]:
        return Scenes(self.packed[:n], self.labels[:n]), Scenes(self.packed[n:], self.labels[n:])


def simulate_scenes(
    path: Path, real: Path, *, n: int, seed: int, workers: int, advance: Callable[[int], None]
) -> Scenes:
    """`real` is where `real_sounds.store` has put the real clips."""
    packed = np.lib.format.open_memmap(path, "w+", np.uint8, (n, SCENE_BYTES))
    chunks = [(path, real, seed, range(first, min(first + _CHUNK, n))) for first in range(0, n, _CHUNK)]
    labels = []
    for chunk_labels in map_on_cores(_simulate_chunk, chunks, workers):
        labels.append(chunk_labels)
        advance(len(chunk_labels))
    return Scenes(packed, np.concatenate(labels))


def _simulate_chunk(path: Path, real: Path, seed: int, indices: range) -> Float32s:
    packed = np.load(path, mmap_mode="r+")
    labels = []
    for index in indices:
        example = draw_example(seed, index, real=real_sounds.load(real))
        views = relative.views(example.audio, example.rate_hz)
        packed[index] = np.concatenate([views[name].ravel() for name in relative.SHAPES]) * 255 + 0.5
        unlisted = np.nan if example.has_real_clip else 0  # a real clip may hold any of them
        sources = (1 if name in example.sources else unlisted for name in SOURCE_NAMES)
        labels.append([*example.labels, *sources, *example.vessel_kinds, *example.marks])
    return np.array(labels, np.float32)
