"""Adapt in the API's own process when no worker does, so that a service without workers still answers."""

import threading
from contextlib import closing

from seasift.core.settings import Settings
from seasift.services.jobs.kinds import ADAPTATIONS, count_pending
from seasift.services.jobs.runner import STOP_WITHIN_S, Runner
from seasift.store.database import OUTAGES, Database

# A worker that is idle claims within a second, and so comes first.
WAIT_FOR_WORKERS_S = 2.0


class Standby:
    """A runner of adaptations whose thread lives only while one is pending."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._awake, self._stop = threading.Lock(), threading.Event()

    def wake(self) -> None:
        if self._awake.acquire(blocking=False):
            threading.Thread(target=self._work, args=[self._stop], daemon=True).start()

    def stop(self) -> None:
        """Hand back the work in hand."""
        self._stop.set()
        if self._awake.acquire(timeout=STOP_WITHIN_S):
            self._stop = threading.Event()
            self._awake.release()

    def _work(self, stop: threading.Event) -> None:
        try:
            with closing(Runner(self._database, self._settings, stop)) as runner:
                while not stop.wait(WAIT_FOR_WORKERS_S) and self._may_have_work():
                    runner.work_once([ADAPTATIONS])
        finally:
            self._awake.release()

    def _may_have_work(self) -> bool:
        try:
            with self._database() as session:
                return count_pending(session, ADAPTATIONS) > 0
        except OUTAGES:
            return True
