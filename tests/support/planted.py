"""Deployments whose scores are written by the test, so that findings can be worked out by hand.

The files are real but empty, and go through the real scan, ledger and commit.
"""

import threading
from datetime import datetime

import numpy as np

from seasift.acoustics.audio.header import Segment
from seasift.acoustics.levels.bands import BAND_SCHEME, count_bands
from seasift.acoustics.levels.pieces import piece_edges_s
from seasift.acoustics.results import LEVELS_TABLE, PROBE, SCORES_TABLE, ScoredFile, ScoredSegment
from seasift.core.settings import Settings
from seasift.services.jobs.analysis import analyse
from seasift.services.jobs.kinds import claim_next
from seasift.services.jobs.lease import Lease
from tests.support.audio_files import wav_bytes, write

RATE_HZ = 48_000
MARGIN_DB = 24
CLASSES = ("tonal", "clicks", "vessel")


class PlantedSegment(ScoredSegment):
    """With its arrays at hand, for a test to change."""

    probes = property(lambda self: self.rows[SCORES_TABLE]["probes"])
    levels = property(lambda self: self.rows[LEVELS_TABLE]["power"])


def recording(duration_s=1200, *, noise_db=-100, band_db=-60, deaf=(), **detected):
    """`tonal=[(start_s, duration_s)]` is detected, unless a third number gives its score.

    `deaf` classes are no effort. Probes need MARGIN_DB.
    """
    scores = np.full((-(-duration_s // 3), len(CLASSES)), 1e-4, np.float32)
    for name, spans in detected.items():
        for start_s, length_s, *score in spans:
            scores[start_s // 3 : (start_s + length_s) // 3, CLASSES.index(name)] = score[0] if score else 0.99999
    scores[:, [CLASSES.index(name) for name in deaf]] = np.nan
    probes = [
        (frame, column, noise_db, noise_db + MARGIN_DB + step_db, float(step_db > 0), 0, 10, 0, np.nan)
        for column in (0, 1)
        for frame, step_db in zip(range(0, len(scores), 50), [-2, 2, -6, 6] * 2, strict=False)
    ]
    lengths_s = np.diff(piece_edges_s(duration_s, opens_file=True))
    levels = np.column_stack([lengths_s, np.full((len(lengths_s), count_bands(RATE_HZ)), 10 ** (band_db / 10))])
    n_samples = duration_s * RATE_HZ
    both = {"n_samples": n_samples, "version": 2}
    rows = {
        SCORES_TABLE: both | {"scores": scores, "probes": np.array(probes, PROBE)},
        LEVELS_TABLE: both | {"band_scheme": BAND_SCHEME, "power": levels.astype(np.float32)},
    }
    return ScoredFile(RATE_HZ, [PlantedSegment(Segment(0, n_samples, 0), n_samples, rows)], [])


def write_empty_files(folder, recordings):
    """Sparse files of the right length. Returns each `recording` by its file's name."""
    by_name = {f"a_{datetime.fromisoformat(start):%Y%m%d_%H%M%S}.wav": each for start, each in recordings.items()}
    for name, each in by_name.items():
        n_bytes = 2 * each.segments[0].n_samples if each else 0
        path = write(folder / name, wav_bytes(np.zeros(0), RATE_HZ, stated_bytes=n_bytes))
        with path.open("r+b") as file:
            file.truncate(44 + n_bytes)
    return by_name


def plant(bench, recordings, folder="audio", **fields):
    """`recordings` maps a start such as "2024-01-01 10:00" to a `recording`, or to None for a damaged file."""
    by_name = write_empty_files(bench.root / folder, recordings)

    class Script:
        def score(self, assignment, *_):
            return by_name[assignment.entry.key]

    job, settings = bench.post(bench.root / folder, **fields), Settings()
    bench.work(1)
    while True:
        with bench.database.begin() as session:
            claim = claim_next(session, 45)
        if claim is None:
            return job
        analyse(bench.database, Lease(bench.database, claim, settings, threading.Event()), Script(), settings)
