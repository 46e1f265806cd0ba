"""`seasift train`: the default recipe or a published method, on your own labels."""

from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from seasift.acoustics.models.checking import name_after, require_free_name
from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.splits import Split
from seasift.schemas.cards import PRIORITY
from seasift.services.jobs.local_pool import usable_cores
from seasift_cli.label_options import LABELS_HELP, label_options, with_label_options
from seasift_cli.output import out, print_notes, require_writable
from seasift_cli.progress import Stage, stages


class Recipe(StrEnum):
    DEFAULT = "default"
    STACKED = "stacked"
    STANDARD = "standard"
    WHISTLE_VGG16 = "whistle-vgg16"
    WHISTLE_CNN = "whistle-cnn"
    WHISTLE_CONTOUR = "whistle-contour"


_MAX_CREDIT_LENGTH = 1500
_DEFAULT_NAMES = {Recipe.DEFAULT: "trained"}  # `default` always means the shipped model
_LEARNING = {"name", "split", "epochs", "batch_size", "learning_rate"}
_STARTS = {"from_scratch", "go_on_from"}
_OPTIONS_OF = {
    Recipe.DEFAULT: {"name", "split", "epochs", "scenes", "trial_hours", "hold_out", "credit", "only"} | _STARTS,
    Recipe.STACKED: _LEARNING | {"weights"},
    Recipe.STANDARD: _LEARNING | {"weights"},
    Recipe.WHISTLE_VGG16: _LEARNING | {"folds", "trials", "response", "weights"},
    Recipe.WHISTLE_CNN: _LEARNING | {"folds", "trials", "response"},
    Recipe.WHISTLE_CONTOUR: {"name"},
}


def _option(panel: str, text: str, **limits: Any) -> Any:
    return typer.Option(help=text, rich_help_panel=panel, **limits)


_PAPERS, _DEFAULT = "The published recipes (the papers' settings are the defaults)", "The default recipe"


