"""Keep a claim's lease alive from a thread of its own while the work goes on."""

import logging
import threading
import time
from types import TracebackType
from typing import Self

from sqlalchemy.exc import DBAPIError

from seasift.core.settings import Settings
from seasift.store.database import Database, reason_for
from seasift.store.ledger import Claim, ClaimLostError, renew

log = logging.getLogger(__name__)

_RENEWALS_PER_LEASE = 4.5


class StoppingError(Exception):
    """The process was asked to stop; the work in hand goes back to the ledger."""


class Lease:
    def __init__(self, database: Database, claim: Claim, settings: Settings, stop: threading.Event) -> None:
        self.claim = claim
        self._database = database
        self._settings = settings
        self._stop = stop
        self._ended = threading.Event()
        self._lost = False
        self._checked_s = time.monotonic()

    def __enter__(self) -> Self:
        threading.Thread(target=self._keep, daemon=True).start()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._ended.set()

    def check(self) -> None:
        """Call this often. It shows that the work is alive, and raises when it should end."""
        self._checked_s = time.monotonic()
        if self._lost:
            raise ClaimLostError
        if self._stop.is_set():
            raise StoppingError

    def _keep(self) -> None:
        while not self._ended.wait(self._settings.lease_s / _RENEWALS_PER_LEASE):
            if time.monotonic() - self._checked_s > self._settings.stall_s:
                continue  # stuck, on a dead mount perhaps: let another worker have it
            try:
                with self._database.begin() as session:
                    renew(session, self.claim, self._settings.lease_s)
            except ClaimLostError:
                self._lost = True
                return
            except DBAPIError as error:
                log.warning("lease not renewed: %s", reason_for(error))
