"""Where a frame's time goes on one core, beside its floor: decoding, the transforms and the network alone.

OPENBLAS_NUM_THREADS=1 python -m benchmarks.one_pass
"""

import cProfile
import pstats
import tempfile
import time
from pathlib import Path

import numpy as np

from seasift.acoustics.audio.decoding import read_blocks
from seasift.acoustics.codes.projection import Projection
from seasift.acoustics.file_pass import score_file
from seasift.acoustics.models.files import default_model_bytes, default_projection_bytes
from seasift.acoustics.models.model import Model
from seasift.acoustics.results import CODES_TABLE, LEVELS_TABLE, SCORES_TABLE
from tests.support.scenes import scene

DURATION_S = 240
ROUNDS = 3


def measure(model, path):
    """ms a frame of decoding, the transforms, the network and the whole pass; the least of several rounds."""
    tables, projection = (SCORES_TABLE, LEVELS_TABLE, CODES_TABLE), Projection.from_bytes(default_projection_bytes())

    def whole():
        with path.open("rb") as file:
            score_file(file, model, 1, tables=tables, projection=projection)

    def one_round():
        with cProfile.Profile(time.process_time) as profile:
            whole()
        self_time_s = {f"{file}:{name}": row[2] for (file, _, name), row in pstats.Stats(profile).stats.items()}
        inside_s = [
            sum(s for name, s in self_time_s.items() if part in name) for part in ("pypocketfft", "onnxruntime")
        ]
        return processor_s(lambda: sum(map(len, read_blocks(path)))), *inside_s, processor_s(whole)

    return np.min([one_round() for _ in range(ROUNDS)], axis=0) * 1000 * 3 / DURATION_S


def processor_s(work):
    began_s = time.process_time()
    work()
    return time.process_time() - began_s


def main(scratch):
    model = Model.load(default_model_bytes())
    print(
        "| WAV at | Decoding, ms | FFTs, ms | Network, ms | The rest, ms | **Whole pass**, ms |\n" + "| --- " * 6 + "|"
    )
    for rate_hz in (48_000, 96_000, 192_000, 384_000):
        *parts, whole = measure(model, scene(scratch / "a.wav", DURATION_S, rate_hz=rate_hz))
        cells = " | ".join(f"{ms:.1f}" for ms in (*parts, whole - sum(parts), whole))
        print(f"| {rate_hz // 1000} kHz | {cells} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
