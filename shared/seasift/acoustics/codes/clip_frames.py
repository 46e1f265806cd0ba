"""The embeddings of a user's clip: of the frame at an offset, or of all its frames."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seasift.acoustics.audio.clips import read_clip
from seasift.acoustics.audio.decoding import Decoder
from seasift.acoustics.audio.header import Header, Segment, open_file, read_file_header
from seasift.acoustics.codes.projection import MAX_MAGNITUDE
from seasift.acoustics.frontends.frame import Frame
from seasift.acoustics.models.framing import FrameCutter, Framing, mirror_out
from seasift.acoustics.models.model import Model
from seasift.core.arrays import Float32s
from seasift.core.errors import BadFileError

MAX_FRAMES = 400  # looked through where no offset is given: 20 minutes for the default model


class ClipFrames(NamedTuple):
    rate_hz: int
    offsets_s: list[float]
    lengths_s: list[float]
    embeddings: Float32s  # (frames, values)
    read_to_s: float | None  # where reading stopped, if the file goes on


class ClipRequest(NamedTuple):
    path: Path
    offset_s: float | None
    channel: int | None  # from 1, and 0 is the mean of all
    usual_channel: int = 1  # taken if `channel` is None and the file has it


def embed_clip(clip: ClipRequest, model: Model) -> ClipFrames:
    """Frames in which nothing can be heard are left out. Raises BadFileError if that is all of them."""
    header = read_file_header(clip.path)
    framing, rate_hz = Framing.of(model.card, header.rate_hz), header.rate_hz
    usual_channel = clip.usual_channel if clip.usual_channel <= header.channels else 1
    channel = usual_channel if clip.channel is None else clip.channel
    if clip.offset_s is None:
        pieces = _all_frames(clip.path, framing, channel)
    else:
        pieces = iter([_frame_at(clip.path, header, framing, round(clip.offset_s * rate_hz), channel)])
    rows = []
    for first, samples in islice(pieces, MAX_FRAMES):
        if (embedding := _embedding(samples, rate_hz, framing, model)) is not None:
            rows.append((first / rate_hz, len(samples) / rate_hz, embedding))
    if not rows:
        where = "in it" if clip.offset_s is None else f"at {clip.offset_s:g} s"
        raise BadFileError(f"the model hears nothing {where}: it is silent, damaged or sampled too slowly")
    offsets_s, lengths_s, embeddings = zip(*rows, strict=True)
    unread = next(pieces, None)
    return ClipFrames(rate_hz, list(offsets_s), list(lengths_s), np.stack(embeddings), unread and unread[0] / rate_hz)


def _all_frames(path: Path, framing: Framing, channel: int) -> Iterator[tuple[int, Float32s]]:
    """Each frame's first sample and its samples, cut as in a job. A clip that is too short for that is one frame.

    A last part is taken with the audio before it. Mirrored, it would stand out, and match other files' ends.
    """
    with open_file(path) as file, Decoder(file) as decoder:
        for segment in decoder.header.segments:
            cutter, first = FrameCutter(framing), segment.first_sample
            latest, end = np.zeros(0, np.float32), first
            for block in decoder.blocks(segment, channel):
                latest, end = np.concatenate([latest, block])[-framing.frame_samples :], end + len(block)
                for samples in cutter.push(block):
                    yield first, samples
                    first += framing.hop_samples
            if first == 0:
                cutter.framing = replace(framing, min_tail_samples=1)
            if len(cutter.tail()):
                yield end - len(latest), latest


def _frame_at(path: Path, header: Header, framing: Framing, first: int, channel: int) -> tuple[int, Float32s]:
    """The frame that starts here. If too little of the audio is left, the one that ends where the audio does."""
    rate_hz = header.rate_hz
    segment = next(each for each in reversed(header.segments) if each.first_sample <= first)
    with open_file(path) as file:
        if segment.n_samples is None:  # a FLAC that states no length cannot be sought in
            with Decoder(file) as decoder:
                blocks = list(decoder.blocks(Segment(first, framing.frame_samples, 0), channel))
            if not blocks:
                raise BadFileError(f"it ends before {first / rate_hz:g} s")
            return first, np.concatenate(blocks)
        end = segment.first_sample + segment.n_samples
        if first >= end:
            raise BadFileError(f"it ends at {end / rate_hz:g} s, so it has no sound at {first / rate_hz:g} s")
        if end - first < framing.min_tail_samples:
            first = max(segment.first_sample, end - framing.frame_samples)
        span = {"offset_s": first / rate_hz, "duration_s": min(framing.frame_samples, end - first) / rate_hz}
        return first, read_clip(file, path.stat().st_size, channel=channel, **span).samples


def _embedding(samples: Float32s, rate_hz: int, framing: Framing, model: Model) -> Float32s | None:
    if not np.isfinite(samples).all() or samples.min() == samples.max():
        return None
    frame = Frame(mirror_out(samples, framing.frame_samples), rate_hz)
    if frame.patched is None:  # a job would refuse it, but an editor pads a clip with zeros
        frame = Frame.intact(mirror_out(np.trim_zeros(samples), framing.frame_samples), rate_hz)
    embedding = model.infer([frame], ["embedding"])[0].get("embedding")
    return embedding.ravel() if embedding is not None and (np.abs(embedding) <= MAX_MAGNITUDE).all() else None
