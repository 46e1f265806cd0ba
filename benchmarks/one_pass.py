"""Where a frame's time goes on one core, beside its floor: decoding, the transforms and the network alone.

OPENBLAS_NUM_THREADS=1 python -m benchmarks.one_pass
"""

import cProfile
import pstats
import tempfile
import time
from pathlib import Path

from seasift.acoustics.analyser import SegmentContext
from seasift.acoustics.audio.decoding import read_blocks
from seasift.acoustics.file_pass import analyse_segment, score_file
from seasift.acoustics.masking.prober import Prober
from seasift.acoustics.models.files import default_model_bytes
from seasift.acoustics.models.model import Model
from seasift.acoustics.scoring import score_segment
from tests.support.scenes import scene

DURATION_S = 150
ROUNDS = 7


def measure(model, path, rate_hz):
    """ms a frame for each step on top of those before it; the best of several rounds, taken in turns."""

    def whole():
        with path.open("rb") as file:
            score_file(file, model, 1)

    steps = [
        lambda: sum(map(len, read_blocks(path))),
        lambda: score_segment(model, read_blocks(path), rate_hz),
        lambda: analyse_segment(lambda: read_blocks(path), [Prober], SegmentContext(model, rate_hz, opens_file=True)),
        whole,
    ]
    best_s = [float("inf")] * len(steps)
    for _ in range(ROUNDS):
        for index, step in enumerate(steps):
            began_s = time.process_time()
            step()
            best_s[index] = min(best_s[index], time.process_time() - began_s)
    with cProfile.Profile(time.process_time) as profile:
        steps[1]()
    self_time_s = {f"{file}:{name}": row[2] for (file, _, name), row in pstats.Stats(profile).stats.items()}
    inside_s = [sum(s for name, s in self_time_s.items() if part in name) for part in ("pypocketfft", "onnxruntime")]
    return [1000 * seconds * 3 / DURATION_S for seconds in (*best_s, *inside_s)]


def main(scratch):
    model = Model.load(default_model_bytes())
    titles = (
        "WAV at",
        "Decoding",
        "FFTs",
        "Network",
        "**Floor**",
        "Rest of the front end",
        "Probes",
        "Levels",
        "**All**",
    )
    print(f"| {' | '.join(titles)} | Levels add |\n" + "| --- " * (len(titles) + 1) + "|")
    for rate_hz in (48_000, 96_000, 192_000, 384_000):
        path = scene(scratch / "a.wav", DURATION_S, rate_hz=rate_hz)
        decoded, scored, probed, whole, transforms, network = measure(model, path, rate_hz)
        floor = decoded + transforms + network
        parts = decoded, transforms, network, floor, scored - floor, probed - scored, whole - probed, whole
        cells = " | ".join(f"{ms:.1f}" for ms in parts)
        print(f"| {rate_hz // 1000} kHz | {cells} | {whole / probed - 1:.0%} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
