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
    """The usual measures of a classifier. Each is None where the labels cannot give it, as recall without positives."""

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
    """Points of the ROC curve (recall against false_rate) and of the precision-recall curve."""

    threshold: list[float]
    recall: list[float]
    false_rate: list[float]
    precision: list[float]


class _RankedFrames:
    """One class's frames, from the highest score down."""

    def __init__(self, card: ClassCard, scores: Float32s, labels: Floats, sources: Integers) -> None:
        used = np.flatnonzero(~np.isnan(labels) & ~np.isnan(scores))
        used = used[np.argsort(-scores[used], kind="stable")]
        self.card, self.scores, self.positive, self.sources = card, scores[used], labels[used] == 1, sources[used]
        self.used = used
        self.detected = self.scores >= np.float32(card.threshold)
        self.no_effort = int((~np.isnan(labels) & np.isnan(scores)).sum())
        self.ties = np.flatnonzero(np.diff(self.scores, prepend=np.inf))

    def steps(self, weights: Floats) -> tuple[Floats, Floats]:
        """The positives and the negatives at each distinct score."""
        counts = weights[:, self.sources]
        if not len(self.ties):
            return counts, counts
        positives = np.add.reduceat(counts * self.positive, self.ties, 1)
        return positives, np.add.reduceat(counts, self.ties, 1) - positives

    def counts_and_areas(self, weights: Floats) -> Floats:
        """(6, n_resamples): found, missed, false and rightly quiet frames; then AUC and average precision."""
        yes, hit = self.positive, self.detected
        counts = np.stack([yes & hit, yes & ~hit, ~yes & hit, ~yes & ~hit]) @ weights[:, self.sources].T
        positives, negatives = self.steps(weights)
        found, false = positives.cumsum(1), negatives.cumsum(1)
        wins = (negatives * (found - positives / 2)).sum(1)  # a tie is half a win
        average_precision = (positives * found / np.maximum(found + false, 1)).sum(1) / positives.sum(1)
        return np.vstack([counts, wins / (positives.sum(1) * negatives.sum(1)), average_precision])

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
    cards: Sequence[ClassCard], scores: Float32s, labels: Floats, recordings: Integers, sources: Integers
) -> Figures:
    """Each class's figures and their means. `recordings` and `sources` give a number for each frame.

    `scores` and `labels` are (n_frames, n_classes). A NaN score is no effort, and a NaN label is unknown.
    """
    used = ~np.isnan(labels).all(axis=1)
    scores, labels, sources = scores[used], labels[used], np.unique(sources[used], return_inverse=True)[1]
    classes = [_RankedFrames(card, scores[:, column], labels[:, column], sources) for column, card in enumerate(cards)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # a resample with no positive has no recall
        batches = [[each.counts_and_areas(weights) for each in classes] for weights in _bootstrap_weights(sources)]
        values = np.concatenate(batches, axis=2)  # (n_classes, 6, n_resamples)
        rates = [_rates(each[:4]) | {"auc": each[4], "average_precision": each[5]} for each in values]
        micro = _rates(values[:, :4].sum(axis=0))
        present = [rate for rate, each in zip(rates, classes, strict=True) if each.positive.any()]
        # A class that is there and never detected has no precision, and must still pull the mean down.
        present = [rate | {"precision": np.where(rate["recall"] == 0, 0, rate["precision"])} for rate in present]
        macro = {name: np.nanmean([rate[name] for rate in present], axis=0) for name in Rates.model_fields if present}
    n_sources = min((each.n_sources(each.positive) for each in classes if each.positive.any()), default=0)
    return Figures(
        classes=[each.figures(rate, recordings[used]) for each, rate in zip(classes, rates, strict=True)],
        macro=Rates(**{name: estimate(values, n_sources) for name, values in macro.items()}),
        micro=Rates(**{name: estimate(micro[name], n_sources) for name in _MEANS}),
    )


def curve_of(card: ClassCard, scores: Float32s, labels: Floats) -> Curve | None:
    ranked = _RankedFrames(card, scores, labels, np.zeros(len(scores), np.int64))
    if ranked.positive.all() or not ranked.positive.any():
        return None
    found, false = (each[0].cumsum() for each in ranked.steps(np.ones((1, 1))))
    # Evenly along the curve, so that a rare class keeps its shape.
    distance = found / found[-1] + false / false[-1]
    kept = np.unique(np.searchsorted(distance, np.linspace(0, distance[-1], _CURVE_POINTS)))
    columns = ranked.scores[ranked.ties].astype(float), found / found[-1], false / false[-1], found / (found + false)
    return Curve(**{name: each[kept].round(6).tolist() for name, each in zip(Curve.model_fields, columns, strict=True)})


def _bootstrap_weights(sources: Integers) -> Iterator[Floats]:
    """Batches of (n_resamples, n_sources): how often each source counts. The very first row counts each once."""
    rng, n_sources = np.random.default_rng(0), int(sources.max(initial=0)) + 1
    yield np.ones((1, n_sources))
    total, step = 2000 if len(sources) <= 5000 else 400, max(1, _VALUES_AT_ONCE // max(1, len(sources)))
    for done in range(0, total, step):
        yield rng.multinomial(n_sources, np.full(n_sources, 1 / n_sources), min(step, total - done)).astype(float)


def resampled_sums(by_source: Floats | Integers, sources: Integers) -> Floats:
    """The column sums of a table with a row for each source: (n_columns, n_resamples), the plain sums first."""
    return np.vstack([weights @ by_source for weights in _bootstrap_weights(sources)]).T


def estimate(values: Floats, n_sources: int) -> Estimate | None:
    """A figure with its 95% interval, from `values`: the figure itself, followed by its resampled values.

    Resampling sees only the spread among the sources at hand, which is none for one source or for no errors. So each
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
    names, numbers = np.unique(sources, return_inverse=True)
    if not len(names):
        return None
    sums = np.column_stack([np.bincount(numbers, each) for each in (hits, totals)])
    hit, total = resampled_sums(sums, np.arange(len(names)))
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
