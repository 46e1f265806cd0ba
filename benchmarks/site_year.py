"""Processor time and memory of answers and exports over longer and longer periods.

    python -m benchmarks.site_year FOLDER [raven.zip ...]

FOLDER is the database that benchmarks/archive_queries.py has loaded. Each command runs as its own process, so its
time includes start-up, and leaves out Postgres's. Name files to try only those.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from seasift.core.settings import Settings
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
    process = subprocess.Popen([SEASIFT, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1000:.0f} MB"


def print_table(folder, names, periods):
    with connect(Settings(workspace=folder, database_url=None)), tempfile.TemporaryDirectory() as scratch:
        print(f"| Command | {' | '.join(periods)} |\n" + "| --- " * (1 + len(periods)) + "|")
        for name in names:
            arguments = [*COMMANDS[name].split(), "--workspace", folder, "-o", Path(scratch, name)]
            # The report does not stream, and would take gigabytes for the whole archive.
            cells = [measure([*arguments, *period]) for period in periods.values() if period or name != "report.html"]
            print(f"| `{COMMANDS[name]} -o {name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    print_table(Path(sys.argv[1]).resolve(), sys.argv[2:] or COMMANDS, PERIODS)
