"""Searching by a clip, with the real model."""

import csv

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly
from sqlalchemy import select

from seasift.acoustics.codes import clip_frames
from seasift.acoustics.codes.clip_frames import ClipRequest, embed_clip
from seasift.acoustics.codes.clip_process import embed_clip_apart
from seasift.acoustics.models.checking import CheckedModel
from seasift.acoustics.models.files import default_model_bytes
from seasift.acoustics.models.model import Model
from seasift.core.errors import BadFileError
from seasift.schemas.search import MAX_CLIP_BYTES
from seasift.services.search import clip_example
from seasift.store.catalogue import add_model
from seasift.store.tables import Job
from tests.support.audio_files import encoded, noise, without_length, write
from tests.support.processes import seasift
from tests.support.scenes import other_model, samples_of, scene

RATE_HZ = 48_000


@pytest.fixture(scope="module")
def model():
    return Model.load(default_model_bytes())


def embedded(folder, model, data, offset_s=None, channel=None, usual_channel=1):
    return embed_clip(ClipRequest(write(folder / "clip", data), offset_s, channel, usual_channel), model)


def test_every_container_gives_the_same_frame_at_an_offset(tmp_path, model):
    audio = noise(10.5, 16_000)
    whole = embedded(tmp_path, model, encoded(audio, 16_000, "WAV"))
    assert whole.offsets_s == [0, 3, 6, 7.5] and whole.lengths_s == [3, 3, 3, 3]
    flac = encoded(audio, 16_000)
    for data in (encoded(audio, 16_000, "AIFF"), flac, without_length(flac)):
        for offset_s, row in ((3, 1), (7.5, 3)):
            np.testing.assert_allclose(
                embedded(tmp_path, model, data, offset_s).embeddings[0], whole.embeddings[row], atol=1e-4
            )
        with pytest.raises(BadFileError, match="it ends"):
            embedded(tmp_path, model, data, 11)
    assert embedded(tmp_path, model, flac, 10.2).offsets_s == [7.5]


def test_short_padded_long_and_stereo_clips(tmp_path, model, monkeypatch):
    audio = noise(0.5, 16_000).ravel()
    short = embedded(tmp_path, model, encoded(audio, 16_000))
    assert short.lengths_s == [0.5]
    padded = embedded(tmp_path, model, encoded(np.pad(audio, 16_000), 16_000))
    np.testing.assert_allclose(padded.embeddings, short.embeddings, atol=1e-3)
    stereo = encoded(np.column_stack([0 * audio, audio]), 16_000)
    np.testing.assert_array_equal(embedded(tmp_path, model, stereo, usual_channel=2).embeddings, short.embeddings)
    with pytest.raises(BadFileError, match="hears nothing"):
        embedded(tmp_path, model, stereo, channel=1, usual_channel=2)
    monkeypatch.setattr(clip_frames, "MAX_FRAMES", 2)
    assert embedded(tmp_path, model, encoded(noise(12, 16_000), 16_000)).read_to_s == 6


def test_a_clip_that_takes_too_long_is_stopped(tmp_path):
    clip = ClipRequest(write(tmp_path / "clip", encoded(noise(3), 8000)), None, None)
    with pytest.raises(BadFileError, match="within the limit"):
        embed_clip_apart(clip, default_model_bytes(), 0, limit_s=0.01)


def test_an_upload_finds_its_kind_and_its_token_does_so_again(bench, tmp_path):
    scene(bench.folder / "a_20240101_000000.wav", 45, ("tonal", 6, 3), ("clicks", 30, 3))
    bench.run()
    bench.serve(token="secret", read_token="look")
    clip = samples_of(tmp_path, 9, ("clicks", 3, 3), seed=1)
    assert bench.http.post("/search", content=b"x").status_code == 401
    bench.http.headers["Authorization"] = "Bearer look"
    response = bench.http.post("/search?site=Tolsta", content=encoded(clip, RATE_HZ))
    assert response.status_code == 200, response.text
    found = response.json()
    assert found["items"][0]["offset_s"] == 30
    assert found["notes"][0].startswith("The example is 3 to 6 s of the clip")
    assert bench.get("/search", like=found["token"])["items"] == found["items"]
    assert bench.http.post("/reviews", json={}).status_code == 403
    for request, status, words in [
        ({"content": b""}, 422, "empty"),
        ({"content": b"not audio" * 10}, 422, "Cannot search by the clip"),
        ({"files": {"clip": b"RIFF"}}, 415, "--data-binary"),
        ({"content": bytes(MAX_CLIP_BYTES + 1)}, 413, ""),
        ({"content": b"x", "headers": {"Origin": "http://elsewhere.example"}}, 403, "another site"),
    ]:
        response = bench.http.post("/search", **request)
        assert response.status_code == status and words in response.text


def test_a_recordings_short_end_is_not_chosen_as_its_example(bench):
    scene(bench.folder / "a_20240101_000000.wav", 16.2, ("clicks", 15, 1.1))
    bench.run()
    assert bench.get("/search", recording=1, offset_s=15)["items"][0]["offset_s"] == 15
    assert bench.get("/search", recording=1)["items"][0]["duration_s"] == 3


@pytest.mark.slow
def test_the_command_takes_files_and_the_names_of_recordings_that_are_gone(bench, tmp_path, postgres_url):
    path = scene(bench.folder / "a_20240101_000000.wav", 45, ("tonal", 6, 3), ("clicks", 30, 3))
    bench.run()
    whistle = resample_poly(soundfile.read(path)[0][6 * RATE_HZ : 9 * RATE_HZ], 2, 3)
    clip = write(tmp_path / "me@2", encoded(whistle, 32_000, "AIFF"))

    def search(*arguments, status=0):
        options = "search", "--site", "Tolsta", "--format", "csv", "--limit", 2
        result = seasift(*options, *arguments, env={"SEASIFT_DATABASE_URL": postgres_url}, status=status)
        return [
            (float(row["offset_s"]), float(row["similarity"])) for row in csv.DictReader(result.stdout.splitlines())
        ], result.stderr

    assert search("--like", path, "--offset-s", 30)[0][0] == (30, 1)
    path.unlink()
    rows, notes = search("--like", clip, "--unlike", f"{path.name}@30")
    assert rows[0][0] == 6 and "nothing above 16 kHz" in notes
    assert search("--like", f"{path}@6", "--like", "1@30")[0] in ([(6, 1), (30, 1)], [(30, 1), (6, 1)])
    assert "neither a file here nor" in search("--like", "b.wav", status=1)[1]


@pytest.mark.slow
def test_a_clip_gets_a_code_for_each_model_that_is_searched(bench):
    path = scene(bench.folder / "a_20240101_000000.wav", 9, ("tonal", 3, 3))
    scene(bench.root / "later" / "a_20240201_000000.wav", 9, ("tonal", 6, 3), seed=1)
    with bench.database.begin() as session:
        onnx = other_model()
        add_model(session, CheckedModel(onnx, Model.load(onnx).card))
    bench.run()
    bench.run(bench.root / "later", model="second")
    with bench.database() as session:
        token = clip_example(session, session.scalars(select(Job)).all(), path, 3, None).name
    found = bench.get("/search", like=token)
    assert [(each["deployment"], each["offset_s"]) for each in found["items"]] == [(1, 3), (2, 6)]
    assert len(bench.get("/search", like="1@3")["items"]) == 1
