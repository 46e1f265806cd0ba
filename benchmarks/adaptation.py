"""What 50 reviews a class do: on a simulated site with a confuser, and on the real frames with a site left out.

python -m benchmarks.adaptation

"""

import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from seasift.adapt.head import lacking, learn, log_odds_of
from seasift.adapt.lessons import Excerpt, lessons_from
from seasift.jobs.runner import Runner
from seasift.labels.frames import with_audio
from seasift.settings import Settings
from seasift_cli.connection import connect
from tests.support.bench import Bench
from tests.support.default_model import default_model
from tests.support.real_frames import labelled_frames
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


def real():
    """Each site is judged by heads that learned from the others, whether or not they would be recommended."""
    model, heard = default_model(), list(with_audio(labelled_frames()))
    numbers = {frame.recording: number for number, (frame, _) in enumerate(heard)}
    for card in model.card.classes:
        known = [
            (
                frame.columns["site"],
                Excerpt(numbers[frame.recording], audio, frame.recording.rate_hz, {card.name: said == 1}),
            )
            for frame, audio in heard
            if (said := frame.says.get(card.name)) in {0, 1}
        ]
        counts, recommended, sites = np.zeros((3, 2), int), 0, sorted({site for site, _ in known})
        for left_out in sites:
            others = [each for site, each in known if site != left_out]
            reviews = [others[index] for index in np.random.default_rng(0).permutation(len(others))[:REVIEWS]]
            lessons = lessons_from(model, reviews)[card.name]
            test = lessons_from(model, [each for site, each in known if site == left_out])[card.name]
            detected = before = test.parent_scores >= np.float32(card.threshold)
            if not lacking(lessons.present[lessons.reviewed], lessons.recordings[lessons.reviewed, 0]):
                head, outcome = learn(card.name, lessons, card.threshold)
                detected = 1 / (1 + np.exp(-log_odds_of(head, test))) >= head.threshold
                recommended += outcome.better
            for row, hits in zip(counts, (test.reviewed, before, detected), strict=True):
                row += [(hits & test.reviewed & side).sum() for side in (test.present, ~test.present)]
        print(card.name, "yes and no; parent's found and false; adapted:", counts.tolist(), end=" ")
        print(f"recommended for {recommended} of {len(sites)} sites", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(workspace=Path(folder) / "workspace", database_url=None)
        with (
            connect(settings, create=True) as database,
            closing(Runner(database, settings, threading.Event())) as runner,
        ):
            simulated(Bench(database, runner, Path(folder)))
    real()
