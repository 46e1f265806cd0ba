"""The shipped model, and simulated audio to put through it."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from seasift.acoustics.models.files import default_model_bytes
from seasift.acoustics.models.model import Model
from seasift.acoustics.scoring import score_segment
from seasift.lab.simulate.deployment import Event, write_recording


@cache
def default_model():
    return Model.load(default_model_bytes())


def sea(duration_s, rate_hz=48_000, events=(), seed=1):
    """Quiet sea, with events given as (kind, start_s, duration_s)."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "sea.wav"
        write_recording(path, duration_s=duration_s, rate_hz=rate_hz, seed=seed, events=[Event(*e) for e in events])
        return soundfile.read(path, dtype="float32")[0]


def scores_of(audio, rate_hz=48_000):
    return score_segment(default_model(), [np.asarray(audio, np.float32)], rate_hz).scores


def decisions(scores):
    return scores >= np.float32([entry.threshold for entry in default_model().card.classes])


def detected(audio, rate_hz=48_000):
    """The numbers of the frames that are detected, for each class that has any."""
    columns = zip(default_model().card.class_names, decisions(scores_of(audio, rate_hz)).T, strict=True)
    return {name: np.flatnonzero(column).tolist() for name, column in columns if column.any()}
