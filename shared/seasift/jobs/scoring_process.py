"""The child process that fetches, decodes and scores files. It knows nothing of the database.

A decoder that crashes or hangs takes only this process with it, and the parent sees which file did it.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection

from seasift.archive.sources import open_source
from seasift.errors import SeasiftError
from seasift.jobs.messages import Assignment, Phase, ScoredFile
from seasift.jobs.score_file import score_file
from seasift.models.model import Model

_BEAT_EVERY_S = 0.25


def serve(parent: Connection) -> None:
    model = None
    while True:
        assignment: Assignment = parent.recv()
        answer: ScoredFile | SeasiftError
        try:
            if assignment.onnx is not None:
                model = Model.load(assignment.onnx)
            assert model is not None
            model = model.with_gain(assignment.gain_db)
            answer = _score(assignment, model, parent)
        except SeasiftError as error:
            answer = error
        parent.send(answer)


def _score(assignment: Assignment, model: Model, parent: Connection) -> ScoredFile:
    source = open_source(assignment.source, assignment.roots)
    with source.fetch(assignment.entry, assignment.spool_dir, _beats(parent, Phase.FETCHING)) as file:
        return score_file(file, model, assignment.channel, _beats(parent, Phase.DECODING))


def _beats(parent: Connection, phase: Phase) -> Callable[[], None]:
    """Announce a phase, and return a function that reports progress in it."""
    parent.send(phase)
    sent_s = time.monotonic()

    def beat() -> None:
        nonlocal sent_s
        if time.monotonic() - sent_s > _BEAT_EVERY_S:
            parent.send(phase)
            sent_s = time.monotonic()

    return beat


def _end_with_parent() -> None:
    # The parent never writes to standard input, so this returns when it dies, even by kill -9.
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    # A service manager signals every process; the parent must decide, or a stop would look like a crash.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        serve(Connection(int(sys.argv[1])))
    except (EOFError, ConnectionError):
        os._exit(0)
