"""Fit the projection that is shipped with the default model. It takes about 10 minutes.

python -m benchmarks.default_model_labels > labels.csv
python -m benchmarks.default_projection labels.csv shared/seasift/acoustics/models/default.projection
"""

import csv
import sys
from pathlib import Path

import soundfile

from seasift.acoustics.models.files import default_model_bytes
from seasift.acoustics.models.model import Model
from seasift.lab.projections import embed, fit_projection
from seasift.lab.simulate.real_clips import RealClip
from seasift.lab.simulate.renditions import Counts, renditions
from seasift.lab.simulate.scene import CLASSES

COUNTS = Counts(seas=1000, simulated=1230, invented=10_000)


def clip_of(label):
    """None for less than a second."""
    rate_hz = soundfile.info(label["file"]).samplerate
    first = int(float(label["start_s"]) * rate_hz)
    audio = soundfile.read(label["file"], 3 * rate_hz, first, dtype="float32", always_2d=True)[0][:, 0]
    verdicts = {name: float(label[name]) for name in CLASSES if label[name] in "01"}
    return RealClip.of(audio, rate_hz, verdicts, label["kind"]) if len(audio) >= rate_hz else None


if __name__ == "__main__":
    with Path(sys.argv[1]).open(newline="") as file:
        clips = [clip_of(label) for label in csv.DictReader(file)]
    embedded = embed(Model.load(default_model_bytes()), renditions(COUNTS, clips))
    Path(sys.argv[2]).write_bytes(fit_projection(embedded).to_bytes())
