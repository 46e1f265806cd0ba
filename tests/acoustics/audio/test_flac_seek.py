"""A clip of a FLAC holds the samples that the pass gave those times, and is found in a few reads."""

import io

import numpy as np
import pytest

from seasift.acoustics.audio.clips import read_clip
from seasift.acoustics.audio.flac_packets import PacketFormat
from seasift.acoustics.audio.flac_seek import find_packet
from seasift.acoustics.audio.layout import FileBytes
from seasift.core.errors import BadFileError
from tests.support.audio_files import encoded, noise, without_length
from tests.support.flac_files import KINDS, flac_of, split

RATE_HZ = 8000
SAMPLES = noise(40)


@pytest.fixture(scope="module", params=KINDS)
def data(request):
    return flac_of(request.param, SAMPLES, RATE_HZ)


def clip(data, first, n_samples=RATE_HZ):
    span = {"offset_s": first / RATE_HZ, "duration_s": n_samples / RATE_HZ}
    return read_clip(io.BytesIO(data), len(data), channel=1, **span).samples


def assert_clips(data, samples):
    for first in [*range(0, len(samples) - RATE_HZ, 7001), len(samples) - RATE_HZ]:
        assert clip(data, first).tobytes() == samples[first : first + RATE_HZ].tobytes()


@pytest.mark.parametrize("states_length", [True, False])
def test_a_clip_may_begin_anywhere(data, states_length):
    data = data if states_length else without_length(data)
    assert_clips(data, SAMPLES)
    with pytest.raises(BadFileError):
        clip(data, len(SAMPLES) - RATE_HZ + 1)


def test_a_packet_that_was_written_twice_is_heard_once(data):
    head, packets, _ = split(data)
    assert_clips(head + b"".join(packets[:41] + packets[40:]), SAMPLES)


def test_a_clip_cannot_cross_a_lost_packet(data):
    head, packets, starts = split(data)
    harmed = head + b"".join(packets[:40] + packets[41:])
    assert_clips(harmed, SAMPLES[: starts[40]])
    for first in (starts[40] - RATE_HZ + 1, starts[40] - 100, starts[40]):
        with pytest.raises(BadFileError, match="damaged"):
            clip(harmed, first)


def test_times_count_from_the_first_packet_that_is_there(data):
    head, packets, starts = split(without_length(data))
    assert_clips(head + b"".join(packets[3:]), SAMPLES[starts[3] :])


@pytest.mark.parametrize("kind", KINDS)
def test_a_second_file_that_is_joined_on_is_not_taken_for_the_first(kind):
    first, second = (flac_of(kind, each, RATE_HZ) for each in (SAMPLES, SAMPLES[::-1]))
    assert_clips(first + second, SAMPLES)


@pytest.mark.parametrize("states_length", [True, False])
def test_a_packet_is_found_in_a_few_reads_however_uneven_the_bit_rate(states_length):
    loudness = np.repeat([0, 1, 0.01, 0, 0.001, 1], 2**20)
    samples = (np.random.default_rng(0).normal(0, 5000, len(loudness)) * loudness).astype(np.int16)
    data = encoded(samples, RATE_HZ)
    data, reads = data if states_length else without_length(data), []
    file = FileBytes(lambda at, n: reads.append(n) or data[at : at + n], len(data))
    packet_format, (head, packets, _) = PacketFormat.of(file), split(data)
    offsets = len(head) + np.cumsum([0, *map(len, packets)])
    for sample in range(0, len(samples), 200_001):
        reads.clear()
        offset_bytes, *_ = find_packet(packet_format, file, sample)
        assert 0 <= offsets[sample // 4096] - offset_bytes < 2**17
        assert sum(reads) <= 12 * 2**16