@with_label_options
def train(
    label_args: dict[str, Any],
    labels: Annotated[list[Path] | None, typer.Argument(help=LABELS_HELP)] = None,
    recipe: Annotated[Recipe, typer.Option(case_sensitive=False)] = Recipe.DEFAULT,
    output: Annotated[Path, typer.Option("--output", "-o", help="The new .onnx file.")] = Path("model.onnx"),
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 1,
    epochs: Annotated[int | None, typer.Option(min=1, max=1000, help="The most passes over the examples.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, max=256, help="Cores to use; all by default.")] = None,
    name: Annotated[str | None, typer.Option(help="For jobs. Default: the name in --output, or the recipe's.")] = None,
    split: Annotated[Split | None, typer.Option(help="What stays on one side of the test. Default: day.")] = None,
    batch_size: Annotated[int | None, _option(_PAPERS, "Default: 32.", min=1, max=4096)] = None,
    learning_rate: Annotated[float | None, _option(_PAPERS, "Adam's.", min=1e-9, max=1)] = None,
    folds: Annotated[int | None, _option(_PAPERS, "Of cross-validation: 5. With 1, one split.", min=1, max=20)] = None,
    trials: Annotated[int | None, _option(_PAPERS, "Of an Optuna search. Default: none.", min=1, max=1000)] = None,
    response: Annotated[Path | None, _option(_PAPERS, "A table of frequency_hz and response_db, to whiten by.")] = None,
    weights: Annotated[Path | None, _option(_PAPERS, "The backbone's weights, instead of a download.")] = None,
    from_scratch: Annotated[
        bool | None,
        typer.Option("--from-scratch", help="Do not start from the shipped weights.", rich_help_panel=_DEFAULT),
    ] = None,
    go_on_from: Annotated[
        Path | None, _option(_DEFAULT, "Train as long as from scratch, but from this trained model's weights.")
    ] = None,
    only: Annotated[
        Literal["tonal", "clicks", "vessel"] | None, _option(_DEFAULT, "Teach one class. The others stay as they are.")
    ] = None,
    scenes: Annotated[
        int | None, _option(_DEFAULT, "Simulated: 12,000, or from scratch 70,000.", min=100, max=1_000_000)
    ] = None,
    trial_hours: Annotated[
        float | None, _option(_DEFAULT, "Of each empty sea, for thresholds: 5, or from scratch 10.", min=0, max=100)
    ] = None,
    hold_out: Annotated[
        float | None, _option(_DEFAULT, "The share of the labels that is kept for a test: 0.2.", min=0, max=0.9)
    ] = None,
    credit: Annotated[str | None, _option(_DEFAULT, "Whose audio and labels it learned from, for its card.")] = None,
) -> None:
    """Teach the default model your labels, or train a published method on them. Uses a GPU if there is one.

    With no labels, the default recipe learns from simulation alone.
    """
    known = set().union(*_OPTIONS_OF.values())
    given = {key: value for key, value in locals().items() if key in known and value is not None}
    _check(recipe, given, has_labels=bool(labels), label_args=label_args)
    if output.exists():
        raise InvalidInputError(f"{output} already exists. Name another file with --output.")
    require_writable(output)
    unnamed = _DEFAULT_NAMES.get(recipe, recipe.value)
    require_free_name(given.setdefault("name", unnamed if output.stem == "model" else name_after(output, unnamed)))
    with stages() as stage:
        tested = _train(recipe, labels or [], label_args, given | {"seed": seed}, output, workers, stage)
    if tested:
        from seasift_cli.comparison_text import print_comparison

        out.print("On the frames that it did not learn from: ", end="")
        print_comparison(tested)
        print_notes(tested.notes)
    out.print(f"\nWrote {output}. Compare it with `seasift evaluate --model`, or run it with `seasift run --model`.")


def _check(recipe: Recipe, given: dict[str, Any], *, has_labels: bool, label_args: dict[str, Any]) -> None:
    if recipe == Recipe.DEFAULT and not has_labels and (label_args or given.keys() & {"split", "hold_out", "credit"}):
        raise InvalidInputError("Those options are for labels, and none are given: seasift train LABELS.")
    if given.keys() >= _STARTS:
        raise InvalidInputError("Give --from-scratch or --go-on-from, not both.")
    if given.keys() >= {"only", "from_scratch"}:
        raise InvalidInputError("--only needs weights to start from. Leave out --from-scratch.")
    if len(given.get("credit", "")) > _MAX_CREDIT_LENGTH:
        raise InvalidInputError(f"--credit must have at most {_MAX_CREDIT_LENGTH:,} characters.")
    if not has_labels and recipe not in {Recipe.DEFAULT, Recipe.WHISTLE_CONTOUR}:
        raise InvalidInputError(f"The recipe {recipe} needs labels: seasift train --recipe {recipe} LABELS.")
    if unused := sorted(given.keys() - _OPTIONS_OF[recipe]):
        raise InvalidInputError(f"The recipe {recipe} takes no --{unused[0].replace('_', '-')}.")
    if not 0 < len(given.get("name", "-")) <= 100:
        raise InvalidInputError("--name must have 1 to 100 characters.")
    if recipe != Recipe.WHISTLE_CONTOUR and not all(map(find_spec, ("torch", "timm", "optuna"))):
        raise InvalidInputError("Training needs torch, timm and optuna. Install Seasift with its `train` extra.")


def _train(
    recipe: Recipe,
    paths: list[Path],
    label_args: dict[str, Any],
    given: dict[str, Any],
    output: Path,
    workers: int | None,
    stage: Stage,
) -> Any:
    """Writes the model, and returns its figures on the held-out frames if there are any."""
    from seasift.acoustics.frontends.whistle import PASSED_HZ
    from seasift.acoustics.models.contour_model import contour_model
    from seasift.acoustics.models.files import default_model_bytes, read_model_file
    from seasift.acoustics.models.model import Model
    from seasift.inputs.labels.frames import cut
    from seasift.inputs.labels.reading import read_labels
    from seasift.inputs.tables.response_curve import read_response
    from seasift.lab.evaluation.comparison import compare

    options = label_options(label_args, channel="mean" if recipe.startswith("whistle") else "1")
    labels = read_labels(paths, PRIORITY, options, new_classes=True) if paths else None
    if "response" in given:
        given["response"] = read_response(given["response"], PASSED_HZ)
    if recipe == Recipe.DEFAULT:
        from seasift_training.default import recipe as default

        start: dict[str, Any] = {}
        if "go_on_from" in given:
            start = {"start": read_model_file(given.pop("go_on_from"))}
        elif not given.pop("from_scratch", False) and (labels or "only" in given):
            start = {"start": default_model_bytes(), **default.FINE_TUNING}
        if "only" in given:
            start |= default.ONE_CLASS
        onnx, held_out, notes = default.train_default(
            default.Recipe(**start | given),
            labels,
            scratch=output.parent,
            workers=workers or usable_cores(),
            stage=stage,
        )
    elif labels is None or recipe == Recipe.WHISTLE_CONTOUR:
        onnx, notes = contour_model(given["name"]), list[str]()
        card = Model.load(onnx).card
        held_out = cut(labels, card.frame_s, card.hop_s) if labels else []
    else:
        from seasift_training.papers.plan import Plan
        from seasift_training.papers.recipes import train_recipe

        plan = Plan(recipe.value, output.parent, stage, **given)
        onnx, held_out, notes = train_recipe(labels, plan, workers or usable_cores())
    output.write_bytes(onnx)
    if given.get("split") == Split.SHUFFLED:
        notes.append("The split is shuffled: the test frames have neighbours that it learned from, and flatter it.")
    print_notes([*(labels.notes if labels else []), *notes])
    return held_out and compare([Model.load(onnx)], held_out, advance=stage("Testing", len(held_out)))
