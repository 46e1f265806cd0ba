"""Does detectability follow the true loss of recall under simulated storms, ships and deterrents?

    python -m benchmarks.masking_storm [SEED ...]

Each seed is a site with 22 hours of 20 minutes, which go through the product's own pass and derivation. The calls
are the simulator's whistles and click trains, not the references. Each is played from 0 to 30 dB over the least
level at which it is detected in the calm sea. The estimator's settings were chosen on seeds 0 and 1.
"""

import sys
import tempfile
from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import fft

from seasift.acoustics.analyser import SegmentContext
from seasift.acoustics.file_pass import analyse_segment
from seasift.acoustics.masking.floors import FloorEstimator, probe_results_from, quiet_floor_db
from seasift.acoustics.masking.prober import Prober
from seasift.acoustics.masking.references import REFERENCES
from seasift.acoustics.models.files import default_model_bytes
from seasift.acoustics.models.model import Model
from seasift.acoustics.results import SCORES_TABLE
from seasift.core.spans import HOUR_US, to_us
from seasift.derive.findings import derive
from seasift.lab.simulate import clicks, devices, sea, vessels, whistles
from seasift.lab.simulate.empty_sea import empty_piece
from seasift.lab.simulate.rng import Rng
from seasift.lab.simulate.scene import Scene
from seasift.schemas.deployments import DeploymentSettings
from seasift.schemas.masking import LEVEL_RANGE_DB
from seasift.store.facts import SegmentFacts
from tests.support.scenes import samples_of

RATE_HZ, FRAME, N_FRAMES, START = 48_000, 144_000, 400, datetime(2024, 1, 1, tzinfo=UTC)
SEEDS = (10, 11, 12)
# Each hour's noise, and its power over the calm sea's from 4 to 20 kHz: at its nearest, or while it is on.
HOURS = (
    *[("calm", 0)] * 4,
    *(("storm", db) for db in (0, 5, 10, 15, 20, 25)),
    *(("ship", db) for db in (10, 15, 20, 25, 30, 35)),
    *(("deterrent", db) for db in (10, 17, 24, 31, 38, 45)),
)
SOURCES = {"tonal": whistles.whistles, "clicks": clicks.dolphins}
N_CALLS, N_TRIALS = 20, 160  # for each class: different calls, and copies of an hour's frames that tell its recall
N_BOUTS, BOUT_FRAMES, MINUTE_FRAMES = 5, 8, 20  # in the hour itself, each in a minute of its own and at one level
GAINS_DB = range(-20, 44)


class Hour(NamedTuple):
    kind: str
    facts: SegmentFacts
    recall: dict[str, float]
    bouts: dict[str, list[slice]]  # the frames that hold calls


def power(audio):
    return np.sum(np.abs(fft.rfft(audio[:FRAME])[12_000:60_000]) ** 2)


def gain(level_db):
    return np.float32(10 ** (level_db / 20))


