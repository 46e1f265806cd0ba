"""Tries a user's model file in a child process, under caps, before anything else opens it."""

import json
import os
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from seasift.acoustics.models.files import MAX_MODEL_BYTES, default_model_bytes
from seasift.core.errors import InvalidInputError
from seasift.schemas.cards import CARD_KEY, DEFAULT, Card
from seasift.schemas.model_description import Description

MAX_SECONDS = 120
MAX_MEMORY_BYTES = 4 * 2**30
REFUSED = 3  # the child's exit status when what it printed is the cause
# One process a core: libraries that start a thread for every core would only fight each other.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class CheckedModel(NamedTuple):
    onnx: bytes  # with a card, if it came without one
    card: Card


@cache
def default_model() -> CheckedModel:
    """The model in this package, which needs no check."""
    import onnx

    metadata = {each.key: each.value for each in onnx.load_from_string(default_model_bytes()).metadata_props}
    return CheckedModel(default_model_bytes(), Card.model_validate_json(metadata[CARD_KEY]))


def require_within_limit(n_bytes: int) -> None:
    if n_bytes > MAX_MODEL_BYTES:
        raise InvalidInputError(f"The model is larger than the limit of {MAX_MODEL_BYTES // 2**20} MiB.")


def require_free_name(name: str) -> None:
    if name.casefold() == DEFAULT:
        raise InvalidInputError(f"The name {name!r} always means the model that ships with Seasift. Choose another.")


def name_after(file: Path, fallback: str) -> str:
    """A model's name from its file's, unless that could not be used to ask for it."""
    name = "".join(filter(str.isprintable, file.stem)).strip()[:100]
    return fallback if name.casefold() in {"", DEFAULT} else name


def check_model(
    onnx: bytes, description: Description | None = None, *, file: Path | None = None, limit_s: float = MAX_SECONDS
) -> CheckedModel:
    """Check a model file, and give it a card if it has none.

    A model that was read from a local `file` is named after it, and takes in any weights that lie beside it.
    """
    require_within_limit(len(onnx))
    given = (description or Description.model_validate({})).model_dump_json(by_alias=True)
    if description and description.name:
        require_free_name(description.name)
    origin = [name_after(file, "imported") if file else "imported", str(file.absolute().parent) if file else None]
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", "seasift.acoustics.models.checking_process"],
            input=f"{given}\n{json.dumps(origin)}\n".encode() + onnx,
            capture_output=True,
            env=os.environ | ONE_THREAD,
            timeout=limit_s,
        )
    except subprocess.TimeoutExpired:
        raise InvalidInputError(f"The model did not score five frames within the limit of {limit_s:g} s.") from None
    if child.returncode == REFUSED:
        raise InvalidInputError(child.stdout.decode())
    if code := child.returncode:
        raise InvalidInputError(
            f"The model crashed its trial run ({signal.strsignal(-code) if code < 0 else f'exit status {code}'}). "
            f"It is damaged, or needs more than the limit of {MAX_MEMORY_BYTES // 2**30} GiB of memory."
        )
    card, _, finished = child.stdout.partition(b"\n")
    return CheckedModel(finished, Card.model_validate_json(card))
