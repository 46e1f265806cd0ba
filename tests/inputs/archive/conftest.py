import pytest
from botocore.config import Config

from seasift.inputs.archive import s3_client
from tests.support.stand_in import StandInMetadata, serving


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
