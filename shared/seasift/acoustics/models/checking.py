"""Tries a user's model file in a child process, under caps, before anything else opens it."""

import json
import os
import signal
import subprocess
import sys
from functools import cache
from typing import NamedTuple

from seasift.acoustics.models.files import MAX_MODEL_BYTES, default_model_bytes
from seasift.core.errors import InvalidInputError
from seasift.schemas.cards import CARD_KEY, Card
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


def check_model(
    onnx: bytes, description: Description | None = None, *, unnamed: str = "imported", limit_s: float = MAX_SECONDS
) -> CheckedModel:
    """Check a model file, and give it a card if it has none. It is called `unnamed` if the description has no name."""
    if len(onnx) > MAX_MODEL_BYTES:
        raise InvalidInputError(f"The model is larger than the limit of {MAX_MODEL_BYTES // 2**20} MiB.")
    given = (description or Description.model_validate({})).model_dump_json(by_alias=True)
    printable_name = "".join(filter(str.isprintable, unnamed)).strip()[:100]
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", "seasift.acoustics.models.checking_process"],
            input=f"{given}\n{json.dumps(printable_name)}\n".encode() + onnx,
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
