"""`seasift models`: store a model so that a job can name it, list the stored ones, or show or save one."""

from pathlib import Path
from typing import Annotated

import typer

from seasift.schemas.model_description import Description
from seasift.schemas.models import ModelDetail
from seasift.store.catalogue import add_model, describe_model, detail_of, find_model, list_models, model_to_run
from seasift_cli.connection import connect, settings_for
from seasift_cli.model_files import check_model_file
from seasift_cli.options import Workspace, with_query
from seasift_cli.output import out, print_notes, print_table

app = typer.Typer()


@app.callback(invoke_without_command=True)
def models(context: typer.Context, workspace: Workspace = None) -> None:
    """Add a model, list the stored ones, or show or save one."""
    context.obj = workspace
    if not context.invoked_subcommand:
        list_stored(context)


@app.command("list")
def list_stored(context: typer.Context, workspace: Workspace = None) -> None:
    """List the stored models."""
    with connect(settings_for(workspace or context.obj)) as database, database() as session:
        views = [describe_model(model) for model in list_models(session)]
    rows = ([each.id, each.name, each.frame_s, each.hop_s, ", ".join(each.thresholds)] for each in views)
    print_table(["id", "name", "frame_s", "hop_s", "classes"], rows)


@app.command()
def show(
    context: typer.Context, model: Annotated[str, typer.Argument(help="An id or name.")], workspace: Workspace = None
) -> None:
    """Show a stored model's card."""
    with connect(settings_for(workspace or context.obj)) as database, database.begin() as session:
        _print_card(detail_of(model_to_run(session, model)))


@app.command()
def save(
    context: typer.Context,
    model: Annotated[str, typer.Argument(help="An id or name.")],
    file: Annotated[Path, typer.Argument(help="The .onnx file to write. It must not exist yet.")],
    workspace: Workspace = None,
) -> None:
    """Write a stored model to a file, to share it or to score with it elsewhere."""
    with connect(settings_for(workspace or context.obj)) as database, database() as session:
        onnx = find_model(session, model).onnx
    with file.open("xb") as stream:
        stream.write(onnx)
    out.print(f"Wrote {file}.")


def add(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="An .onnx file: Seasift's own, or any that takes a waveform.")],
    query: Description,
    workspace: Workspace = None,
) -> None:
    """Give a model file a trial run, and store it."""
    checked = check_model_file(file, query)
    with connect(settings_for(workspace or context.obj), create=True) as database, database.begin() as session:
        model = detail_of(add_model(session, checked))
    _print_card(model)
    out.print(f"\n{model.name} is stored as {model.id}.")


app.command()(with_query(add, Description, panel="For a model that has no card"))


def _print_card(model: ModelDetail) -> None:
    card = model.card
    out.print(f"{card.name} ({model.sha256})\n{card.description}")
    gain_note = " Its scores depend on level: see model_gain_db." if card.gain_sensitive else ""
    out.print(
        f"Front end {card.front_end.name}, up to {card.rate_hz / 2000:g} kHz. Frames of {card.frame_s:g} s every "
        f"{card.hop_s:g} s.{gain_note}\n"
    )
    print_table(
        ["class", "threshold", "no effort below (Hz)"], ([c.name, c.threshold, c.min_rate_hz] for c in card.classes)
    )
    print_notes(model.notes)
