"""On PYTHONPATH, this makes a scoring process fail in mid-file in the way that the file at $RUNTIME_FAULT names."""

import ctypes
import os
import resource
import signal
import sys
import time
from pathlib import Path

if "seasift.services.jobs.scoring_process" in sys.orig_argv:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import numpy as np
    from onnxruntime import InferenceSession

    from seasift.acoustics.levels.meter import LevelMeter

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    named = Path(os.environ["RUNTIME_FAULT"])
    fault = named.read_text() if named.exists() else None  # read once: only a new process is rid of it
    sound_run, sound_feed = InferenceSession.run, LevelMeter.feed

    def run(self, *arguments):
        if fault == "segfault":
            ctypes.string_at(0)
        if fault == "hang":
            time.sleep(3600)
        if fault == "device":
            raise RuntimeError("CUDA failure 719: unspecified launch failure")
        return sound_run(self, *arguments)

    def feed(self, *arguments):
        InferenceSession.run = run  # only now, so that the model has passed its check
        if fault == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "memory":
            np.empty(2**60, np.uint8)
        return sound_feed(self, *arguments)

    LevelMeter.feed = feed
