"""Search by files, arrays, rows and recordings, with what the API offers: frames by name, and one clip a request."""

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import soundfile
from numpy.typing import ArrayLike

from seasift.client.audio import Row, cells_of
from seasift.client.backend import Backend, Parameters
from seasift.client.parameters import as_parameters, checked_id, plain
from seasift.core.errors import InvalidInputError
from seasift.exports.arrow_schema import arrow_schema
from seasift.exports.columns import column_types
from seasift.schemas.search import MAX_CLIP_BYTES, MAX_EXAMPLES, MatchView, name_of_frame, read_frame_name
from seasift.schemas.views import dump

Example: TypeAlias = str | os.PathLike[str] | int | tuple[ArrayLike, int] | Row
Examples: TypeAlias = Example | list[Example]


def search_table(
    backend: Backend, like: Examples, unlike: Examples | None, offset_s: float | None, filters: Parameters
) -> pa.Table:
    wanted, unwanted = _listed(like), _listed(unlike)
    if not 1 <= len(wanted) <= MAX_EXAMPLES or len(unwanted) > MAX_EXAMPLES:
        raise InvalidInputError(f"Give 1 to {MAX_EXAMPLES} examples as `like`, and at most as many as `unlike`.")
    if offset_s is not None and len(wanted) > 1:
        raise InvalidInputError("offset_s goes with one example in `like`. For several, give rows or short clips.")
    notes: list[str] = []

    def name_of(example: str | bytes) -> str:
        if isinstance(example, str):
            return example
        coded = backend.search(filters | {"limit": "1"}, example)
        notes.extend(coded.examples[0].notes)
        assert coded.token
        return coded.token

    first = _frame_or_clip(backend, wanted[0], offset_s, filters)
    clip, names = (first, []) if isinstance(first, bytes) else (None, [first])
    names += [name_of(_frame_or_clip(backend, each, None, filters)) for each in wanted[1:]]
    against = [name_of(_frame_or_clip(backend, each, None, filters)) for each in unwanted]
    examples = {"like": names or None, "unlike": against or None, "offset_s": None if clip is None else offset_s}
    found = backend.search(filters | as_parameters(examples), clip)
    described = {"query": filters, "examples": [each.model_dump(mode="json") for each in found.examples]}
    schema = arrow_schema(column_types(MatchView, None), described | {"notes": [*found.notes, *notes]})
    return pa.Table.from_pylist([dump(each) | {"channel": str(each.channel)} for each in found.items], schema)


def _listed(examples: Examples | None) -> list[Any]:
    if isinstance(examples, pa.Table):
        return list(examples.slice(0, MAX_EXAMPLES + 1).to_pylist())
    return [] if examples is None else examples if isinstance(examples, list) else [examples]


def _frame_or_clip(backend: Backend, given: Any, offset_s: float | None, filters: Parameters) -> str | bytes:
    """Return an example as the name of a stored frame, or as the bytes of an audio file."""
    example = plain(given)
    if isinstance(example, tuple | np.ndarray):
        return _as_wav(example)
    if isinstance(example, str | os.PathLike):
        path = Path(example).expanduser()
        if path.is_file():
            _check_size(path.stat().st_size)
            return path.read_bytes()
        name = os.fspath(example)
        recording, own_offset_s = read_frame_name(name) or (_recording_called(backend, name, filters), None)
    elif isinstance(example, int):
        recording, own_offset_s = example, None
    else:
        recording, own_offset_s = cells_of(example, "recording", "offset_s")
    return name_of_frame(checked_id(recording, "recording"), own_offset_s if offset_s is None else offset_s)


def _recording_called(backend: Backend, name: str, filters: Mapping[str, Any]) -> int:
    """Those of the searched sites come first."""
    searched = {key: filters[key] for key in ("site", "deployment") if key in filters}
    for scope in (searched, {}):
        try:
            ids = backend.table("recordings", scope | as_parameters({"file": name}))["id"].to_pylist()
        except InvalidInputError:  # no such file there
            continue
        if len(ids) > 1:
            raise InvalidInputError(f"Several recordings are called {name}. Give the id of one: {ids[:5]}.")
        if ids:
            return int(ids[0])
    raise InvalidInputError(f"{name} is neither a file here nor the name of an analysed recording.")


def _as_wav(audio: Any) -> bytes:
    if not (isinstance(audio, tuple) and len(audio) == 2 and isinstance(plain(audio[1]), int | float)):
        raise InvalidInputError("Give an array with its sample rate, as (samples, rate_hz). Several go in a list.")
    samples, rate_hz = np.asarray(audio[0]), audio[1]
    if samples.dtype.kind == "i" and samples.dtype.itemsize <= 4:  # as scipy reads a WAV
        samples = samples / 2.0 ** (8 * samples.dtype.itemsize - 1)
    if samples.dtype.kind != "f" or samples.ndim != 1 or not 1 <= rate_hz < 2**31:
        raise InvalidInputError("Give one channel of float, int16 or int32 samples, and its rate in Hz.")
    _check_size(4 * len(samples) + 1024)
    wav = io.BytesIO()
    soundfile.write(wav, samples.astype(np.float32), round(rate_hz), "FLOAT", format="WAV")
    return wav.getvalue()


def _check_size(size_bytes: int) -> None:
    if size_bytes > MAX_CLIP_BYTES:
        raise InvalidInputError(
            f"An example may have {MAX_CLIP_BYTES // 2**20} MiB. Give a few seconds of it as (samples, rate_hz), or "
            "if it has been analysed, its recording's id with offset_s."
        )
