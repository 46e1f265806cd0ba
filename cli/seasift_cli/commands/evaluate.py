"""`seasift evaluate`: how models do, side by side, on audio that someone has labelled."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from seasift.errors import InvalidInputError
from seasift.models.card import PRIORITY
from seasift.store.catalogue import DEFAULT
from seasift_cli.label_options import LABELS_HELP, label_options, with_label_options
from seasift_cli.model_files import MODEL_HELP, open_model
from seasift_cli.options import Workspace
from seasift_cli.output import err, print_notes, require_writable
from seasift_cli.progress import stages

_POOLS = ("minute", "file")


class Form(StrEnum):
    TABLE = "table"
    JSON = "json"
    HTML = "html"


@with_label_options
def evaluate(
    labels: Annotated[list[Path], typer.Argument(help=LABELS_HELP)],
    reading: dict[str, Any],
    model: Annotated[
        list[str] | None, typer.Option(help=f"{MODEL_HELP} Repeat it to compare. Default: default.")
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(help="Split by snr, site or any column, or pool by minute or file; may be repeated."),
    ] = None,
    frame_s: Annotated[float, typer.Option(min=0.05, max=30, help="The length of the frames that are judged.")] = 3,
    include_learned: Annotated[
        bool, typer.Option("--include-learned", help="Also judge on recordings that a model learned from.")
    ] = False,
    form: Annotated[Form, typer.Option("--format", case_sensitive=False, help="For standard output.")] = Form.TABLE,
    output: Annotated[
        list[Path] | None, typer.Option("--output", "-o", help="Also write it all to this .html or .json file.")
    ] = None,
    workspace: Workspace = None,
) -> None:
    """Compare models on your labels: accuracy, precision, recall, F1, AUC and confusion, with 95% intervals."""
    from seasift.evaluation.comparison import compare, renamed, without_learned
    from seasift.labels.frames import cut
    from seasift.labels.reading import read_labels
    from seasift.report.comparison import comparison_page
    from seasift_cli.comparison_text import print_comparison

    for path in output or []:
        if path.suffix.lower() not in {".html", ".json"} or path.resolve() in [each.resolve() for each in labels]:
            raise InvalidInputError(f"--output {path}: name an .html or a .json file.")
        require_writable(path)
    by = [each.casefold() for each in by or []]
    models = [open_model(each, workspace) for each in dict.fromkeys(model or [DEFAULT])]
    classes = list({*PRIORITY, *(name for each in models for name in each.card.class_names)})
    labelled = read_labels(labels, classes, label_options(reading, frame_s=frame_s), new_classes=True)
    models = [renamed(each, labelled) for each in models]
    frames, notes = cut(labelled, frame_s, frame_s), labelled.notes
    if include_learned:
        notes = [*notes, "Recordings that a model learned from are included, and flatter it."]
    else:
        frames, left_out = without_learned(frames, models)
        notes = notes + left_out
    with stages() as stage:
        columns = [each for each in by if each not in _POOLS]
        comparison = compare(models, frames, by=columns, notes=notes, advance=stage("Scoring", len(frames)))

    def as_bytes(kind: str) -> bytes:
        return comparison_page(comparison) if kind == Form.HTML else comparison.model_dump_json(indent=1).encode()

    for path in output or []:
        path.write_bytes(as_bytes(path.suffix.lower()[1:]))
        err.print(f"Wrote {path}")
    if form == Form.TABLE:
        print_comparison(comparison, by)
    else:
        sys.stdout.write(as_bytes(form).decode() + "\n")
    print_notes(comparison.notes)
