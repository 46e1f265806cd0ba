"""What 50 reviews a class do on a simulated site with a confuser.

python -m benchmarks.adaptation

"""

import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from seasift.core.settings import Settings
from seasift.services.jobs.runner import Runner
from seasift_cli.connection import connect
from tests.support.bench import Bench
from tests.support.reviewing import confused_site, errors, teach

REVIEWS = 50


def simulated(bench):
    truth = confused_site(bench.folder, 30)
    bench.run()
    for name in ("tonal", "clicks"):
        teach(bench, truth, name, REVIEWS)
    began_s = time.monotonic()
    made = bench.http.post("/adapt", json={"site": "Tolsta"}).json()
    print(f"Adapted in {time.monotonic() - began_s:.1f} s; recommended: {made['recommended']}")
    later = confused_site(bench.root / "later", 150, seed=1)
    for model in ("default", made["model"]):
        bench.run(bench.root / "later", site="Later", model=model)
    frames = bench.items("/frames", site="Later", model=made["model"])
    for name in ("tonal", "clicks"):
        before, after = (errors(bench, later, name, site="Later", model=each) for each in ("default", made["model"]))
        scores = np.array([each["scores"][name] for each in frames])
        present = np.array([name in later[each["file"], each["offset_s"]] for each in frames])
        same_recall = (scores[~present] >= np.sort(scores[present])[-before[0]]).sum()
        print(name, "found, of, false, of:", before, "->", after, "false at the same recall:", same_recall)
    print("deterrent", errors(bench, later, "deterrent", site="Later", model=made["model"]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(workspace=Path(folder) / "workspace", database_url=None)
        with (
            connect(settings, create=True) as database,
            closing(Runner(database, settings, threading.Event())) as runner,
        ):
            simulated(Bench(database, runner, Path(folder)))
