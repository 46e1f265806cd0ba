"""Processor time of starting the command, and of the Python client's answers for one site of the reference archive.

    python -m benchmarks.python_client [SHARE_OF_A_YEAR]

The time of `seasift serve` is counted, and that of Postgres is not.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

import seasift
from benchmarks.reference_archive import YEARS, load
from seasift.core.settings import Settings
from seasift.store.opening import connect
from tests.support.processes import SEASIFT, free_port, is_listening, wait_for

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


def answer_s(ask, client, server):
    def used_s():
        return time.process_time() + sum(server.cpu_times()[:2])

    began_s = used_s()
    ask(client)
    return used_s() - began_s


@contextmanager
def serving(workspace, port):
    with psutil.Popen([SEASIFT, "serve", "--workspace", workspace, "--port", str(port), "--workers", "0"]) as server:
        try:
            wait_for(lambda: is_listening(port))
            yield server
        finally:
            server.terminate()


def main(share, folder):
    for title, command in STARTS.items():
        print(f"{title}: {min(process_s(command) for _ in range(RUNS)):.2f} s")
    with connect(Settings(workspace=folder / "workspace", database_url=None), create=True) as database:
        load(database, share, n_sites=1, years=YEARS[:1])
        with (
            serving(folder / "workspace", port := free_port()) as server,
            seasift.connect(workspace=folder / "workspace", quiet=True) as local,
            seasift.connect(f"http://127.0.0.1:{port}", quiet=True) as remote,
        ):
            print("| Answer | Rows | In memory | From a workspace | Over HTTP |\n" + "| --- " * 5 + "|")
            for title, ask in QUESTIONS.items():
                table = ask(local)
                least_s = [min(answer_s(ask, client, server) for _ in range(RUNS)) for client in (local, remote)]
                times = [f"{each:.1f} s" for each in least_s]
                print(f"| {title} | {len(table):,} | {table.nbytes / 1e6:.0f} MB | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(float(sys.argv[1]) if sys.argv[1:] else 1, Path(name))
