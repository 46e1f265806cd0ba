"""The oldest Postgres that is claimed, and PgBouncer, must give the same answers as the newest Postgres does."""

import threading
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import quote

import psycopg
import pytest
from sqlalchemy import text

from seasift.core.settings import Settings
from seasift.queries.answers import ANSWERS
from seasift.services.jobs.runner import Runner
from seasift.store.connection_setup import OLDEST_POSTGRES
from seasift.store.database import OUTAGES, open_engine, sessions
from seasift.store.schema import upgrade
from tests.support.bench import Bench
from tests.support.processes import free_port, seasift
from tests.support.reviewing import answer, frame, queue
from tests.support.scenes import scene
from tests.support.servers import needs_pgbouncer, pgbouncer, postgres
from tests.support.submitting import DESCRIBED, options_for

NAMES = ["timezone", "jit", "max_parallel_workers_per_gather", "idle_in_transaction_session_timeout"]
OURS = ["UTC", "off", "0", "30s"]
POOL_MODES = [pytest.param(mode, marks=needs_pgbouncer) for mode in ("session", "transaction")]


@contextmanager
def opened(url, lease_s=45):
    engine = open_engine(url, lease_s=lease_s)
    try:
        yield engine
    finally:
        engine.dispose()


def settings_of(execute):
    return [execute(f"SHOW {name}").fetchone()[0] for name in NAMES]


@pytest.fixture(scope="module")
def foreign_url(tmp_path_factory):
    """A server whose own time zone is not UTC."""
    with postgres(tmp_path_factory.mktemp("foreign")) as url:
        with psycopg.connect(url) as connection:
            connection.execute("ALTER ROLE CURRENT_USER SET timezone = 'Pacific/Chatham'")
        yield url


@pytest.fixture(params=["direct", *POOL_MODES])
def url(request, foreign_url, tmp_path):
    if request.param == "direct":
        yield foreign_url
        return
    with pgbouncer(tmp_path, foreign_url, request.param) as url:
        open_three_sessions(url)
        yield url


def open_three_sessions(url):
    with ExitStack() as stack:
        for _ in range(3):
            stack.enter_context(psycopg.connect(url)).execute("SELECT 1")


def test_every_transaction_has_our_settings_and_other_programs_keep_theirs(url):
    with opened(url) as engine:
        for number in range(12):  # the driver prepares a statement once it has run five times
            with engine.connect() as connection:
                assert settings_of(connection.exec_driver_sql) == OURS
                assert connection.scalar(text("SELECT now()")).utcoffset().total_seconds() == 0
                (connection.commit if number else connection.rollback)()
                assert settings_of(connection.exec_driver_sql) == OURS
                connection.commit()
        for _ in range(4):
            with psycopg.connect(url) as other:
                assert settings_of(other.execute) == ["Pacific/Chatham", "on", "2", "0"]


