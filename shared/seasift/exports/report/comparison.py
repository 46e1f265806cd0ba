"""`seasift evaluate` as a page: the tables, and each class's curves with the models side by side."""

import html
from itertools import cycle

from seasift.exports.columns import csv_text
from seasift.exports.report.figures import Figure
from seasift.exports.report.rendering import render
from seasift.lab.evaluation.clips import ClipComparison
from seasift.lab.evaluation.comparison import Comparison, ModelFigures

# Okabe and Ito's colours, which colour-blind readers can tell apart; the dashes do the same in print.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1c2b36")
_DASHES = ("solid", "dash", "dot", "dashdot")
_TITLES = {"false_rate": "Share of negatives detected", "recall": "Recall", "precision": "Precision"}


def comparison_page(comparison: Comparison | ClipComparison) -> bytes:
    if isinstance(comparison, ClipComparison):
        return render("clip_comparison.html", comparison=comparison)
    models = comparison.models
    classes = list(dict.fromkeys(each.name for model in models for each in model.frames.classes))
    curves = {
        name: (_curves(models, name, "false_rate", "recall"), _curves(models, name, "recall", "precision"))
        for name in classes
        if any(name in model.curves for model in models)
    }
    splits = {
        column: list(dict.fromkeys(value for model in models for value in model.splits.get(column, ())))
        for column in dict.fromkeys(column for model in models for column in model.splits)
    }
    return render("comparison.html", comparison=comparison, classes=classes, curves=curves, splits=splits)


def _curves(models: list[ModelFigures], name: str, x: str, y: str) -> Figure:
    data, rows = [], []
    for model, colour, dash in zip(models, cycle(_COLOURS), cycle(_DASHES)):
        if curve := model.curves.get(name):
            xs, ys = getattr(curve, x), getattr(curve, y)
            start = ([0], [0]) if x == "false_rate" else ([0], ys[:1])
            line = {"color": colour, "dash": dash, "width": 2, "shape": "linear" if x == "false_rate" else "vh"}
            # Plotly reads markup in its labels.
            trace = {"type": "scatter", "mode": "lines", "name": html.escape(model.name, quote=False), "line": line}
            data.append(trace | {"x": start[0] + xs, "y": start[1] + ys})
            rows += [(model.name, *point) for point in zip(curve.threshold, xs, ys, strict=True)]
    axes = {
        f"{axis}axis": {"title": {"text": _TITLES[key]}, "range": [-0.02, 1.02]} for axis, key in (("x", x), ("y", y))
    }
    return Figure(data, axes | {"height": 380, "showlegend": True}, csv_text(["model", "threshold", x, y], rows))
