"""Seasift and OpenSoundscape side by side, on one core and the same 20-minute file at 96 kHz.

    python -m venv PEER && PEER/bin/pip install 'opensoundscape[onnx]==0.13.2'
    OPENBLAS_NUM_THREADS=1 python -m benchmarks.against_peer PEER/bin/python [STACKED.onnx]

STACKED.onnx is any model of the recipe `stacked`, such as the one that benchmarks/recipes.py makes. With it, that
model and the peer's slower route, torch, are timed too, which takes three times as long.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.whole_job import FRAME_S, measure, service_with_s3, write_archive
from seasift.acoustics.audio.decoding import read_blocks
from seasift.acoustics.frontends.registry import frame_by_frame
from seasift.acoustics.models.files import default_model_bytes, read_model_file
from seasift.acoustics.models.model import Model
from seasift.acoustics.scoring import score_segment
from tests.support.plain_front_ends import plain_stacked

RATE_HZ, FILE_S, N_FILES, ROUNDS = 96_000, 1200, 6, 3


def scoring_ms(model, path):
    began_s = time.process_time()
    n_frames = len(score_segment(model, read_blocks(path), RATE_HZ).scores)
    return 1000 * (time.process_time() - began_s) / n_frames


def peer_ms(peer, route):
    print(route, file=peer.stdin, flush=True)
    return next(float(line.split()[1]) for line in peer.stdout if line.startswith("ms "))


def job_ms(service, source, where):
    got, per_frame = measure(service, source), 1000 * FRAME_S / (FILE_S * N_FILES)
    return {
        f"Default model, whole job from {where}: the worker's processor time": per_frame * got.workers_cpu_s,
        f"Default model, whole job from {where}: by the clock": per_frame * got.wall_s,
    }


def slower_routes_ms(peer, stacked, path):
    plain = replace(stacked, front_end=frame_by_frame(lambda *audio: {"images": plain_stacked(*audio)[None]}))
    return {
        "OpenSoundscape, torch": min(peer_ms(peer, f"torch, batches of {n}") for n in (1, 8)),
        "`stacked`, scoring alone": scoring_ms(stacked, path),
        "`stacked` with a plain scipy and Pillow rendering": scoring_ms(plain, path),
    }


def main(scratch, peer_python, stacked_path=None):
    write_archive(scratch / "audio", "wav", RATE_HZ, FILE_S, N_FILES)
    path, default = next((scratch / "audio").iterdir()), Model.load(default_model_bytes())
    stacked = stacked_path and Model.load(read_model_file(stacked_path))
    script, cores = Path(__file__).parent / "peer/opensoundscape_speed.py", sorted(os.sched_getaffinity(0))
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {"ORT_DISABLE_TELEMETRY": "1"}
    command = ["taskset", "-c", str(cores[0]), peer_python, script, path]
    with (
        service_with_s3(scratch) as (service, upload),
        subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer,
    ):
        source = upload(scratch / "audio")
        # In turns, since a shared machine's speed drifts.
        rounds = [
            {"OpenSoundscape, ONNX": peer_ms(peer, "ONNX")}
            | job_ms(service, scratch / "audio", "a folder")
            | job_ms(service, source, "S3")
            | {"Default model, scoring alone": scoring_ms(default, path)}
            | (slower_routes_ms(peer, stacked, path) if stacked else {})
            for _ in range(ROUNDS)
        ]
    times_ms = np.array([list(each.values()) for each in rounds])
    print(f"Load: {os.getloadavg()[0]:.1f}")
    print("| Median (least-most) | ms a frame | Times as fast as the peer with ONNX |\n" + "| --- " * 3 + "|")
    for title, ms in zip(rounds[0], times_ms.T, strict=True):
        print(f"| {title} | {spread(ms)} | {spread(times_ms[:, 0] / ms)} |")


def spread(values):
    return f"{np.median(values):.1f} ({values.min():.1f}-{values.max():.1f})"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *sys.argv[1:])
