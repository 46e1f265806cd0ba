"""Processor time and peak memory of both submissions, for one site-year and for more.

    python -m benchmarks.submissions [SITES]

It loads the reference archive's results for three years at SITES sites (1 by default) into a temporary workspace.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from sqlalchemy import select

from benchmarks.reference_archive import load
from seasift.core.settings import Settings
from seasift.store.tables import Deployment
from seasift_cli.connection import connect
from tests.support.processes import SEASIFT
from tests.support.submitting import DESCRIBED

COMMANDS = {
    "pars": "--sound-source tonal=UNDO,clicks=UNDO --detector MANUAL",
    "darwin-core": "--taxon tonal=Delphinidae,clicks=Delphinidae",
}
# From a small process, since a child's peak memory is never less than that of the one that started it.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"{used.ru_utime + used.ru_stime:.1f} s of processor, {used.ru_maxrss / 1000:.0f} MB of memory")
"""


def main(n_sites):
    with tempfile.TemporaryDirectory() as scratch:
        workspace, output = Path(scratch, "workspace"), Path(scratch, "out.zip")
        with connect(Settings(workspace=workspace, database_url=None), create=True) as database:
            load(database, 1, n_sites)
            with database.begin() as session:
                for each in session.scalars(select(Deployment)):
                    each.settings = each.settings | DESCRIBED | {"deployment_code": f"D{each.id}"}
            for name, options in COMMANDS.items():
                for years, chosen in ((1, "--deployment 1"), (3 * n_sites, "")):
                    arguments = f"export {name} {options} --bin hour {chosen}".split()
                    command = [SEASIFT, *arguments, "--workspace", workspace, "-o", output]
                    used = subprocess.check_output([sys.executable, "-c", _MEASURE, *command], text=True).strip()
                    print(f"{name}, {years} site-years by hour: {used}, {output.stat().st_size / 1e6:.1f} MB of zip")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1)
