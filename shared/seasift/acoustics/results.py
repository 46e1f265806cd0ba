"""What the pass over a file gives."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from seasift.acoustics.audio.header import Segment
from seasift.core.arrays import Float32s
from seasift.schemas.cards import CODE_BYTES

Row = dict[str, Any]  # by column. An array is stored as its bytes, and so comes back from the store.

SCORES_TABLE, LEVELS_TABLE, CODES_TABLE = "frame_scores", "sound_levels", "frame_codes"
SPECTRA_TABLE = "spectra"

# A masking probe as stored. One with no level only notes the noise, so that a period with no probe still has a floor.
PROBE = np.dtype(
    [
        ("frame", "<u4"),
        ("column", "u1"),
        ("noise_db", "<f4"),  # steady, in the reference's band
        ("level_db", "<f4"),
        ("score", "<f4"),
        ("pulse_db", "<f2"),  # the band's mean over `noise_db`; NaN if it was not measured, as are those below
        ("low_band_db", "<f2"),  # the steady noise below the animals' band, over `noise_db`
        ("lull_db", "<f2"),  # the noise between any calls in the reference's band, over `noise_db`
        ("duty_cycle", "<f2"),  # the share of the time that the band's sound fills; only for whistles among clicks
    ]
)
# The code of a frame with a reference sound mixed in. The other fields pick out its probe.
PROBE_CODE = np.dtype([("frame", "<u4"), ("column", "u1"), ("level_db", "<f4"), ("code", "i1", CODE_BYTES)])


@dataclass(frozen=True)
class ScoredSegment:
    segment: Segment
    n_samples: int
    rows: dict[str, Row]  # by table

    @property
    def scores(self) -> Float32s:
        """(frames, classes); NaN is no effort."""
        scores: Float32s = self.rows[SCORES_TABLE]["scores"]
        return scores


@dataclass(frozen=True)
class ScoredFile:
    rate_hz: int
    segments: list[ScoredSegment]
    flags: list[str]
    lost_s: dict[str, float] = field(default_factory=dict)  # no effort, by cause

    @property
    def duration_s(self) -> float:
        return sum(part.n_samples for part in self.segments) / self.rate_hz
