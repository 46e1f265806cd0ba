"""Jobs, audio and search, with the real model, through a database and through a service."""

import threading

import numpy as np
import pytest
import soundfile

import seasift
from seasift.core.errors import BadFileError, ConflictError, SeasiftError
from tests.support.audio_files import write
from tests.support.scenes import scene


@pytest.fixture
def remote_with_worker(bench, remote):
    stop = threading.Event()

    def work():
        while not stop.wait(0.02):
            bench.work()

    worker = threading.Thread(target=work)
    worker.start()
    yield remote
    stop.set()
    worker.join()


@pytest.mark.parametrize("backend", ["local", "remote_with_worker"])
def test_a_job_is_waited_for_and_what_it_left_out_is_said(backend, bench, request, capsys):
    client = request.getfixturevalue(backend)
    scene(bench.folder / "a_20240101_110000.wav", 9, ("tonal", 3, 3))
    write(bench.folder / "a_20240101_120000.wav", b"not audio" * 20)
    settings = {"thresholds": {"clicks": 0.9}, "calibration": {"full_scale_db": 172}, "skip_s": np.int64(1)}
    job = client.submit(bench.folder, site="Tolsta", timezone="UTC", workers=1, **settings)
    assert (job.state, job.files.done, job.files.failed) == ("done", 1, 1)
    shown = capsys.readouterr().err
    assert "2/2 files" in shown and "Note: 1 of 2 files failed" in shown
    found = client.detections(class_="tonal")
    assert found["offset_s"].to_pylist() == [3]
    (stored,) = seasift.about(found)["deployments"]
    assert (stored["skip_s"], stored["thresholds"]["clicks"], stored["calibration"]["full_scale_db"]) == (1, 0.9, 172)

    write(bench.root / "damaged" / "b_20240101_120000.wav", b"nor this" * 20)
    with pytest.raises(SeasiftError, match="Job 2 failed: "):
        client.submit(bench.root / "damaged", site="Stanton", timezone="UTC", workers=1)
    with pytest.raises(SeasiftError, match=r"absent.* does not exist"):
        client.submit(bench.root / "absent", site="Garvellachs", timezone="UTC", workers=1)


def test_waiting_for_a_paused_job_is_an_error(bench, both):
    scene(bench.folder / "a_20240101_110000.wav", 3)
    bench.post()
    bench.work(1)
    bench.steer("pause")
    for client in both:
        with pytest.raises(ConflictError, match="Job 1 is paused"):
            client.wait(1, workers=1)


def test_audio_is_the_files_own_samples_however_long(bench, both):
    path = bench.folder / "a_20240101_110000.wav"
    soundfile.write(path, np.random.default_rng(0).uniform(-0.5, 0.5, (90 * 11_025, 2)), 11_025, "PCM_16")
    stereo, _ = soundfile.read(path, dtype="float32")
    bench.post()
    bench.work(1)
    row = {"recording": 1, "offset_s": 1001 / 11_025, "duration_s": 78 + 5 / 11_025, "channel": "mean"}
    for client in both:
        samples, rate_hz = client.audio(row)
        assert (rate_hz, samples.dtype) == (11_025, np.float32)
        np.testing.assert_array_equal(samples, stereo.mean(axis=1)[1001 : 1006 + 78 * 11_025])
        with pytest.raises(BadFileError, match="it ends at 90 s"):
            client.audio(row | {"offset_s": 20})


@pytest.mark.slow
def test_a_detection_is_found_again_from_every_kind_of_example(bench, both):
    path = scene(bench.folder / "a_20240101_110000.wav", 24, ("tonal", 6, 3), ("clicks", 21, 3))
    bench.run()
    tables = []
    for client in both:
        whistle = client.detections(class_="tonal")
        heard = client.audio(whistle.to_pandas().iloc[0])
        np.testing.assert_array_equal(heard.samples, soundfile.read(path, dtype="float32")[0][288_000:432_000])
        by_row = client.search(whistle, limit=4)
        for example in (1, path.name):
            assert client.search(example, offset_s=6, limit=4).equals(by_row)
        by_file = client.search(path, offset_s=21, unlike=heard, limit=6)
        assert (by_row["offset_s"][0].as_py(), by_file["offset_s"][0].as_py()) == (6, 21)
        assert [each["is_wanted"] for each in seasift.about(by_file)["examples"]] == [True, False]
        assert len(client.audio(by_file.slice(0, 1)).samples) == 144_000
        tables.append((by_row, by_file))
    assert tables[0] == tables[1]
