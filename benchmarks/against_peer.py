"""Seasift and OpenSoundscape side by side, on one core and the same 20-minute file at 96 kHz.

    python -m venv PEER && PEER/bin/pip install 'opensoundscape[onnx]==0.13.2'
    OPENBLAS_NUM_THREADS=1 python -m benchmarks.against_peer PEER/bin/python STACKED.onnx

STACKED.onnx is any model of the recipe `stacked`, such as the one that benchmarks/recipes.py makes.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.whole_job import measure, service_with_s3, write_archive
from seasift.acoustics.audio.decoding import read_blocks
from seasift.acoustics.models.files import default_model_bytes, read_model_file
from seasift.acoustics.models.model import Model
from seasift.acoustics.scoring import score_segment
from tests.support.plain_front_ends import plain_stacked

RATE_HZ, FILE_S, N_FILES, ROUNDS = 96_000, 1200, 10, 5


def scoring_ms(model, path):
    began_s = time.perf_counter()
    n_frames = len(score_segment(model, read_blocks(path), RATE_HZ).scores)
    return 1000 * (time.perf_counter() - began_s) / n_frames


def peer_ms(peer, route):
    print(route, file=peer.stdin, flush=True)
    return next(float(line.split()[1]) for line in peer.stdout if line.startswith("ms "))


def main(peer_python, stacked_path, scratch):
    write_archive(scratch / "audio", "wav", RATE_HZ, FILE_S, N_FILES)
    path, default = next((scratch / "audio").iterdir()), Model.load(default_model_bytes())
    stacked = Model.load(read_model_file(stacked_path))
    plain = replace(stacked, front_end=lambda frame, rate_hz: {"images": plain_stacked(frame, rate_hz)[None]})
    script, cores = Path(__file__).parent / "peer/opensoundscape_speed.py", sorted(os.sched_getaffinity(0))
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {"ORT_DISABLE_TELEMETRY": "1"}
    command = ["taskset", "-c", str(cores[0]), peer_python, script, path]
    with (
        service_with_s3(scratch) as (service, upload),
        subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer,
    ):
        source = upload(scratch / "audio")
        steps = {
            "OpenSoundscape, torch": lambda: min(peer_ms(peer, f"torch, batches of {n}") for n in (1, 8)),
            "Default model, whole job from S3": lambda: 1000 * measure(service, source).wall_s * 3 / FILE_S / N_FILES,
            "OpenSoundscape, ONNX": lambda: peer_ms(peer, "ONNX"),
            "Default model, scoring alone": lambda: scoring_ms(default, path),
            "`stacked`, scoring alone": lambda: scoring_ms(stacked, path),
            "`stacked` with a plain scipy and Pillow rendering": lambda: scoring_ms(plain, path),
        }
        # In turns, since a shared machine's speed drifts.
        times_ms = np.array([[step() for step in steps.values()] for _ in range(ROUNDS)])
    ratios = times_ms[:, [0, 2]].min(axis=1, keepdims=True) / times_ms
    print("| Median (least-most) | ms a frame | Times the peer's faster route |\n" + "| --- " * 3 + "|")
    for title, ms, ratio in zip(steps, times_ms.T, ratios.T, strict=True):
        print(f"| {title} | {spread(ms)} | {spread(ratio)} |")
    print(f"`stacked` is {spread(times_ms[:, -1] / times_ms[:, -2], 2)} times as fast as its plain rendering")


def spread(values, digits=1):
    return f"{np.median(values):.{digits}f} ({values.min():.{digits}f}-{values.max():.{digits}f})"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(*sys.argv[1:], Path(folder))
