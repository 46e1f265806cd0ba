"""Samples come out exactly as recorded, and end where the real audio ends."""

import errno
import io
import os
import struct
from datetime import UTC, datetime, timedelta

import numpy as np
import psutil
import pytest
import soundfile

from seasift.acoustics.audio.decoding import Decoder, read_blocks
from seasift.acoustics.audio.header import Segment
from seasift.core.errors import BadFileError, UnavailableError
from tests.support.audio_files import (
    chunk,
    encoded,
    info_chunk,
    noise,
    wav_bytes,
    without_length,
    write,
    write_harp,
    write_wav,
)
from tests.support.memory import peak_bytes

RATE_HZ = 8000
START = datetime(2021, 7, 15, 0, 27, tzinfo=UTC)


@pytest.fixture
def decode(tmp_path):
    def decode(data, channel=1):
        with write(tmp_path / "audio", data).open("rb") as file, Decoder(file) as decoder:
            blocks = [block for part in decoder.header.segments for block in decoder.blocks(part, channel)]
            assert all(block.dtype == np.float32 and block.ndim == 1 for block in blocks)
            return np.concatenate(blocks), decoder.flags

    return decode


def writable_formats():
    for container in ("WAV", "WAVEX", "RF64", "W64", "AIFF", "FLAC"):
        for subtype in soundfile.available_subtypes(container):
            for endian in ("FILE", "LITTLE", "BIG"):
                try:
                    soundfile.read(io.BytesIO(encoded(noise(0.2), RATE_HZ, container, subtype, endian)), 10)
                except (ValueError, soundfile.LibsndfileError):
                    continue
                yield container, subtype, endian


@pytest.mark.parametrize(("container", "subtype", "endian"), list(writable_formats()))
def test_every_encoding_reads_as_libsndfile_reads_it(decode, container, subtype, endian):
    samples = np.random.default_rng(1).uniform(-0.9, 0.9, 12_345)
    data = encoded(samples, RATE_HZ, container, subtype, endian)
    expected, _ = soundfile.read(io.BytesIO(data), 20_000, dtype="float32")
    got, flags = decode(data)
    assert len(samples) <= len(got) <= len(expected)  # a last packet may be padded
    np.testing.assert_array_equal(got, expected[: len(got)])
    assert flags == ()


@pytest.mark.parametrize(
    ("container", "subtype"), [("WAV", "PCM_16"), ("WAV", "PCM_24"), ("AIFF", "PCM_24"), ("FLAC", "PCM_24")]
)
def test_the_chosen_channel_or_the_mean(decode, container, subtype):
    samples = noise(7, channels=3)
    data = encoded(samples, RATE_HZ, container, subtype)
    for channel in (1, 2, 3):
        np.testing.assert_array_equal(decode(data, channel)[0], samples[:, channel - 1])
    np.testing.assert_allclose(decode(data, 0)[0], samples.mean(axis=1), atol=1e-7)
    with pytest.raises(BadFileError, match="no channel 4"):
        decode(data, 4)


def test_channels_in_opposite_phase_do_not_cancel(tmp_path):
    left = noise(1)
    path = write_wav(tmp_path / "a.wav", np.column_stack([left, -left]), RATE_HZ)
    np.testing.assert_array_equal(np.concatenate(list(read_blocks(path))), left)


@pytest.mark.parametrize("stated_bytes", [0, 16_000, 0xFFFFFFFF, 0x7FFFFFFF])
@pytest.mark.parametrize("after", [b"", info_chunk(ICMT="added later")])
def test_a_zeroed_or_stale_size_loses_nothing(decode, stated_bytes, after):
    samples = noise(30, peak=0.99)
    got, flags = decode(wav_bytes(samples, RATE_HZ, stated_bytes=stated_bytes, after=after))
    np.testing.assert_array_equal(got, samples)
    assert flags == ("unfinished",)


def test_audio_that_spells_a_chunk_name_is_still_audio(decode):
    samples = noise(2)
    data = bytearray(wav_bytes(samples, RATE_HZ, stated_bytes=1000))
    data[1044:1052] = b"abcd" + struct.pack("<I", 100)
    assert len(decode(data)[0]) == len(samples)


