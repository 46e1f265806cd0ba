"""The demo's deployment: ten days of a short file each hour, with dolphins by night, a ferry and a storm."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import soundfile

from seasift.lab.simulate.deployment import Event, write_recording

START = datetime(2024, 9, 10, tzinfo=UTC)
HOURS = 240
FILE_S = 18
RATE_HZ = 48_000
POSITION = (58.39, -6.01)
FULL_SCALE_DB = 150

_FERRY_HOURS = (7, 17)
_STORM_HOUR, _STORM_HALF_WIDTH_H, _STORM_DB = 150, 13, 24
_FLAT_BATTERY = range(70, 79)
_DAMAGED_HOUR = 200


def write_hour(folder: Path, hour: int) -> None:
    """Write that hour's recording, unless it is there already."""
    path = folder / f"demo_{START + timedelta(hours=hour):%Y%m%d_%H%M%S}.wav"
    if hour in _FLAT_BATTERY or path.exists():
        return
    draft = path.with_name(f"._{path.name}")  # scans pass over this name
    if hour == _DAMAGED_HOUR:
        draft.write_bytes(_rng(hour).bytes(4096))
    else:
        write_recording(draft, duration_s=FILE_S, rate_hz=RATE_HZ, seed=hour, events=events_in(hour))
        storm_db = _STORM_DB * np.exp(-(((hour - _STORM_HOUR) / _STORM_HALF_WIDTH_H) ** 4))
        _add_wind(draft, storm_db + 1.5 + 1.5 * np.sin(hour / 9), seed=HOURS + hour)
    draft.rename(path)


def events_in(hour: int) -> list[Event]:
    """The planted truth. The dolphins keep coming through the storm, which hides them."""
    of_day, events, rng = hour % 24, [], _rng(hour)
    if rng.random() < (0.6 if of_day >= 20 or of_day < 5 else 0.08):
        if rng.random() < 0.8:
            events.append(Event("tonal", 0, 3 * int(rng.integers(4, 7))))
        if rng.random() < 0.6:
            events.append(Event("clicks", 3 * int(rng.integers(0, 2)), 15))
    if (of_day in _FERRY_HOURS and abs(hour - _STORM_HOUR) > _STORM_HALF_WIDTH_H) or rng.random() < 0.03:
        events.append(Event("vessel", 0, FILE_S))
    return events


def _rng(hour: int) -> np.random.Generator:
    return np.random.default_rng([7, hour])


def _add_wind(path: Path, rise_db: float, seed: int) -> None:
    """Raise the sea's noise by so much, by mixing in more of it."""
    audio, _ = soundfile.read(path, dtype="float32")
    write_recording(path, duration_s=FILE_S, rate_hz=RATE_HZ, seed=seed, events=[])
    wind, _ = soundfile.read(path, dtype="float32")
    soundfile.write(path, np.clip(audio + wind * float(np.sqrt(10 ** (rise_db / 10) - 1)), -1, 1), RATE_HZ, "PCM_16")
