"""Turns a graph from elsewhere that takes a waveform, such as an OpenSoundscape export, into a model file."""

import json
import re
import unicodedata

import onnx
from pydantic import ValidationError

from seasift.acoustics.models.foreign_input import waveform_input
from seasift.acoustics.models.foreign_scores import add_scores
from seasift.acoustics.models.stamp import with_card
from seasift.core.errors import InvalidInputError
from seasift.core.fields import explain_faults
from seasift.schemas.cards import MAX_CLASSES, MAX_FRAME_S, MIN_FRAME_S, Card, ClassCard, FrontEndCard
from seasift.schemas.model_description import Description


def adopt(model: onnx.ModelProto, given: Description) -> bytes:
    metadata = {each.key: each.value for each in model.metadata_props}
    try:
        rate_hz = given.rate_hz or round(float(metadata.get("sample_rate", 0)))
        frame_s = given.frame_s or float(metadata.get("sample_duration", 0))
        stated = [str(name) for name in json.loads(metadata.get("classes", "[]"))]
    except (ValueError, TypeError, OverflowError) as error:
        raise InvalidInputError(f"The model's metadata cannot be read: {error}.") from None
    waveform = waveform_input(model.graph)
    if not (rate_hz > 0 and (given.classes or stated)):
        raise InvalidInputError(
            "The model has no Seasift card, and does not state its sample rate and classes. Store it with "
            "`seasift models add FILE --rate-hz RATE --class NAME,NAME`, then give --model its name, not its file."
        )
    names, columns = _classes(given, stated)
    n_samples = _frame_samples(waveform.n_samples, frame_s, rate_hz)
    waveform = waveform._replace(n_samples=n_samples)
    exclusive = add_scores(
        model,
        waveform,
        rate_hz,
        given.model_copy(update={"classes": names, "columns": columns}),
        is_opensoundscape="sample_duration" in metadata,
    )
    rules = {"threshold": given.threshold or 0.5, "min_rate_hz": given.min_rate_hz or int(0.9 * rate_hz)}
    parameters = {"input": waveform.name, "shape": waveform.shape}
    try:
        card = Card(
            name=given.name or "imported",
            description="Made outside Seasift. It takes a waveform.",
            front_end=FrontEndCard.model_validate({"name": "waveform", "version": 1, "parameters": parameters}),
            rate_hz=rate_hz,
            frame_s=n_samples / rate_hz,
            hop_s=given.hop_s or n_samples / rate_hz,
            exclusive=exclusive,
            gain_sensitive=True,
            classes=tuple(ClassCard.model_validate({"name": each} | rules) for each in names),
        )
    except ValidationError as error:
        raise InvalidInputError(f"The model cannot be used so: {explain_faults(error.errors())}.") from None
    return with_card(model.SerializeToString(), card)


def _frame_samples(fixed_samples: int, frame_s: float, rate_hz: int) -> int:
    """The length of a frame. `fixed_samples` is 0 if the graph leaves it open, and `frame_s` is 0 if nobody says."""
    if not (fixed_samples or frame_s > 0):
        raise InvalidInputError("The model takes a waveform of any length. Give the length of a frame: --frame-s.")
    n_samples = fixed_samples or round(frame_s * rate_hz)
    if frame_s and abs(frame_s * rate_hz - n_samples) > 1:
        raise InvalidInputError(f"The model takes {n_samples:,} samples, which is not {frame_s:g} s at {rate_hz} Hz.")
    if not MIN_FRAME_S <= n_samples / rate_hz <= MAX_FRAME_S:
        raise InvalidInputError(
            f"The model takes {n_samples:,} values, which at {rate_hz} Hz is {n_samples / rate_hz:.3g} s. A frame must "
            f"last {MIN_FRAME_S:g} to {MAX_FRAME_S:g} s. Check the rate, and that the model takes a waveform."
        )
    return n_samples


def _classes(given: Description, stated: list[str]) -> tuple[list[str], list[int]]:
    """The classes' names, and the places of their scores from 1. No places means all the scores, in order."""
    names, own, columns = [_class_name(each) for each in given.classes], list(map(_class_name, stated)), given.columns
    if columns and not names:
        if max(columns) > len(own):
            raise InvalidInputError(f"The model states {len(own):,} classes, so it has no column {max(columns):,}.")
        names = [own[column - 1] for column in columns]
    elif columns and len(columns) != len(names):
        raise InvalidInputError(f"Give one --class for each --column: there are {len(names)} and {len(columns)}.")
    elif not columns and names != own and all(own.count(name) == 1 for name in names):
        columns = [own.index(name) + 1 for name in names]
    elif not columns and (moved := [name for at, name in enumerate(names) if name in own and own.index(name) != at]):
        raise InvalidInputError(
            f"The model's own {moved[0]!r} is its column {own.index(moved[0]) + 1}. Give only names that it states, "
            "or say with --column which score each name means."
        )
    names = names or own
    if len(names) > MAX_CLASSES:
        raise InvalidInputError(
            f"The model has {len(names):,} classes; the limit is {MAX_CLASSES}. Choose some with --column and --class."
        )
    if names.count(_class_name("")) > 1:
        raise InvalidInputError("Class names need Latin letters or digits. Give others, in order, with --class.")
    return names, columns


def _class_name(name: str) -> str:
    """`Tursiops truncatus` becomes `tursiops_truncatus`, and `0` becomes `class_0`."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    plain = re.sub(r"[^a-z0-9-]+", "_", plain).strip("_-")
    return (plain if plain[:1].isalpha() else f"class_{plain}")[:40]
