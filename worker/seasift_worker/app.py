"""The Celery app. Its one task names no file: it takes whatever the ledger has next."""

import os
import socket
import threading
import time
from queue import SimpleQueue

from celery import Celery, signals

from seasift.errors import InvalidInputError
from seasift.jobs.runner import Runner
from seasift.models.runtime import require_provider
from seasift.settings import Settings
from seasift.store.database import Database
from seasift_worker.tick import QUEUE, TASK, keep_queue_filled

# A task goes on to further files for this long, so that short files do not each wait for a message.
_TURN_S = 10


def create_app(broker_url: str) -> Celery:
    if not broker_url.startswith(("redis://", "rediss://")):
        raise InvalidInputError("SEASIFT_BROKER_URL must look like redis://:PASSWORD@HOST:6379/0.")
    app = Celery("seasift", broker=broker_url)
    app.conf.update(
        task_default_queue=QUEUE,
        # The ledger brings lost work back, so Redis need neither redeliver nor remember.
        task_acks_late=False,
        task_ignore_result=True,
        worker_disable_prefetch=True,
        worker_prefetch_multiplier=1,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={"socket_connect_timeout": 10, "socket_timeout": 30, "socket_keepalive": True},
    )
    return app


def run_worker(database: Database, settings: Settings, broker_url: str, concurrency: int) -> None:
    """Until SIGTERM or Ctrl-C, which hand the files in hand straight back to the ledger.

    The pool is of threads, because each only keeps the ledger for a scoring process of its own.
    """
    require_provider(settings.provider)
    app, stop = create_app(broker_url), threading.Event()
    runners = [Runner(database, settings, stop) for _ in range(concurrency)]
    idle: SimpleQueue[Runner] = SimpleQueue()
    for runner in runners:
        idle.put(runner)

    @app.task(name=TASK)
    def work() -> None:
        runner, until_s = idle.get(), time.monotonic() + _TURN_S
        try:
            while not stop.is_set() and time.monotonic() < until_s and runner.work_once():
                pass
        finally:
            idle.put(runner)

    signals.setup_logging.connect(lambda **_: None, weak=False)  # keep the redacting handler
    signals.worker_shutting_down.connect(lambda **_: stop.set(), weak=False)
    threading.Thread(target=keep_queue_filled, args=(app, database, broker_url, stop), daemon=True).start()
    try:
        app.Worker(
            hostname=f"seasift-{os.getpid()}@{socket.gethostname()}",
            pool="threads",
            concurrency=concurrency,
            quiet=True,
            without_mingle=True,
            without_gossip=True,
            redirect_stdouts=False,
        ).start()
    finally:
        stop.set()
        for runner in runners:
            runner.close()
