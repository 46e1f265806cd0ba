"""The fast FLAC decoder gives libsndfile's samples, and none from beyond a packet that is damaged or misplaced."""

import io

import numpy as np
import pytest
import soundfile

from seasift.acoustics.audio import flac_packets, flac_stream
from seasift.acoustics.audio.decoding import Decoder, read_blocks
from seasift.core.errors import BadFileError
from seasift.inputs.archive.download import Download
from tests.support.audio_files import encoded, noise, without_length, write
from tests.support.flac_files import KINDS, flac_of, split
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


@pytest.fixture(scope="module", params=KINDS)
def data(request):
    return flac_of(request.param, SAMPLES, RATE_HZ)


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


@pytest.mark.parametrize("states_length", [True, False])
def test_packets_of_any_length_go_to_dr_flac(decode, monkeypatch, data, states_length):
    assert soundfile.read(io.BytesIO(data), dtype="float32")[0].tobytes() == SAMPLES.tobytes()
    opened, slow = [], flac_stream.ForwardOnly
    monkeypatch.setattr(flac_stream, "ForwardOnly", lambda file: opened.append(file) or slow(file))
    got, flags = decode(data if states_length else without_length(data))
    assert (got.tobytes(), flags, len(opened)) == (SAMPLES.tobytes(), (), 1)


@pytest.mark.parametrize("first_number", [2**26 - 9000, 2**31 - 9000, 2**36 - 2**17])
def test_a_count_of_samples_may_take_seven_bytes(decode, first_number):
    got, flags = decode(flac_of("varying", SAMPLES[:20_000], RATE_HZ, first_number))
    assert (got.tobytes(), flags) == (SAMPLES[:20_000].tobytes(), ())


@pytest.mark.parametrize("limits", [(1792, 4096), (0, 0), (1024, 1024)])
def test_wrong_limits_on_the_length_of_packets_do_no_harm(decode, data, limits):
    is_early = data[8:10] != data[10:12] and split(data)[1][0][1] == 0xF8
    got, flags = decode(data[:8] + b"".join(each.to_bytes(2) for each in limits) + data[12:])
    if is_early and limits[0] == limits[1]:  # nothing is left to say that it counts samples
        assert (got.tobytes(), flags) == (SAMPLES[:PACKET_SAMPLES].tobytes(), ("damaged",))
    else:
        assert (got.tobytes(), flags) == (SAMPLES.tobytes(), ())


def test_an_odd_depth_is_refused_by_name(decode, data):
    with pytest.raises(BadFileError, match="20 bits"):
        decode(data[:20] + bytes([data[20] | 1, data[21] & 0x0F | 0x30]) + data[22:])


def test_packets_that_dr_flac_refuses_are_still_read(decode, monkeypatch, data):
    monkeypatch.setattr(flac_stream, "_decode_with_dr_flac", lambda *_: 0)
    got, flags = decode(data)
    assert (got.tobytes(), flags) == (SAMPLES.tobytes(), ())


@pytest.mark.parametrize("kind", KINDS)
def test_a_header_may_lie_across_two_reads(decode, monkeypatch, kind):
    samples = np.full(40 * PACKET_SAMPLES, SAMPLES[0])  # each packet takes a dozen bytes
    data = flac_of(kind, samples, RATE_HZ)
    for piece_bytes in (1, 7, 16):
        monkeypatch.setattr(flac_packets, "_PIECE_BYTES", piece_bytes)
        got, flags = decode(data)
        assert (got.tobytes(), flags) == (samples.tobytes(), ())


def test_audio_that_spells_a_packets_header_is_still_audio(decode):
    samples = noise(12, peak=1)  # stored as it is, since it cannot be compressed
    _, packets, _ = split(encoded(samples, RATE_HZ))
    samples[5000:5003] = np.frombuffer(packets[9][:6], ">i2") / 32768
    data = encoded(samples, RATE_HZ)
    assert data.count(packets[9][:6]) == 2
    got, flags = decode(data)
    assert (got.tobytes(), flags) == (samples.tobytes(), ())


@pytest.mark.parametrize("states_length", [True, False])
@pytest.mark.parametrize("harm", ["lost", "swapped", "renumbered", "checksum", "foreign"])
def test_nothing_is_read_past_a_misplaced_packet(decode, data, harm, states_length):
    head, packets, starts = split(data if states_length else without_length(data))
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
    assert (got.tobytes(), flags) == (SAMPLES[: starts[9]].tobytes(), ("damaged",))


def test_no_lost_packet_goes_unnoticed(decode, data):
    head, packets, starts = split(data)
    for lost in range(1, len(packets)):
        got, flags = decode(head + b"".join(packets[:lost] + packets[lost + 1 :]))
        assert got.tobytes() == SAMPLES[: starts[lost]].tobytes()
        assert flags in {("damaged",), ("truncated",)}


def test_a_packet_that_was_written_twice_is_heard_once(decode, data):
    head, packets, _ = split(data)
    for twice in range(len(packets)):
        got, flags = decode(head + b"".join(packets[: twice + 1] + packets[twice:]))
        assert (got.tobytes(), flags) == (SAMPLES.tobytes(), ())


@pytest.mark.parametrize("copies", [0, 2])
def test_a_file_that_is_still_arriving_has_the_same_checks(tmp_path, data, copies):
    head, packets, starts = split(data)
    pieces = [head, *packets[:9], *[packets[9]] * copies, *packets[10:]]
    whole = b"".join(pieces)
    with (
        Download((each for each in pieces), len(whole), tmp_path, lambda at, n: whole[at : at + n]) as file,
        Decoder(file) as decoder,
    ):
        got = np.concatenate([*decoder.blocks(decoder.header.segments[0], 1)])
    expected = (SAMPLES, ()) if copies else (SAMPLES[: starts[9]], ("damaged",))
    assert (got.tobytes(), decoder.flags) == (expected[0].tobytes(), expected[1])


def test_a_flac_that_was_cut_out_of_another_has_the_same_checks(decode, data):
    head, packets, starts = split(without_length(data))
    got, flags = decode(head + b"".join(packets[3:]))
    assert (got.tobytes(), flags) == (SAMPLES[starts[3] :].tobytes(), ())
    got, flags = decode(head + b"".join(packets[3:9] + packets[10:]))
    assert (got.tobytes(), flags) == (SAMPLES[starts[3] : starts[9]].tobytes(), ("damaged",))


def test_any_changed_or_lost_bytes_are_flagged_and_leave_only_true_samples(decode, data):
    rng = np.random.default_rng(0)
    head, packets, first_samples = split(data)
    starts = len(head) + np.cumsum([len(packet) for packet in packets[:-1]])
    in_headers = rng.choice(starts, 40) + rng.integers(-2, 8, 40)
    for at in [*in_headers, *rng.integers(starts[0], len(data), 20)]:
        changed = data[:at] + bytes([data[at] ^ 1 << rng.integers(8)]) + data[at + 1 :]
        for harmed in (changed, data[:at] + data[at + rng.integers(1, 20_000) :], data[:at]):
            if at >= starts[0]:
                got, flags = decode(harmed)
                assert got.tobytes() == SAMPLES[: first_samples[np.sum(starts <= at)]].tobytes()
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
