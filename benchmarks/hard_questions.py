"""Questions that are asked while settings change, that span twenty empty years, or that nobody waits for.

    python -m benchmarks.hard_questions [torn] [span] [abandoned]

It starts its own service, as real processes on loopback.
"""

import socket
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import datetime, timedelta
from pathlib import Path

import httpx2
import psutil

from seasift.core.settings import Settings
from seasift.queries.answers import ANSWERS
from seasift.services.jobs.runner import Runner
from seasift.store.database import open_engine, sessions
from tests.support.bench import Bench
from tests.support.cluster import cluster
from tests.support.planted import plant, recording

N_ANSWERS = 1500
N_ABANDONED = 45
POSITION = {"latitude": 58.4, "longitude": -6.0}
CENTURIES = "start=1900-01-02T00:00:00Z&end=2199-01-01T00:00:00Z"


def hourly_files(first, count):
    starts = (datetime.fromisoformat(first) + timedelta(hours=hour) for hour in range(count))
    return {str(start): recording(tonal=[(0, 300)]) for start in starts}


def torn(service):
    def change(zone):
        service.http.patch("/deployments/1", json={"timezone": zone}).raise_for_status()
        service.finish({"id": 1})

    def ask(_=None):
        return str(service.get("/presence", site="Toggled", class_="tonal")["items"])

    def toggle():
        while not done.is_set():
            for zone in known.values():
                change(zone)
                changes.append(zone)

    worker, known, changes, done = service.start_worker(), {}, [], threading.Event()
    for zone in ("+05:00", "UTC"):
        change(zone)
        known[ask()] = zone
    with ThreadPoolExecutor(4) as pool:
        toggling = pool.submit(toggle)
        counts = Counter(known.get(each, "neither") for each in pool.map(ask, range(N_ANSWERS)))
        done.set()
        toggling.result()
    service.kill(worker)
    print(f"{N_ANSWERS} answers during {len(changes)} changes of zone: {dict(counts)}")


def span(service):
    paths = ["/exports/report.html?", "/app/parts/presence?", "/app/parts/levels?", "/patterns?by=light&"]
    paths += [f"/exports/{name}.csv?" for name in ANSWERS if name != "accuracy"]
    paths += ["/presence?bin=month&", "/levels?bin=all&", "/reviews/queue?queue=confirm&class=vessel&"]
    for path in paths:
        cells = []
        for period in ("", "from=1900-01-02&to=2199-01-01" if path.startswith("/app") else CENTURIES):
            restart(service)
            api = psutil.Process(service.api.pid)
            before_s, outcome = processor_s(api), "unfinished"
            with suppress(httpx2.TimeoutException), service.http.stream("GET", f"{path}site=Gap&{period}") as response:
                limit = time.monotonic() + 45
                if all(time.monotonic() < limit for _ in response.iter_bytes()):
                    outcome = response.status_code
            cells.append(f"{outcome}, {processor_s(api) - before_s:.1f} s, {peak_mb(api)} MB")
        print(f"| {path} | {' | '.join(cells)} |", flush=True)


def abandoned(service):
    restart(service)
    api, url = psutil.Process(service.api.pid), service.http.base_url
    request = "GET /exports/report.html?site=Busy HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer reader\r\n\r\n"
    clients = [socket.create_connection((url.host, url.port)) for _ in range(N_ABANDONED)]
    for client in clients:
        client.sendall(request.encode())
    time.sleep(2)
    for client in clients:
        client.close()
    left_s, health_s, connections = time.monotonic(), [], []
    while time.monotonic() < left_s + 120:
        asked_s = time.monotonic()
        connections.append(service.sql("SELECT count(*) - 1 FROM pg_stat_activity WHERE datname IS NOT NULL")[0][0])
        with suppress(httpx2.TimeoutException):
            service.get("/health")
        health_s.append(time.monotonic() - asked_s)
        if api.cpu_percent(0.5) < 5:
            break
    print(
        f"{N_ABANDONED} reports abandoned: busy for {time.monotonic() - left_s:.1f} s more, slowest /health "
        f"{max(health_s):.2f} s, {max(connections)} connections, {peak_mb(api)} MB"
    )


def restart(service):
    service.kill(service.api)
    service.start_api()


def processor_s(process):
    return sum(process.cpu_times()[:2])


def peak_mb(process):
    return int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) // 1024


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with cluster(folder, {"SEASIFT_ROOTS": name, "SEASIFT_READ_TOKEN": "reader"}) as service:
            database = sessions(open_engine(service.env["SEASIFT_DATABASE_URL"], lease_s=45))
            with closing(Runner(database, Settings(), threading.Event())) as runner:
                bench = Bench(database, runner, folder)
                plant(bench, hourly_files("2024-01-01", 6), "toggled", site="Toggled")
                plant(bench, hourly_files("2000-01-01", 1), "early", site="Gap", **POSITION)
                plant(bench, hourly_files("2020-06-01", 48), "late", site="Gap", **POSITION)
                days = {f"2020-{month:02}-{day:02} 10:00": recording() for month in range(1, 13) for day in (1, 11, 21)}
                plant(bench, days, "busy", site="Busy", **POSITION)
            for trial in (torn, span, abandoned):
                if trial.__name__ in (sys.argv[1:] or [trial.__name__]):
                    trial(service)


if __name__ == "__main__":
    main()
