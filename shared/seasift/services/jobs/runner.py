"""One core's worth of work: claim the next thing in the ledger and do it. Celery and laptops both call this."""

import logging
import threading
from contextlib import suppress

from seasift.core.settings import Settings
from seasift.services.jobs.analysis import analyse, count_crash
from seasift.services.jobs.lease import Lease, StoppingError
from seasift.services.jobs.scan import give_up_scan, run_scan
from seasift.services.jobs.scorer import Scorer
from seasift.store.database import OUTAGES, Database, reason_for
from seasift.store.ledger import Claim, ClaimLostError, claim_next, release
from seasift.store.tables import Scan

log = logging.getLogger(__name__)

_PAUSE_AFTER_FAULT_S = 2


class Runner:
    def __init__(self, database: Database, settings: Settings, stop: threading.Event) -> None:
        self._database = database
        self._settings = settings
        self._stop = stop
        self._scorer = Scorer(settings.stall_s)

    def work_once(self, deployment_id: int | None = None) -> bool:
        """False if there was nothing to do. It never raises: work that is dropped comes back by its lease."""
        try:
            with self._database.begin() as session:
                claim = claim_next(session, self._settings.lease_s, deployment_id)
            if claim:
                self._do(claim)
            return claim is not None
        except OUTAGES as error:
            log.warning("waiting for the database: %s", reason_for(error))
        except Exception:
            log.exception("unexpected fault; the work will be tried again")
        self._stop.wait(_PAUSE_AFTER_FAULT_S)
        return False

    def close(self) -> None:
        self._scorer.close()

    def _do(self, claim: Claim) -> None:
        try:
            with Lease(self._database, claim, self._settings, self._stop) as lease:
                if claim.table is Scan:
                    run_scan(self._database, lease)
                else:
                    analyse(self._database, lease, self._scorer, self._settings)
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
                (give_up_scan if claim.table is Scan else count_crash)(self._database, claim, fault)
