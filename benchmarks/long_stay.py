"""Time and memory of exports from one deployment of 20 years, as a cabled station has: 175,200 files.

    python -m benchmarks.long_stay FOLDER

FOLDER keeps the database, which is loaded only if it is not there.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.site_year import print_table
from seasift.core.settings import Settings
from seasift_cli.connection import connect, has_workspace

PERIODS = {"Two years": ["--end", "2003-01-01T00:00:00Z"], "Twenty years": []}
NAMES = ["presence.csv", "hourly.csv", "encounters.csv", "recordings.csv", "raven.zip", "audacity.zip"]


def fill(settings):
    from benchmarks.reference_archive import load

    with connect(settings, create=True) as database:
        load(database, 20, n_sites=1, years=[2001])


def main(folder):
    settings = Settings(workspace=folder, database_url=None, lease_s=3000)
    if not has_workspace(settings):
        # Apart, since a command's peak memory is counted from the size of the process that starts it.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(fill, settings).result()
    print_table(folder, NAMES, PERIODS)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
