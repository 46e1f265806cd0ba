"""Turns a model's embeddings into codes, and compares codes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from seasift.core.arrays import Codes, Float32s, Mask
from seasift.schemas.cards import CODE_BYTES

MAX_MAGNITUDE = 1e12  # of an embedding's values; much more would overflow float32 when squared and summed
CODE_LENGTH = 127  # of every code as a vector, but for rounding; so a product of two codes is their cosine


@dataclass(frozen=True, eq=False)
class Projection:
    """A code is the direction of `embedding @ axes + shift`."""

    axes: Float32s  # (embedding, CODE_BYTES)
    shift: Float32s

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        rows = np.frombuffer(data, "<f4").reshape(-1, CODE_BYTES)
        return cls(rows[:-1], rows[-1])

    def to_bytes(self) -> bytes:
        return np.vstack([self.axes, self.shift]).astype("<f4").tobytes()

    def encode(self, embeddings: Float32s) -> Codes:
        """One code for each row of finite embeddings."""
        points = embeddings.reshape(len(embeddings), len(self.axes)) @ self.axes + self.shift
        lengths = np.linalg.norm(points, axis=1, keepdims=True) + np.float32(1e-12)
        return np.asarray(np.rint(points * (CODE_LENGTH / lengths)), np.int8)


def has_code(codes: Codes) -> Mask:
    """A frame in which nothing could be heard is stored as zeros."""
    return np.asarray(codes.any(axis=1))


def similarities(codes: Codes, examples: Codes) -> Float32s:
    """(codes, examples) cosines, which rounding can take about 0.02 past -1 or 1."""
    directions = examples.astype(np.float32)
    directions /= CODE_LENGTH * np.linalg.norm(directions, axis=1, keepdims=True)
    return np.asarray(codes.astype(np.float32) @ directions.T)
