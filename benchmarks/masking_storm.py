"""Does the detection floor follow the true loss of recall as a simulated storm rises?

    python -m benchmarks.masking_storm

Each hour is 20 minutes of calm sea plus gales, breakers and rain at one strength. Its floor comes from the
product's own probes. The truth comes from other whistles and click trains than the probes' references:
for each, the least level at which it is detected in that hour's noise.
"""

import tempfile
from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from seasift.deployments.request import DeploymentSettings
from seasift.findings.derive import SegmentFacts, derive
from seasift.findings.spans import HOUR_US, to_us
from seasift.masking.floors import FloorModel, soundings_from
from seasift.masking.prober import Prober
from seasift.masking.references import REFERENCES, noise_density_db
from seasift.models.files import default_model_bytes
from seasift.models.model import Model
from seasift.models.scoring import score_segment
from seasift.simulate.empty_sea import empty_piece
from tests.support.scenes import samples_of

RATE_HZ, FRAME, START = 48_000, 144_000, datetime(2024, 1, 1, tzinfo=UTC)
STORM_DB = (*[None] * 7, -3, 4, 9, 14, 20, 26)  # over the calm sea, from 7 to 14 kHz
N_CALLS = 40
GAINS_DB = range(-50, 60)
SPREAD_DB = 30  # the calls' levels are spread evenly over this much, upwards from the calm sea's limit


def density_db(audio):
    return noise_density_db(audio, RATE_HZ, REFERENCES["tonal"].band_hz)


def least_gains_db(model, column, frames, calls):
    def heard(frame, call, gain_db):
        return model.run(frame + np.float32(10 ** (gain_db / 20)) * call, RATE_HZ)[column] >= threshold

    threshold = model.card.classes[column].threshold
    pairs = zip(frames, calls, strict=False)
    return GAINS_DB[0] + np.array([bisect_left(GAINS_DB, True, key=lambda db, p=pair: heard(*p, db)) for pair in pairs])


def main(scratch):
    model, rng = Model.load(default_model_bytes()), np.random.default_rng(0)
    thresholds = {each.name: each.threshold for each in model.card.classes}
    gales = [empty_piece("storm", 7, 2 * index + 1)[0] for index in range(40)]  # odd pieces are at 48 kHz
    gales = np.concatenate([gale * 10 ** (-density_db(gale) / 20) for gale in gales]).reshape(-1, FRAME)
    calls = {
        name: [
            (samples_of(scratch, 3, (name, 0, 3), seed=seed) - samples_of(scratch, 3, seed=seed)).astype(np.float32)
            for seed in range(N_CALLS)
        ]
        for name in REFERENCES
    }
    soundings, limits_db = dict.fromkeys(REFERENCES, b""), {name: [] for name in REFERENCES}
    for hour, storm_db in enumerate(STORM_DB):
        frames = samples_of(scratch, 1200, seed=100 + hour).astype(np.float32).reshape(-1, FRAME)
        if storm_db is not None:
            gain = np.float32(10 ** ((density_db(frames[0]) + storm_db) / 20))
            frames += gales[rng.integers(len(gales), size=len(frames))] * gain
        prober = Prober(model, RATE_HZ)
        scored = score_segment(model, frames, RATE_HZ, prober.listen)
        findings = derive(
            [SegmentFacts(0, 0, scored.n_samples, scored.scores, prober.finish())],
            start=START + timedelta(hours=hour),
            rate_hz=RATE_HZ,
            card=model.card,
            thresholds=thresholds,
            settings=DeploymentSettings(),
        )
        for name in REFERENCES:
            soundings[name] += findings.classes[name].soundings
            if hour == 0 or storm_db is not None:
                limits_db[name].append(least_gains_db(model, model.card.class_names.index(name), frames, calls[name]))

    print("| Class | Storm over calm | Rise of the floor | True rise | Recall from the floor | True recall | Masked |")
    print("| --- " * 7 + "|")
    shown = [hour for hour, storm_db in enumerate(STORM_DB) if hour == 0 or storm_db is not None]
    for name, (calm_db, *_) in limits_db.items():
        edges_us = to_us(START) + HOUR_US * np.arange(len(STORM_DB) + 1)
        own = soundings_from(soundings[name])
        excess_db = FloorModel(own).in_bins(own, edges_us).excess_db
        for hour, limit_db in zip(shown, limits_db[name], strict=True):
            loss_db = limit_db - calm_db
            predicted, true = (
                1 - np.clip(np.divide(each, SPREAD_DB), 0, 1).mean() for each in (excess_db[hour], loss_db)
            )
            storm = "none" if STORM_DB[hour] is None else f"{STORM_DB[hour]:+} dB"
            print(
                f"| {name} | {storm} | {excess_db[hour]:.1f} dB | {np.median(loss_db):.1f} dB | {predicted:.2f} "
                f"| {true:.2f} | {'yes' if excess_db[hour] >= 6 else 'no'} |"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
