import os

import pytest
from botocore.config import Config

from seasift.inputs.archive import s3_client
from tests.support.audio_files import noise, wav_bytes
from tests.support.stand_in import StandInBucket, StandInMetadata, serving


@pytest.fixture
def stand_in(monkeypatch):
    """A public bucket of any name, at both endpoints, with one recording. The user has no credentials."""
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "GS_ACCESS_KEY_ID", "GS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name, raising=False)
    with serving(StandInBucket({"a.wav": wav_bytes(noise(20), 8000)})) as bucket:
        monkeypatch.setenv("AWS_ENDPOINT_URL", bucket.url)
        monkeypatch.setenv("GS_ENDPOINT_URL", bucket.url)
        monkeypatch.setenv("BOTO_CONFIG", os.devnull)
        yield bucket


@pytest.fixture
def keys(stand_in, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "of-the-user")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")


@pytest.fixture
def metadata(stand_in, monkeypatch):
    """The only place where boto3 may ask for an instance role, and it asks a server of the test's."""
    with serving(StandInMetadata()) as service, monkeypatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", service.url)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "false")
        yield service


@pytest.fixture
def impatient(monkeypatch):
    quick = Config(read_timeout=0.3, retries={"total_max_attempts": 1})
    monkeypatch.setattr(s3_client, "CONFIG", s3_client.CONFIG.merge(quick))
    s3_client._new_clients.cache_clear()
    yield
    s3_client._new_clients.cache_clear()
