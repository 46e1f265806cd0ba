"""One core's worth of work: claim the next thing in the ledger and do it. Celery and laptops both call this."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from seasift.core.settings import Settings
from seasift.services.jobs.kinds import KINDS, Kind, claim_next
from seasift.services.jobs.lease import Lease, StoppingError
from seasift.services.jobs.scorer import Scorer
from seasift.store.database import OUTAGES, Database, reason_for
from seasift.store.ledger import Claim, ClaimLostError, release

log = logging.getLogger(__name__)

_PAUSE_AFTER_FAULT_S = 2
STOP_WITHIN_S = 10


class Runner:
    def __init__(self, database: Database, settings: Settings, stop: threading.Event) -> None:
        self._database = database
        self._settings = settings
        self._stop = stop
        self._scorer = Scorer(settings.stall_s)
        self._long_work: list[threading.Thread] = []

    def work_once(self, kinds: Sequence[Kind] = KINDS, owner_id: int | None = None) -> bool:
        """Do the next piece of work, or start it if it is long. False if there was none.

        It never raises: work that is dropped comes back by its lease.
        """
        with self._logging_faults():
            with self._database.begin() as session:
                claim = claim_next(session, self._settings.lease_s, kinds, owner_id)
            if claim is None:
                return False
            kind = next(each for each in kinds if each.table is claim.table)
            if kind.is_long:
                thread = threading.Thread(target=self._logging_faults()(self._do), args=(kind, claim), daemon=True)
                self._long_work = [*filter(threading.Thread.is_alive, self._long_work), thread]
                thread.start()
            else:
                self._do(kind, claim)
            return True
        return False

    def close(self) -> None:
        """End the scoring process. Set `stop` first, so that long work is handed back."""
        self._scorer.close()
        for thread in self._long_work:
            thread.join(STOP_WITHIN_S)

    @contextmanager
    def _logging_faults(self) -> Iterator[None]:
        try:
            yield
            return
        except OUTAGES as error:
            log.warning("waiting for the database: %s", reason_for(error))
        except Exception:
            log.exception("unexpected fault; the work will be tried again")
        self._stop.wait(_PAUSE_AFTER_FAULT_S)

    def _do(self, kind: Kind, claim: Claim) -> None:
        try:
            with Lease(self._database, claim, self._settings, self._stop) as lease:
                kind.run(self._database, lease, self._scorer, self._settings)
        except ClaimLostError:
            log.info("%s=%d dropped: taken over, cancelled or deleted", claim.table.__name__.lower(), claim.id)
        except StoppingError:
            with suppress(ClaimLostError), self._database.begin() as session:
                release(session, claim)
        except OUTAGES:
            raise
        except Exception as error:
            # A fault of ours must show in the job, not send the same work round for ever.
            log.exception("%s=%d unexpected fault", claim.table.__name__.lower(), claim.id)
            fault = f"met a fault in Seasift ({type(error).__name__}; the log has the details)"
            with suppress(ClaimLostError):
                kind.give_up(self._database, claim, fault)
