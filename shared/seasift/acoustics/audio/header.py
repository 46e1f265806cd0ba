"""What a recording holds and when it began, from its header and its size alone.

No decoder is called here, so a scan survives a file that would crash one.
"""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from seasift.acoustics.audio import aiff, flac, harp, recorders, wav
from seasift.acoustics.audio.layout import FileBytes, Layout, Uncompressed
from seasift.core.errors import BadFileError, UnavailableError

MIN_RATE_HZ = 100
MAX_RATE_HZ = 576_000
MAX_CHANNELS = 1024
MAX_DURATION_S = 14 * 86_400  # a 1 GB HARP file decimated to 1 kHz holds six days
MAX_SIZE_BYTES = 256 * 2**30  # a day at 576 kHz in 24 bits takes 139 GiB

_OTHER_FORMATS = {b"OggS": "Ogg", b"caff": "CAF", b".snd": "AU", b"wvpk": "WavPack", b"PK\3\4": "ZIP"}


@dataclass(frozen=True)
class Segment:
    """Unbroken audio within a recording."""

    first_sample: int
    n_samples: int | None  # None when only decoding can tell
    offset_s: float  # since the recording's start


@dataclass(frozen=True)
class Header:
    rate_hz: int
    channels: int
    encoding: str
    segments: tuple[Segment, ...]
    start: datetime | None = None  # aware, and only from a recorder's own header
    start_origin: str | None = None
    serial: str | None = None
    flags: tuple[str, ...] = ()
    recorder: str | None = None
    container: str = "wav"
    uncompressed: Uncompressed | None = None
    container_rate_hz: int | None = None  # where a HARP table overrules it
    gains: tuple[int, ...] = ()  # for each segment, what its samples are divided by; empty if all are 1

    @property
    def duration_s(self) -> float | None:
        """Seconds of audio, without the gaps between segments."""
        if any(segment.n_samples is None for segment in self.segments):
            return None
        return sum(segment.n_samples or 0 for segment in self.segments) / self.rate_hz


def read_header(stream: BinaryIO, size_bytes: int) -> Header:
    """Read the header of a buffered, seekable stream. Raises BadFileError with the reason."""
    return parse_header(FileBytes.of_stream(stream, size_bytes))


def read_file_header(path: Path | str) -> Header:
    with open_file(path) as stream:
        return read_header(stream, Path(path).stat().st_size)


def open_file(path: Path | str) -> BinaryIO:
    try:
        if Path(path).exists() and not Path(path).is_file():
            raise BadFileError("it is a folder, pipe or device, not a file")
        return Path(path).open("rb")
    except OSError as error:
        raise BadFileError(f"it cannot be opened: {error.strerror}") from None


def disk_fault(error: OSError) -> UnavailableError:
    return UnavailableError(f"The disk failed during a read ({error.strerror}). Check the drive.")


def parse_header(file: FileBytes) -> Header:
    try:
        layout = _read_layout(file)
    except OSError as error:
        raise disk_fault(error) from error
    container_rate_hz, gains = layout.rate_hz, []
    if b"harp" in layout.chunks:
        layout.rate_hz = harp.read_rate_hz(layout.chunks[b"harp"], layout)
    _check_limits(layout)

    if b"harp" in layout.chunks:
        bursts = harp.read_bursts(layout.chunks[b"harp"], layout)
        segments, flags = _present_segments(bursts, layout)
        if any(burst.gain != 1 for burst in bursts):
            gains = [burst.gain for burst in bursts[: len(segments)]]
            flags.append("harp_gain")
        if layout.rate_hz != container_rate_hz:
            flags.append("harp_rate")
        note = recorders.RecorderNote("HARP", bursts[0].start, harp.instrument(layout.chunks[b"harp"]))
    else:
        segments, flags = [Segment(0, layout.n_samples, 0.0)], []
        note = recorders.read_note(layout) or recorders.RecorderNote("", None, None)
    check_duration(sum(segment.n_samples or 0 for segment in segments), layout.rate_hz)
    return Header(
        rate_hz=layout.rate_hz,
        channels=layout.channels,
        encoding=layout.encoding,
        segments=tuple(segments),
        start=note.start,
        start_origin=f"{note.recorder} header" if note.start else None,
        serial=note.serial,
        flags=tuple(dict.fromkeys(layout.flags + flags)),
        recorder=note.recorder or None,
        container=layout.container,
        uncompressed=layout.uncompressed,
        container_rate_hz=None if container_rate_hz == layout.rate_hz else container_rate_hz,
        gains=tuple(gains),
    )


def check_duration(n_samples: int, rate_hz: int) -> None:
    if n_samples > MAX_DURATION_S * rate_hz:
        raise BadFileError(f"it is longer than the limit of {MAX_DURATION_S // 86_400} days; split it")


def _read_layout(file: FileBytes) -> Layout:
    if file.size_bytes == 0:
        raise BadFileError("it is empty (0 bytes) and holds no audio")
    if file.size_bytes > MAX_SIZE_BYTES:
        raise BadFileError(f"it is larger than the limit of {MAX_SIZE_BYTES // 2**30} GiB; split it")
    magic = file.some(0, 4)
    if magic in wav.MAGICS:
        return wav.parse(file)
    if magic == aiff.MAGIC:
        return aiff.parse(file)
    if file.some(flac.skip_id3(file), 4) == flac.MAGIC:
        return flac.parse(file)
    if magic in _OTHER_FORMATS:
        raise BadFileError(f"its content is {_OTHER_FORMATS[magic]}; convert it to WAV or FLAC")
    raise BadFileError("it is not WAV, FLAC or AIFF audio: its header is missing or damaged")


def _check_limits(layout: Layout) -> None:
    if layout.n_samples == 0:
        raise BadFileError("it holds no audio, only a header")
    if not MIN_RATE_HZ <= layout.rate_hz <= MAX_RATE_HZ:
        raise BadFileError(
            f"its sample rate of {layout.rate_hz:,} Hz is outside the limits of {MIN_RATE_HZ} to {MAX_RATE_HZ:,} Hz"
        )
    if layout.channels > MAX_CHANNELS:
        raise BadFileError(f"it has {layout.channels:,} channels, over the limit of {MAX_CHANNELS:,}")


def _present_segments(bursts: list[harp.Burst], layout: Layout) -> tuple[list[Segment], list[str]]:
    promised = bursts[-1].first_sample + bursts[-1].n_samples
    present = promised if layout.n_samples is None else layout.n_samples
    segments = [
        Segment(
            burst.first_sample,
            min(burst.n_samples, present - burst.first_sample),
            (burst.start - bursts[0].start).total_seconds(),
        )
        for burst in bursts
        if burst.first_sample < present
    ]
    if not segments:
        raise BadFileError("it holds none of the audio that its HARP timing table lists")
    if present == promised:
        return segments, []
    # Audio that the table does not list has no time, so it is not read.
    return segments, ["truncated" if present < promised else "extra_data"]
