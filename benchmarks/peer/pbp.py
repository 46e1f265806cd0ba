"""Run MBARI's pbp, as a program in an environment of its own, on one day's files."""

import json
import os
import subprocess
from datetime import timedelta

import soundfile
import xarray


def command_for(pbp, starts, scratch, full_scale_db):
    """`starts` has each file's UTC start, by path. The day's file will be in `scratch / "out"`."""
    day, entries = min(starts.values()), []
    for path, start in sorted(starts.items(), key=lambda each: each[1]):
        duration_s = soundfile.info(path).duration
        times = {"start": start, "end": start + timedelta(seconds=duration_s)}
        entry = {"uri": path.as_uri(), "duration_secs": duration_s, "channels": 1}
        entries.append(entry | {name: f"{time:%Y-%m-%dT%H:%M:%SZ}" for name, time in times.items()})
    (scratch / f"{day:%Y}").mkdir(parents=True, exist_ok=True)
    (scratch / f"{day:%Y/%Y%m%d}.json").write_text(json.dumps(entries))
    # It adds this value to its levels.
    options = {"json-base-dir": scratch, "date": f"{day:%Y%m%d}", "sensitivity-flat-value": full_scale_db}
    options["output-dir"] = scratch / "out"
    return [pbp, "hmb-gen", "--add-quality-flag", *(f"--{name}={value}" for name, value in options.items())]


def run(command):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(command, env=env, check=True, capture_output=True)


def read_day(scratch):
    (path,) = (scratch / "out").glob("*.nc")
    return xarray.load_dataset(path, engine="h5netcdf")
