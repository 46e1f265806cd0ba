"""Divides answered frames by recording, so that a head is tested on recordings that it has not met."""

from seasift.core.arrays import Integers, Mask

MIN_EACH, MIN_RECORDINGS = 5, 3  # of yes and of no
FOLDS = 5


def why_too_few(present: Mask, recordings: Integers) -> str | None:
    """Why these answers are too few to test a head on, if they are."""
    counts = [(int(side.sum()), len(set(recordings[side].tolist()))) for side in (present, ~present)]
    if all(n >= MIN_EACH and n_files >= MIN_RECORDINGS for n, n_files in counts):
        return None
    has = " and ".join(
        f"{n} {word} in {files} recordings" for (n, files), word in zip(counts, ("yes", "no"), strict=True)
    )
    return f"it has {has}; it needs {MIN_EACH} of each, from at least {MIN_RECORDINGS} recordings"


def folds_of(present: Mask, recordings: Integers) -> list[list[int]]:
    """The recordings of each fold. Those with a yes are dealt first, so that each fold gets its share of them."""
    order = list(dict.fromkeys([*recordings[present].tolist(), *recordings.tolist()]))
    return [order[fold::FOLDS] for fold in range(min(FOLDS, len(order)))]
