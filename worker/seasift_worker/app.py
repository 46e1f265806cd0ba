"""The Celery app. Its one task names no file: it takes whatever the ledger has next."""

import os
import socket
import threading
from queue import SimpleQueue

from celery import signals

from seasift.acoustics.models.runtime import require_provider
from seasift.core.errors import UnavailableError
from seasift.core.settings import Settings
from seasift.services.jobs.runner import Runner
from seasift.store.database import Database
from seasift_worker.broker import TASK, Broker
from seasift_worker.tick import keep_queue_filled


def run_worker(database: Database, settings: Settings, broker: Broker, concurrency: int) -> None:
    """Run a Celery worker until SIGTERM or Ctrl-C, which give its unfinished work straight back to the ledger.

    The pool is of threads, because each only keeps the ledger for a scoring process of its own.
    """
    require_provider(settings.provider)
    app, stop = broker.celery(), threading.Event()
    runners = [Runner(database, settings, stop) for _ in range(concurrency)]
    idle: SimpleQueue[Runner] = SimpleQueue()
    for runner in runners:
        idle.put(runner)

    @app.task(name=TASK)
    def work() -> None:
        # It goes on while there is work: Celery takes up to a second to hand a free thread its next message.
        runner = idle.get()
        try:
            while not stop.is_set() and runner.work_once():
                pass
        finally:
            idle.put(runner)

    signals.setup_logging.connect(lambda **_: None, weak=False)  # keep the redacting handler
    signals.worker_shutting_down.connect(lambda **_: stop.set(), weak=False)
    ticking = app, database, broker.client(), idle.qsize, stop
    threading.Thread(target=keep_queue_filled, args=ticking, daemon=True).start()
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
        # Celery logs a crash and returns as usual. Its own exit code would count Ctrl-C as a failure too.
        if not stop.is_set():
            raise UnavailableError("The worker crashed; the log above has the cause. Finished files are kept.")
    finally:
        stop.set()
        for runner in runners:
            runner.close()
