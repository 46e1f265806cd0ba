"""Time and memory of answers and exports over longer and longer periods.

    python -m benchmarks.site_year FOLDER [raven.zip ...]

FOLDER is the database that benchmarks/archive_queries.py has loaded. Each command runs as its own process, so its
time includes a second or two of start-up. The frames of the whole archive take an hour; name files to try only those.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from seasift.settings import Settings
from seasift_cli.connection import connect
from tests.support.processes import SEASIFT

PERIODS = {
    "A month": ["--site", "Site 2", "--end", "2021-02-01T00:00:00Z"],
    "A year": ["--site", "Site 2", "--end", "2022-01-01T00:00:00Z"],
    "Three years": ["--site", "Site 2"],
    "All 36 site-years": [],
}
COMMANDS = {
    "presence.csv": "export presence --class tonal,clicks",
    "hourly.csv": "export hourly",
    "encounters.csv": "export encounters",
    "recordings.csv": "export recordings",
    "detections.csv": "export detections",
    "levels.parquet": "export levels --bin minute",
    "spectrum.csv": "export levels --bin all --statistic mean,median",
    "frames.parquet": "export frames",
    "raven.zip": "export raven",
    "audacity.zip": "export audacity",
    "report.html": "report",
}


def measure(arguments):
    began_s = time.monotonic()
    process = subprocess.Popen([SEASIFT, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{time.monotonic() - began_s:.0f} s, {usage.ru_maxrss / 1000:.0f} MB"


def main(folder, names, scratch):
    with connect(Settings(workspace=folder, database_url=None)):
        print(f"| Command | {' | '.join(PERIODS)} |\n" + "| --- " * (1 + len(PERIODS)) + "|")
        for name in names:
            arguments = [*COMMANDS[name].split(), "--workspace", folder, "-o", scratch / name]
            # The report does not stream, and would take gigabytes for the whole archive.
            periods = [period for period in PERIODS.values() if period or name != "report.html"]
            cells = [measure([*arguments, *period]) for period in periods]
            print(f"| `{COMMANDS[name]} -o {name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]).resolve(), sys.argv[2:] or COMMANDS, Path(name))
