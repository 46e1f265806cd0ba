"""Headers: what recorders say of their start, what is refused, and that no bytes can break the parser."""

import io
import os
import struct
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seasift.acoustics.audio.header import MAX_RATE_HZ, Segment, read_file_header, read_header
from seasift.core.errors import BadFileError
from tests.support.audio_files import (
    chunk,
    encoded,
    harp_chunk,
    info_chunk,
    noise,
    wav_bytes,
    without_length,
    write_audiomoth,
    write_harp,
)

START = datetime(2021, 7, 15, 0, 27, 0, 250_000, tzinfo=UTC)


def header_of(data):
    return read_header(io.BytesIO(data), len(data))


def bursts_at(*offsets_s, seconds=2, channels=1):
    return [(START + timedelta(seconds=s), noise(seconds, 1000, channels=channels)) for s in offsets_s]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "0 bytes"),
        (np.random.default_rng(0).bytes(5000), "not WAV, FLAC or AIFF"),
        (bytes(5000), "not WAV, FLAC or AIFF"),
        (b"OggS" + bytes(100), "Ogg"),
        (wav_bytes(np.zeros(0), 8000), "no audio"),
        (wav_bytes(np.zeros(0), 8000, after=info_chunk(ICMT="nothing recorded")), "no audio"),
        (wav_bytes(noise(1), 8000)[:30], "no audio"),
        (encoded(noise(1), 8000)[:30], "no audio"),
        (wav_bytes(noise(1), MAX_RATE_HZ + 1), "576,000 Hz"),
        (wav_bytes(noise(1), 0), "sample rate"),
        (wav_bytes(np.zeros((4, 1025)), 8000), "limit of 1,024"),
        (wav_bytes(noise(1), 8000, before=chunk(b"JUNK", b"") * 5000), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_give_their_reason(data, reason):
    with pytest.raises(BadFileError, match=reason):
        header_of(data)


@pytest.mark.parametrize(("size_bytes", "reason"), [(2**32, "14 days"), (2**39, "256 GiB")])
def test_limits_of_length_and_size_need_only_the_header(size_bytes, reason):
    with pytest.raises(BadFileError, match=reason):
        read_header(io.BytesIO(wav_bytes(noise(1), 1000, stated_bytes=0)), size_bytes)


def test_the_highest_rate_is_read():
    assert header_of(wav_bytes(noise(1), MAX_RATE_HZ)).rate_hz == 576_000


def test_paths_that_are_not_files(tmp_path):
    os.mkfifo(tmp_path / "pipe.wav")
    for name, reason in [("pipe.wav", "not a file"), (".", "not a file"), ("absent.wav", "No such file")]:
        with pytest.raises(BadFileError, match=reason):
            read_file_header(tmp_path / name)


def test_bw64_is_rf64_by_another_name():
    assert header_of(b"BW64" + encoded(noise(2), 8000, "RF64")[4:]).duration_s == 2


def test_a_flac_may_not_know_its_length():
    header = header_of(without_length(encoded(noise(2), 8000)))
    assert (header.segments, header.duration_s) == ((Segment(0, None, 0.0),), None)


@pytest.mark.parametrize(("name", "version", "channels"), [("a.x.wav", 1, 1), ("a.x.flac", 1, 1), ("a.x.wav", 2, 4)])
def test_harp_bursts_are_timed_one_by_one_and_joined_where_they_meet(tmp_path, name, version, channels):
    bursts = bursts_at(0, 2, 600, 602.001, 605, channels=channels)
    header = read_file_header(write_harp(tmp_path / name, bursts, 1000, version=version))
    assert header.segments == (Segment(0, 4000, 0), Segment(4000, 4000, 600), Segment(8000, 2000, 605))
    assert (header.start, header.start_origin, header.serial) == (START, "HARP header", "DL01")
    assert (header.duration_s, header.flags) == (10, ())


def test_small_slips_of_a_harp_clock_do_not_add_up(tmp_path):
    path = write_harp(tmp_path / "a.x.wav", bursts_at(*(2.001 * n for n in range(50))), 1000)
    for segment in read_file_header(path).segments:
        assert segment.n_samples <= 4000
        assert segment.offset_s == pytest.approx(segment.first_sample / 1000 * 1.0005)


def test_a_harp_table_and_its_audio_may_differ_in_length():
    table = harp_chunk(bursts_at(0, 60, 120), 1000)
    short, long = (header_of(wav_bytes(noise(s, 1000), 1000, before=table)) for s in (3, 9))
    assert (short.segments, short.flags) == ((Segment(0, 2000, 0), Segment(2000, 1000, 60)), ("truncated",))
    assert (long.duration_s, long.flags) == (6, ("extra_data",))


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (harp_chunk(bursts_at(600, 0), 1000), "backwards"),
        (harp_chunk(bursts_at(0, 0), 1000), "backwards"),
        (harp_chunk(bursts_at(0, 4e9), 1000), "future"),
        (harp_chunk(bursts_at(0, 60), 1000, row_rates_hz=[1000, 2000]), "both 1000 Hz and 2000 Hz"),
        (harp_chunk(bursts_at(0), 0), "no sample rate"),
        (harp_chunk(bursts_at(0), 10**6), "outside the limits"),
        (harp_chunk(bursts_at(0), 1000).replace(b"\x15\x07\x0f", b"\x15\x0d\x0f"), "does not exist"),
        (chunk(b"harp", harp_chunk(bursts_at(0, 60), 1000)[8:-20]), "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_harp_table_that_cannot_be_right_is_refused(table, reason):
    with pytest.raises(BadFileError, match=reason):
        header_of(wav_bytes(noise(4, 1000), 1000, before=table))


@pytest.mark.parametrize("hours", [0, -5, 5.5, -3.5, -0.5, 13])
def test_audiomoth_start_in_its_own_zone(tmp_path, hours):
    start = datetime(2024, 5, 3, 10, 0, 1, tzinfo=timezone(timedelta(hours=hours)))
    header = read_file_header(write_audiomoth(tmp_path / "a.WAV", noise(1), 8000, start))
    assert (header.start, header.start_origin) == (start, "AudioMoth header")
    assert header.serial == "24A1B2C3D4E5F607"


@pytest.mark.parametrize("year", [1970, 2099])
def test_an_unset_audiomoth_clock_gives_no_start(tmp_path, year):
    path = write_audiomoth(tmp_path / "a.WAV", noise(1), 8000, datetime(year, 1, 1, tzinfo=UTC))
    assert read_file_header(path).start is None


def test_an_audiomoth_excerpt_starts_when_the_excerpt_does():
    comment = (
        'opso_metadata{"comment": "Recorded at 10:00:00 28/05/2024 (UTC) by AudioMoth 24A1B2C3D4E5F607", '
        '"recording_start_time": "2024-05-28T10:30:00+00:00"}'
    )
    header = header_of(wav_bytes(noise(1), 8000, after=info_chunk(ICMT=comment)))
    assert header.start == datetime(2024, 5, 28, 10, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("artist", "created", "start"),
    [
        ("icListen HF #1689", "2018-01-01T01:24:06-08", datetime(2018, 1, 1, 9, 24, 6, tzinfo=UTC)),
        ("icListen HF #1689", "2018-01-01T01:24:06", None),
        ("An editor", "2018-01-01T01:24:06-08", None),
    ],
)
def test_a_creation_date_counts_only_from_an_iclisten_and_with_a_zone(artist, created, start):
    assert header_of(wav_bytes(noise(1), 8000, before=info_chunk(IART=artist, ICRD=created))).start == start


def test_rtsys_start_needs_a_chunk_that_agrees_with_the_audio():
    conf = chunk(b"conf", struct.pack("<8xd4xf48x20s", START.timestamp(), 8000, b"EA-SDA14_1"))
    assert header_of(wav_bytes(noise(1), 8000, before=conf)).start == START
    assert header_of(wav_bytes(noise(1), 16_000, before=conf)).start is None


class CountedReads(io.BytesIO):
    n_reads = 0

    def read(self, size):
        self.n_reads += 1
        assert 0 < size <= 4 * 2**20
        return super().read(size)


SOUND_FILES = [
    *(encoded(noise(0.02), 8000, container) for container in ("WAV", "WAVEX", "RF64", "W64", "AIFF", "FLAC")),
    encoded(noise(0.1), 8000, "WAV", "IMA_ADPCM"),
    encoded(noise(0.02), 8000, "AIFF", "FLOAT"),
    wav_bytes(noise(0.2, 1000), 1000, before=harp_chunk(bursts_at(0, 60, seconds=0.1), 1000)),
    wav_bytes(noise(0.02), 8000, before=info_chunk(ICMT="Recorded at 10:00:00 28/05/2024 (UTC-5) AudioMoth")),
    wav_bytes(noise(0.02), 8000, before=chunk(b"conf", struct.pack("<8xd4xf68x", START.timestamp(), 8000))),
]
EDITS = st.one_of(st.binary(min_size=1, max_size=4), st.sampled_from([bytes(4), b"\xff" * 8, b"99"]))


@settings(derandomize=True, deadline=None, max_examples=800)
@given(st.sampled_from(SOUND_FILES), st.lists(st.tuples(st.integers(0, 180), EDITS), max_size=4), st.data())
def test_any_damage_gives_a_sound_header_or_a_reason(original, edits, draws):
    data = bytearray(original)
    for offset, edit in edits:
        data[offset : offset + len(edit)] = edit
    data = data[: draws.draw(st.just(len(data)) | st.integers(0, len(data)))]
    stream = CountedReads(data)
    try:
        header = read_header(stream, len(data))
    except BadFileError as error:
        assert str(error).isprintable()
        return
    assert stream.n_reads < 100
    assert 0 < header.rate_hz <= MAX_RATE_HZ
    assert header.start is None or header.start.tzinfo
    assert all(part.n_samples != 0 and part.offset_s >= 0 for part in header.segments)
    if header.uncompressed:
        last = header.segments[-1]
        assert (last.first_sample + last.n_samples) * header.channels <= len(data)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.integers(1, 5), st.integers(50, 400), st.integers(0, 2**32 - 1) | st.integers(0, 4000), st.data())
def test_a_wav_holds_the_samples_present_whatever_size_it_states(channels, n_samples, stated_bytes, draws):
    samples = noise(n_samples, 1, channels=channels, seed=stated_bytes, peak=0.99)
    kept_bytes = draws.draw(st.integers(20, 2 * samples.size))
    header = header_of(wav_bytes(samples, 8000, stated_bytes=stated_bytes)[: 44 + kept_bytes])
    # Under eight bytes after the stated end are taken for padding.
    believed_bytes = stated_bytes if 0 <= kept_bytes - stated_bytes < 8 else kept_bytes
    assert header.segments[0].n_samples == believed_bytes // (2 * channels)
    assert bool(header.flags) == (believed_bytes != stated_bytes)
