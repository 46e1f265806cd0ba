"""What 50 reviews a class do at a simulated site with a confuser, with heads on codes and on the whole embedding.

python -m benchmarks.adaptation [SEED]

"""

import sys
import tempfile
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import soundfile

from seasift.acoustics.models.model import Model
from seasift.acoustics.scoring import score_segment
from seasift.core.settings import Settings
from seasift.services.jobs.runner import Runner
from seasift_cli.connection import connect
from tests.support.bench import Bench
from tests.support.reviewing import confused_site, teach

REVIEWS = 50


def adapted_models(bench, seed):
    truth = confused_site(bench.folder, 30, seed=seed)
    bench.run()
    for name in ("tonal", "clicks"):
        teach(bench, truth, name, REVIEWS)
    ids = {"parent": "default"}
    for heads in ("codes", "embedding"):
        made = bench.http.post("/adapt", json={"site": "Tolsta", "heads": heads}).json()
        print(f"On {heads}, recommended: {made['recommended']}", *made["notes"], sep="\n  ")
        ids[heads] = made["model"]
    bench.http.app.state.standby.stop()
    return {title: Model.load(bench.http.get(f"/models/{each}/onnx").content) for title, each in ids.items()}


def print_errors(models, folder, truth):
    """On later recordings. The last column is at the highest threshold that finds as many as the parent."""
    parent_found = {}
    print("| Class | Heads | Found | False | False, at the parent's recall |\n" + "| --- " * 5 + "|")
    for title, model in models.items():
        files = (soundfile.read(path, dtype="float32") for path in sorted(folder.iterdir()))
        every = np.concatenate([score_segment(model, [audio], rate_hz).scores for audio, rate_hz in files])
        for each, scores in zip(model.card.classes, every.T, strict=True):
            if (present := np.array([each.name in held for held in truth.values()])).any():
                found, false = ((scores[side] >= each.threshold).sum() for side in (present, ~present))
                lowest = np.sort(scores[present])[-parent_found.setdefault(each.name, found)]
                cells = f"{found} of {present.sum()} | {false} of {(~present).sum()}"
                print(f"| {each.name} | {title} | {cells} | {(scores[~present] >= lowest).sum()} |")


if __name__ == "__main__":
    seed = int(sys.argv[1]) if sys.argv[1:] else 10
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(workspace=Path(folder) / "workspace", database_url=None)
        with (
            connect(settings, create=True) as database,
            closing(Runner(database, settings, threading.Event())) as runner,
        ):
            models = adapted_models(Bench(database, runner, Path(folder)), seed)
        later = Path(folder) / "later"
        print_errors(models, later, confused_site(later, 150, seed=seed + 1))
