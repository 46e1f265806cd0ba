"""Shows whether a scoring process was inside ONNX Runtime when it died or hung, which clears its file of blame."""

import os
from dataclasses import dataclass
from multiprocessing.connection import wait


@dataclass(frozen=True)
class InferenceFlag:
    """A pipe that holds one byte during each pass through the graph. Unlike a message, it does not wake the parent."""

    read_fd: int
    write_fd: int

    def __enter__(self) -> None:
        os.write(self.write_fd, b"!")

    def __exit__(self, *_: object) -> None:
        os.read(self.read_fd, 1)

    def is_set(self) -> bool:
        return bool(wait([self.read_fd], timeout=0))

    def close(self) -> None:
        os.close(self.read_fd)
        os.close(self.write_fd)
