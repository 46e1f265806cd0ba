import pytest

import seasift
from tests.support.served import served


@pytest.fixture
def local(bench, postgres_url, monkeypatch):
    monkeypatch.setenv("SEASIFT_DATABASE_URL", postgres_url)
    with seasift.connect() as client:
        yield client


@pytest.fixture
def url(bench):
    with served(bench, token="may-write", read_token="may-read") as http:
        bench.http.headers["Authorization"] = "Bearer may-write"
        yield str(http.base_url)


@pytest.fixture
def remote(url):
    with seasift.connect(url, token="may-write") as client:
        yield client


@pytest.fixture
def both(local, remote):
    return local, remote
