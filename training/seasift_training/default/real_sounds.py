"""Turns labelled frames into the simulator's real clips, kept on disk for every process to share."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np

from seasift.inputs.labels.frames import LabelledFrame, with_audio
from seasift.inputs.labels.marks import PRESENT
from seasift.lab.simulate.mixing import RealSounds
from seasift.lab.simulate.real_clips import MAX_RATE_HZ, RealClip

MAX_CLIPS = 2000  # each should be met in several scenes
CLIP_BYTES = 3 * MAX_RATE_HZ * 4  # at most
SHORTEST_S = 0.25


def choose(frames: Sequence[LabelledFrame], seed: int) -> list[LabelledFrame]:
    """All that are long enough, in their order; of too many, each combination of classes gives as many as it can."""
    groups = defaultdict(list)
    for index in np.random.default_rng(seed).permutation(len(frames)).tolist():
        frame = frames[index]
        if frame.end - frame.start >= SHORTEST_S * frame.recording.rate_hz:
            groups[frozenset(name for name, said in frame.verdicts.items() if said == PRESENT)].append(index)
    in_turn = (index for index in chain.from_iterable(zip_longest(*groups.values())) if index is not None)
    return [frames[index] for index in sorted(islice(in_turn, MAX_CLIPS))]


def store(
    path: Path, frames: Sequence[LabelledFrame], classes: tuple[str, ...], share: float, advance: Callable[[int], None]
) -> None:
    """Frames of digital silence or broken samples are passed over."""
    clips, lengths = [], []
    with path.with_suffix(".samples").open("wb") as samples:
        for frame, audio in with_audio(frames):
            if np.isfinite(audio).all() and audio.min() < audio.max():
                clip = RealClip.of(audio, frame.recording.rate_hz, frame.verdicts, frame.columns.get("kind", ""))
                samples.write(clip.white.tobytes())
                lengths.append(len(clip.white))
                clips.append(replace(clip, white=clip.white[:0]))
            advance(1)
    path.write_bytes(pickle.dumps((clips, lengths, classes, share if clips else 0)))


@cache
def load(path: Path) -> RealSounds:
    clips, lengths, classes, share = pickle.loads(path.read_bytes())
    if clips:
        parts = np.split(np.memmap(path.with_suffix(".samples"), np.float32, "r"), np.cumsum(lengths)[:-1])
        clips = [replace(clip, white=part) for clip, part in zip(clips, parts, strict=True)]
    return RealSounds(clips, classes, share)
