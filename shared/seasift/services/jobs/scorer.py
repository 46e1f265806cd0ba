"""A worker's handle on its scoring process: start it, watch its progress, kill it when it stalls."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, Pipe
from typing import NamedTuple

from seasift.acoustics.models.checking import ONE_THREAD
from seasift.acoustics.models.runtime import InferenceError
from seasift.acoustics.results import ScoredFile
from seasift.core.errors import InvalidInputError, SeasiftError, UnavailableError
from seasift.services.jobs.inference_flag import InferenceFlag
from seasift.services.jobs.messages import Assignment, Phase

_POLL_S = 0.1
# Imports on a cold, busy machine; far more than it ever takes.
_START_WITHIN_S = 120
# Jobs take turns file by file, and loading a model takes longer than a short file does. So a scoring process keeps the
# latest models, up to this many and this size of their files together. The one in use is kept whatever its size.
MAX_LOADED_MODELS = 4
MAX_LOADED_BYTES = 128 * 2**20
# Where glibc and the kernel offer them, the pass's arrays then lie in pages of 2 MB, which saves about 1% of its time.
_HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


class DecoderCrashError(Exception):
    """The scoring process died or hung while it was decoding, so the file is a suspect."""


class _Child(NamedTuple):
    process: subprocess.Popen[bytes]
    connection: Connection
    in_inference: InferenceFlag


class Scorer:
    def __init__(self, stall_s: float) -> None:
        self._stall_s = stall_s
        self._child: _Child | None = None
        self._loaded_bytes: dict[str, int] = {}  # of the child's models, by hash; the last used comes last

    def score(self, assignment: Assignment, onnx: Callable[[], bytes], check: Callable[[], None]) -> ScoredFile:
        """Run the pass over one file in the child. `check` is called often, and may raise to abandon the file."""
        try:
            if self._child and self._child.process.poll() is not None:
                self.close()
            answer = self._exchange(self._with_model(assignment, onnx), check)
        except BaseException:
            self.close()
            raise
        if isinstance(answer, InvalidInputError):
            self.close()
            raise UnavailableError(f"A worker cannot run this job: {answer}")
        if isinstance(answer, InferenceError):
            self.close()  # a device that has failed stays unusable for the rest of that process
            raise answer
        if isinstance(answer, SeasiftError):
            raise answer
        return answer

    def close(self) -> None:
        child, self._child, self._loaded_bytes = self._child, None, {}
        if child:
            process, connection, in_inference = child
            process.kill()
            connection.close()
            in_inference.close()
            # A process stuck in a dead mount cannot even be killed.
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=5)

    def _with_model(self, assignment: Assignment, onnx: Callable[[], bytes]) -> Assignment:
        loaded, sha256 = self._loaded_bytes, assignment.model_sha256
        data = None if sha256 in loaded else onnx()
        loaded[sha256] = loaded.pop(sha256) if data is None else len(data)
        while len(loaded) > 1 and (len(loaded) > MAX_LOADED_MODELS or sum(loaded.values()) > MAX_LOADED_BYTES):
            del loaded[next(iter(loaded))]
        return replace(assignment, onnx=data, keep_loaded=tuple(loaded))

    def _exchange(self, assignment: Assignment, check: Callable[[], None]) -> ScoredFile | SeasiftError:
        process, connection, in_inference = self._child = self._child or _start()
        phase = Phase.STARTING
        # Polls are counted, not the clock, so that a suspended machine does not look like a hang.
        quiet_polls = 0
        try:
            connection.send(assignment)
            while quiet_polls * _POLL_S < (_START_WITHIN_S if phase == Phase.STARTING else self._stall_s):
                check()
                if not connection.poll(_POLL_S):
                    quiet_polls += 1
                    continue
                message: Phase | ScoredFile | SeasiftError = connection.recv()
                if not isinstance(message, Phase):
                    return message
                phase, quiet_polls = message, 0
            fault = f"made no progress for {quiet_polls * _POLL_S:.0f} s"
        except (EOFError, OSError):
            code = process.wait()
            if code == -signal.SIGKILL:  # no fault in a decoder raises this one
                raise UnavailableError(
                    "The scoring process was killed, most likely for want of memory. "
                    "Give it more, or use fewer --workers."
                ) from None
            fault = f"crashed ({signal.strsignal(-code) if code < 0 else f'exit status {code}'})"
        if in_inference.is_set():
            raise InferenceError(f"ONNX Runtime {fault} while it ran the model.")
        if phase == Phase.DECODING:
            raise DecoderCrashError(fault)
        raise UnavailableError(f"The scoring process {fault} while {phase}.")


def _start() -> _Child:
    ours, theirs = Pipe()
    flag = InferenceFlag(*os.pipe())
    handed = [theirs.fileno(), flag.read_fd, flag.write_fd]
    try:
        with theirs:
            process = subprocess.Popen(
                # -P: a folder of recordings must not be able to supply modules.
                [sys.executable, "-P", "-m", "seasift.services.jobs.scoring_process", *map(str, handed)],
                stdin=subprocess.PIPE,
                pass_fds=handed,
                env=_HUGE_PAGES | os.environ | ONE_THREAD,
                start_new_session=True,
            )
    except OSError as error:
        flag.close()
        raise UnavailableError(f"A scoring process could not be started: {error.strerror}.") from error
    return _Child(process, ours, flag)
