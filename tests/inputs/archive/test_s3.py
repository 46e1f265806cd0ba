"""S3 as a source, against a real server. A local stand-in plays the faults that Garage cannot."""

import io
import itertools
import os
import resource
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest
import soundfile

from seasift.acoustics.audio.decoding import Decoder
from seasift.core.errors import FileChangedError, MissingSourceError, UnavailableError
from seasift.inputs.archive import s3_client
from seasift.inputs.archive.download import Download
from seasift.inputs.archive.opening import open_source
from seasift.inputs.archive.sources import Entry, OutOfReachError
from seasift.inputs.archive.survey import survey
from tests.support.audio_files import info_chunk, noise, wav_bytes, write_soundtrap_log, write_wav
from tests.support.processes import wait_for

AUDIO = noise(200)
WAV = wav_bytes(AUDIO, 8000)


@pytest.fixture
def bucket(s3):
    return s3.make_bucket()


@pytest.fixture
def stored(s3, bucket):
    s3.client.put_object(Bucket=bucket, Key="site/a.wav", Body=WAV)
    source = open_source(f"s3://{bucket}/site", None)
    return source, *source.list()


def fetch(source, entry, spool=None, on_progress=lambda: None):
    with source.fetch(entry, spool, on_progress) as arriving:
        return os.pread(arriving.descriptor(entry.size_bytes), entry.size_bytes, 0)


def test_odd_keys_are_exact_and_site10_is_not_site1(s3, bucket):
    keys = sorted(["a+b.WAV", "100%25 %.wav", "#1?.wav", "海豚/São João.wav", "new\nline.wav", "a//b.wav"])
    for key in [*(f"site1/{key}" for key in keys), "site10/x.wav", "site1/folder/", "site1/.trash/x.wav"]:
        s3.client.put_object(Bucket=bucket, Key=key, Body=key.encode())
    source = open_source(f"s3://{bucket}/site1", [f"s3://{bucket}"])
    assert [(e.key, fetch(source, e).decode()) for e in source.list()] == [(k, f"site1/{k}") for k in keys]


@pytest.mark.slow
def test_1001_files_are_1001_recordings(s3, bucket):
    tiny = wav_bytes(noise(0.01), 8000)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: s3.client.put_object(Bucket=bucket, Key=f"{n}.wav", Body=tiny), range(1001)))
    found = list(survey(open_source(f"s3://{bucket}", None)))
    assert len({item.entry.key for item in found if item.header}) == len(found) == 1001


def test_a_survey_takes_one_request_for_a_header_and_a_kilobyte_for_each_spot_check(s3, bucket, tmp_path):
    start = datetime(2021, 6, 10, tzinfo=UTC)
    write_soundtrap_log(write_wav(tmp_path / "a.wav", AUDIO, 8000), start)
    write_wav(tmp_path / "b.wav", AUDIO, 8000, after=info_chunk(ICMT="at the end"))
    (tmp_path / "c.wav").touch()
    s3.upload_folder(tmp_path, bucket, "site")
    requests = []

    def note(params, **_):
        first, last = map(int, params["Range"].removeprefix("bytes=").split("-"))
        requests.append(params["Key"] if first == 0 else last + 1 - first)

    s3_client.clients_for("s3://").signed().meta.events.register("provide-client-params.s3.GetObject", note)
    a, b, c = survey(open_source(f"s3://{bucket}/site", None))
    s3_client.clients_for("s3://").signed().meta.events.unregister("provide-client-params.s3.GetObject", note)
    assert (a.start, b.header.duration_s) == (start, 200) and "0 bytes" in c.problem
    assert sorted(each for each in requests if isinstance(each, str)) == ["site/a.log.xml", "site/a.wav", "site/b.wav"]
    further_bytes = [each for each in requests if isinstance(each, int)]
    assert len(further_bytes) == 1 + 2 * 4 and max(further_bytes) <= 1024


def test_uncompressed_audio_needs_no_spool_and_can_be_read_twice(stored, tmp_path):
    calls = []
    with stored[0].fetch(stored[1], tmp_path / "spool", lambda: calls.append(1)) as file, Decoder(file) as decoder:
        for _ in range(2):
            np.testing.assert_array_equal(np.concatenate([*decoder.blocks(decoder.header.segments[0], 1)]), AUDIO)
    assert list(tmp_path.iterdir()) == []
    assert len(calls) > len(WAV) / 1e6


def test_compressed_audio_decodes_and_has_no_name_in_the_spool(s3, bucket, tmp_path):
    soundfile.write(flac := io.BytesIO(), AUDIO, 8000, "PCM_16", format="FLAC")
    s3.client.put_object(Bucket=bucket, Key="a.flac", Body=flac.getvalue())
    source = open_source(f"s3://{bucket}", None)
    with source.fetch(*source.list(), tmp_path / "spool", lambda: None) as file, Decoder(file) as decoder:
        np.testing.assert_array_equal(np.concatenate([*decoder.blocks(decoder.header.segments[0], 1)]), AUDIO)
        assert list((tmp_path / "spool").iterdir()) == []


