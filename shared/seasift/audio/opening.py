"""Decode the first samples of a compressed file: in this process, or in a child that a bad file may crash."""

import io
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe

import soundfile

from seasift.audio.compressed import ForwardOnly
from seasift.errors import UnavailableError

_START_WITHIN_S = 120
_DECODE_WITHIN_S = 20


def decode_opening(head: bytes, n_samples: int) -> bytes:
    """Up to `n_samples` as interleaved float32, from a file's first bytes. Empty if they are too few, or damaged."""
    try:
        with ForwardOnly(io.BytesIO(head)) as sound:
            return bytes(sound.read(n_samples, "float32").tobytes())
    except soundfile.LibsndfileError:
        return b""


class OpeningProcess:
    """`decode_opening` for a scan, which must survive any file. The child starts when it is first needed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._closed = False

    def decode(self, head: bytes, n_samples: int) -> bytes:
        with self._lock:
            for _ in range(2):  # the first child may have been killed through no fault of this file
                if self._closed:
                    break
                connection = self._connection()
                with suppress(EOFError, OSError):
                    connection.send((head, n_samples))
                    if connection.poll(_DECODE_WITHIN_S):
                        return connection.recv_bytes()
                self._stop()
            return b""

    def close(self) -> None:
        self._closed = True
        with self._lock:
            self._stop()

    def _connection(self) -> Connection:
        if self._child is None:
            ours, theirs = Pipe()
            with theirs:
                # -P: a folder of recordings must not be able to supply modules.
                command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno())]
                self._child = subprocess.Popen(command, pass_fds=[theirs.fileno()], start_new_session=True), ours
            with suppress(EOFError, OSError):
                if ours.poll(_START_WITHIN_S) and ours.recv():
                    return ours
            self._stop()
            raise UnavailableError("The process that decodes FLAC headers did not start. Is memory short?")
        return self._child[1]

    def _stop(self) -> None:
        if self._child:
            (process, connection), self._child = self._child, None
            connection.close()
            process.kill()
            process.wait()


if __name__ == "__main__":
    parent: Connection = Connection(int(sys.argv[1]))
    with suppress(EOFError, ConnectionError):
        parent.send(True)
        while True:
            parent.send_bytes(decode_opening(*parent.recv()))
