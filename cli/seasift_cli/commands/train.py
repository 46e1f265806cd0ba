"""`seasift train`: make the default model again, from a seed."""

import math
import os
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import Progress, TaskID

from seasift.errors import InvalidInputError
from seasift_cli.output import err, out


def train(
    output: Annotated[Path, typer.Option("--output", "-o", help="The new .onnx file.")] = Path("model.onnx"),
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 1,
    scenes: Annotated[int, typer.Option(min=100, max=1_000_000, help="Simulated scenes of 3 s.")] = 100_000,
    epochs: Annotated[int, typer.Option(min=1, max=1000, help="Passes over the scenes.")] = 11,
    trial_hours: Annotated[
        float, typer.Option(min=0, max=100, help="Hours of each kind of empty sea that set the thresholds.")
    ] = 5,
    workers: Annotated[int | None, typer.Option(min=1, max=256, help="Cores to use; all by default.")] = None,
) -> None:
    """Train the default model from simulated scenes. Takes up to two hours on 2 cores; uses a GPU if any."""
    if not (find_spec("torch") and find_spec("onnx")):
        raise InvalidInputError("Training needs torch and onnx. Install Seasift with its `train` extra.")
    if output.exists():
        raise InvalidInputError(f"{output} already exists. Name another file with --output.")
    if not (output.parent.is_dir() and os.access(output.parent, os.W_OK)):
        raise InvalidInputError(f"{output.parent} is not a folder that can be written to.")
    if math.isnan(trial_hours):
        raise InvalidInputError("--trial-hours must be a number.")

    from seasift.jobs.local_pool import usable_cores
    from seasift.models.model import Model
    from seasift_training.recipe import Recipe, train_default

    with Progress(console=err) as bars:
        stages: dict[str, TaskID] = {}

        def progress(stage: str, steps: int, total: int) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage, total=total)
            bars.advance(stages[stage], steps)

        recipe = Recipe(seed=seed, scenes=scenes, epochs=epochs, trial_hours=trial_hours)
        data = train_default(recipe, scratch=output.parent, workers=workers or usable_cores(), progress=progress)
    output.write_bytes(data)
    thresholds = ", ".join(f"{entry.name} {entry.threshold:g}" for entry in Model.load(data).card.classes)
    out.print(f"Wrote {output}, with thresholds {thresholds}. Check it with `seasift evaluate --model`.")
