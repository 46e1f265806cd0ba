import io
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import psutil
import pytest

from seasift.acoustics.audio import windows
from seasift.acoustics.audio.header import read_header
from seasift.acoustics.audio.identity import PLAIN, UNREADABLE, flac_md5, identify, sound_alike, spot_checks
from seasift.acoustics.audio.layout import FileBytes
from seasift.acoustics.audio.windows import WindowProcesses, decode_window
from tests.support.audio_files import encoded, noise, without_length


def marks(data):
    header, file = read_header(io.BytesIO(data), len(data)), bytes_of(data)
    identity, sketch = identify(file, header)
    return identity, spot_checks(file, header), flac_md5(file, header), sketch


def bytes_of(data):
    return FileBytes.of_stream(io.BytesIO(data), len(data))


def whole_steps(*arguments, **options):
    return (noise(*arguments, **options) * 32768).astype(np.int16)


@pytest.mark.parametrize(("seconds", "channels"), [(0.1, 1), (5, 1), (5, 2), (5, 7)])
def test_every_lossless_form_has_one_identity(seconds, channels):
    samples = whole_steps(seconds, channels=channels)
    forms = [("WAV", "PCM_16"), ("WAV", "PCM_24"), ("W64", "PCM_32"), ("AIFF", "PCM_16"), ("FLAC", "PCM_16")]
    files = [encoded(samples, 8000, *form) for form in [*forms, ("FLAC", "PCM_24")]]
    identities = {marks(each)[0] for each in [*files, without_length(files[-1])]}
    assert len(identities) == 1 and None not in identities
    assert len({marks(each)[1] for each in files}) == 1
    assert marks(encoded(whole_steps(seconds, channels=channels, seed=1), 8000))[0] not in identities


@pytest.mark.parametrize("container", ["WAV", "FLAC"])
def test_files_that_only_open_alike_are_told_apart(container):
    samples = whole_steps(10)
    other = np.concatenate([samples[:-100], np.zeros(100, np.int16)])
    one, two = (marks(encoded(each, 8000, container)) for each in (samples, other))
    assert one[0] == two[0] and one[1] != two[1] and (one[2] != two[2]) == (container == "FLAC")


def test_a_cut_flac_fails_its_spot_checks():
    flac = encoded(whole_steps(30), 8000)
    assert marks(flac[: len(flac) // 2])[:2] == (marks(flac)[0], UNREADABLE)


def test_the_identity_comes_from_after_an_opening_of_silence():
    files = [np.concatenate([np.zeros(30_000, np.int16), whole_steps(5, seed=seed)]) for seed in range(2)]
    wavs, flacs = ([marks(encoded(each, 8000, form))[0] for each in files] for form in ("WAV", "FLAC"))
    assert wavs == flacs and len(set(wavs)) == 2 and PLAIN not in wavs[0]


def test_a_sketch_outlasts_gain_and_dither():
    samples = whole_steps(5)
    own, dithered, other = (
        marks(encoded(each, 8000))[3] for each in (samples, samples // 2 + samples % 3, whole_steps(5, seed=1))
    )
    assert sound_alike(own, dithered) and not sound_alike(own, other)


def test_silence_and_made_tones_are_marked_as_plain():
    tone = np.tile((9000 * np.sin(np.arange(8) * np.pi / 4)).astype(np.int16), 5000)
    plain = [marks(encoded(each, 8000))[0][0] == PLAIN for each in (0 * tone, tone, whole_steps(5))]
    assert plain == [True, True, False]


def test_a_scan_outlives_its_decoder():
    flac, before = encoded(whole_steps(1), 8000), set(psutil.Process().children())
    with closing(WindowProcesses()) as decoder:
        assert decoder.decode(bytes_of(b"fLaC and then rubbish"), 0, 100) == b""
        (child,) = set(psutil.Process().children()) - before
        os.kill(child.pid, signal.SIGKILL)
        assert decoder.decode(bytes_of(flac), 5000, 100) == decode_window(bytes_of(flac), 5000, 100) != b""
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize(("alone_s", "n_children"), [(60, 1), (0, 4)])
def test_only_a_long_scan_starts_more_than_one_decoder(monkeypatch, alone_s, n_children):
    monkeypatch.setattr(windows, "_ALONE_S", alone_s)
    file, before = bytes_of(encoded(whole_steps(1), 8000)), set(psutil.Process().children())
    with closing(WindowProcesses()) as decoder, ThreadPoolExecutor(8) as pool:
        decoded = set(pool.map(lambda _: decoder.decode(file, 0, 100), range(8)))
        assert len(set(psutil.Process().children()) - before) == n_children
    assert decoded == {decode_window(file, 0, 100)}
