"""Adapting as work in the ledger: who does it, what it shows, and that it ends once."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import text
from typer.testing import CliRunner

from seasift.core.errors import ConflictError, ForbiddenError, UnavailableError
from seasift.core.settings import Settings
from seasift.lab.adapt import assembly
from seasift.queries.adaptations import plan_adaptation, poll_adaptation
from seasift.queries.scope.site_names import find_site
from seasift.schemas.adaptation import AdaptRequest
from seasift.services.adaptation import request_adaptation
from seasift.services.jobs import adapting
from seasift.services.jobs.kinds import claim_next, count_claimable
from seasift.services.jobs.lease import Lease
from seasift.services.jobs.runner import Runner
from seasift.store.ledger import ClaimLostError
from seasift_cli.main import app
from tests.support.processes import wait_for
from tests.support.reviewing import answer, frame
from tests.support.scenes import scene
from tests.support.served import served

pytestmark = pytest.mark.slow

TOLSTA = {"site": "Tolsta"}


def record_site(folder):
    for hour in range(5):
        scene(folder / f"a_20240101_0{hour}0000.wav", 6, ("clicks", 0.3, 2), seed=hour)


def review_site(api, first_recording=1):
    """Just enough for a new class, which needs no mixtures and so is quick."""
    for recording in range(first_recording, first_recording + 5):
        answer(api, frame(0, recording=recording), "no", other_class="rattle")
        answer(api, frame(3, "rattle", recording=recording), "no")


@pytest.fixture
def site(bench):
    record_site(bench.folder)
    bench.run()
    review_site(bench)
    return bench


@pytest.fixture
def gate(monkeypatch):
    """Holds an adaptation before each file, until it is set."""
    gate, open_recording = threading.Event(), adapting.open_recording
    monkeypatch.setattr(adapting, "open_recording", lambda *given: gate.wait(60) and open_recording(*given))
    yield gate
    gate.set()


def ask(bench, roots=None, **fields):
    with bench.database.begin() as session:
        return request_adaptation(session, AdaptRequest(**TOLSTA | fields), roots).id


def take(bench, lease_s=45):
    with bench.database.begin() as session:
        return Lease(bench.database, claim_next(session, lease_s), Settings(), threading.Event())


def poll(bench, run_id):
    with bench.database() as session:
        return poll_adaptation(session, run_id)


def scalar(bench, statement):
    with bench.database.begin() as session:
        return session.scalar(text(statement))


def state(api):
    return api.http.get("/adapt", params=TOLSTA).json().get("state")


def test_with_no_worker_the_api_does_it_once_for_all_who_ask_even_if_the_first_hangs_up(site, gate, monkeypatch):
    monkeypatch.setattr("seasift_api.standby.WAIT_FOR_WORKERS_S", 0.05)
    assert site.http.get("/adapt", params=TOLSTA).status_code == 404
    joined, body = [], json.dumps(TOLSTA)
    with served(site) as client, ThreadPoolExecutor() as pool:
        with socket.create_connection((client.base_url.host, client.base_url.port)) as first:
            head = "POST /adapt HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"
            first.sendall(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            wait_for(lambda: state(site) == "reading")
        monkeypatch.setattr(
            "seasift_api.routes.adaptation.request_adaptation",
            lambda *given: joined.append(run := request_adaptation(*given)) or run,
        )
        answers = [pool.submit(client.post, "/adapt", json=TOLSTA) for _ in range(2)]
        wait_for(lambda: len(joined) == 2)
        wait_for(lambda: site.database.kw["bind"].pool.checkedout() == 0)
        assert "0 of 10 frames" in site.http.get("/app/parts/adapted", params=TOLSTA).text
        assert "seasift_adaptations_in_progress 1.0" in site.http.get("/metrics").text
        gate.set()
        made = [(each.result().status_code, each.result().json()) for each in answers]
        progress = site.get("/adapt", **TOLSTA)
        assert made == [(201, progress["adaptation"])] * 2
        assert (progress["state"], progress["frames_read"], progress["adaptation"]["name"]) == ("done", 10, "Tolsta 1")
        assert scalar(site, "SELECT sum(starts) FROM adaptation_runs") == 1
        again = client.post("/adapt", json=TOLSTA)
    assert again.status_code == 409 and "teach nothing" in again.json()["detail"]
    assert progress["adaptation"]["model"] in again.json()["detail"]
    assert site.get("/adapt", **TOLSTA) == progress
    assert "teach nothing" not in site.http.get("/app/parts/adapted", params=TOLSTA).text


def test_files_go_on_beside_it_and_a_stop_hands_it_back(site, gate):
    ask(site)
    with site.database() as session:
        assert count_claimable(session, 9) == 1
    scene(site.root / "other" / "b_20240101_000000.wav", 3, seed=9)
    assert site.run(site.root / "other", site="Other")["state"] == "done"
    assert state(site) == "reading"
    gate.set()
    wait_for(lambda: state(site) == "done")

    gate.clear()
    ask(site)
    stop = threading.Event()
    with closing(Runner(site.database, Settings(), stop)) as runner:
        assert runner.work_once()
        stop.set()
        gate.set()
    assert state(site) == "waiting"


def test_one_that_is_taken_over_is_stored_once(site, monkeypatch):
    ask(site)
    late, check_model = take(site, lease_s=0), assembly.CheckedModel

    def taken_over_before_the_commit(*given):
        monkeypatch.setattr(assembly, "CheckedModel", check_model)
        adapting.run_adaptation(site.database, take(site))
        return check_model(*given)

    monkeypatch.setattr(assembly, "CheckedModel", taken_over_before_the_commit)
    with pytest.raises(ClaimLostError):
        adapting.run_adaptation(site.database, late)
    assert (state(site), scalar(site, "SELECT count(*) FROM adaptations")) == ("done", 1)


def test_a_request_joins_only_work_that_answers_it(site):
    first, lease = ask(site), take(site)
    assert (ask(site), state(site)) == (first, "reading")
    answer(site, frame(3), "no")
    assert (ask(site), state(site)) == (first, "waiting")
    with pytest.raises(ClaimLostError):
        adapting.run_adaptation(site.database, lease)
    assert ask(site, name="Another") != first
    with pytest.raises(ConflictError, match="another name"):
        poll(site, first)


def test_the_roots_of_whoever_asked_confine_whoever_works(site):
    run_id = ask(site, [str(site.root)])
    site.serve(roots=[str(site.root / "elsewhere")])
    assert site.http.post("/adapt", json=TOLSTA).status_code == 403
    scalar(site, "UPDATE deployments SET source = source || '/../..' RETURNING id")
    adapting.run_adaptation(site.database, take(site))
    with pytest.raises(ForbiddenError):
        poll(site, run_id)


def test_it_is_given_up_after_a_fault_of_ours_or_too_many_starts(site, monkeypatch):
    monkeypatch.setattr(adapting, "open_recording", None)
    ask(site)
    site.work()
    wait_for(lambda: state(site) == "failed")
    assert "met a fault in Seasift (TypeError" in site.get("/adapt", **TOLSTA)["problem"]
    run_id = ask(site)
    scalar(site, f"UPDATE adaptation_runs SET starts = {adapting.MAX_STARTS} RETURNING id")
    adapting.run_adaptation(site.database, take(site))
    with pytest.raises(UnavailableError, match="interrupted"):
        poll(site, run_id)


def test_a_third_site_is_refused_and_leaves_no_work(bench):
    for number, name in enumerate("ABC", 1):
        scene(bench.root / name / "a_20240101_000000.wav", 3, seed=number)
        bench.run(bench.root / name, site=name)
        answer(bench, frame(0, recording=number), "no")
    ask(bench, site="A"), ask(bench, site="B")
    assert [bench.http.post(path, json={"site": "C"}).status_code for path in ("/adapt", "/app/parts/adapt")] == [
        429
    ] * 2
    assert "seasift_adaptations_pending 2.0" in bench.http.get("/metrics").text


def test_background_frames_are_drawn_at_a_rate_too_low_for_the_first_class(bench):
    for hour in range(2):
        scene(bench.folder / f"a_20240101_0{hour}0000.wav", 6, rate_hz=16_000, seed=hour)
    bench.run()
    assert not bench.effort_s(name="tonal")
    answer(bench, frame(0, "vessel", rate_hz=16_000), "no")
    assert poll(bench, ask(bench)).frames == 4


def test_the_command_does_the_work_itself_and_says_how_far_it_is(site, postgres_url, monkeypatch):
    monkeypatch.setenv("SEASIFT_DATABASE_URL", postgres_url)
    monkeypatch.setattr("seasift_cli.commands.adapt.start_logging", lambda *_: None)  # it would outlast the capture
    result = CliRunner().invoke(app, ["adapt", "--site", "Tolsta", "--name", "Mine"], catch_exceptions=False)
    assert "Mine is stored as" in result.stdout and "of 10 frames are read" in result.stderr
    monkeypatch.setenv("SEASIFT_BROKER_URL", "memory://")
    applied = CliRunner().invoke(app, ["adapt", "--site", "Tolsta", "--apply", "Mine"], catch_exceptions=False)
    site.work()
    assert "To go back" in applied.stdout and "rattle" in site.items("/frames")[0]["scores"]
    offered = f"--apply {site.items('/frames')[0]['model']}" in result.stdout
    assert offered == ("It is recommended." in result.stdout)


def test_reviews_in_an_unusable_period_are_not_learned_from(site):
    site.change(unusable=[{"start": "2024-01-01T02:30:00Z", "reason": "on deck"}])
    with site.database() as session:
        plan = plan_adaptation(session, find_site(session, "Tolsta"))
    assert sorted(view.start.hour for view in plan.views.values()) == [0, 0, 1, 1, 2, 2]