def test_a_download_keeps_only_a_little_ahead_and_ends_when_it_is_given_up():
    sent, ended = itertools.count(), threading.Event()

    def pieces():
        try:
            yield from (bytes([number % 256]) * 1000 for number in sent)
        finally:
            ended.set()

    with pytest.raises(KeyError), Download(pieces(), 10**9, None, None) as download:
        download.read_into(room := memoryview(bytearray(2)), 300_999)
        wait_for(lambda: download.has(316_000))
        raise KeyError
    assert ended.wait(10)
    assert bytes(room) == bytes([44, 45])
    assert next(sent) < 330


def test_decoding_begins_while_the_object_is_still_arriving(s3, bucket):
    audio = noise(700)
    # The last chunk lies beyond what has arrived, as an editor's tags do.
    wav = bytearray(wav_bytes(audio, 8000) + b"LIST\4\0\0\0INFO")
    wav[4:8] = (len(wav) - 8).to_bytes(4, "little")
    s3.client.put_object(Bucket=bucket, Key="long/a.wav", Body=bytes(wav))
    source, go_on, waits = open_source(f"s3://{bucket}/long", None), threading.Event(), []
    pieces = itertools.count()
    with (
        source.fetch(*source.list(), None, lambda: next(pieces) < 2 or go_on.wait(30)) as arriving,
        Decoder(arriving, waits.append) as decoder,
    ):
        blocks = decoder.blocks(decoder.header.segments[0], 1)
        first = next(blocks)
        assert not arriving.has(len(wav) // 2)
        go_on.set()
        np.testing.assert_array_equal(np.concatenate([first, *blocks]), audio)
    assert waits[-2:] == [True, False]


def test_ranged_reads(stored):
    with stored[0].open(stored[1]) as stream:
        for offset, n_bytes in [(0, 10), (2_000_000, 200_000), (65_000, 1000), (len(WAV) - 5, 99), (10**9, 1), (3, -1)]:
            stream.seek(offset)
            assert stream.read(n_bytes) == WAV[offset:][: n_bytes if n_bytes > 0 else None]


def test_a_missing_bucket_differs_from_an_empty_prefix(bucket):
    assert list(open_source(f"s3://{bucket}/nothing", None).list()) == []
    with pytest.raises(MissingSourceError, match="no-such-bucket does not exist"):
        open_source("s3://no-such-bucket", None).check()


def test_an_object_replaced_during_or_before_its_read_or_deleted(s3, bucket, stored):
    source, entry = stored
    once = [lambda: s3.client.put_object(Bucket=bucket, Key="site/a.wav", Body=WAV[::-1])]
    with pytest.raises(FileChangedError):
        fetch(source, entry, on_progress=lambda: once and once.pop()())
    with pytest.raises(FileChangedError), source.open(entry) as stream:
        stream.read(4)
    s3.client.delete_object(Bucket=bucket, Key="site/a.wav")
    with pytest.raises(FileChangedError):
        fetch(source, entry)


def test_denied_access_is_nobodys_failure_and_shows_no_key(s3, bucket, stored):
    s3.deny(bucket)
    for action in (stored[0].check, lambda: fetch(*stored), lambda: stored[0].look_up("a.wav")):
        with pytest.raises(UnavailableError, match="denies access") as caught:
            action()
        assert s3.env["AWS_ACCESS_KEY_ID"] not in str(caught.value)
    s3.allow(bucket)
    assert fetch(*stored) == WAV


def test_absent_credentials(stored, monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        if name not in ("AWS_ENDPOINT_URL", "AWS_EC2_METADATA_DISABLED"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(UnavailableError, match="AWS_ACCESS_KEY_ID"):
        stored[0].check()


def test_a_server_that_is_frozen_then_down_then_back(s3, stored, impatient):
    os.kill(s3.pid, signal.SIGSTOP)
    try:
        with pytest.raises(UnavailableError, match="too slow"):
            fetch(*stored)
        s3.stop()
        with pytest.raises(UnavailableError, match="cannot be reached"):
            list(survey(stored[0]))
    finally:
        s3.stop()
        s3.start()
    assert s3.client.list_buckets()["Buckets"]
    assert fetch(*stored) == WAV


def test_a_full_spool(stored, tmp_path):
    source, entry = stored
    with pytest.raises(UnavailableError, match="does not fit"):
        fetch(source, Entry(entry.key, 2**60, entry.version), tmp_path)
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        with pytest.raises(UnavailableError, match="spool folder"):
            fetch(source, entry, tmp_path, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**21, hard)))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))


def test_an_object_encrypted_with_a_customers_key_fails_alone(s3, bucket, stored):
    key = {"SSECustomerAlgorithm": "AES256", "SSECustomerKey": "k" * 32}
    s3.client.put_object(Bucket=bucket, Key="site/b.wav", Body=WAV, **key)
    plain, encrypted = survey(stored[0])
    assert plain.header and "SSE-C" in encrypted.problem
    with pytest.raises(OutOfReachError, match="SSE-C"):
        fetch(stored[0], encrypted.entry)


def test_a_broken_download_resumes_while_it_makes_headway(stand_in):
    source = open_source("s3://bucket", None)
    stand_in.objects, stand_in.breaks_after = {"a.wav": WAV}, 1_234_567
    assert fetch(source, *source.list()) == WAV
    stand_in.breaks_after = 1000
    with pytest.raises(UnavailableError, match="broke"):
        fetch(source, *source.list())
