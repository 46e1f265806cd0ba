"""A detection in the last good seconds of a broken FLAC must be seen and heard, to be judged."""

import io

import numpy as np
import pytest

from seasift.acoustics.audio.clips import read_clip
from seasift.core.errors import BadFileError
from tests.support.audio_files import encoded

RATE_HZ = PACKET = 4096  # a second to each of the encoder's packets


@pytest.mark.parametrize("fault", ["cut", "damaged"])
def test_a_clip_can_end_where_a_flac_breaks_but_cannot_cross_that(fault):
    samples = np.random.default_rng(0).integers(-9000, 9000, 9 * PACKET, dtype=np.int16)
    data = encoded(samples, RATE_HZ)
    middle = len(data) // 2  # in the fifth packet
    data = data[:middle] + (b"" if fault == "cut" else bytes(500) + data[middle + 500 :])
    clip = read_clip(io.BytesIO(data), len(data), offset_s=1, duration_s=3, channel=1)
    assert np.array_equal(clip.samples * 2**15, samples[PACKET : 4 * PACKET])
    for duration_s in (3.1, 4, 6):
        with pytest.raises(BadFileError):
            read_clip(io.BytesIO(data), len(data), offset_s=1, duration_s=duration_s, channel=1)
