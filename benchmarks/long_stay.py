"""Time and memory of exports from one deployment of 20 years, as a cabled station has: 175,200 files.

    python -m benchmarks.long_stay FOLDER

FOLDER keeps the database, which is loaded only if it is not there.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.reference_archive import load
from benchmarks.site_year import COMMANDS, measure
from seasift.store.database import open_engine, sessions
from tests.support.cluster import cluster

PERIODS = {"Two years": ["--end", "2003-01-01T00:00:00Z"], "Twenty years": []}
NAMES = ["presence.csv", "hourly.csv", "encounters.csv", "recordings.csv", "raven.zip", "audacity.zip"]


def main(folder, scratch):
    with cluster(folder, {}) as service:
        if not service.sql("SELECT 1 FROM sites"):
            load(sessions(open_engine(service.env["SEASIFT_DATABASE_URL"], lease_s=3000)), 20, n_sites=1, years=[2001])
        print(f"| Export | {' | '.join(PERIODS)} |\n| --- | --- | --- |")
        for name in NAMES:
            arguments = [*COMMANDS[name].split(), "--workspace", folder, "-o", scratch / name]
            print(f"| {name} | {' | '.join(measure(arguments + period) for period in PERIODS.values())} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]).resolve(), Path(name))
