"""A model's figures on labelled frames, with 95% intervals that resample whole sources or recordings. No I/O."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import BaseModel, Field

from seasift.core.arrays import Float32s, Floats, Integers, Mask
from seasift.schemas.accuracy import Estimate
from seasift.schemas.cards import ClassCard

_MEANS = ("accuracy", "precision", "recall", "f1")
_CURVE_POINTS = 200
_VALUES_AT_ONCE = 2**20


class Rates(BaseModel):
    """A figure is None where the labels cannot give it, as recall without positives."""

    accuracy: Estimate | None = None
    precision: Estimate | None = None
    recall: Estimate | None = None
    f1: Estimate | None = None
    auc: Estimate | None = None
    average_precision: Estimate | None = Field(default=None, description="The area under precision against recall.")


class ClassFigures(Rates):
    name: str
    threshold: float
    positives: int
    positive_clips: int
    found: int
    negatives: int
    negative_clips: int
    false_frames: int
    no_effort: int  # labelled, but silent or sampled too slowly for the class; left out of the figures
    false_rate: Estimate | None = None


class Figures(BaseModel):
    classes: list[ClassFigures]
    macro: Rates = Field(description="The mean of the classes that have positives.")
    micro: Rates = Field(description="From the counts of all classes together.")


class Curve(BaseModel):
    """ROC is recall against false_rate, and the other curve precision against recall."""

    threshold: list[float]
    recall: list[float]
    false_rate: list[float]
    precision: list[float]


class _Class:
    """One class's frames, from the highest score down."""

    def __init__(self, card: ClassCard, scores: Float32s, labels: Floats, sources: Integers) -> None:
        used = np.flatnonzero(~np.isnan(labels) & ~np.isnan(scores))
        used = used[np.argsort(-scores[used], kind="stable")]
        self.card, self.scores, self.positive, self.sources = card, scores[used], labels[used] == 1, sources[used]
        self.used = used
        self.detected = self.scores >= np.float32(card.threshold)
        self.no_effort = int((~np.isnan(labels) & np.isnan(scores)).sum())
        self.ties = np.flatnonzero(np.diff(self.scores, prepend=np.inf))

    def counts(self, weights: Floats) -> Floats:
        """(4, n_resamples): found, missed, false and rightly quiet."""
        yes, hit = self.positive, self.detected
        return np.asarray(np.stack([yes & hit, yes & ~hit, ~yes & hit, ~yes & ~hit]) @ weights[:, self.sources].T)

    def steps(self, weights: Floats) -> tuple[Floats, Floats]:
        """The positives and the negatives at each distinct score."""
        own = weights[:, self.sources]
        if not len(self.ties):
            return own, own
        return np.add.reduceat(own * self.positive, self.ties, 1), np.add.reduceat(own * ~self.positive, self.ties, 1)

    def rates(self, weights: Floats) -> dict[str, Floats]:
        up, down = self.steps(weights)
        found, false = up.cumsum(1), down.cumsum(1)
        return _rates(self.counts(weights)) | {
            "auc": (down * (found - up / 2)).sum(1) / (up.sum(1) * down.sum(1)),  # a tie is half a win
            "average_precision": (up * found / np.maximum(found + false, 1)).sum(1) / up.sum(1),
        }

    def n_sources(self, chosen: Mask) -> int:
        return len(set(self.sources[chosen].tolist()))

    def figures(self, rates: dict[str, Floats], recordings: Integers) -> ClassFigures:
        with_it, without = self.n_sources(self.positive), self.n_sources(~self.positive)
        sizes = {"false_rate": without, "auc": min(with_it, without), "precision": self.n_sources(self.detected)}
        sizes["accuracy"] = len(set(self.sources.tolist()))
        return ClassFigures(
            name=self.card.name,
            threshold=self.card.threshold,
            positives=int(self.positive.sum()),
            positive_clips=len(np.unique(recordings[self.used][self.positive])),
            found=int((self.positive & self.detected).sum()),
            negatives=int((~self.positive).sum()),
            negative_clips=len(np.unique(recordings[self.used][~self.positive])),
            false_frames=int((~self.positive & self.detected).sum()),
            no_effort=self.no_effort,
            **{name: estimate(values, sizes.get(name, with_it)) for name, values in rates.items()},
        )


