"""`seasift evaluate`: how models do, side by side, on audio that someone has labelled."""

import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from seasift.core.errors import InvalidInputError
from seasift.schemas.cards import DEFAULT, PRIORITY
from seasift_cli.label_options import LABELS_HELP, label_options, with_label_options
from seasift_cli.model_files import MODEL_HELP, open_model
from seasift_cli.options import Workspace
from seasift_cli.output import err, print_notes, require_writable
from seasift_cli.progress import stages

_POOLS = ("minute", "file")
_FRAME_S = 3


class ReportFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    HTML = "html"


@with_label_options
def evaluate(
    labels: Annotated[list[Path], typer.Argument(help=LABELS_HELP)],
    label_args: dict[str, Any],
    model: Annotated[
        list[str] | None, typer.Option(help=f"{MODEL_HELP} Repeat it to compare. Default: default.")
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(help="Split by snr, site, kind or any column, or pool by minute or file; may be repeated."),
    ] = None,
    frame_s: Annotated[
        float, typer.Option(min=0.05, max=30, help="The length of the frames that are judged.")
    ] = _FRAME_S,
    include_learned: Annotated[
        bool, typer.Option("--include-learned", help="Also judge on recordings that a model learned from.")
    ] = False,
    form: Annotated[
        ReportFormat, typer.Option("--format", case_sensitive=False, help="For standard output.")
    ] = ReportFormat.TABLE,
    output: Annotated[
        list[Path] | None, typer.Option("--output", "-o", help="Also write it all to this .html or .json file.")
    ] = None,
    workspace: Workspace = None,
) -> None:
    """Compare models on your labels: frames, sounds or whole clips. Every figure has a 95% interval."""
    from seasift.exports.report.comparison import comparison_page
    from seasift.inputs.labels.frames import cut
    from seasift.inputs.labels.reading import read_labels
    from seasift.lab.evaluation.clips import ClipComparison, compare_clips, is_clip_table
    from seasift.lab.evaluation.comparison import Comparison, compare, unseen_recordings, with_mapped_classes
    from seasift_cli.comparison_text import print_clip_comparison, print_comparison

    for path in output or []:
        if path.suffix.lower() not in {".html", ".json"} or path.resolve() in [each.resolve() for each in labels]:
            raise InvalidInputError(f"--output {path}: name an .html or a .json file.")
        require_writable(path)
    by = [each.casefold() for each in by or []]
    models = [open_model(each, workspace) for each in dict.fromkeys(model or [DEFAULT])]
    classes = list({*PRIORITY, *(name for each in models for name in each.card.class_names)})
    labelled = read_labels(labels, classes, label_options(label_args, frame_s=frame_s), new_classes=True)
    models = [with_mapped_classes(each, labelled) for each in models]
    if include_learned:
        notes = [*labelled.notes, "Recordings that a model learned from are included, and flatter it."]
    else:
        unseen, left_out = unseen_recordings(labelled.recordings, models)
        labelled, notes = replace(labelled, recordings=unseen), labelled.notes + left_out
    comparison: Comparison | ClipComparison
    with stages() as stage:
        if is_clip_table(labelled):
            if frame_s != _FRAME_S:
                raise InvalidInputError("Whole clips are scored on each model's own frames. Leave out --frame-s.")
            comparison = compare_clips(models, labelled, by=by, notes=notes, stage=stage)
        else:
            frames, columns = cut(labelled, frame_s, frame_s), [each for each in by if each not in _POOLS]
            comparison = compare(models, frames, by=columns, notes=notes, advance=stage("Scoring", len(frames)))

    def as_bytes(kind: str) -> bytes:
        return (
            comparison_page(comparison) if kind == ReportFormat.HTML else comparison.model_dump_json(indent=1).encode()
        )

    for path in output or []:
        path.write_bytes(as_bytes(path.suffix.lower()[1:]))
        err.print(f"Wrote {path}")
    if form != ReportFormat.TABLE:
        sys.stdout.write(as_bytes(form).decode() + "\n")
    elif isinstance(comparison, ClipComparison):
        print_clip_comparison(comparison)
    else:
        print_comparison(comparison, by)
    print_notes(comparison.notes)
