"""Work through the ledger on this machine's cores, with no broker."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from seasift.acoustics.models.runtime import require_provider
from seasift.core.settings import Settings
from seasift.services.jobs.cpu_quota import quota_cores
from seasift.services.jobs.runner import Runner
from seasift.store.database import Database

_IDLE_S = 0.2
_STOP_WITHIN_S = 10


def usable_cores() -> int:
    """Those that this process may run on, or a container's quota if that is less. Part of a core counts as one."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, math.ceil(quota_cores() or cores))


@contextmanager
def local_pool(
    database: Database, settings: Settings, workers: int, deployment_id: int | None = None
) -> Iterator[None]:
    """Each thread only keeps the ledger for a scoring process of its own. Leaving hands back work in hand."""
    if workers:
        require_provider(settings.provider)
    stop = threading.Event()

    def work() -> None:
        with closing(Runner(database, settings, stop)) as runner:
            while not stop.is_set():
                if not runner.work_once(deployment_id):
                    stop.wait(_IDLE_S)

    threads = [threading.Thread(target=work, daemon=True) for _ in range(workers)]
    try:
        for thread in threads:
            thread.start()
        yield
    finally:
        stop.set()
        for thread in threads:
            if thread.is_alive():
                thread.join(_STOP_WITHIN_S)
