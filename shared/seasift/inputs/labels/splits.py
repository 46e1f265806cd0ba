"""Divides labelled frames into parts that share no recording and, by default, no day. No I/O."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from enum import StrEnum
from typing import TypeVar

import numpy as np

from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.frames import LabelledFrame
from seasift.inputs.labels.marks import PRESENT
from seasift.inputs.labels.recordings import LabelledRecording
from seasift.schemas.cards import AMBIENT

Key = TypeVar("Key", bound=Hashable)


class Split(StrEnum):
    DAY = "day"
    RECORDING = "recording"
    SITE = "site"
    SHUFFLED = "shuffled"  # White et al.'s: frame by frame, so that neighbours fall on both sides


def divide(
    frames: Sequence[LabelledFrame],
    recordings: Sequence[LabelledRecording],
    shares: Sequence[float],
    by: Split,
    seed: int,
) -> list[list[LabelledFrame]]:
    """Split frames by `shares`. Groups count by labels, not frames, so every recipe holds out the same recordings."""
    if by == Split.SHUFFLED:
        part_of = _assign({frame: _present(frame.verdicts) for frame in frames}, shares, seed)
        return [[frame for frame in frames if part_of[frame] == part] for part in range(len(shares))]
    group_of = _groups(recordings, by)
    class_counts: dict[str, Counter[str]] = defaultdict(Counter)
    for recording in recordings:
        for verdicts in [mark.verdicts for mark in recording.marks] or [{}]:
            class_counts[group_of[recording]] += _present(verdicts)
    if len(class_counts) < len(shares):
        finer = "recording" if by != Split.RECORDING and len(recordings) >= len(shares) else "shuffled"
        groups = f"{len(class_counts)} {by}s" if len(class_counts) > 1 else f"{len(class_counts)} {by}"
        raise InvalidInputError(
            f"The labels span {groups}, too few for {len(shares)} separate parts. "
            f"Label more, or give --split {finer}, whose test figures will flatter the model."
        )
    parts = _assign(class_counts, shares, seed)
    return [[frame for frame in frames if parts[group_of[frame.recording]] == part] for part in range(len(shares))]


def _groups(recordings: Sequence[LabelledRecording], by: Split) -> dict[LabelledRecording, str]:
    """A file with no date is a day of its own. A copy goes where the first of its kind does."""
    of_copies: dict[str, str] = {}
    for each in recordings:
        if by == Split.SITE and "site" not in each.columns:
            raise InvalidInputError(f"--split site needs one site for each recording, and {each.path.name} has none.")
        group = {Split.SITE: each.columns.get("site", "").casefold(), Split.DAY: each.day}.get(by)
        of_copies.setdefault(each.lasting_mark, str(group or each.fingerprint))
    return {each: of_copies[each.lasting_mark] for each in recordings}


def _present(verdicts: Mapping[str, float]) -> Counter[str]:
    return Counter([name for name, verdict in verdicts.items() if verdict == PRESENT] or [AMBIENT])


def _assign(class_counts: Mapping[Key, Counter[str]], shares: Sequence[float], seed: int) -> dict[Key, int]:
    """Each group, the largest first, goes to the part that is furthest from its share of that group's classes."""
    keys, names = list(class_counts), sorted({name for counts in class_counts.values() for name in counts})
    counts = np.array([[class_counts[key][name] for name in names] for key in keys], float)
    counts /= counts.sum(axis=0)
    wanted, filled = np.array(shares)[:, None], np.zeros((len(shares), len(names)))
    parts = {}
    for index in sorted(np.random.default_rng(seed).permutation(len(keys)), key=lambda index: -counts[index].max()):
        # The small term breaks ties towards the largest part, which is the one that is learned from.
        parts[keys[index]] = part = int(np.argmin((filled / wanted - 1e-6 * wanted) @ counts[index]))
        filled[part] += counts[index]
    return parts
