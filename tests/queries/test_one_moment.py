"""Whatever is committed while an answer is read, it is the answer from before or the one from after."""

import re
import time
from contextlib import contextmanager

import pytest
from sqlalchemy import event, text
from sqlalchemy.exc import DBAPIError, SQLAlchemyError
from typer.testing import CliRunner

from seasift.queries import frames
from seasift.queries.answers import ANSWERS
from seasift.store import snapshot as snapshots
from seasift.store.database import open_engine, sessions
from seasift.store.snapshot import QueryTimeoutError, snapshot_of
from seasift_cli.main import app
from tests.support.planted import plant, recording

CHANGE = {
    "timezone": "-05:00",
    "clock_offset_s": 90,
    "clock_drift_s_per_day": 500,
    "clock_checked_at": "2023-12-01T00:00:00Z",
    "in_water_start": "2024-01-01T10:30:00Z",
    "skip_s": 9,
    "latitude": -40,
    "longitude": 170,
    "calibration": {"full_scale_db": 170},
    "thresholds": {"tonal": 0.995},
}
PATHS = [f"/{name}" for name in ANSWERS if name != "reviews"]
PATHS += ["/exports/presence.csv", "/exports/report.html", "/sites/Tolsta", "/patterns?by=light"]
PATHS += [f"/app/parts/{name}?site=Tolsta" for name in ("presence", "levels")]
PATHS += ["/reviews/queue?site=Tolsta&class=tonal&queue=confirm"]


@pytest.fixture
def site(bench):
    heard = recording(120, tonal=[(0, 60, 0.99)])
    plant(bench, dict.fromkeys(["2024-01-01 10:00", "2024-01-01 11:00"], heard), latitude=58, longitude=-6)
    return bench


def answers(bench):
    responses = {path: bench.http.get(path) for path in PATHS}
    assert all(each.is_success for each in responses.values())
    return {path: each.text for path, each in responses.items()}


@contextmanager
def changed_midway(bench, engine):
    """The change is made and applied just before the reader's first statement on recordings or results."""
    pending = [CHANGE]

    def change(connection, cursor, statement, *_):
        if pending and re.search(r"\b(recordings|analyses|detections)\b", statement):
            bench.change(**pending.pop())

    event.listen(engine, "before_cursor_execute", change)
    try:
        yield
    finally:
        event.remove(engine, "before_cursor_execute", change)
    assert not pending


@pytest.mark.slow
def test_a_change_in_the_middle_of_an_answer_is_not_seen(site, engine):
    settings = site.get("/deployments/1")
    for path in PATHS:
        before = site.http.get(path)
        with changed_midway(site, engine):
            assert before.is_success and site.http.get(path).text == before.text, path
        site.change(**{name: settings[name] for name in CHANGE})


@pytest.mark.slow
def test_until_its_scan_a_change_shows_only_as_a_note(site, monkeypatch):
    monkeypatch.setattr("seasift.queries.scope.resolving.incomplete_notes", lambda progresses: [])
    before = answers(site)
    assert site.http.patch("/deployments/1", json=CHANGE).status_code == 202
    between = answers(site)
    # A site's own page gives its position as declared.
    assert [path for path in PATHS if between[path] != before[path]] == ["/sites/Tolsta"]
    site.work()
    after = answers(site)
    assert [path for path in PATHS if after[path] == before[path]] == []


@pytest.mark.parametrize("command", [["frames", "--format", "csv"], ["export", "frames", "-o", "frames.csv"]])
def test_a_command_reads_all_its_pages_from_one_moment(site, postgres_url, monkeypatch, command):
    def output():
        result = CliRunner().invoke(app, command, env={"SEASIFT_DATABASE_URL": postgres_url})
        assert result.exit_code == 0, result.output
        return result.stdout + "".join(path.read_text() for path in site.root.glob("*.csv"))

    def changing(*given):
        yield from read_scores(*given)
        site.change(**CHANGE)

    monkeypatch.chdir(site.root)
    monkeypatch.setattr(frames, "_FILES_READ_AT_ONCE", 1)
    before, read_scores = output(), frames.read_scores
    monkeypatch.setattr(frames, "read_scores", changing)
    assert output() == before
    assert output() != before


@pytest.mark.parametrize("name", ["detections", "recordings", "frames", "presence", "levels"])
def test_a_cursor_from_before_a_change_is_refused(site, name):
    cursor = site.get(f"/{name}", limit=1)["next"]
    site.http.patch("/deployments/1", json={"timezone": "-01:00"})
    assert site.get(f"/{name}", limit=1, cursor=cursor)["items"]
    site.work()
    response = site.http.get(f"/{name}", params={"limit": 1, "cursor": cursor})
    assert response.status_code == 409 and "Begin again" in response.json()["detail"]


def test_a_cursor_outlasts_new_files_and_new_deployments(site):
    cursor = site.get("/detections", limit=1)["next"]
    plant(site, {"2024-01-01 12:00": recording(60, tonal=[(0, 6)])})
    plant(site, {"2024-01-01 13:00": recording(60, tonal=[(0, 6)])}, "other")
    assert [each["start"][11:13] for each in site.get("/detections", cursor=cursor)["items"]] == ["11", "12", "13"]


def test_a_reader_may_pause_for_longer_than_a_worker_but_not_for_ever(engine, postgres_url, monkeypatch):
    def read_with_a_pause():
        with snapshot_of(sessions(impatient)) as snapshot:
            for pause_s in (0, 0.6):
                time.sleep(pause_s)
                with snapshot() as session:
                    session.execute(text("SELECT 1"))

    impatient = open_engine(postgres_url, lease_s=0.45)
    read_with_a_pause()
    monkeypatch.setattr(snapshots, "MAX_IDLE_S", 0.3)
    with pytest.raises(QueryTimeoutError, match="left unread"):
        read_with_a_pause()
    impatient.dispose()


def test_a_snapshot_that_lost_its_connection_does_not_go_on_with_another(database):
    with snapshot_of(database) as snapshot:
        with pytest.raises(DBAPIError), snapshot() as session:
            session.execute(text("SELECT pg_terminate_backend(pg_backend_pid())"))
        with pytest.raises((SQLAlchemyError, RuntimeError)), snapshot() as session:
            session.execute(text("SELECT 1"))
