"""A comparison of models as tables for a terminal."""

from collections.abc import Iterator, Sequence

from seasift.core.units import counted
from seasift.inputs.tables.reading import squash
from seasift.lab.evaluation.clips import ClipComparison
from seasift.lab.evaluation.comparison import Comparison, ModelFigures
from seasift.lab.evaluation.metrics import Figures, Rates
from seasift.schemas.accuracy import Estimate
from seasift_cli.output import out, print_table

_RATES = {"accuracy": "accuracy", "precision": "precision", "recall": "recall", "f1": "F1", "auc": "AUC"}


def print_comparison(comparison: Comparison, by: Sequence[str] = ()) -> None:
    """Print the figures by frame, and also by each of `by`: minute, file, or the name of a split."""
    models = comparison.models
    out.print(f"{comparison.n_frames:,} frames of {comparison.n_files:,} files. {comparison.intervals.method}\n")
    print_table(["model", "id", "ms for 3 s"], ([each.name, each.sha256[:12], each.ms_per_3_s] for each in models))
    _print_figures("Frames", [(each, each.frames) for each in models], means=True)
    if events := [(model.name, each) for model in models for each in model.events]:
        out.print("\nSingle sounds, matched by an overlap of 5%")
        print_table(
            ["class", "model", "found", "false detections", "precision", "recall"],
            (
                [
                    each.name,
                    name,
                    f"{each.found}/{each.sounds}",
                    each.false_detections,
                    *map(_interval, (each.precision, each.recall)),
                ]
                for name, each in events
            ),
        )
    for model in models:
        confusion = model.confusion
        out.print(f"\n{model.name}, one label a frame: accuracy {_interval(confusion.accuracy) or 'unknown'}")
        rows = ([label, *counts] for label, counts in zip(confusion.labels, confusion.counts, strict=True))
        print_table(["true \\ given", *confusion.labels], rows)
    for column in by:
        if column in {"minute", "file"}:
            _print_figures(f"{column.title()}s", [(each, getattr(each, f"{column}s")) for each in models], means=True)
        groups = [
            (each, figures)
            for each in models
            for name, figures in each.splits.items()
            if squash(name) == squash(column)
        ]
        for value in dict.fromkeys(value for _, figures in groups for value in figures):
            _print_figures(
                f"{column}: {value}", [(each, figures[value]) for each, figures in groups if value in figures]
            )


def print_clip_comparison(comparison: ClipComparison) -> None:
    models, units = comparison.models, f"{comparison.intervals.unit}s"
    out.print(
        f"{counted(comparison.n_files, 'clip')}. One with the sound is found if any of its frames is a detection; "
        f"the others are judged frame by frame.\n{comparison.intervals.method}\n"
    )
    thresholds = [", ".join(f"{name} {value:g}" for name, value in each.thresholds.items()) for each in models]
    print_table(
        ["model", "id", "thresholds", "ms for 3 s"],
        ([each.name, each.sha256[:12], text, each.ms_per_3_s] for each, text in zip(models, thresholds, strict=True)),
    )
    for column in (None, *models[0].splits):
        out.print(f"\nBy {column}" if column else "\nAll clips")
        print_table(
            [
                "label",
                column or "clips",
                "model",
                "found",
                "recall",
                units,
                "false frames",
                "share",
                units,
                "no effort",
            ],
            (
                [
                    each.name,
                    value,
                    model,
                    *_share(each.found, each.positives, each.recall, each.positive_sources),
                    *_share(each.false_frames, each.negative_frames, each.false_rate, each.negative_sources),
                    each.no_effort,
                ]
                for value, model, each in comparison.side_by_side(column)
            ),
        )


def _share(hits: int, total: int, estimate: Estimate | None, n_sources: int) -> list[object]:
    return [f"{hits}/{total}", _interval(estimate), n_sources] if total else [None] * 3


def _print_figures(title: str, pairs: list[tuple[ModelFigures, Figures]], *, means: bool = False) -> None:
    def rows() -> Iterator[list[object]]:
        classes = [
            (model.name, each)
            for model, figures in pairs
            for each in figures.classes
            if each.positives + each.negatives
        ]
        for name in dict.fromkeys(each.name for _, each in classes):
            for model, each in classes:
                if each.name == name:
                    counts = f"{each.found}/{each.positives}", f"{each.false_frames}/{each.negatives}"
                    yield [name, model, each.threshold, *counts, *_cells(each)]
        for mean in ("macro", "micro") if means else ():
            for result, figures in pairs:
                if len(figures.classes) > 1:
                    yield [f"({mean})", result.name, None, None, None, *_cells(getattr(figures, mean))]

    out.print(f"\n{title}")
    print_table(["class", "model", "threshold", "found", "false", *_RATES.values()], rows())


def _cells(rates: Rates) -> list[str]:
    return [_interval(getattr(rates, name)) for name in _RATES]


def _interval(estimate: Estimate | None) -> str:
    return f"{estimate.value:.3f} ({estimate.low:.2f}-{estimate.high:.2f})" if estimate else ""
