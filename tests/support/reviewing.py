"""Reviewing through the API, and a simulated site with a sound that the default model mistakes for dolphins."""

from datetime import datetime, timedelta

import numpy as np
import soundfile

from seasift.lab.simulate.deployment import NOISE_RMS, Event, write_recording

PLACE = ("recording", "channel", "first_sample", "n_samples")


def answer(api, item, verdict, *, queue="other", reviewer="A", **fields):
    body = {key: item[key] for key in (*PLACE, "class")} | {"answer": verdict, "reviewer": reviewer, "queue": queue}
    response = api.http.post("/reviews", json=body | fields)
    assert response.status_code == 201, response.text
    return response.json()["items"]


def frame(offset_s, name="tonal", recording=1, duration_s=3, rate_hz=48_000):
    place = recording, 1, round(offset_s * rate_hz), round(duration_s * rate_hz)
    return dict(zip(PLACE, place, strict=True)) | {"class": name}


def queue(api, kind, name="tonal", **parameters):
    return api.get("/reviews/queue", site="Tolsta", class_=name, queue=kind, **parameters)["items"]


def deterrent(rng, rate_hz):
    """Three seconds of a device that warbles like a whistle, with a rattle of pulses under it."""
    time_s = np.arange(3 * rate_hz) / rate_hz
    period_s, centre_hz = rng.uniform(0.55, 0.65), rng.uniform(8000, 9000)
    share = (time_s + rng.random()) % period_s / period_s
    phase = 2 * np.pi * np.cumsum(centre_hz * (1 + 0.12 * np.sin(5 * share) + 0.1 * share)) / rate_hz
    warble = (np.sin(phase) + 0.5 * np.sin(2 * phase)) * np.sin(np.pi * np.minimum(share / 0.7, 1))
    cycles = ((time_s * (1 + 0.03 * np.sin(2 * time_s))) % rng.uniform(0.09, 0.1) - 0.01) * 15_000
    rattle = 25 * np.exp(-((cycles / 1.2) ** 2)) * np.sin(2 * np.pi * cycles)
    return NOISE_RMS * 10 ** rng.uniform(-0.6, 0.2) * (warble + rattle)


def confused_site(folder, n_files, *, frames=8, seed=0, rate_hz=48_000):
    """An hourly file whose frames hold dolphins, the deterrent, both or neither. Returns each frame's sounds."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, truth = np.random.default_rng(seed), {}
    for number in range(n_files):
        path = folder / f"r_{datetime(2024, 3, 1) + timedelta(hours=number):%Y%m%d_%H%M%S}.wav"
        shares = {"tonal": 0.2, "clicks": 0.2, "deterrent": 0.4}
        held = [{name for name, share in shares.items() if rng.random() < share} for _ in range(frames)]
        events = [
            Event(name, 3 * n + 0.3, rng.uniform(1, 2.6))
            for n, own in enumerate(held)
            for name in sorted(own - {"deterrent"})
        ]
        write_recording(path, duration_s=3 * frames, rate_hz=rate_hz, seed=1000 * seed + number, events=events)
        audio = soundfile.read(path)[0].reshape(frames, -1)
        for n, own in enumerate(held):
            audio[n] += deterrent(rng, rate_hz) if "deterrent" in own else 0
            truth[path.name, 3 * n] = own
        soundfile.write(path, audio.ravel(), rate_hz, "PCM_16")
    return truth


def teach(api, truth, name, count):
    """Answer the teach queue as a reviewer who is never wrong."""
    for item in queue(api, "teach", name, limit=count):
        held = truth[item["file"], item["offset_s"]]
        other = {"other_class": "deterrent"} if name not in held and "deterrent" in held else {}
        answer(api, item, "yes" if name in held else "no", queue="teach", **other)


def errors(api, truth, name, **parameters):
    """Frames found, of how many, and false frames, of how many."""
    frames = api.items("/frames", **parameters)
    present = np.array([name in truth[each["file"], each["offset_s"]] for each in frames])
    detected = np.array([name in each["detected"] for each in frames])
    return [int(each.sum()) for each in (detected & present, present, detected & ~present, ~present)]
