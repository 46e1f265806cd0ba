"""Seasift's millidecade spectra beside those of MBARI's pbp: do they agree, and what does each cost?

    python3.11 -m venv PEER && PEER/bin/pip install mbari-pbp==1.9.0
    OPENBLAS_NUM_THREADS=1 python -m benchmarks.against_pbp PEER/bin/pbp [agreement | clock | speed]

Both run as their users run them, from audio files to a day's netCDF. Real recordings come from ../shared.
"""

import itertools
import os
import resource
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import psutil
import soundfile
from sqlalchemy import text

from benchmarks.peer import pbp
from seasift.store.database import open_engine
from tests.support.scenes import scene
from tests.support.servers import postgres
from tests.support.spectra import days_in, plain_density

SHARED = Path(__file__).absolute().parents[2] / "shared"
REAL = {
    "SoundTrap, two consecutive files": "formats/files/recorders/67416073.210610*.flac",
    "SanctSound clips": "recordings/sanctsound/*.wav",
    "APLOSE clips": "recordings/aplose/*.wav",
    "DeepShip clips": "collections/*/deepship/*.flac",
}
FULL_SCALE_DB, DAY = 176, datetime(2024, 1, 1)
# Suffix, rate in Hz, and files of FILE_S.
SPEED_CASES = [("wav", 96_000, 12), ("flac", 96_000, 6), ("wav", 48_000, 12), ("wav", 384_000, 2)]
FILE_S, ROUNDS = 600, 2


class Programs:
    def __init__(self, peer, scratch, url):
        self.peer, self.scratch, self.url, self._numbers = peer, scratch, url, itertools.count(1)
        self._postgres = psutil.Process(int(next(scratch.rglob("postmaster.pid")).read_text().split()[0]))
        self.seasift("migrate")

    def seasift(self, *words):
        command = [sys.executable, "-m", "seasift_cli", *map(str, words)]
        subprocess.run(command, env=os.environ | {"SEASIFT_DATABASE_URL": self.url}, check=True, capture_output=True)

    def analyse(self, folder, *options):
        """Returns the new deployment's id."""
        number = next(self._numbers)
        settings = "--site", f"Site {number}", "--timezone", "UTC", "--full-scale-db", FULL_SCALE_DB
        self.seasift("run", folder, *settings, "--workers", 1, *options)
        return number

    def export(self, deployment):
        self.seasift("export", "millidecade", "--deployment", deployment, "-o", self.scratch / "spectra.zip")

    def read(self, deployment):
        self.export(deployment)
        (day,) = days_in((self.scratch / "spectra.zip").read_bytes()).values()
        return day

    def run_pbp(self, starts):
        pbp.run(pbp.command_for(self.peer, starts, self.scratch / "pbp", FULL_SCALE_DB))

    def cpu_s(self, work):
        """The processor time of every process that it takes, Postgres included."""

        def so_far():
            servers = [self._postgres, *self._postgres.children()]
            return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) + sum(sum(x.cpu_times()[:4]) for x in servers)

        before_s = so_far()
        work()
        return so_far() - before_s


def named(folder, start, suffix="wav"):
    folder.mkdir(exist_ok=True)
    return folder / f"a_{start:%Y%m%d_%H%M%S}.{suffix}"


def real_files(folder, pattern):
    """Cut to whole seconds, which is all that pbp reads. Clips get a minute each, and long files follow on."""
    starts, start = {}, DAY + timedelta(seconds=5)
    for source in sorted(SHARED.glob(pattern)):
        samples, rate_hz = soundfile.read(source, dtype="int32", always_2d=True)
        if duration_s := len(samples) // rate_hz:
            starts[path := named(folder, start)] = start
            soundfile.write(path, samples[: duration_s * rate_hz, 0], rate_hz, soundfile.info(source).subtype)
            start += timedelta(seconds=max(60, duration_s))
    return starts


def simulated_files(folder, rate_hz):
    starts = [DAY + timedelta(seconds=20), DAY + timedelta(seconds=150)]
    events = ("tonal", 30, 20), ("clicks", 60, 10), ("vessel", 80, 40)
    return {scene(named(folder, at), 130, *events, rate_hz=rate_hz, seed=n): at for n, at in enumerate(starts)}


def window_across(starts, minute):
    """The density of the window that lies across two files, if this minute has one."""
    for (before, began), (after, joint) in itertools.pairwise(starts.items()):
        info = soundfile.info(before)
        if began + timedelta(seconds=info.duration) == joint and (joint - DAY) // timedelta(minutes=1) == minute:
            half = info.samplerate // 2
            window = np.append(soundfile.read(before, start=-half)[0], soundfile.read(after, frames=half)[0])
            return plain_density(window, info.samplerate) * 10 ** (FULL_SCALE_DB / 10)
    return None


