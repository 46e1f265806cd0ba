"""Finds the front end that a model's card names."""

from collections.abc import Callable
from typing import Any

from seasift.acoustics.frontends import contour, relative, waveform, whistle, white
from seasift.acoustics.frontends.frame import Frame
from seasift.core.arrays import Float32s
from seasift.core.errors import InvalidInputError
from seasift.schemas.cards import Card

# The graph's inputs by name, without a batch axis. None is a frame that it cannot use, which is no effort.
Inputs = dict[str, Float32s] | None
FrontEnd = Callable[[Frame], Inputs]


def _from_samples(front_end: Callable[..., Inputs], **options: Any) -> FrontEnd:
    return lambda frame: front_end(frame.usable_samples, frame.rate_hz, **options)


def _whistle(card: Card) -> FrontEnd:
    response = {name: card.front_end.parameters.get(name, ()) for name in ("response_hz", "response_db")}
    return _from_samples(whistle.image, **response)


def _waveform(card: Card) -> FrontEnd:
    given: dict[str, Any] = card.front_end.parameters
    shape = tuple(map(int, given["shape"]))
    return _from_samples(waveform.samples, name=given["input"], shape=shape, model_rate_hz=card.rate_hz)


_BUILDERS: dict[tuple[str, int], Callable[[Card], FrontEnd]] = {
    ("relative", 1): relative.build,
    ("relative", 2): relative.build,
    ("stacked", 1): lambda _: _from_samples(white.stacked),
    ("standard", 1): lambda _: _from_samples(white.standard),
    ("whistle", 1): _whistle,
    ("contour", 1): lambda _: _from_samples(contour.measure),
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