@pytest.mark.parametrize(
    "after",
    [bytes(3000), chunk(b"wamd", b"x" * 99), chunk(b"Zq9 ", b"own"), b"TAG" + b"t" * 125, b"LIST\xff\0\0\0I"],
    ids=["padding", "known chunk", "unknown chunk", "ID3v1", "cut chunk"],
)
def test_what_follows_the_audio_is_not_heard(decode, after):
    samples = noise(1)
    got, flags = decode(wav_bytes(samples, RATE_HZ, after=after))
    np.testing.assert_array_equal(got, samples)
    assert flags == ()


def test_a_second_file_glued_on_is_not_given_the_first_ones_time(decode):
    got, flags = decode(wav_bytes(noise(1), RATE_HZ) + wav_bytes(noise(2, seed=1), RATE_HZ))
    assert (len(got), flags) == (RATE_HZ, ("extra_data",))


@pytest.mark.parametrize("container", ["WAV", "RF64", "W64", "AIFF", "FLAC"])
def test_a_cut_file_gives_what_it_holds(decode, container):
    samples = noise(60)
    data = encoded(samples, RATE_HZ, container)
    got, flags = decode(data[: len(data) // 2 + 1])
    assert 29.4 * RATE_HZ < len(got) <= 30 * RATE_HZ
    np.testing.assert_array_equal(got, samples[: len(got)])
    assert flags == ("truncated",)


def test_a_cut_adpcm_file_is_not_padded(decode):
    data = encoded(noise(3), RATE_HZ, "WAV", "IMA_ADPCM")
    whole, _ = decode(data)
    got, flags = decode(data[: len(data) // 2])
    np.testing.assert_array_equal(got, whole[: len(got)])
    assert flags == ("truncated",)


@pytest.mark.parametrize(("container", "size_at"), [("RF64", b"ds64"), ("AIFF", b"SSND")])
def test_other_containers_that_were_never_closed(decode, container, size_at):
    samples = noise(3)
    data = bytearray(encoded(samples, RATE_HZ, container))
    start, n_bytes = (8, 24) if container == "RF64" else (4, 4)
    start += data.index(size_at)
    data[start : start + n_bytes] = bytes(n_bytes)
    got, flags = decode(data)
    np.testing.assert_array_equal(got, samples)
    assert flags == ("unfinished",)


def test_a_flac_that_states_no_length_is_read_to_its_end(decode):
    samples = noise(33.3)
    data = without_length(encoded(samples, RATE_HZ))
    got, flags = decode(data)
    np.testing.assert_array_equal(got, samples)
    assert flags == ()
    got, _ = decode(data[: len(data) // 2])
    np.testing.assert_array_equal(got, samples[: len(got)])


@pytest.mark.parametrize("stated_s", [10, 10.24])
def test_a_flac_with_a_stale_length_is_never_read_short_in_silence(decode, stated_s):
    samples = noise(30)
    data = bytearray(encoded(samples, RATE_HZ))
    data[22:26] = round(stated_s * RATE_HZ).to_bytes(4)
    got, flags = decode(data)
    np.testing.assert_array_equal(got, samples[: len(got)])
    assert flags == ("extra_data",)


def test_a_flac_between_id3_tags(decode):
    samples = noise(3)
    data = b"ID3\3\0\0\0\0\1\x48" + bytes(200) + encoded(samples, RATE_HZ) + b"TAG" + bytes(125)
    got, flags = decode(data)
    np.testing.assert_array_equal(got, samples)
    assert flags == ()


@pytest.mark.parametrize("place", [0.13, 0.5, 0.81])
@pytest.mark.parametrize("damage", ["flipped", "zeroed", "lost"])
def test_audio_after_damage_is_never_given_a_wrong_time(decode, place, damage):
    samples = noise(60)
    data = bytearray(encoded(samples, RATE_HZ))
    at = int(len(data) * place)
    if damage == "flipped":
        data[at] ^= 0x10
    else:
        data[at : at + 40_000] = bytes(40_000 if damage == "zeroed" else 0)
    got, flags = decode(data)
    assert len(got) > (place - 0.01) * len(samples)
    np.testing.assert_array_equal(got, samples[: len(got)])
    assert flags == ("damaged",)


def test_a_flac_without_one_good_packet_is_a_bad_file(decode):
    with pytest.raises(BadFileError, match="decoded"):
        decode(encoded(noise(3), RATE_HZ)[:200])


def test_nan_and_infinity_stay_in_their_places(decode):
    samples = noise(1, channels=2)
    samples[100], samples[200] = np.nan, (np.inf, -np.inf)
    for channel in (0, 1):
        got, _ = decode(encoded(samples, RATE_HZ, "WAV", "FLOAT"), channel)
        assert np.flatnonzero(~np.isfinite(got)).tolist() == [100, 200]


@pytest.mark.parametrize("name", ["a.x.wav", "a.x.flac"])
def test_harp_segments_can_be_read_in_any_order(tmp_path, name):
    bursts = [(START + timedelta(minutes=10 * n), noise(1.3, seed=n)) for n in range(3)]
    with write_harp(tmp_path / name, bursts, RATE_HZ).open("rb") as file, Decoder(file) as decoder:
        for index in (0, 2, 1, 1):
            got = np.concatenate(list(decoder.blocks(decoder.header.segments[index], 1)))
            np.testing.assert_array_equal(got, bursts[index][1])
        assert decoder.flags == ()


def test_segments_beyond_the_cut_of_a_harp_flac_are_empty(tmp_path):
    bursts = [(START + timedelta(minutes=10 * n), noise(5, seed=n)) for n in range(3)]
    path = write_harp(tmp_path / "a.x.flac", bursts, RATE_HZ)
    os.truncate(path, path.stat().st_size // 2)
    with path.open("rb") as file, Decoder(file) as decoder:
        lengths = [sum(map(len, decoder.blocks(segment, 1))) for segment in decoder.header.segments]
        assert lengths[0] == 5 * RATE_HZ > lengths[1] > lengths[2] == 0
        assert decoder.flags == ("truncated",)


@pytest.mark.parametrize("after", [b"", info_chunk(ICMT="after the audio")])
def test_a_wav_over_4_gib_is_read_to_its_true_end(tmp_path, after):
    ending = noise(1)
    n_samples = 2**31 + 50_000
    path = write_wav(tmp_path / "big.wav", np.zeros(0), 96_000, stated_bytes=2 * n_samples % 2**32)
    with path.open("r+b") as file:
        file.seek(44 + 2 * (n_samples - len(ending)))
        file.write(wav_bytes(ending, RATE_HZ)[44:] + after)
    with path.open("rb") as file, Decoder(file) as decoder:
        assert decoder.header.segments == (Segment(0, n_samples, 0.0),)
        assert decoder.flags == ("wrapped_size",)
        tail = decoder.blocks(Segment(n_samples - len(ending), None, 0.0), 1)
        np.testing.assert_array_equal(np.concatenate(list(tail)), ending)


@pytest.mark.parametrize("channels", [1, 1024])
def test_memory_is_flat_in_length_and_channels(tmp_path, channels):
    n_bytes = 100 * 2**20
    path = write_wav(tmp_path / "long.wav", np.zeros((0, channels)), 192_000, stated_bytes=n_bytes)
    os.truncate(path, 44 + n_bytes)

    def read():
        assert sum(len(block) for block in read_blocks(path, channel=0)) == n_bytes // 2 // channels

    assert peak_bytes(read) < 4 * 2**20


@pytest.mark.parametrize("container", ["WAV", "FLAC"])
def test_a_failing_disk_is_not_the_files_fault(tmp_path, container):
    path = write(tmp_path / "audio", encoded(noise(60), RATE_HZ, container))
    with path.open("rb") as file, Decoder(file) as decoder:
        blocks = decoder.blocks(decoder.header.segments[0], 1)
        next(blocks)
        # From here on the system refuses every read of the file, ours and libsndfile's.
        unreadable = os.open(path, os.O_WRONLY)
        for held in psutil.Process().open_files():
            if held.path == str(path):
                os.dup2(unreadable, held.fd)
        os.close(unreadable)
        with pytest.raises(UnavailableError, match="disk") as caught:
            list(blocks)
        assert caught.value.__cause__.errno == errno.EBADF
        assert decoder.flags == ()


def test_no_descriptor_leaks_or_is_closed_under_its_owner(tmp_path):
    good = encoded(noise(1), RATE_HZ)
    paths = [write(tmp_path / "good", good), write(tmp_path / "bad", good[:4] + b"\x80\0\0\x12" + good[8:])]
    before = psutil.Process().num_fds()
    for _ in range(20):
        assert sum(map(len, read_blocks(paths[0]))) == RATE_HZ
        with pytest.raises(BadFileError):
            list(read_blocks(paths[1]))
    assert psutil.Process().num_fds() <= before
