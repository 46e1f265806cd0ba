"""Processor time of starting the command, and of the Python client's answers for one site of the reference archive.

    python -m benchmarks.python_client [SHARE_OF_A_YEAR]

The service runs in this process, so its time is counted. Postgres's is not.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import seasift
from benchmarks.reference_archive import YEARS, load
from seasift.core.settings import Settings
from seasift.store.opening import connect
from tests.support.bench import Bench
from tests.support.processes import SEASIFT
from tests.support.served import served

RUNS = 3
STARTS = {
    "`seasift --help`": [SEASIFT, "--help"],
    "`seasift detections --help`": [SEASIFT, "detections", "--help"],
    "`import seasift`": [sys.executable, "-c", "import seasift"],
}
QUESTIONS = {
    "`frames()`": lambda client: client.frames(),
    '`levels(bin="minute")`': lambda client: client.levels(bin="minute"),
    "`detections()`": lambda client: client.detections(),
    "`hourly()`": lambda client: client.hourly(),
}


def process_s(command):
    usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)[2]
    return usage.ru_utime + usage.ru_stime


def answer_s(ask, client):
    began_s = time.process_time()
    ask(client)
    return time.process_time() - began_s


def main(share, folder):
    for title, command in STARTS.items():
        print(f"{title}: {min(process_s(command) for _ in range(RUNS)):.2f} s")
    with connect(Settings(workspace=folder / "workspace", database_url=None), create=True) as database:
        load(database, share, n_sites=1, years=YEARS[:1])
        with (
            served(Bench(database, None, folder)) as http,
            seasift.connect(workspace=folder / "workspace", quiet=True) as local,
            seasift.connect(str(http.base_url), quiet=True) as remote,
        ):
            print("| Answer | Rows | In memory | From a workspace | Over HTTP |\n" + "| --- " * 5 + "|")
            for title, ask in QUESTIONS.items():
                table = ask(local)
                times = [f"{min(answer_s(ask, client) for _ in range(RUNS)):.2f} s" for client in (local, remote)]
                print(f"| {title} | {len(table):,} | {table.nbytes / 1e6:.0f} MB | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(float(sys.argv[1]) if sys.argv[1:] else 1, Path(name))
