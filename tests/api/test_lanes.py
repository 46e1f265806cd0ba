"""No question takes the service down: slow ones queue, time out, and stop when their client goes."""

import io
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx2
import pandas
import pytest
from sqlalchemy import text

from seasift.exports import tables
from seasift.queries import frames
from seasift.queries.scope import resolving
from seasift_api import downloads, lanes
from tests.support.planted import plant, recording
from tests.support.processes import wait_for
from tests.support.served import asking, served

pytestmark = pytest.mark.timeout(60)


@pytest.fixture
def site(bench):
    plant(bench, {"2024-01-01 10:00": recording(tonal=[(0, 300)])})
    return bench


@pytest.fixture
def slowed(monkeypatch):
    """Makes every answer begin with some work, and returns a list that has an entry for each that began."""

    def slow_with(work):
        def progress_of(session, jobs):
            begun.append(None)
            work(session)
            return original(session, jobs)

        begun, original = [], resolving.progress_of
        monkeypatch.setattr(resolving, "progress_of", progress_of)
        return begun

    return slow_with


def in_postgres(session):
    session.execute(text("SELECT pg_sleep(600)"))


def in_python(session):
    while True:
        session.execute(text("SELECT 1"))
        threading.Event().wait(0.1)


def n_transactions(engine):
    others = "backend_type = 'client backend' AND xact_start IS NOT NULL AND pid <> pg_backend_pid()"
    with engine.connect() as connection:
        return connection.scalar(text(f"SELECT count(*) FROM pg_stat_activity WHERE {others}"))


def n_waiting(bench, lane):
    return getattr(bench.http.app.state.lanes, lane).n_waiting


@pytest.mark.parametrize("work", [in_postgres, in_python])
@pytest.mark.parametrize(("path", "lane"), [("/rates", "answers"), ("/exports/report.html", "exports")])
def test_abandoned_questions_hold_up_nothing_and_are_stopped(site, engine, slowed, work, path, lane):
    begun = slowed(work)
    with served(site, heavy_queries=2) as client, ExitStack() as running:
        for _ in range(2):
            running.enter_context(asking(client, path))
        wait_for(lambda: len(begun) == 2)
        with ExitStack() as queued:
            for _ in range(43):
                queued.enter_context(asking(client, path))
            wait_for(lambda: n_waiting(site, lane) == 43)
            assert n_transactions(engine) == 2
            assert client.get("/health").is_success and client.get("/jobs/1").is_success
            assert client.patch("/deployments/1", json={"skip_s": 3}).is_success
        wait_for(lambda: n_waiting(site, lane) == 0)
        running.close()
        wait_for(lambda: n_transactions(engine) == 0, timeout_s=20)
    assert len(begun) == 2


def test_a_burst_waits_its_turn_and_keeps_its_connection(site, engine):
    def backends():
        with engine.connect() as connection:
            return set(connection.scalars(text("SELECT pid FROM pg_stat_activity WHERE datname IS NOT NULL")))

    before = backends()
    with served(site, heavy_queries=1) as client, ThreadPoolExecutor(12) as pool:
        assert {each.status_code for each in pool.map(client.get, ["/rates"] * 12)} == {200}
    assert len(backends() - before) <= 1  # the server looks once for an interrupted adaptation


@pytest.mark.parametrize(("limit", "value"), [("MAX_WAIT_S", 0.2), ("MAX_WAITING", 0)])
def test_a_question_that_cannot_have_a_turn_is_told_to_try_again(site, slowed, monkeypatch, limit, value):
    begun = slowed(in_postgres)
    with served(site, heavy_queries=1) as client, asking(client, "/rates"):
        wait_for(lambda: begun)
        monkeypatch.setattr(lanes, limit, value)
        response = client.get("/presence")
    assert (response.status_code, response.headers["Retry-After"]) == (429, "10")


@pytest.mark.parametrize("path", ["/rates", "/exports/rates.csv", "/deployments/1"])
def test_a_statement_past_the_limit_is_stopped_with_advice(site, slowed, path):
    slowed(in_postgres)
    site.serve(query_timeout_s=0.3)
    response = site.http.get(path)
    assert response.status_code == 504 and "SEASIFT_QUERY_TIMEOUT_S" in response.json()["detail"]


@pytest.mark.parametrize("fault", ["pg_sleep(600)", "pg_terminate_backend(pg_backend_pid())", "1 / 0"])
def test_a_download_that_breaks_off_cannot_pass_for_a_whole_one(bench, monkeypatch, fault):
    def failing(session, *given):
        yield from itertools.islice(read_scores(session, *given), 2)
        session.execute(text(f"SELECT {fault}"))

    plant(bench, {f"2024-01-01 {hour}:00": recording(300) for hour in (10, 11, 12)})
    read_scores, body = frames.read_scores, b""
    monkeypatch.setattr(frames, "read_scores", failing)
    monkeypatch.setattr(tables, "_ROWS_A_PART", 50)
    with served(bench, query_timeout_s=1) as client, client.stream("GET", "/exports/frames.csv") as response:
        assert response.status_code == 200
        with pytest.raises(httpx2.RemoteProtocolError):
            for part in response.iter_bytes():
                body += part
    assert body.count(b"Tolsta,") == 200 and b"this export is incomplete" in body.splitlines()[-1]
    with pytest.raises(pandas.errors.ParserError):
        pandas.read_csv(io.BytesIO(body))


def test_a_download_that_nobody_reads_gives_up_its_turn(site, monkeypatch, caplog):
    monkeypatch.setattr(downloads, "MAX_STALL_S", 0.5)
    with served(site, heavy_queries=1) as client, asking(client, "/exports/report.html") as stalled:
        assert stalled.recv(12) == b"HTTP/1.1 200"
        assert client.get("/exports/rates.csv").is_success
    assert "took nothing" in caplog.text
