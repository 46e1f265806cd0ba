"""Queue a message for each idle runner that the ledger has work for. So losing Redis loses nothing."""

import logging
import threading
from collections.abc import Callable

from celery import Celery
from kombu.exceptions import OperationalError
from redis import Redis, RedisError
from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from seasift.services.jobs.kinds import count_claimable
from seasift.store.database import Database, Lock, reason_for
from seasift_worker.broker import QUEUE, TASK

log = logging.getLogger(__name__)

_TICK_S = 0.25
_PAUSE_AFTER_FAULT_S = 3


def keep_queue_filled(
    app: Celery, database: Database, redis: Redis, count_idle: Callable[[], int], stop: threading.Event
) -> None:
    """A busy worker asks nothing. No spare message is queued, since each would later cost an idle runner a second."""
    while not stop.wait(_TICK_S):
        try:
            if n_idle := count_idle():
                _tick(app, database, redis, n_idle)
            continue
        except DBAPIError as error:
            log.warning("waiting for the database: %s", reason_for(error))
        except (RedisError, OperationalError) as error:
            log.warning("waiting for Redis: %s", error)
        except Exception:
            log.exception("unexpected fault in the tick; it goes on")
        stop.wait(_PAUSE_AFTER_FAULT_S)


def _tick(app: Celery, database: Database, redis: Redis, n_idle: int) -> None:
    with database.begin() as session:
        if session.scalar(select(func.pg_try_advisory_xact_lock(Lock.TICK.value, 0))):
            wanted = count_claimable(session, n_idle)
            for _ in range(wanted and wanted - redis.llen(QUEUE)):
                app.send_task(TASK, retry=False)
