"""Short simulated recordings with events at known times, and a second model to set beside the first."""

import json

import onnx
import soundfile

from seasift.acoustics.models.files import default_model_bytes
from seasift.lab.simulate.deployment import Event, write_recording
from seasift.schemas.cards import CARD_KEY


def scene(path, duration_s=9, *events, rate_hz=48_000, seed=0):
    """Each event is (class, start_s, duration_s)."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_recording(path, duration_s=duration_s, rate_hz=rate_hz, seed=seed, events=[Event(*each) for each in events])
    return path


def samples_of(folder, duration_s=9, *events, **options):
    path = scene(folder / "scratch.wav", duration_s, *events, **options)
    samples, _ = soundfile.read(path)
    path.unlink()
    return samples


def other_model(**changes):
    """The default network under another card."""
    model = onnx.load_from_string(default_model_bytes())
    entry = next(entry for entry in model.metadata_props if entry.key == CARD_KEY)
    entry.value = json.dumps(json.loads(entry.value) | {"name": "second"} | changes)
    return model.SerializeToString()
