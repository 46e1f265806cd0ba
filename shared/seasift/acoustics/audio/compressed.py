"""Decode ADPCM and GSM with libsndfile, stopping at the first damage."""

import errno
import os

import numpy as np
import soundfile

from seasift.acoustics.audio.chunks import TAIL_BYTES
from seasift.acoustics.audio.growing_file import GrowingFile
from seasift.acoustics.audio.header import Header
from seasift.core.arrays import Float32s
from seasift.core.errors import BadFileError

_SYSTEM_ERROR = 2  # SF_ERR_SYSTEM
_STEP_SAMPLES = 2**16  # a read that fails gives nothing, so no more than this is lost before damage


class ForwardOnly(soundfile.SoundFile):  # type: ignore[misc]
    """A sound file that is read without seeking.

    soundfile seeks after every read, which fails in a FLAC that is cut or states no length.
    """

    def seekable(self) -> bool:
        return False


class CompressedStream:
    """Reads from the first sample on. A fault of the disk is raised as OSError."""

    def __init__(self, file: GrowingFile, header: Header) -> None:
        self._file = file
        try:
            self._sound = ForwardOnly(file.for_libsndfile(), closefd=True)
        except soundfile.LibsndfileError as error:
            self._raise_disk_fault(error.code)
            raise BadFileError(f"its audio cannot be decoded: {error.error_string.rstrip('.')}") from None
        rate_hz = header.container_rate_hz or header.rate_hz
        if (self._sound.samplerate, self._sound.channels) != (rate_hz, header.channels):
            self.close()
            file.check()
            raise BadFileError("its header is damaged: it contradicts itself on the rate or the channels")
        self.position = 0
        self.ended = False
        self.fault: str | None = None

    def read(self, n_samples: int) -> Float32s:
        """The next (n, channels) samples: fewer than asked for only at the end."""
        out = np.empty((n_samples, self._sound.channels), np.float32)
        filled = 0
        while filled < n_samples and not self.ended:
            wanted = min(_STEP_SAMPLES - self.position % _STEP_SAMPLES, n_samples - filled)
            try:
                got = self._sound.buffer_read_into(out[filled : filled + wanted], "float32")
            except soundfile.LibsndfileError as error:
                self._raise_disk_fault(error.code)
                self.ended = True
                self.fault = "damaged" if self._file.has_more() else "truncated"
                break
            filled += got
            self.position += got
            if got < wanted:
                self._raise_disk_fault(0)
                self.ended = True
        self._file.check()  # some decoders make up silence for bytes that did not come
        return out[:filled]

    def stopped_early(self) -> bool:
        """Whether the stated length is reached with more of the file left than its tags could explain."""
        unread_bytes = self._file.size_bytes - self._file.tell()
        return self.position == self._sound.frames and unread_bytes > TAIL_BYTES

    def close(self) -> None:
        self._sound.close()

    def _raise_disk_fault(self, code: int) -> None:
        """libsndfile may report a failed read as bad data or as the end, so try that place again."""
        self._file.has_more()
        if code == _SYSTEM_ERROR:
            raise OSError(errno.EIO, os.strerror(errno.EIO))
