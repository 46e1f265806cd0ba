"""Claims and leases: two workers never commit the same file."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime, timedelta

import pytest
from sqlalchemy import text

from seasift.core.settings import Settings
from seasift.inputs.archive.folder import FolderSource
from seasift.inputs.archive.sources import Entry
from seasift.inputs.archive.survey import survey
from seasift.services.jobs.analysis import analyse
from seasift.services.jobs.kinds import claim_next, count_claimable
from seasift.services.jobs.lease import Lease
from seasift.services.jobs.runner import Runner
from seasift.services.jobs.scorer import Scorer
from seasift.store.ledger import ClaimLostError
from tests.support.planted import recording, write_empty_files
from tests.support.scenes import scene


def claim(bench, lease_s=45):
    with bench.database.begin() as session:
        return claim_next(session, lease_s)


def analyse_with(bench, held, meanwhile):
    """`meanwhile` happens when the file has been scored, just before the commit."""

    class Interrupted(Scorer):
        def score(self, *arguments):
            scored = super().score(*arguments)
            meanwhile()
            return scored

    with closing(Interrupted(stall_s=60)) as scorer:
        analyse(bench.database, Lease(bench.database, held, Settings(), threading.Event()), scorer, Settings())


@pytest.fixture
def scanned(bench):
    scene(bench.folder / "a_20240101_100000.wav", 9, ("tonal", 3, 3))
    bench.post()
    bench.work(1)
    return bench


def test_many_workers_at_once_each_get_a_file_of_their_own(bench):
    for second in range(20):
        scene(bench.folder / f"a_20240101_0000{second:02}.wav", 0.1)
    bench.post()
    bench.work(1)
    with bench.database() as session:
        assert (count_claimable(session, 100), count_claimable(session, 5)) == (20, 5)
    with ThreadPoolExecutor(8) as pool:
        claims = [each for each in pool.map(lambda _: claim(bench), range(30)) if each]
    assert len({each.id for each in claims}) == len(claims) == 20


def test_a_claim_reads_none_of_the_files_that_are_done(bench):
    starts = [str(datetime(2024, 1, 1) + timedelta(hours=hour)) for hour in range(600)]
    for site in ("Tolsta", "Stoer"):
        write_empty_files(bench.root / site, dict.fromkeys(starts, recording(3)))
        bench.post(bench.root / site, site=site)
    bench.work(2)
    n_read = text("SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'analyses'")
    with bench.database.begin() as session:
        session.execute(text("ANALYZE analyses"))  # Postgres now expects any file that it looks at to be pending
        session.execute(text("UPDATE analyses SET state = 'done', claimed_at = now() WHERE id <= 1100"))
    with bench.database.begin() as session:
        before = session.scalar(n_read)
        assert claim_next(session, 45).id == 1101
        assert session.scalar(n_read) - before < 50


def test_a_worker_that_lost_its_lease_cannot_commit(scanned):
    with pytest.raises(ClaimLostError):
        analyse_with(scanned, claim(scanned, lease_s=0), meanwhile=scanned.work)
    assert len(scanned.detections()) == 1


def test_a_cancelled_file_is_dropped(scanned):
    with pytest.raises(ClaimLostError):
        analyse_with(scanned, claim(scanned), meanwhile=lambda: scanned.steer("cancel"))
    assert scanned.detections() == []


@pytest.mark.parametrize("applied_first", [False, True])
def test_settings_that_change_during_a_file_hold_for_it_too(scanned, applied_first):
    def change():
        scanned.http.patch("/deployments/1", json={"timezone": "+02:00"})
        scanned.work(1 if applied_first else 0)

    analyse_with(scanned, claim(scanned), meanwhile=change)
    assert "2024-01-01T10:00:03Z" not in [each["start"] for each in scanned.detections()]
    scanned.work()
    assert [each["start"] for each in scanned.detections()] == ["2024-01-01T08:00:03Z"]


@pytest.mark.slow
def test_a_scan_keeps_its_lease_through_a_long_run_of_other_files(bench, monkeypatch):
    taken_over = []

    def pictures(*_):
        for number in range(45):
            time.sleep(0.1)
            yield Entry(f"{number:02}.png", 1, "1")
        taken_over.append(claim(bench))

    bench.post()
    monkeypatch.setattr(FolderSource, "list", pictures)
    Runner(bench.database, Settings(lease_s=2, stall_s=2), threading.Event()).work_once()
    assert taken_over == [None]


def test_a_change_after_a_listing_that_broke_off_lists_the_source_again(bench, monkeypatch):
    for minute in range(3):
        scene(bench.folder / f"a_20240101_10{minute:02}00.wav", 3, seed=minute)

    def breaks_off(*args, **_):
        yield next(iter(survey(*args)))
        raise RuntimeError

    with monkeypatch.context() as patch:
        patch.setattr("seasift.services.jobs.listing._BATCH_FILES", 1)
        patch.setattr("seasift.services.jobs.listing.survey", breaks_off)
        bench.post()
        bench.work()
    assert "met a fault" in bench.job()["problem"]
    bench.change(skip_s=0)
    assert bench.job()["files"]["done"] == 3


def test_a_full_database_is_not_the_fault_of_the_file(scanned, monkeypatch):
    monkeypatch.setattr("seasift.services.jobs.runner._PAUSE_AFTER_FAULT_S", 0)

    def run(statement):
        with scanned.database.begin() as session:
            session.execute(text(statement))

    run("CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'")
    try:
        run("CREATE TRIGGER no_room BEFORE INSERT ON detections FOR EACH ROW EXECUTE FUNCTION no_room()")
        for _ in range(3):
            scanned.work(1)
            run("UPDATE analyses SET lease_until = NULL")
    finally:
        run("DROP FUNCTION no_room CASCADE")
    scanned.work()
    assert len(scanned.detections()) == 1
