"""A labelled recording: what is known of its file, what its labels say, and its samples."""

import hashlib
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np

from seasift.acoustics.audio.decoding import read_blocks
from seasift.acoustics.audio.header import parse_header, read_file_header
from seasift.acoustics.audio.identity import PLAIN, identify
from seasift.acoustics.audio.layout import FileBytes
from seasift.acoustics.models.framing import MIN_TAIL_S
from seasift.core.arrays import Float32s
from seasift.core.errors import BadFileError, InvalidInputError
from seasift.inputs.archive.names import UnclearZoneError, read_name
from seasift.inputs.labels.marks import Extent, Mark
from seasift.schemas.cards import AUDIO_MARK

_SAMPLED_BYTES = 2**16
_OVERHANG_S = 0.5  # a box that is drawn a little past the edge


@dataclass(frozen=True, eq=False)
class LabelledRecording:
    path: Path
    channel: int
    rate_hz: int
    n_samples: int
    day: date | None
    fingerprint: str
    marks: Sequence[Mark]  # by class, and within the recording
    columns: Mapping[str, str]  # the cells on which all its rows agree
    gain_db: float = 0

    @classmethod
    def of(cls, path: Path, marks: Sequence[Mark], channel: int) -> Self:
        try:
            header = read_file_header(path)
            if channel > header.channels:
                raise BadFileError(f"it has no channel {channel}")
            if header.duration_s is None:
                n_samples = sum(map(len, read_blocks(path, channel)))
            else:
                n_samples = round(header.duration_s * header.rate_hz)
        except BadFileError as error:
            origin = f"{marks[0].origin}: " if marks else ""
            raise InvalidInputError(f"{origin}{path.name} cannot be read: {error}.") from error
        day = header.start.date() if header.start else _day_by_name(path)
        inside = [_clipped_to_recording(mark, n_samples / header.rate_hz, channel) for mark in marks]
        agreed = dict(set.intersection(*(set(mark.columns.items()) for mark in marks))) if marks else {}
        return cls(path, channel, header.rate_hz, n_samples, day, fingerprint_of_file(path), inside, agreed)

    def is_among(self, learned_from: Collection[str]) -> bool:
        """Whether a model learned from it."""
        if self.fingerprint in learned_from:
            return True
        return any(each.startswith(AUDIO_MARK) for each in learned_from) and self._audio_mark in learned_from

    @property
    def lasting_mark(self) -> str:
        """What a copy shares with it, also one that is retagged or compressed if its samples are its own."""
        return self.fingerprint if self._audio_mark.startswith(AUDIO_MARK + PLAIN) else self._audio_mark

    @cached_property
    def _audio_mark(self) -> str:
        with self.path.open("rb") as stream:
            file = FileBytes.of_stream(stream, self.path.stat().st_size)
            return AUDIO_MARK + (identify(file, parse_header(file))[0] or PLAIN)

    def read(self, spans: Sequence[tuple[int, int]]) -> Iterator[Float32s]:
        """The samples of each span, in order of start: one pass, holding no more than a span and a block."""
        buffer, first = np.empty(0, np.float32), 0
        try:
            blocks = read_blocks(self.path, self.channel)
            for start, end in spans:
                while first + len(buffer) < end:
                    if (block := next(blocks, None)) is None:
                        raise BadFileError(f"it is cut or damaged at {(first + len(buffer)) / self.rate_hz:g} s")
                    passed = min(max(0, start - first), len(buffer))
                    buffer, first = np.concatenate([buffer[passed:], block]), first + passed
                yield buffer[start - first : end - first]
        except BadFileError as error:
            raise InvalidInputError(f"{self.path} cannot be read: {error}.") from error


def fingerprint(stream: BinaryIO, size_bytes: int) -> str:
    """A short digest of a file, the same for a copy under any name."""
    parts = []
    for offset in (0, size_bytes // 2):
        stream.seek(offset)
        parts.append(stream.read(_SAMPLED_BYTES))
    return hashlib.sha256(b"%d:%s" % (size_bytes, b"".join(parts))).hexdigest()[:16]


def fingerprint_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return fingerprint(file, path.stat().st_size)


def _day_by_name(path: Path) -> date | None:
    try:
        return read_name(path.name).date()
    except UnclearZoneError as error:
        return error.stamp.date()  # the day as written, whatever its zone
    except BadFileError:
        return None


def _clipped_to_recording(mark: Mark, duration_s: float, channel: int) -> Mark:
    if channel and mark.channel not in {None, channel}:
        raise InvalidInputError(
            f"{mark.origin} is for channel {mark.channel}, but channel {channel} is read. "
            f"Give --channel {mark.channel} if all the labels are for it, or else --channel mean."
        )
    needed_s = min(MIN_TAIL_S, mark.end_s - mark.start_s) if mark.extent == Extent.INTERVAL else 0
    if mark.start_s + needed_s > duration_s + 1e-3:
        raise InvalidInputError(
            f"{mark.origin}: {mark.path.name} ends at {duration_s:g} s, "
            f"too soon for a label that starts at {mark.start_s:g} s."
        )
    if mark.extent == Extent.SOUND and duration_s + _OVERHANG_S < mark.end_s < math.inf:
        raise InvalidInputError(
            f"{mark.origin}: {mark.path.name} ends at {duration_s:g} s, before its label does at {mark.end_s:g} s. "
            "If the sound goes on in the next file, label it there too; in Raven, add the measurement End File."
        )
    return replace(mark, start_s=min(mark.start_s, duration_s), end_s=min(mark.end_s, duration_s))
