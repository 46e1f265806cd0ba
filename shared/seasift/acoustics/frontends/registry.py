"""Finds the front end that a model's card names."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from seasift.acoustics.frontends import contour, relative, waveform, whistle, white
from seasift.acoustics.frontends.frame import Batch, Frame
from seasift.core.arrays import Float32s
from seasift.core.errors import InvalidInputError
from seasift.schemas.cards import Card

FrontEnd = Callable[[Sequence[Frame]], Batch]  # the frames have one sample rate


def frame_by_frame(inputs_of: Callable[..., dict[str, Float32s] | None], **options: Any) -> FrontEnd:
    """From a function of one frame's samples and rate, which gives its inputs by name, or None if it cannot use it."""

    def front_end(frames: Sequence[Frame]) -> Batch:
        found = [inputs_of(frame.usable_samples, frame.rate_hz, **options) for frame in frames]
        usable = {row: inputs for row, inputs in enumerate(found) if inputs}
        names = next(iter(usable.values()), {})
        return Batch(list(usable), {name: _stacked([each[name] for each in usable.values()]) for name in names})

    return front_end


def _stacked(arrays: list[Float32s]) -> Float32s:
    return arrays[0][np.newaxis] if len(arrays) == 1 else np.stack(arrays)  # a single one is not copied


def _whistle(card: Card) -> FrontEnd:
    response = {name: card.front_end.parameters.get(name, ()) for name in ("response_hz", "response_db")}
    return frame_by_frame(whistle.image, **response)


def _waveform(card: Card) -> FrontEnd:
    given: dict[str, Any] = card.front_end.parameters
    shape = tuple(map(int, given["shape"]))
    return frame_by_frame(waveform.samples, name=given["input"], shape=shape, model_rate_hz=card.rate_hz)


_BUILDERS: dict[tuple[str, int], Callable[[Card], FrontEnd]] = {
    ("relative", 1): relative.build,
    ("relative", 2): relative.build,
    ("stacked", 1): lambda _: frame_by_frame(white.stacked),
    ("standard", 1): lambda _: frame_by_frame(white.standard),
    ("whistle", 1): _whistle,
    ("contour", 1): lambda _: frame_by_frame(contour.measure),
    ("waveform", 1): _waveform,
}


def front_end_for(card: Card) -> FrontEnd:
    wanted = card.front_end.name, card.front_end.version
    if wanted not in _BUILDERS:
        known = ", ".join(f"{name} version {version}" for name, version in _BUILDERS)
        raise InvalidInputError(
            f"The model needs the front end {wanted[0]!r} version {wanted[1]}; this Seasift has {known}."
        )
    try:
        return _BUILDERS[wanted](card)
    except (KeyError, TypeError, ValueError) as error:
        raise InvalidInputError(f"The card's parameters do not suit the front end {wanted[0]!r}: {error}.") from None
