"""Compressed audio that is decoded while it arrives."""

import io
import threading

import numpy as np
import pytest
import soundfile

from seasift.acoustics.audio.decoding import Decoder
from seasift.core.errors import UnavailableError
from seasift.inputs.archive.download import Download

PIECE_BYTES = 5000
FORMATS = [("FLAC", "PCM_16"), ("WAV", "IMA_ADPCM"), ("WAV", "MS_ADPCM")]


def encoded(container="FLAC", subtype="PCM_16"):
    audio = np.random.default_rng(0).uniform(-0.5, 0.5, 600_000)
    soundfile.write(file := io.BytesIO(), audio, 48_000, subtype, format=container)
    return file.getvalue()


def download(data, spool, at_half=lambda: None):
    def pieces():
        for number, offset in enumerate(range(0, len(data), PIECE_BYTES)):
            if number == len(data) // PIECE_BYTES // 2:
                at_half()
            yield data[offset : offset + PIECE_BYTES]

    return Download(pieces(), len(data), spool, lambda offset, n_bytes: data[offset : offset + n_bytes])


def decoded(file):
    with Decoder(file) as decoder:
        return np.concatenate([*decoder.blocks(decoder.header.segments[0], 1)]).tobytes(), decoder.flags


def test_a_flac_gives_audio_before_its_second_half_is_sent(tmp_path):
    has_audio, in_time, data = threading.Event(), [], encoded()
    with download(data, tmp_path, lambda: in_time.append(has_audio.wait(20))) as file, Decoder(file) as decoder:
        for _ in decoder.blocks(decoder.header.segments[0], 1):
            has_audio.set()
    assert in_time == [True]


@pytest.mark.parametrize("how", FORMATS)
@pytest.mark.parametrize("harm", ["none", "cut", "zeroed", "appended"])
def test_it_decodes_as_the_same_bytes_on_disk_do(tmp_path, how, harm):
    data = encoded(*how)
    middle = len(data) * 2 // 3
    data = {
        "none": data,
        "cut": data[:middle],
        "zeroed": data[:middle] + bytes(20_000) + data[middle + 20_000 :],
        "appended": data + bytes(100_000),
    }[harm]
    (path := tmp_path / "audio").write_bytes(data)
    with download(data, tmp_path) as arriving, path.open("rb") as whole:
        assert decoded(arriving) == decoded(whole)


@pytest.mark.parametrize("n_tags", [1, 2])
def test_a_flac_may_begin_with_id3_tags(tmp_path, n_tags):
    plain = encoded()
    with (
        download(n_tags * (b"ID3\3\0\0\0\0\1\0" + bytes(128)) + plain, tmp_path) as tagged,
        download(plain, tmp_path) as file,
    ):
        assert decoded(tagged) == decoded(file)


@pytest.mark.parametrize("how", FORMATS)
def test_an_outage_is_not_taken_for_the_end_of_the_audio(tmp_path, how):
    def fail():
        raise UnavailableError("S3 is down.")

    with pytest.raises(UnavailableError, match="S3 is down"), download(encoded(*how), tmp_path, fail) as file:
        pytest.fail(f"It ended with the flags {decoded(file)[1]}.")
