import io
import os
import signal
from contextlib import closing

import numpy as np
import psutil
import pytest

from seasift.audio.header import read_header
from seasift.audio.identity import PLAIN, checksum, checksums_conflict, identify
from seasift.audio.layout import FileBytes
from seasift.audio.opening import OpeningProcess, decode_opening
from tests.support.audio_files import encoded, noise, without_length


def marks(data):
    header, file = read_header(io.BytesIO(data), len(data)), FileBytes(lambda at, n: data[at : at + n], len(data))
    return identify(file, header), checksum(file, header)


def whole_steps(*arguments, **options):
    return (noise(*arguments, **options) * 32768).astype(np.int16)


@pytest.mark.parametrize(("seconds", "channels"), [(0.1, 1), (5, 1), (5, 2), (5, 7)])
def test_every_lossless_form_has_one_identity(seconds, channels):
    samples = whole_steps(seconds, channels=channels)
    forms = [("WAV", "PCM_16"), ("WAV", "PCM_24"), ("W64", "PCM_32"), ("AIFF", "PCM_16"), ("FLAC", "PCM_16")]
    files = [encoded(samples, 8000, *form) for form in [*forms, ("FLAC", "PCM_24")]]
    identities = {marks(each)[0] for each in [*files, without_length(files[-1])]}
    assert len(identities) == 1 and None not in identities
    assert len({marks(each)[1] for each in files[:4]}) == 1
    assert marks(encoded(whole_steps(seconds, channels=channels, seed=1), 8000))[0] not in identities


@pytest.mark.parametrize("container", ["WAV", "FLAC"])
def test_files_that_only_open_alike_are_told_apart(container):
    samples = whole_steps(10)
    other = np.concatenate([samples[:-100], np.zeros(100, np.int16)])
    (identity, one), (same_identity, two) = (marks(encoded(each, 8000, container)) for each in (samples, other))
    assert identity == same_identity and checksums_conflict(one, two)


def test_silence_and_made_tones_are_marked_as_plain():
    tone = np.tile((9000 * np.sin(np.arange(8) * np.pi / 4)).astype(np.int16), 5000)
    plain = [marks(encoded(each, 8000))[0][0] == PLAIN for each in (0 * tone, tone, whole_steps(5))]
    assert plain == [True, True, False]


def test_a_scan_outlives_its_decoder():
    flac, before = encoded(whole_steps(1), 8000), set(psutil.Process().children())
    with closing(OpeningProcess()) as decoder:
        assert decoder.decode(b"fLaC and then rubbish", 100) == b""
        (child,) = set(psutil.Process().children()) - before
        os.kill(child.pid, signal.SIGKILL)
        assert decoder.decode(flac, 100) == decode_opening(flac, 100) != b""
    assert set(psutil.Process().children()) <= before
