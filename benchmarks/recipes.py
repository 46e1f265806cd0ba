"""Train every published recipe on simulated scenes, run each as a Celery job, and compare them on real frames.

    python -m benchmarks.recipes FOLDER LABELS

FOLDER keeps the scenes and the models, and whatever it already holds is not made again. LABELS is the table of
real frames. It takes about 30 core-minutes, which is why the sets are small and the epochs few.
"""

import csv
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import soundfile

from seasift.lab.simulate.mixing import draw_example
from seasift.lab.simulate.scene import CLASSES
from seasift.lab.simulate.truth import MARK_SHAPES
from tests.support.cluster import cluster
from tests.support.processes import seasift
from tests.support.scenes import scene

SCENES, DAYS = 1500, 50
RECIPES = {
    "whistle-contour": "",
    "stacked": "frames.csv",
    "standard": "frames.csv",
    "whistle-cnn": "whistles-400.csv --unlabelled ambient --epochs 12 --learning-rate 0.001",
    "whistle-vgg16": "whistles-100.csv --unlabelled ambient --epochs 3 --folds 1 --batch-size 8 --learning-rate 3e-5",
}


def simulate(folder):
    """The default model's scenes as files of 3 s, with a label for each frame and a box for each run of whistles."""
    frames, whistling, quiet = [["file", "start_s", *CLASSES]], [], []
    rng, index = np.random.default_rng(0), 0
    while len(frames) <= SCENES:
        example, index = draw_example(7, index), index + 1
        if example.rate_hz < 48_000 or np.isnan(example.marks).all():
            continue
        name = f"sim_{datetime(2024, 1, 1) + timedelta(days=index % DAYS, minutes=index // DAYS):%Y%m%d_%H%M%S}.wav"
        soundfile.write(folder / name, example.audio * 10 ** rng.uniform(-1.5, 0), example.rate_hz, "PCM_24")
        frames.append([name, 0, *("?" if np.isnan(label) else int(label) for label in example.labels)])
        shape = MARK_SHAPES["tonal"]
        marked = (example.marks[: np.prod(shape)].reshape(shape)[6:] == 1).any(axis=0)  # from 5 kHz up
        edges_s = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2) * 3 / shape[1]
        if example.labels[0] == 1 and len(edges_s):
            whistling.append([[name, *each.round(2), "tonal"] for each in edges_s])
        elif example.labels[0] == 0:
            quiet.append([[name, 0, 3, "ambient"]])
    tables = {"frames.csv": frames}
    for n in (100, 400):
        rows = [row for scene in whistling[: n * 7 // 10] + quiet[: n * 3 // 10] for row in scene]
        tables[f"whistles-{n}.csv"] = [["file", "start_s", "end_s", "label"], *rows]
    for name, rows in tables.items():
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)


def run_as_jobs(folder, scratch):
    scene(scratch / "audio/a_20240101_100000.wav", 12, ("tonal", 3, 3), ("clicks", 9, 3), rate_hz=96_000)
    with cluster(scratch / "service", {"SEASIFT_ROOTS": str(scratch)}) as service:
        service.start_worker()
        for recipe in RECIPES:
            service.http.post("/models", content=(folder / f"{recipe}.onnx").read_bytes()).raise_for_status()
            job = service.finish(service.post(scratch / "audio", model=recipe), 600)
            found = [(each["class"], each["offset_s"], each["duration_s"]) for each in service.detections(model=recipe)]
            print(f"{recipe} through Celery: {job['state']}, {found}", flush=True)


if __name__ == "__main__":
    folder, labels = (Path(each).resolve() for each in sys.argv[1:])
    folder.mkdir(exist_ok=True)
    if not (folder / "frames.csv").exists():
        simulate(folder)
    for recipe, options in RECIPES.items():
        if not (folder / f"{recipe}.onnx").exists():
            began_s = time.monotonic()
            result = seasift(
                "train", "--recipe", recipe, "-o", f"{recipe}.onnx", "--workers", 1, *options.split(), cwd=folder
            )
            print(f"== {recipe}: {time.monotonic() - began_s:.0f} s\n{result.stderr}{result.stdout}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        run_as_jobs(folder, Path(scratch))
    models = [word for each in RECIPES for word in ("--model", f"{each}.onnx")]
    print(seasift("evaluate", labels, *models, "-o", "comparison.html", "-o", "comparison.json", cwd=folder).stdout)