def compare(programs, title, starts):
    ours = programs.read(programs.analyse(next(iter(starts)).parent, "--spectra", "millidecade"))
    programs.run_pbp(starts)
    theirs = pbp.read_day(programs.scratch / "pbp")
    assert np.allclose(ours.frequency, theirs.frequency, rtol=1e-6)
    within, across, explained, others = [], [], [], []
    for minute in np.flatnonzero(theirs.effort.values > 0):
        our_db, their_db = ours.psd.values[minute], theirs.psd.values[minute]
        if abs(ours.effort.values[minute] - theirs.effort.values[minute]) > 0.01:
            others.append(f"{minute}: {ours.effort.values[minute]:.1f} s against {theirs.effort.values[minute]:.1f} s")
        elif (window := window_across(starts, minute)) is None:
            within.append(np.abs(our_db - their_db))
        else:
            across.append(np.abs(our_db - their_db))
            explained.append(np.abs(10 * np.log10((118 * 10 ** (our_db / 10) + window) / 119) - their_db))
    rate = f"{ours.sample_rate_hz / 1000:g} kHz"
    print(f"{title}, {rate}: {len(within)} minutes within a file differ by at most {np.max(within):.3f} dB")
    if np.max(within) > 0.1:
        print(f"  over 0.1 dB at {ours.frequency.values[np.max(within, axis=0) > 0.1]} Hz")
    if across:
        print(
            f"  {len(across)} across two files: at most {np.max(across):.3f} dB, {np.mean(np.array(across) > 0.1):.1%} "
            f"of bands over 0.1 dB; with the window across the join added, at most {np.max(explained):.3f} dB"
        )
    if others:
        print(f"  minutes with other effort: {', '.join(others)}")


def agreement(programs):
    for number, (title, pattern) in enumerate(REAL.items()):
        if starts := real_files(programs.scratch / f"real-{number}", pattern):
            compare(programs, title, starts)
    for rate_hz in (48_000, 96_000, 384_000):
        compare(programs, "Simulated", simulated_files(programs.scratch / f"simulated-{rate_hz}", rate_hz))


def clock(programs):
    """What it costs to correct the clock after the audio was read, against correcting it first."""
    folder = programs.scratch / "clock"
    if not real_files(folder, REAL["SoundTrap, two consecutive files"]):
        return
    later = programs.analyse(folder, "--spectra", "millidecade")
    for offset_s in (7, 15):
        programs.seasift("deployments", "change", later, "--clock-offset-s", -offset_s)
        first = programs.analyse(folder, "--spectra", "millidecade", "--clock-offset-s", -offset_s)
        errors_db = np.abs(programs.read(later).psd - programs.read(first).psd).values[1:10]  # the whole minutes
        median_db, most_db, largest_db = np.percentile(errors_db, (50, 99, 100))
        print(f"Clock moved {offset_s} s: median {median_db:.2f} dB, 99% within {most_db:.2f}, all {largest_db:.2f}")


def costs_s(programs, starts):
    """Of pbp, of spectra alone, and of detection with spectra."""
    folder = next(iter(starts)).parent
    earlier = programs.analyse(folder)

    def spectra_alone():
        programs.seasift("deployments", "change", earlier, "--spectra", "millidecade", "--workers", 1)
        programs.export(earlier)

    def with_detection():
        programs.export(programs.analyse(folder, "--spectra", "millidecade"))

    return [programs.cpu_s(work) for work in (lambda: programs.run_pbp(starts), spectra_alone, with_detection)]


def speed(programs):
    short = {scene(named(programs.scratch / "short", DAY), 4, rate_hz=96_000): DAY}
    start_up_s = np.min([costs_s(programs, short) for _ in range(ROUNDS)], axis=0)
    print(f"Processor seconds, the least of {ROUNDS} rounds taken in turn. Load: {os.getloadavg()[0]:.1f}")
    print("| | pbp | Spectra alone | With detection |\n" + "| --- " * 4 + "|")
    print("| Starting, and writing a day |", " | ".join(f"{each:.1f}" for each in start_up_s), "|")
    for suffix, rate_hz, n_files in SPEED_CASES:
        folder = programs.scratch / f"{suffix}-{rate_hz}"
        starts = {named(folder, at, suffix): at for at in (DAY + timedelta(seconds=FILE_S * n) for n in range(n_files))}
        first, *others = starts
        scene(first, FILE_S, ("tonal", 3, 3), ("clicks", 6, 3), rate_hz=rate_hz)
        for path in others:
            os.link(first, path)
        whole_s = np.min([costs_s(programs, starts) for _ in range(ROUNDS)], axis=0)
        hourly_s = (whole_s - start_up_s) * 3600 / (FILE_S * n_files)
        cells = [
            f"{hourly_s[0]:.1f}",
            *(f"{each:.1f} ({hourly_s[0] / each:.1f} times as fast)" for each in hourly_s[1:]),
        ]
        print(f"| Each hour of {suffix.upper()} at {rate_hz // 1000} kHz |", " | ".join(cells), "|", flush=True)
        print(f"| All {n_files} files, with starting |", " | ".join(f"{each:.1f}" for each in whole_s), "|")
        for path in starts:
            path.unlink()
    with open_engine(programs.url, lease_s=60).connect() as connection:
        stored = "SELECT sum(length(levels) + length(pieces)), pg_total_relation_size('spectra') FROM spectra"
        packed, on_disk = connection.execute(text(stored)).one()
    print(f"Postgres takes {on_disk / packed:.2f} times the packed bytes")


def main(peer, *parts):
    with tempfile.TemporaryDirectory() as folder, postgres(Path(folder) / "postgres") as url:
        programs = Programs(peer, Path(folder), url)
        for part in parts or ("agreement", "clock", "speed"):
            {"agreement": agreement, "clock": clock, "speed": speed}[part](programs)


if __name__ == "__main__":
    main(*sys.argv[1:])
