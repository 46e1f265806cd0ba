"""Opens a model file, checks that it still gives its own answers, and runs it on one thread."""

import hashlib
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from pydantic import ValidationError

from seasift.acoustics.frontends import relative
from seasift.acoustics.frontends.frame import Frame
from seasift.acoustics.frontends.registry import FrontEnd, front_end_for
from seasift.acoustics.models.check_signal import check_frames
from seasift.acoustics.models.framing import Framing
from seasift.acoustics.models.runtime import InferenceError, open_session
from seasift.core.arrays import Float32s
from seasift.core.errors import InvalidInputError
from seasift.core.fields import explain_faults
from seasift.core.settings import CPU
from seasift.schemas.cards import CARD_KEY, LEARNED_KEY, Card

CHECK_TOLERANCE = 0.01  # far above what another processor's rounding does to a score
GPU_BATCH = 32
# The default model's steps are small, so much of their time goes in beginning them. On a processor, other models
# take one frame at a time: their steps are long, and their arrays may be large.
DEFAULT_MODEL_BATCH = 8
_UNWATCHED = nullcontext()


@dataclass(frozen=True, eq=False)
class Model:
    """An ONNX graph with the front end that its card names."""

    sha256: str
    card: Card
    front_end: FrontEnd
    session: Any
    batch: int  # frames that go through the graph together
    gain_db: float = 0
    while_running: AbstractContextManager[None] = _UNWATCHED  # entered for each pass through the graph

    @classmethod
    def load(cls, data: bytes, provider: str = CPU) -> Self:
        model = cls.open_unchecked(data, provider)
        found, stored = model.score_check_signal(), model.card.check_scores
        if len(found) != len(stored) or not np.allclose(found, stored, rtol=0, atol=CHECK_TOLERANCE):
            raise InvalidInputError(
                f"The model {model.card.name!r} does not give the scores that it carries for the test signal. "
                "Use the version of Seasift that made it, or train it again."
            )
        return model

    @classmethod
    def open_unchecked(cls, data: bytes, provider: str = CPU) -> Self:
        """Open a model file that is still being made, and has no check scores yet."""
        session = open_session(data, provider)
        # Freeing one large block makes glibc keep smaller ones for reuse. Otherwise each frame's arrays are
        # fresh pages from the kernel, which costs a third more time.
        np.empty(24 * 2**20, np.uint8)
        card = _read_card(session.get_modelmeta().custom_metadata_map)
        return cls(
            hashlib.sha256(data).hexdigest(), card, front_end_for(card), session, _batch(session, card, provider)
        )

    def with_gain(self, gain_db: float) -> Self:
        """The same model with a gain before it. One that is not gain sensitive takes none."""
        gain_db = gain_db if self.card.gain_sensitive else 0
        return self if gain_db == self.gain_db else replace(self, gain_db=gain_db)

    @property
    def learned_from(self) -> set[str]:
        """The fingerprints of the recordings that it learned from."""
        return set(self.session.get_modelmeta().custom_metadata_map.get(LEARNED_KEY, "").split())

    def run(self, samples: Float32s, rate_hz: int, output: str = "scores") -> Float32s:
        """The `scores` (n_classes,) or the `embedding` of one whole frame of finite samples. NaN is no effort."""
        found = self.outputs(samples, rate_hz, [output])
        return found[0] if found else np.full(len(self.card.classes), np.nan, np.float32)

    def outputs(self, samples: Float32s, rate_hz: int, names: list[str]) -> list[Float32s]:
        """Several outputs for one such frame; none if the front end cannot use it."""
        return list(self.infer([Frame.intact(samples, rate_hz)], names)[0].values())

    def infer(self, frames: Sequence[Frame], names: list[str]) -> list[dict[str, Float32s]]:
        """Each frame's outputs by name, from one run of the graph; none for a frame that the front end cannot use."""
        found: list[dict[str, Float32s]] = [{} for _ in frames]
        usable, inputs = self.front_end([self._amplified(frame) for frame in frames])
        if usable:
            for name, values in zip(names, self._run_graph(names, inputs), strict=True):
                for position, row in enumerate(usable):
                    found[row][name] = np.asarray(values[position], np.float32)
        return found

    def _run_graph(self, names: list[str], inputs: dict[str, Float32s]) -> Any:
        try:
            with self.while_running:
                return self.session.run(names, inputs)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            cause = " ".join(str(error).split()) or type(error).__name__
            raise InferenceError(f"ONNX Runtime could not run the model {self.card.name!r}: {cause}") from error

    def _amplified(self, frame: Frame) -> Frame:
        if not self.gain_db:
            return frame
        return Frame.intact(frame.usable_samples * np.float32(10 ** (self.gain_db / 20)), frame.rate_hz)

    def score_check_signal(self) -> tuple[float, ...]:
        card = self.card
        frames = check_frames(Framing.of(card, card.rate_hz).frame_samples, card.rate_hz)
        try:
            scores = np.stack([self.run(frame, card.rate_hz) for frame in frames])
        except Exception as error:  # a foreign graph's outputs can be anything
            cause = error.__cause__ or error
            raise InvalidInputError(f"The model {card.name!r} fails on the test signal: {cause}") from error
        if scores.shape[1:] != (len(card.classes),) or not ((scores >= 0) & (scores <= 1)).all():
            raise InvalidInputError(
                f"The model {card.name!r} must give one score from 0 to 1 for each of its {len(card.classes)} classes; "
                f"it gives {scores[0].size}, from {scores.min():.3g} to {scores.max():.3g}."
            )
        return tuple(scores.ravel().tolist())


def _batch(session: Any, card: Card, provider: str) -> int:
    if any(isinstance(each.shape[0], int) for each in session.get_inputs() if each.shape):
        return 1
    if provider != CPU:
        return GPU_BATCH
    return DEFAULT_MODEL_BATCH if card.front_end.name == relative.NAME else 1


def _read_card(metadata: dict[str, str]) -> Card:
    if CARD_KEY not in metadata:
        raise InvalidInputError(
            f"The model has no {CARD_KEY!r} metadata to name its front end and classes. "
            "Use a file that `seasift train` wrote."
        )
    try:
        return Card.model_validate_json(metadata[CARD_KEY])
    except ValidationError as error:
        raise InvalidInputError(f"The model's card is not valid: {explain_faults(error.errors())}.") from error
