"""Frames of one recording, by their place in its audio and in time."""

from dataclasses import dataclass

import numpy as np

from seasift.core.arrays import Integers
from seasift.core.spans import Times
from seasift.store.tables import Job
from seasift.store.verdicts import SampleRange


@dataclass(frozen=True)
class PlacedFrames:
    job: Job
    recording_id: int
    first_samples: Integers
    lengths: Integers
    starts_us: Times

    def sample_range(self, index: int | np.intp) -> SampleRange:
        return SampleRange(
            self.recording_id, self.job.channel, int(self.first_samples[index]), int(self.lengths[index])
        )
