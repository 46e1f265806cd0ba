"""Reads a clip in a child process, under caps, so that no file can crash or hold up the one that asked."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np

from seasift.acoustics.codes.clip_frames import ClipFrames, ClipRequest, embed_clip
from seasift.acoustics.models.checking import MAX_MEMORY_BYTES, ONE_THREAD, REFUSED
from seasift.acoustics.models.model import Model
from seasift.core.errors import BadFileError, SeasiftError

MAX_SECONDS = 60


def embed_clip_apart(clip: ClipRequest, onnx: bytes, gain_db: float, *, limit_s: float = MAX_SECONDS) -> ClipFrames:
    """As `embed_clip`."""
    given = json.dumps([str(clip.path), *clip[1:], gain_db]).encode()
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=given + b"\n" + onnx,
            capture_output=True,
            env=os.environ | ONE_THREAD,
            timeout=limit_s,
        )
    except subprocess.TimeoutExpired:
        raise BadFileError(
            f"it was not read within the limit of {limit_s:g} s; cut out the sound, and use that"
        ) from None
    if child.returncode == REFUSED:
        raise BadFileError(child.stdout.decode())
    if child.returncode:
        raise BadFileError("it crashed the decoder, so it is probably damaged; save it again as WAV")
    found = ClipFrames(*json.loads(child.stdout))
    return found._replace(embeddings=np.array(found.embeddings, np.float32))


def _main() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))  # should its parent be killed
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    path, *rest, gain_db = json.loads(sys.stdin.buffer.readline())
    try:
        found = embed_clip(ClipRequest(Path(path), *rest), Model.load(sys.stdin.buffer.read()).with_gain(gain_db))
    except SeasiftError as error:
        sys.stdout.buffer.write(str(error).encode(errors="replace"))
        sys.exit(REFUSED)
    json.dump(found, sys.stdout, default=np.ndarray.tolist)


if __name__ == "__main__":
    _main()
