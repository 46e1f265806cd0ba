"""How far results from stored codes lie from those of the same model run on the audio.

    python -m benchmarks.rescoring_against_rerun

The model is adapted on a simulated site with a deterrent, which it also learns as a new class. It is then applied
both ways to other recordings of that site.
"""

import tempfile
import threading
from contextlib import closing
from pathlib import Path

import numpy as np

from seasift.core.settings import Settings
from seasift.services.jobs.runner import Runner
from seasift_cli.connection import connect
from tests.support.bench import Bench
from tests.support.heads import stored_results
from tests.support.reviewing import confused_site, teach

REVIEWS, N_FILES, FRAMES_PER_FILE = 50, 3, 400
SITES = ("Codes", "Audio")


def compare(bench):
    truth = confused_site(bench.folder, 30)
    bench.run()
    for name in ("tonal", "clicks"):
        teach(bench, truth, name, REVIEWS)
    asked = bench.http.post("/adapt", json={"site": "Tolsta"})
    assert asked.is_success, asked.text
    model = asked.json()["model"]
    classes = bench.get(f"/models/{model}")["card"]["classes"]
    print("Heads on codes:", ", ".join(each["name"] for each in classes if "head" in each))
    confused_site(later := bench.root / "later", N_FILES, frames=FRAMES_PER_FILE, seed=1)
    bench.run(later, site="Codes")
    preview = bench.http.post("/jobs/preview", json={"site": "Codes", "source": str(later), "model": model}).json()
    assert preview["from_codes"] == N_FILES
    results = [stored_results(bench.database, bench.run(later, site=site, model=model)["id"]) for site in SITES]
    found, wanted = (np.concatenate([each.scores for each in files]) for files in results)
    print(f"{len(found):,} frames; effort differs in {(np.isnan(found) != np.isnan(wanted)).sum()}")
    for column, each in enumerate(classes):
        asked = [{"site": site, "model": model, "class_": each["name"]} for site in SITES]
        spans = [set(bench.spans(**of_site)) for of_site in asked]
        hours = [bench.items("/presence", bin="hour", **of_site) for of_site in asked]
        floors_db = np.array([[hour["floor_db"] for hour in of_site] for of_site in hours], float)
        print(
            f"{each['name']}: scores differ by at most {np.nanmax(np.abs(found - wanted)[:, column]):.1e}; "
            f"{len(spans[0] ^ spans[1])} of {len(spans[1])} detections and "
            f"{sum(a['status'] != b['status'] for a, b in zip(*hours, strict=True))} of {len(hours[1])} hours differ; "
            f"hours with a floor: {np.isfinite(floors_db).sum(axis=1)}; "
            f"floors from codes less those from audio, in dB: {(floors_db[0] - floors_db[1]).round(1)}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(workspace=Path(folder) / "workspace", database_url=None)
        with (
            connect(settings, create=True) as database,
            closing(Runner(database, settings, threading.Event())) as runner,
        ):
            compare(Bench(database, runner, Path(folder)))