def test_a_transaction_can_still_choose_its_isolation(url):
    with opened(url) as engine:
        with engine.begin() as connection:
            connection.execute(text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"))
            assert connection.scalar(text("SHOW transaction_isolation")) == "repeatable read"
        with sessions(engine)() as session:
            connection = session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
            assert connection.scalar(text("SHOW transaction_isolation")) == "repeatable read"
            assert settings_of(connection.exec_driver_sql) == OURS


def test_a_frozen_transaction_loses_its_locks(url):
    with opened(url, lease_s=0.75) as engine, engine.connect() as frozen:
        frozen.execute(text("SELECT pg_advisory_xact_lock(1)"))
        with psycopg.connect(url) as other:
            other.execute("SET LOCAL lock_timeout = '30s'; SELECT pg_advisory_xact_lock(1)")
        with pytest.raises(OUTAGES):
            frozen.execute(text("SELECT 1"))


def test_a_urls_own_options_are_kept(foreign_url):
    options = quote("-c search_path=acoustics,public -c timezone=Asia/Tokyo")
    with opened(f"{foreign_url}&options={options}") as engine, engine.connect() as connection:
        assert connection.scalar(text("SHOW search_path")) == "acoustics,public"
        assert settings_of(connection.exec_driver_sql) == OURS


def test_a_direct_connection_prepares_its_statements(foreign_url):
    with opened(foreign_url) as engine, engine.connect() as connection:
        counts = [connection.scalar(text("SELECT count(*) FROM pg_prepared_statements")) for _ in range(10)]
    assert counts[-1] > 0


@pytest.fixture(scope="module")
def audio(tmp_path_factory):
    """The first two files overlap, and the last is damaged."""
    folder = tmp_path_factory.mktemp("audio")
    for seed, stamp in enumerate(["000000", "000020", *(f"{hour:02}0000" for hour in range(1, 7))]):
        scene(folder / f"a_20240101_{stamp}.wav", 30, ("tonal", 3, 6), ("clicks", 21, 3), seed=seed)
    (folder / "a_20240101_070000.wav").write_bytes(b"not audio" * 100)
    return folder


def work_and_ask(url, audio, folder):
    """A job, a change of settings, a review and every export. Returns every answer."""
    with opened(url) as engine, closing(Runner(sessions(engine), Settings(), threading.Event())) as runner:
        upgrade(engine)
        bench = Bench(sessions(engine), runner, folder)
        bench.serve(roots=[str(audio)])
        settings = DESCRIBED | {"recording_duration_s": 30, "recording_interval_s": 3600}
        files = bench.run(audio, **settings, spectra="millidecade", calibration={"full_scale_db": 176})["files"]
        assert (files["done"], files["failed"]) == (8, 1)
        bench.change(timezone="+01:00")
        answer(bench, frame(3), "yes")
        assert bench.http.post("/reviews/samples", json={"site": "Tolsta", "class": "tonal"}).is_success
        for kind in ("random", "teach"):
            assert queue(bench, kind)
        queue(bench, "confirm")
        for path in [*bench.get("/exports"), "/metrics", "/health", "/jobs", "/sites/Tolsta"]:
            parameters = {"file": "a_20240101_010000.wav"} if path.endswith(".txt") else {}
            parameters |= options_for().get(path.removeprefix("/exports/").removesuffix(".zip"), {})
            response = bench.http.get(path, params=parameters)
            assert response.status_code == 200, (path, response.text)
        found = {name: bench.items(f"/{name}") for name in ANSWERS}
        del found["reviews"][0]["reviewed_at"]
        found["totals"] = bench.get("/deployments/1")["classes"]
        return found


@pytest.fixture(scope="module")
def expected(audio, tmp_path_factory):
    folder = tmp_path_factory.mktemp("newest")
    with postgres(folder) as url:
        found = work_and_ask(url, audio, folder)
    assert len(found["detections"]) >= 14 and found["totals"]["tonal"]["effort_s"] == 230
    return found


@pytest.mark.slow
def test_the_oldest_postgres_gives_the_same_answers(audio, expected, tmp_path):
    with postgres(tmp_path, OLDEST_POSTGRES) as url:
        assert work_and_ask(url, audio, tmp_path) == expected
        run = ["run", audio, "--site", "Stanton", "--timezone", "UTC"]
        assert "overlap by 10" in seasift(*run, env={"SEASIFT_DATABASE_URL": url}).stderr


@pytest.mark.slow
@pytest.mark.parametrize("pool_mode", POOL_MODES)
def test_pgbouncer_gives_the_same_answers(audio, expected, tmp_path, pool_mode):
    with postgres(tmp_path) as behind, pgbouncer(tmp_path, behind, pool_mode) as url:
        open_three_sessions(url)
        assert work_and_ask(url, audio, tmp_path) == expected
        run = ["run", audio, "--site", "Stanton", "--timezone", "UTC", "--workers", 2]
        assert "8 are done" in seasift(*run, env={"SEASIFT_DATABASE_URL": url}).stdout


@pytest.mark.slow
def test_an_older_postgres_is_refused_before_anything_is_written(tmp_path):
    with postgres(tmp_path, OLDEST_POSTGRES - 1) as url:
        env = {"SEASIFT_DATABASE_URL": url, "SEASIFT_BROKER_URL": f"redis://127.0.0.1:{free_port()}"}
        for command in ("migrate", "worker"):
            message = seasift(command, env=env, status=1).stderr
            assert f"runs Postgres {OLDEST_POSTGRES - 1}, and Seasift needs {OLDEST_POSTGRES} or later" in message
        with psycopg.connect(url) as connection:
            assert not connection.execute("SELECT * FROM pg_tables WHERE schemaname = 'public'").fetchall()
