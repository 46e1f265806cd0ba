"""The child process that fetches, decodes and scores files. It knows nothing of the database.

A decoder that crashes or hangs takes only this process with it, and the parent sees which file did it.
"""

import math
import os
import signal
import sys
import threading
import time
from contextlib import closing
from dataclasses import replace
from multiprocessing.connection import Connection

import scipy.fft  # noqa: F401  # now, or a slow first import would pass for a decoder that hangs

from seasift.acoustics.file_pass import score_file
from seasift.acoustics.models.model import Model
from seasift.acoustics.models.runtime import InferenceError
from seasift.acoustics.results import ScoredFile
from seasift.core.errors import SeasiftError
from seasift.inputs.archive.opening import open_source
from seasift.services.jobs.inference_flag import InferenceFlag
from seasift.services.jobs.messages import Assignment, Phase

_BEAT_EVERY_S = 0.25


def serve(parent: Connection, flag: InferenceFlag) -> None:
    models: dict[str, Model] = {}
    while True:
        assignment: Assignment = parent.recv()
        answer: ScoredFile | SeasiftError
        try:
            models = {sha256: model for sha256, model in models.items() if sha256 in assignment.keep_loaded}
            if assignment.onnx is not None:
                models[assignment.model_sha256] = Model.load(assignment.onnx, assignment.provider)
            answer = _score(assignment, replace(models[assignment.model_sha256], while_running=flag), parent)
        except SeasiftError as error:
            answer = error
        except MemoryError:
            answer = InferenceError("The scoring process ran out of memory. Give it more, or use fewer --workers.")
        parent.send(answer)


def _score(assignment: Assignment, model: Model, parent: Connection) -> ScoredFile:
    source = open_source(assignment.source, assignment.roots)
    with (
        closing(_Progress(parent)) as progress,
        source.fetch(assignment.entry, assignment.spool_dir, progress.beat) as file,
    ):
        progress.set_waiting(False)
        scored = score_file(
            file,
            model.with_gain(assignment.gain_db),
            assignment.channel,
            progress.beat,
            progress.set_waiting,
            surveyed=assignment.segments,
            identity=assignment.identity,
            tables=assignment.tables,
            stored=assignment.stored,
            projection=assignment.projection,
            probes=assignment.probes,
            starts_us=assignment.starts_us,
        )
        progress.set_waiting(True)  # for the check that the file has not changed
    return scored


class _Progress:
    """Tells the parent that the work moves, and whether a stall would be the storage's fault or the decoder's."""

    def __init__(self, parent: Connection) -> None:
        self._parent: Connection | None = parent
        self._lock = threading.Lock()  # a download beats from a thread of its own
        self.set_waiting(True)

    def set_waiting(self, waiting: bool) -> None:
        self._phase, self._sent_s = Phase.FETCHING if waiting else Phase.DECODING, -math.inf
        self._send()

    def beat(self) -> None:
        if time.monotonic() - self._sent_s > _BEAT_EVERY_S:
            self._send()

    def close(self) -> None:
        with self._lock:
            self._parent = None

    def _send(self) -> None:
        with self._lock:
            if self._parent:
                self._parent.send(self._phase)
            self._sent_s = time.monotonic()


def _end_with_parent() -> None:
    # The parent never writes to standard input, so this returns when it dies, even by kill -9.
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    # A service manager signals every process; the parent must decide, or a stop would look like a crash.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        serve(Connection(int(sys.argv[1])), InferenceFlag(*map(int, sys.argv[2:])))
    except (EOFError, ConnectionError):
        os._exit(0)
