"""Work through the ledger on this machine's cores, with no broker."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from seasift.acoustics.models.runtime import require_provider
from seasift.core.settings import Settings
from seasift.services.jobs.cpu_quota import quota_cores
from seasift.services.jobs.kinds import KINDS
from seasift.services.jobs.runner import STOP_WITHIN_S, Runner
from seasift.store.database import Database

_IDLE_S = 0.2


def usable_cores() -> int:
    """The cores that this process may use, or a container's quota if that is less. Part of a core counts as one."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, math.ceil(quota_cores() or cores))


@contextmanager
def local_pool(
    database: Database, settings: Settings, workers: int, deployment_id: int | None = None
) -> Iterator[None]:
    """Work on the whole ledger, or on one deployment, while the block lasts. Leaving hands back the work in hand."""
    if workers:
        require_provider(settings.provider)
    stop = threading.Event()
    kinds = [kind for kind in KINDS if deployment_id is None or kind.owner == "deployment"]

    def work() -> None:
        with closing(Runner(database, settings, stop)) as runner:
            while not stop.is_set():
                if not runner.work_once(kinds, deployment_id):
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
                thread.join(STOP_WITHIN_S)
