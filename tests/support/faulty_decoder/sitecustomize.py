"""On PYTHONPATH, this makes the decoder segfault on audio at 44,101 Hz and hang at 44,102 Hz.

No public sample does either to today's libsndfile, and the product has no hook for it.
"""

import ctypes
import resource
import sys
import time

if "seasift.services.jobs.scoring_process" in sys.orig_argv:
    from seasift.acoustics.audio.decoding import Decoder

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sound_blocks = Decoder.blocks

    def blocks(self, *arguments):
        if self.header.rate_hz == 44_101:
            ctypes.string_at(0)
        if self.header.rate_hz == 44_102:
            time.sleep(3600)
        return sound_blocks(self, *arguments)

    Decoder.blocks = blocks
