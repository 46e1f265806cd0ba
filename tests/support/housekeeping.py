"""What users do to an archive, and what must outlast it."""

import soundfile


def compress(wav):
    """A lossless FLAC beside the WAV, without its recorder's notes."""
    samples, rate_hz = soundfile.read(wav, dtype="int16")
    soundfile.write(wav.with_suffix(".flac"), samples, rate_hz, "PCM_16")
    return wav.with_suffix(".flac")


def upload_in_parts(client, bucket, key, content):
    """The same bytes get another ETag this way."""
    upload = {"Bucket": bucket, "Key": key}
    upload["UploadId"] = client.create_multipart_upload(**upload)["UploadId"]
    part = {"ETag": client.upload_part(**upload, PartNumber=1, Body=content)["ETag"], "PartNumber": 1}
    client.complete_multipart_upload(**upload, MultipartUpload={"Parts": [part]})


def review_each(api, site="Tolsta"):
    """A review of each analysed file's first frame, by a reviewer who is named after that file."""
    recordings = api.recordings(site=site, state="done")
    assert recordings
    for file, recording in recordings.items():
        place = {"recording": recording["id"], "first_sample": 0, "n_samples": 3 * recording["rate_hz"]}
        response = api.http.post("/reviews", json=place | {"class": "vessel", "answer": "yes", "reviewer": file})
        assert response.is_success, response.text


def reviews(api, site="Tolsta"):
    return {each["file"]: each["reviewer"] for each in api.items("/reviews", site=site)}


def findings(api, site="Tolsta"):
    """A site's detections and recordings, without their ids."""
    own = {"id", "site", "deployment", "recording"}
    return [
        [{name: value for name, value in item.items() if name not in own} for item in api.items(path, site=site)]
        for path in ("/detections", "/recordings")
    ]


def name(hour, suffix="wav"):
    return f"a_20240101_{hour:02}0000.{suffix}"


def assert_like_a_fresh_run(bench, source=None):
    bench.run(source, site="Fresh")
    assert bench.recordings(site="Fresh")
    assert findings(bench, "Tolsta") == findings(bench, "Fresh")


def shift(folder, hours, *, compressed=False):
    for hour in reversed(hours):
        (file,) = folder.glob(name(hour, "*"))
        file = file.rename(folder / name(hour + 1, file.suffix[1:]))
        if compressed:
            compress(file)
            file.unlink()
