"""`seasift score`: every frame's scores for a few files, with no database."""

import os
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from seasift.acoustics.audio.header import Header, read_file_header
from seasift.acoustics.models.framing import Framing
from seasift.acoustics.results import ScoredFile
from seasift.core.errors import BadFileError, SeasiftError
from seasift.core.flags import explain_flags
from seasift.core.text import printable
from seasift.derive.timed_windows import is_detected
from seasift.exports.csv_file import write_csv
from seasift.inputs.archive.sampling_gaps import with_likely_gaps
from seasift.inputs.archive.selection import select
from seasift.inputs.archive.soundtrap import apply_log
from seasift.inputs.archive.sources import Entry
from seasift.schemas.cards import DEFAULT, Card
from seasift.schemas.deployments import DeploymentSettings, channel_number
from seasift_cli.model_files import MODEL_HELP, open_model
from seasift_cli.options import Workspace
from seasift_cli.output import err, print_notes


def score(
    files: Annotated[list[Path], typer.Argument(help="WAV, FLAC or AIFF files.", readable=False)],
    model: Annotated[str, typer.Option(help=MODEL_HELP)] = DEFAULT,
    channel: Annotated[str, typer.Option(help="From 1, or `mean`.")] = "1",
    model_gain_db: Annotated[str, typer.Option(metavar="DB", help="For a model that depends on level.")] = "0",
    workspace: Workspace = None,
) -> None:
    """Print each frame's scores as CSV. An empty score is no effort, not absence."""
    from seasift.acoustics.file_pass import score_file

    settings = DeploymentSettings.model_validate({"channel": channel, "model_gain_db": model_gain_db})
    number, loaded = channel_number(settings.channel), open_model(model, workspace).with_gain(settings.model_gain_db)
    print_notes(loaded.card.caveats)
    failed = []

    def rows() -> Iterator[list[object]]:
        for path in files:
            name = printable(str(path))
            try:
                if not path.is_file():
                    raise BadFileError("It is a folder: use `seasift run`." if path.is_dir() else "No such file.")
                header = _header_with_gaps(path)
                with path.open("rb") as file:
                    scored = score_file(file, loaded, number, surveyed=header.segments)
            except (SeasiftError, OSError) as error:
                err.print(f"Error: {name}: {error}")
                failed.append(path)
                continue
            flags = sorted({*scored.flags, *header.flags} - {"bad_log"})  # no start is needed here
            print_notes([f"{name} is flagged {explain_flags(flags)}."] if flags else [])
            yield from ([name, *cells] for cells in _frames(scored, loaded.card))

    write_csv(sys.stdout, ["file", "start_s", "end_s", *loaded.card.class_names, "detected"], rows())
    if failed:
        raise typer.Exit(1)


def _header_with_gaps(path: Path) -> Header:
    """The header, split at gaps as in a job, so that no frame lies across one."""
    header = with_likely_gaps(read_file_header(path), path.name)
    if log_name := _logs_in(path.parent).get(path.name):
        with (path.parent / log_name).open("rb") as log:
            return apply_log(header, log, None)
    return header


@lru_cache(maxsize=16)
def _logs_in(folder: Path) -> dict[str, str]:
    names = sorted((path.name for path in folder.glob("*") if path.is_file()), key=os.fsencode)
    return {each.entry.key: each.log.key for each in select(Entry(name, 0, "") for name in names) if each.log}


def _frames(scored: ScoredFile, card: Card) -> Iterator[list[object]]:
    for part in scored.segments:
        bounds = np.column_stack(Framing.of(card, scored.rate_hz).bounds(part.n_samples))
        bounds_s = ((part.segment.first_sample + bounds) / scored.rate_hz).round(6).tolist()
        for span_s, scores in zip(bounds_s, part.scores, strict=True):
            detected = [
                each.name
                for each, value in zip(card.classes, scores, strict=True)
                if is_detected(value, each.threshold)
            ]
            yield [*span_s, *(None if np.isnan(value) else f"{value:.6f}" for value in scores), ";".join(detected)]
