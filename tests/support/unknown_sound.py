"""A simulated site with a sound for which the default model has no class."""

from datetime import datetime, timedelta

import numpy as np
import soundfile

from seasift.lab.simulate.deployment import NOISE_RMS
from tests.support.scenes import samples_of

RATE_HZ, FRAMES_A_FILE = 48_000, 20
HOURS_WITH_PINGS = (1, 2, 3, 5, 8, 9, 13, 16, 17)


def pings(rng):
    """Three seconds of a pinger: short, plain beeps near 3 kHz."""
    time_s = np.arange(3 * RATE_HZ) / RATE_HZ
    is_on = (time_s + rng.random()) % rng.uniform(0.38, 0.42) < 0.08
    return NOISE_RMS * 10 ** rng.uniform(-0.2, 0.3) * is_on * np.sin(2 * np.pi * rng.uniform(2900, 3100) * time_s)


def analyse_hours(bench, site, hours):
    """Analyse a minute of each hour, with dolphins in some. Returns, by recording, which frames hold pings."""
    rng, held = np.random.default_rng(hours[0]), {}
    for hour in hours:
        dolphins = [("tonal", 3 * n + 0.3, 2) for n in range(FRAMES_A_FILE) if hour % 3 == 0 and rng.random() < 0.3]
        audio = samples_of(bench.folder, 3 * FRAMES_A_FILE, *dolphins, seed=hour).reshape(FRAMES_A_FILE, -1)
        name = f"r_{datetime(2024, 3, 1) + timedelta(hours=hour):%Y%m%d_%H%M%S}.wav"
        held[name] = (rng.permutation(FRAMES_A_FILE) < 5) & (hour in HOURS_WITH_PINGS)
        for n in np.flatnonzero(held[name]):
            audio[n] += pings(rng)
        soundfile.write(bench.folder / name, audio.ravel(), RATE_HZ, "PCM_16")
    bench.run(site=site)
    return {each["id"]: held[each["file"]] for each in bench.items("/recordings") if each["file"] in held}


def write_ping_clip(path):
    """Nine seconds from elsewhere, with pings in the middle three."""
    audio = samples_of(path.parent, 9, seed=99).reshape(3, -1)
    audio[1] += pings(np.random.default_rng(99))
    soundfile.write(path, audio.ravel(), RATE_HZ, "PCM_16")
    return path
