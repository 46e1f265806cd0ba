"""A file that libsndfile can read while it is still arriving. Left to itself, it would take a pause for the end."""

import os
from collections.abc import Callable


class GrowingFile:
    """libsndfile calls `seek`, `tell` and `readinto`. No exception can pass through it, so `check` raises theirs."""

    def __init__(self, descriptor_with: Callable[[int], int], size_bytes: int, *, is_whole: bool) -> None:
        """`descriptor_with` waits for that many of the first bytes, and always returns the same descriptor."""
        self._descriptor_with, self.size_bytes, self._is_whole = descriptor_with, size_bytes, is_whole
        self._descriptor = descriptor_with(size_bytes if is_whole else 0)
        self._fault: Exception | None = None
        self.seek(0)

    def for_libsndfile(self) -> "int | GrowingFile":
        """A whole file is read faster by its descriptor: a copy, since libsndfile closes one that it refuses."""
        return os.dup(self._descriptor) if self._is_whole else self

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origin = self.size_bytes if whence == os.SEEK_END else self.tell() if whence == os.SEEK_CUR else 0
        return os.lseek(self._descriptor, max(0, origin + offset), os.SEEK_SET)

    def tell(self) -> int:
        return os.lseek(self._descriptor, 0, os.SEEK_CUR)

    def readinto(self, room: memoryview) -> int:
        try:
            return 0 if self._fault else os.readv(self._descriptor_with(self.tell() + len(room)), [room])
        except Exception as error:
            self._fault = error
            return 0

    def check(self) -> None:
        if self._fault:
            raise self._fault

    def has_more(self) -> bool:
        """Whether another byte follows. It is really read, so that a fault of the disk shows."""
        self.check()
        return bool(os.pread(self._descriptor_with(self.tell() + 1), 1, self.tell()))