def figures_of(
    cards: Sequence[ClassCard],
    scores: Float32s,
    labels: Floats,
    recordings: Integers,
    sources: Integers | None = None,
) -> Figures:
    """`scores` and `labels` are (n_frames, n_classes). NaN is no effort in the one, and unknown in the other.

    `recordings` and `sources` number each frame's own. Without sources, recordings are resampled.
    """
    sources = recordings if sources is None else sources
    used = ~np.isnan(labels).all(axis=1)
    scores, labels, sources = scores[used], labels[used], np.unique(sources[used], return_inverse=True)[1]
    classes = [_Class(card, scores[:, column], labels[:, column], sources) for column, card in enumerate(cards)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # a resample with no positive has no recall
        batches = [
            ([each.rates(w) for each in classes], sum(each.counts(w) for each in classes)) for w in resamples(sources)
        ]
        rates = [
            {name: np.concatenate([own[column][name] for own, _ in batches]) for name in batches[0][0][column]}
            for column in range(len(classes))
        ]
        micro = _rates(np.hstack([counts for _, counts in batches]))
        heard = [own for own, each in zip(rates, classes, strict=True) if each.positive.any()]
        # A class that is there and never detected has no precision, and must still pull the mean down.
        heard = [own | {"precision": np.where(own["recall"] == 0, 0, own["precision"])} for own in heard]
        macro = {name: np.nanmean([own[name] for own in heard], axis=0) for name in Rates.model_fields if heard}
    n_sources = min((each.n_sources(each.positive) for each in classes if each.positive.any()), default=0)
    return Figures(
        classes=[each.figures(own, recordings[used]) for each, own in zip(classes, rates, strict=True)],
        macro=Rates(**{name: estimate(values, n_sources) for name, values in macro.items()}),
        micro=Rates(**{name: estimate(micro[name], n_sources) for name in _MEANS}),
    )


def curve_of(card: ClassCard, scores: Float32s, labels: Floats) -> Curve | None:
    own = _Class(card, scores, labels, np.zeros(len(scores), np.int64))
    if own.positive.all() or not own.positive.any():
        return None
    found, false = (each[0].cumsum() for each in own.steps(np.ones((1, 1))))
    # Evenly along the curve, so that a rare class keeps its shape.
    way = found / found[-1] + false / false[-1]
    kept = np.unique(np.searchsorted(way, np.linspace(0, way[-1], _CURVE_POINTS)))
    columns = own.scores[own.ties].astype(float), found / found[-1], false / false[-1], found / (found + false)
    return Curve(**{name: each[kept].round(6).tolist() for name, each in zip(Curve.model_fields, columns, strict=True)})


def resamples(sources: Integers) -> Iterator[Floats]:
    """Batches of (n_resamples, n_sources): how often each source counts. The very first row counts each once."""
    rng, n_sources = np.random.default_rng(0), int(sources.max(initial=0)) + 1
    yield np.ones((1, n_sources))
    total, step = 2000 if len(sources) <= 5000 else 400, max(1, _VALUES_AT_ONCE // max(1, len(sources)))
    for done in range(0, total, step):
        yield rng.multinomial(n_sources, np.full(n_sources, 1 / n_sources), min(step, total - done)).astype(float)


def estimate(values: Floats, n_sources: int) -> Estimate | None:
    """From a figure's own value, followed by its resampled ones.

    Resampling sees only the spread among the sources at hand, which is none for one source or a clean sheet. So each
    end mixes in an imagined source that is wholly against it, with the weight that one among so many would draw.
    Where the resamples all agree, that gives Clopper and Pearson's exact interval for that number of sources.
    """
    if not n_sources or np.isnan(values[0]):
        return None
    value, drawn = values[0], values[~np.isnan(values)]
    weights = 1 - np.linspace(0, 1, len(drawn)) ** (1 / n_sources)  # the quantiles of Beta(1, n_sources)
    low, high = np.quantile(drawn * (1 - weights), 0.025), np.quantile(drawn + (1 - drawn) * weights, 0.975)
    return Estimate(value=value, low=min(low, value), high=max(high, value))


def share_of(hits: Integers, totals: Integers, sources: Integers) -> Estimate | None:
    """All hits over all totals. The three are (n_clips,), and no total is 0."""
    names, own = np.unique(sources, return_inverse=True)
    if not len(names):
        return None
    sums = np.column_stack([np.bincount(own, each) for each in (hits, totals)])
    hit, total = np.vstack([weights @ sums for weights in resamples(np.arange(len(names)))]).T
    return estimate(hit / total, len(names))


def _rates(counts: Floats) -> dict[str, Floats]:
    found, missed, false, quiet = counts
    return {
        "accuracy": (found + quiet) / counts.sum(axis=0),
        "precision": found / (found + false),
        "recall": found / (found + missed),
        "f1": 2 * found / (2 * found + false + missed),
        "false_rate": false / (false + quiet),
    }
