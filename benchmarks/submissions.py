"""Processor time and peak memory of both submissions, for one site-year and for more.

    python -m benchmarks.submissions [SITES]

It loads the reference archive's results for three years at SITES sites (1 by default) into a temporary workspace.
"""

import os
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
                    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
                    assert status == 0
                    print(
                        f"{name}, {years} site-years by hour: {usage.ru_utime + usage.ru_stime:.1f} s of processor, "
                        f"{usage.ru_maxrss / 1000:.0f} MB of memory, {output.stat().st_size / 1e6:.1f} MB of zip",
                        flush=True,
                    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1)
