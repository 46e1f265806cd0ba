"""Seasift and OpenSoundscape side by side, on one core and the same 20-minute file at 96 kHz.

    python -m venv PEER && PEER/bin/pip install 'opensoundscape[onnx]==0.13.2'
    OPENBLAS_NUM_THREADS=1 python -m benchmarks.against_peer PEER/bin/python STACKED.onnx

STACKED.onnx is any model of the recipe `stacked`, such as the one that benchmarks/recipes.py makes.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.whole_job import measure, service_with_s3, write_archive
from seasift.audio.decoding import read_blocks
from seasift.models.files import default_model_bytes, read_model_file
from seasift.models.model import Model
from seasift.models.scoring import score_segment
from tests.support.plain_front_ends import plain_stacked

RATE_HZ, FILE_S, N_FILES = 96_000, 1200, 6


def scoring_ms(model, path):
    began_s = time.perf_counter()
    n_frames = len(score_segment(model, read_blocks(path), RATE_HZ).scores)
    return 1000 * (time.perf_counter() - began_s) / n_frames


def main(peer_python, stacked_path, scratch):
    write_archive(scratch / "audio", "wav", RATE_HZ, FILE_S, N_FILES)
    path = next((scratch / "audio").iterdir())
    with service_with_s3(scratch) as (service, upload):
        whole_s = measure(service, upload(scratch / "audio")).wall_s
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    script = Path(__file__).parent / "peer/opensoundscape_speed.py"
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {"ORT_DISABLE_TELEMETRY": "1"}
    printed = subprocess.run([peer_python, script, path], env=env, check=True, stdout=subprocess.PIPE, text=True).stdout
    peer_ms = {f"OpenSoundscape, {route}": ms for route, ms in json.loads(printed.splitlines()[-1]).items()}
    stacked = Model.load(read_model_file(stacked_path))
    plain = replace(stacked, front_end=lambda frame, rate_hz: {"images": plain_stacked(frame, rate_hz)[None]})
    ours_ms = {
        "Default model, whole job from S3": 1000 * whole_s * 3 / FILE_S / N_FILES,
        "Default model, scoring alone": scoring_ms(Model.load(default_model_bytes()), path),
        "`stacked`, scoring alone": scoring_ms(stacked, path),
        "`stacked` with a plain scipy and Pillow rendering": scoring_ms(plain, path),
    }
    print("| | ms a frame | Times the peer's faster route |\n" + "| --- " * 3 + "|")
    for title, ms in (peer_ms | ours_ms).items():
        print(f"| {title} | {ms:.1f} | {min(peer_ms.values()) / ms:.1f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(*sys.argv[1:], Path(folder))
