"""The fast FLAC decoder gives libsndfile's samples, and none from beyond a packet that is damaged or misplaced."""

import io

import numpy as np
import pytest
import soundfile

from seasift.acoustics.audio import flac_packets, flac_stream
from seasift.acoustics.audio.decoding import Decoder, read_blocks
from seasift.acoustics.audio.flac_packets import PacketFormat
from seasift.acoustics.audio.layout import FileBytes
from tests.support.audio_files import encoded, noise, without_length, write
from tests.support.memory import peak_bytes

RATE_HZ = 8000
PACKET_SAMPLES = 4096
SAMPLES = noise(12)


@pytest.fixture
def decode(tmp_path):
    def decode(data, channel=1):
        with write(tmp_path / "audio", data).open("rb") as file, Decoder(file) as decoder:
            decoder.prefer_blocks_of(30_000)
            return np.concatenate([*decoder.blocks(decoder.header.segments[0], channel)]), decoder.flags

    return decode


def split(data):
    """The bytes in front of the first packet, and those of each packet."""
    file = FileBytes.of_stream(io.BytesIO(data), len(data))
    packets = [bytes(packet.data) for packet in PacketFormat.of(file).packets(file.some)]
    return data[: len(data) - sum(map(len, packets))], packets


@pytest.mark.parametrize("subtype", ["PCM_S8", "PCM_16", "PCM_24"])
@pytest.mark.parametrize(("channels", "rate_hz", "level"), [(1, 96_000, 0), (2, 384_000, 0.6), (5, 11_025, 1)])
def test_dr_flac_decodes_all_but_the_last_packet_as_libsndfile_does(
    decode, monkeypatch, subtype, channels, rate_hz, level
):
    rng = np.random.default_rng(0)
    tone = np.sin(np.arange(160_000) / 9)[:, None]
    samples = np.clip(1.1 * tone + rng.normal(0, 0.01, (len(tone), channels)), -1, 1)
    samples[20_000:40_000] = 0
    samples[60_000:70_000] = rng.uniform(-1, 1, (10_000, channels))
    soundfile.write(file := io.BytesIO(), samples, rate_hz, subtype, format="FLAC", compression_level=level)
    expected, _ = soundfile.read(io.BytesIO(file.getvalue()), dtype="float32", always_2d=True)
    opened, slow = [], flac_stream.ForwardOnly
    monkeypatch.setattr(flac_stream, "ForwardOnly", lambda file: opened.append(file) or slow(file))
    got, flags = decode(file.getvalue(), channels)
    assert (got.tobytes(), flags, len(opened)) == (expected[:, -1].tobytes(), (), 1)


def test_packets_that_dr_flac_refuses_are_still_read(decode, monkeypatch):
    monkeypatch.setattr(flac_stream, "_decode_with_dr_flac", lambda *_: 0)
    got, flags = decode(encoded(SAMPLES, RATE_HZ))
    assert (got.tobytes(), flags) == (SAMPLES.tobytes(), ())


def test_a_header_may_lie_across_two_reads(decode, monkeypatch):
    samples = np.repeat(noise(0.005), PACKET_SAMPLES)  # each packet takes a dozen bytes
    for piece_bytes in (1, 7, 16):
        monkeypatch.setattr(flac_packets, "_PIECE_BYTES", piece_bytes)
        got, flags = decode(encoded(samples, RATE_HZ))
        assert (got.tobytes(), flags) == (samples.tobytes(), ())


def test_audio_that_spells_a_packets_header_is_still_audio(decode):
    samples = noise(12, peak=1)  # stored as it is, since it cannot be compressed
    _, packets = split(encoded(samples, RATE_HZ))
    samples[5000:5003] = np.frombuffer(packets[9][:6], ">i2") / 32768
    data = encoded(samples, RATE_HZ)
    assert data.count(packets[9][:6]) == 2
    got, flags = decode(data)
    assert (got.tobytes(), flags) == (samples.tobytes(), ())


@pytest.mark.parametrize("states_length", [True, False])
@pytest.mark.parametrize("harm", ["lost", "swapped", "renumbered", "checksum", "foreign"])
def test_nothing_is_read_past_a_misplaced_packet(decode, harm, states_length):
    data = encoded(SAMPLES, RATE_HZ)
    head, packets = split(data if states_length else without_length(data))
    tenth, eleventh = packets[9:11]
    packets[9:11] = {
        "lost": [eleventh],
        "swapped": [eleventh, tenth[:-1]],
        "renumbered": [packets[2], eleventh],
        "checksum": [tenth[:-1], bytes([tenth[-1] ^ 1]), eleventh],
        # dr_flac alone would skip the broken packet, and give the whole one in its place.
        "foreign": [tenth[:-1], bytes([tenth[-1] ^ 1]), packets[2], eleventh],
    }[harm]
    got, flags = decode(head + b"".join(packets))
    assert (got.tobytes(), flags) == (SAMPLES[: 9 * PACKET_SAMPLES].tobytes(), ("damaged",))


def test_a_packet_that_was_written_twice_is_heard_once(decode):
    head, packets = split(encoded(SAMPLES, RATE_HZ))
    got, flags = decode(head + b"".join(packets[:10] + packets[9:]))
    assert (got.tobytes(), flags) == (SAMPLES.tobytes(), ())


def test_a_flac_that_does_not_count_from_0_is_read_by_libsndfile(decode):
    head, packets = split(without_length(encoded(SAMPLES, RATE_HZ)))
    got, flags = decode(head + b"".join(packets[3:]))
    assert (got.tobytes(), flags) == (SAMPLES[3 * PACKET_SAMPLES :].tobytes(), ())


def test_any_changed_or_lost_bytes_are_flagged_and_leave_only_true_samples(decode):
    data, rng = encoded(SAMPLES, RATE_HZ), np.random.default_rng(0)
    head, packets = split(data)
    starts = len(head) + np.cumsum([len(packet) for packet in packets[:-1]])
    in_headers = rng.choice(starts, 40) + rng.integers(-2, 8, 40)
    for at in [*in_headers, *rng.integers(starts[0], len(data), 20)]:
        changed = data[:at] + bytes([data[at] ^ 1 << rng.integers(8)]) + data[at + 1 :]
        for harmed in (changed, data[:at] + data[at + rng.integers(1, 20_000) :], data[:at]):
            if at >= starts[0]:
                got, flags = decode(harmed)
                assert got.tobytes() == SAMPLES[: PACKET_SAMPLES * np.sum(starts <= at)].tobytes()
                assert flags in {("damaged",), ("truncated",)}


@pytest.mark.parametrize("tail_bytes", [0, 50 * 2**20])
def test_memory_is_flat_in_long_silence_and_in_what_follows_it(tmp_path, tail_bytes):
    n_samples = 2100 * PACKET_SAMPLES  # so that a packet's number takes up to three bytes
    path = write(tmp_path / "a.flac", without_length(encoded(np.zeros(n_samples, np.int16), RATE_HZ)))
    with path.open("r+b") as file:
        file.truncate(path.stat().st_size + tail_bytes)

    def read():
        assert sum(map(len, read_blocks(path))) == n_samples

    assert peak_bytes(read) < 4 * 2**20
