"""Decode a few samples of a compressed file: in this process, or in a child that a bad file may crash."""

import io
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count
from multiprocessing.connection import Connection, Pipe
from queue import Empty, LifoQueue

import soundfile

from seasift.acoustics.audio.compressed import ForwardOnly
from seasift.acoustics.audio.layout import FileBytes, RangedReader
from seasift.core.errors import UnavailableError

_BLOCK_BYTES = 2**15
_CHILDREN = 4  # each mostly waits for the bytes that it has asked for
_ALONE_S = 1  # each takes a sixth of a second to start, which a scan shorter than this would not win back
_START_WITHIN_S = 120
_ANSWER_WITHIN_S = 20
_MAX_READS = 2000  # a seek takes a dozen


def decode_window(file: FileBytes, first: int, n_samples: int) -> bytes:
    """Decode up to `n_samples` as interleaved float32. Empty where the file is cut or damaged."""
    reads, samples = count(), b""
    faults: list[Exception] = []

    def read_at(offset: int, n_bytes: int) -> bytes:
        try:
            return b"" if faults or next(reads) >= _MAX_READS else file.some(offset, n_bytes)
        except Exception as error:  # soundfile would swallow it
            faults.append(error)
            return b""

    # Buffered, so that the decoder's many small reads are few requests.
    stream = io.BufferedReader(RangedReader(FileBytes(read_at, file.size_bytes)), _BLOCK_BYTES)
    with suppress(soundfile.LibsndfileError), ForwardOnly(stream) as sound:
        if first:
            sound.seek(first)
        samples = sound.read(n_samples, "float32").tobytes()
    if faults:
        raise faults[0]
    return samples


class WindowProcesses:
    """`decode_window` for a scan, which must survive any file. A child starts when it is first needed."""

    def __init__(self) -> None:
        self._children = [_Child() for _ in range(_CHILDREN)]
        self._idle = LifoQueue[_Child]()
        self._idle.put(self._children[0])
        self._spare = self._children[1:]
        self._alone_until_s: float | None = None

    def decode(self, file: FileBytes, first: int, n_samples: int) -> bytes:
        child = self._take_child()
        try:
            # Twice, since the first child may have been killed through no fault of this file.
            tries = (child.decode(file, first, n_samples) for _ in range(2))
            return next((samples for samples in tries if samples is not None), b"")
        finally:
            self._idle.put(child)

    def close(self) -> None:
        for child in self._children:
            child.is_closed = True
            child.stop()

    def _take_child(self) -> "_Child":
        self._alone_until_s = self._alone_until_s or time.monotonic() + _ALONE_S
        with suppress(Empty):
            return self._idle.get(timeout=max(0, self._alone_until_s - time.monotonic()))
        with suppress(IndexError):
            return self._spare.pop()
        return self._idle.get()


class _Child:
    def __init__(self) -> None:
        self.is_closed = False
        self._running: tuple[subprocess.Popen[bytes], Connection] | None = None

    def decode(self, file: FileBytes, first: int, n_samples: int) -> bytes | None:
        """None if it crashed or hung."""
        if self.is_closed:
            return None
        answer, connection = None, self._connection()
        try:
            request = self._exchange(connection, (file.size_bytes, first, n_samples))
            while isinstance(request, tuple):
                request = self._exchange(connection, file.some(*request))
            answer = request
        finally:
            if answer is None or self.is_closed:
                self.stop()
        return answer

    def stop(self) -> None:
        running, self._running = self._running, None
        if running:
            running[0].kill()
            running[0].wait()

    def _exchange(self, connection: Connection, message: object) -> bytes | tuple[int, int] | None:
        """The samples, or the offset and length of bytes that it needs."""
        with suppress(EOFError, OSError):
            connection.send(message)
            if connection.poll(_ANSWER_WITHIN_S):
                return connection.recv()  # type: ignore[no-any-return]
        return None

    def _connection(self) -> Connection:
        if running := self._running:
            return running[1]
        ours, theirs = Pipe()
        with theirs:
            # -P: a folder of recordings must not be able to supply modules.
            command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno())]
            self._running = subprocess.Popen(command, pass_fds=[theirs.fileno()], start_new_session=True), ours
        with suppress(EOFError, OSError):
            if ours.poll(_START_WITHIN_S) and ours.recv():
                return ours
        self.stop()
        raise UnavailableError("The process that decodes FLAC headers did not start. Is memory short?")


def _serve(parent: Connection) -> None:
    def read_at(offset: int, n_bytes: int) -> bytes:
        parent.send((offset, n_bytes))
        return bytes(parent.recv())

    parent.send(True)
    while True:
        size_bytes, first, n_samples = parent.recv()
        parent.send(decode_window(FileBytes(read_at, size_bytes), first, n_samples))


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        _serve(Connection(int(sys.argv[1])))
