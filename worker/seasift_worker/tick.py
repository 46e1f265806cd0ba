"""Top up a short queue from the ledger. Every worker does this, so losing Redis loses nothing."""

import logging
import threading

from celery import Celery
from kombu.exceptions import OperationalError
from redis import Redis, RedisError
from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from seasift.services.jobs.kinds import count_claimable
from seasift.store.database import Database, Lock, reason_for
from seasift_worker.broker import QUEUE, TASK

log = logging.getLogger(__name__)

_TICK_S = 0.5
_PAUSE_AFTER_FAULT_S = 3
# Each message keeps a core busy until the work runs out, so this many a tick soon wake thousands of cores.
_MAX_QUEUED = 128


def keep_queue_filled(app: Celery, database: Database, redis: Redis, stop: threading.Event) -> None:
    while not stop.wait(_TICK_S):
        try:
            _tick(app, database, redis)
            continue
        except DBAPIError as error:
            log.warning("waiting for the database: %s", reason_for(error))
        except (RedisError, OperationalError) as error:
            log.warning("waiting for Redis: %s", error)
        except Exception:
            log.exception("unexpected fault in the tick; it goes on")
        stop.wait(_PAUSE_AFTER_FAULT_S)


def _tick(app: Celery, database: Database, redis: Redis) -> None:
    with database.begin() as session:
        if session.scalar(select(func.pg_try_advisory_xact_lock(Lock.TICK.value, 0))):
            wanted = count_claimable(session, _MAX_QUEUED)
            for _ in range(wanted and wanted - redis.llen(QUEUE)):
                app.send_task(TASK, retry=False)
