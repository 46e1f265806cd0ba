"""From labelled frames to examples that each have one label."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from seasift.acoustics.models.framing import mirror_out
from seasift.core.arrays import Float32s
from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.frames import LabelledFrame, with_audio
from seasift.schemas.cards import AMBIENT

MAX_AMBIENT = 3  # times all other frames together: an archive is nearly all ambient, and the papers' sets were not
_MIN_AMBIENT_KEPT = 100


def single_label_frames(frames: Sequence[LabelledFrame], classes: Sequence[str], seed: int) -> list[LabelledFrame]:
    """The frames whose one label is certain, with ambient ones thinned out where they would swamp the rest."""
    labels = [frame.single_label(classes) for frame in frames]
    quiet = [index for index, label in enumerate(labels) if label == AMBIENT]
    n_kept = max(_MIN_AMBIENT_KEPT, MAX_AMBIENT * sum(label in classes for label in labels))
    dropped = set(np.random.default_rng(seed).permutation(quiet)[n_kept:].tolist())
    return [frame for index, frame in enumerate(frames) if labels[index] and index not in dropped]


def class_counts(frames: Sequence[LabelledFrame], classes: Sequence[str]) -> str:
    counts = Counter(frame.single_label(classes) for frame in frames)
    return ", ".join(f"{counts[name]:,} {name}" for name in (*classes, AMBIENT))


def require_every_class(frames: Sequence[LabelledFrame], classes: Sequence[str], part: str) -> None:
    found = {frame.single_label(classes) for frame in frames}
    if missing := [name for name in (*classes, AMBIENT) if name not in found]:
        advice = "Label it on more days, or give --split recording."
        if missing[0] == AMBIENT:
            advice = (
                "Label periods of a frame or more as ambient, or give --unlabelled ambient if every sound is marked."
            )
        raise InvalidInputError(f"There is no {missing[0]} frame {part} ({class_counts(frames, classes)}). {advice}")


def frames_with_audio(frames: Sequence[LabelledFrame], frame_s: float) -> Iterator[tuple[LabelledFrame, Float32s]]:
    """Whole frames with their source's gain, as a job would give them. Silent and broken ones are left out."""
    for frame, audio in with_audio(frames):
        if np.isfinite(audio).all() and audio.min() < audio.max():
            whole = mirror_out(audio, max(len(audio), round(frame_s * frame.recording.rate_hz)))
            yield frame, whole * np.float32(10 ** (frame.recording.gain_db / 20))
