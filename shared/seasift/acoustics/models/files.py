"""Reads model files: the one in the package, or the user's own."""

import hashlib
from functools import cache
from importlib.resources import files
from pathlib import Path

from seasift.core.errors import InvalidInputError

MAX_MODEL_BYTES = 256 * 2**20  # every worker process holds a copy
# The SHA-256 of each default.onnx that has been released, oldest first. Names cannot tell: users' own files share them.
EARLIER_DEFAULTS: tuple[str, ...] = (
    "f09822c63b18cf1219e596e9e823e7d276ef8dcbcf7b3ca1fe1e85d6ddeb3447",  # seasift-default
    "d4b6207469cdb100d863255140f304193a3b3be8667a2b5c3bb83391fa6682b8",  # seasift-default-2
    "a11f86668890781be5d816da99f67d864457d9506bc9a99fc16e5c5d71ae376b",  # seasift-default-3
)


def default_model_bytes() -> bytes:
    return files("seasift.acoustics.models").joinpath("default.onnx").read_bytes()


def default_projection_bytes() -> bytes:
    """It must be fitted again whenever the default model changes: see `benchmarks/default_projection.py`."""
    return files("seasift.acoustics.models").joinpath("default.projection").read_bytes()


@cache
def default_sha256() -> str:
    return hashlib.sha256(default_model_bytes()).hexdigest()


def superseded_defaults() -> list[str]:
    """The hashes of the defaults before the one in this package, oldest first."""
    return [each for each in EARLIER_DEFAULTS if each != default_sha256()]


def read_model_file(path: Path | str) -> bytes:
    path = Path(path)
    try:
        if not path.is_file():
            raise InvalidInputError(f"There is no model file at {path}. Give the path of an .onnx file.")
        size = path.stat().st_size
        if size > MAX_MODEL_BYTES:
            raise InvalidInputError(
                f"The model {path} has {size / 2**20:,.0f} MiB; the limit is {MAX_MODEL_BYTES // 2**20} MiB."
            )
        return path.read_bytes()
    except OSError as error:
        raise InvalidInputError(f"The model {path} cannot be read: {error.strerror}.") from error
