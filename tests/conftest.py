"""The order of the run, and the real servers that are started once for all of it."""

import gc
import os
import threading
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import text

from seasift.core.settings import Settings
from seasift.services.jobs.runner import Runner
from seasift.store.database import open_engine, sessions
from seasift.store.embedded.workspace import embedded_postgres
from seasift.store.schema import upgrade
from tests.support.audio_files import noise, wav_bytes
from tests.support.bench import Bench
from tests.support.garage import garage
from tests.support.remembering import remember_aws_descriptions, remember_model_trials
from tests.support.stand_in import StandInBucket, serving

# A developer's own service and cloud account must be out of the tests' reach.
for name in [name for name in os.environ if name.startswith(("SEASIFT_", "AWS_"))]:
    del os.environ[name]
os.environ.update(AWS_EC2_METADATA_DISABLED="true", AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull)

# Files are handed to the processes in this order, and all others after them. One long file at the end would leave
# the other process idle.
LONGEST_FIRST = ("install", "training", "api", "faults", "deploy", "cli", "store", "services", "queries", "exports")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Imports make few cycles but many objects, which the garbage collector would search again and again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    ranks = {f"tests/{folder}": rank for rank, folder in enumerate(LONGEST_FIRST)}
    items.sort(key=lambda item: ranks.get("/".join(item.nodeid.split("/")[:2]), len(ranks)))


@pytest.fixture(scope="session", autouse=True)
def remembered_work():
    with pytest.MonkeyPatch.context() as patch:
        remember_model_trials(patch)
        remember_aws_descriptions(patch)
        yield


@pytest.fixture(scope="session")
def postgres_url(tmp_path_factory):
    with embedded_postgres(tmp_path_factory.mktemp("postgres")) as url:
        # This server need not survive a crash. Tests of crashes start servers of their own, with the real settings.
        with psycopg.connect(url, autocommit=True) as connection:
            for setting in ("fsync", "synchronous_commit", "full_page_writes"):
                connection.execute(f"ALTER SYSTEM SET {setting} = off")
            connection.execute("SELECT pg_reload_conf()")
        yield url


@pytest.fixture(scope="session")
def engine(postgres_url):
    engine = open_engine(postgres_url, lease_s=45)
    upgrade(engine)
    with engine.begin() as connection:  # hundreds of tests store the default model, and compressing it takes 0.1 s
        connection.execute(text("ALTER TABLE models ALTER onnx SET STORAGE EXTERNAL"))
    yield engine
    engine.dispose()


@pytest.fixture
def database(engine):
    """Empty of everything but the schema."""
    with engine.begin() as connection:
        connection.execute(text("TRUNCATE sites, models, projections RESTART IDENTITY CASCADE"))
    return sessions(engine)


@pytest.fixture(scope="session")
def runner(engine):
    with closing(Runner(sessions(engine), Settings(), threading.Event())) as runner:
        yield runner


@pytest.fixture
def bench(database, runner, tmp_path):
    return Bench(database, runner, tmp_path)


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with garage(tmp_path_factory.mktemp("garage")) as server, pytest.MonkeyPatch.context() as patch:
        for name, value in server.env.items():
            patch.setenv(name, value)
        yield server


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