class Site:
    def __init__(self, model, seed):
        self.model, self.seed, self.rng = model, seed, np.random.default_rng(seed)
        with tempfile.TemporaryDirectory() as folder:
            self.calm = samples_of(Path(folder), 120, seed=seed).astype(np.float32)
        self.calls = {name: self._calls(name) for name in REFERENCES}

    def detects(self, frame, name):
        column = self.model.card.class_names.index(name)
        return self.model.run(frame, RATE_HZ)[column] >= self.model.card.classes[column].threshold

    def hour(self, kind, level_db):
        noise = self._noise(kind, level_db)
        frames, minutes = [noise(index) for index in range(N_FRAMES)], iter(self.rng.permutation(20))
        recall, bouts = {}, {name: [] for name in self.calls}
        for name, calls in self.calls.items():
            trials = zip(self.rng.permutation(N_FRAMES), self._levels_db(N_TRIALS), strict=False)
            found = [
                self.detects(frames[at] + gain(db) * calls[n % N_CALLS], name) for n, (at, db) in enumerate(trials)
            ]
            recall[name] = np.mean(found)
        for name, calls in self.calls.items():
            for db in self._levels_db(N_BOUTS):
                first, call = next(minutes) * MINUTE_FRAMES + 6, calls[self.rng.integers(N_CALLS)]
                bouts[name].append(slice(first, first + BOUT_FRAMES))
                for frame in frames[bouts[name][-1]]:
                    frame += gain(db) * call
        context = SegmentContext(self.model, RATE_HZ, opens_file=True)
        n_samples = analyse_segment(lambda: frames, [Prober], context)
        row = context.rows[SCORES_TABLE]
        return Hour(kind, SegmentFacts(0, 0, n_samples, row["scores"], row["probes"]), recall, bouts)

    def _levels_db(self, count):
        return (np.arange(count) + self.rng.random(count)) * LEVEL_RANGE_DB / count

    def _excerpt(self, audio):
        first = self.rng.integers(len(audio) - FRAME)
        return audio[first : first + FRAME]

    def _like_calm(self, audio):
        return (audio * np.sqrt(power(self.calm) / power(audio))).astype(np.float32)

    def _simulated(self, source):
        """3 s of it alone."""
        scene = Scene(Rng(int(self.rng.integers(2**32))), RATE_HZ / 2)
        sea.wind(scene)
        source(scene)
        return self._like_calm(fft.irfft(scene.spectrum)) if scene.spectrum.any() else self._simulated(source)

    def _calls(self, name):
        """Each at the least level at which it is detected in the calm sea."""
        calls = []
        while len(calls) < N_CALLS:
            call, frame = self._simulated(SOURCES[name]) * gain(-20), self._excerpt(self.calm)
            least = bisect_left(GAINS_DB, True, key=lambda db, c=call, f=frame: self.detects(f + gain(db) * c, name))
            if 0 < least < len(GAINS_DB):
                calls.append(call * gain(GAINS_DB[least]))
        return calls

    def _noise(self, kind, level_db):
        """Returns a function that makes each frame of an hour."""
        time_s, rng = 3.0 * np.arange(N_FRAMES), self.rng
        if kind == "calm":
            return lambda _: self._excerpt(self.calm).copy()
        if kind == "storm":  # gales, breakers and rain; odd pieces are at 48 kHz
            pieces = [empty_piece("storm", 100 + self.seed, 2 * int(n) + 1)[0] for n in rng.integers(1000, size=6)]
            pieces, gains = list(map(self._like_calm, pieces)), gain(level_db + 3 * np.sin(time_s / 100))
        elif kind == "ship":  # a passage
            pieces = [np.tile(self._simulated(vessels.vessel), 2)]
            gains = gain(level_db) / np.hypot(1, (time_s - rng.uniform(200, 1000)) / rng.uniform(60, 300))
        else:  # on throughout, or for part of each cycle
            pieces, cycle_s = [np.tile(self._simulated(devices.deterrent), 2)], rng.uniform(20, 400)
            gains = gain(level_db) * (time_s / cycle_s % 1 < rng.choice([1, 1, 0.7, 0.4]))
        gains = gains.astype(np.float32)
        return lambda n: self._excerpt(self.calm) + gains[n] * self._excerpt(pieces[n * len(pieces) // N_FRAMES])


def results(card, hours):
    """For each class and hour of one site: detectability, the true figure, and the shares found of the bouts."""
    thresholds = {each.name: each.threshold for each in card.classes}
    options = {"rate_hz": RATE_HZ, "card": card, "thresholds": thresholds, "settings": DeploymentSettings()}
    findings = [derive([hour.facts], start=START + timedelta(hours=n), **options) for n, hour in enumerate(hours)]
    for name in REFERENCES:
        probe_results = probe_results_from(b"".join(each.classes[name].probe_results for each in findings))
        model, edges_us = FloorEstimator(probe_results), to_us(START) + HOUR_US * np.arange(len(hours) + 1)
        quiet_db = quiet_floor_db([model.hourly_dbfs], [model.hour_weights])
        calm = np.mean([hour.recall[name] for hour in hours if hour.kind == "calm"])
        for hour, chance in zip(hours, model.in_hours(probe_results, edges_us).detectability(quiet_db), strict=True):
            detected = hour.facts.scores[:, card.class_names.index(name)] >= thresholds[name]
            bouts = np.array([detected[each] for each in hour.bouts[name]])  # so no false alarm counts
            found = bouts.mean(), bouts.any(axis=1).mean(), float(bouts.any())
            yield name, hour.kind, chance, hour.recall[name] / calm, *found


def print_table(rows):
    print(
        "| Class | Noise | Hours | Detectability, and true | Mean error of an hour | Worst | Hours within 0.1 "
        "| Detected time: found, corrected | Minutes | Hours |\n" + "| --- " * 10 + "|"
    )
    for name, kind in dict.fromkeys(row[:2] for row in sorted(rows, key=lambda row: row[0] != "tonal")):
        chance, true, *found = np.array([row[2:] for row in rows if row[:2] == (name, kind)]).T
        errors = np.abs(chance - true)
        rates = " | ".join(f"{each.mean():.2f}, {each.mean() / chance.mean():.2f}" for each in found)
        print(
            f"| `{name}` | {kind} | {len(true)} | {chance.mean():.2f}, {true.mean():.2f} | {errors.mean():.2f} "
            f"| {errors.max():.2f} | {(errors <= 0.1).sum()} | {rates} |"
        )


def main(seeds):
    model, rows = Model.load(default_model_bytes()), []
    for seed in seeds:
        site = Site(model, seed)
        rows += results(model.card, [site.hour(*each) for each in HOURS])
    print_table(rows)


if __name__ == "__main__":
    main([int(each) for each in sys.argv[1:]] or SEEDS)
