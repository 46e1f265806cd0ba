"""After an upgrade that brings a new default model: what stays, what is said, and what a switch changes."""

import pytest

from seasift.acoustics.models import files
from tests.support.earlier_default import store, store_earlier_default
from tests.support.reviewing import answer, queue
from tests.support.scenes import scene

pytestmark = pytest.mark.slow

NEWER = files.default_sha256()[:12]
NAME = "a_20240101_100000.wav"


@pytest.fixture
def earlier(bench, monkeypatch):
    """The id of the earlier default, which deployment 1 uses."""
    model = store_earlier_default(bench.database, monkeypatch)
    scene(bench.folder / NAME, 9, ("tonal", 3, 3))
    bench.run(model=model)
    return model


def offer(bench, deployment=1):
    return bench.get(f"/deployments/{deployment}")["newer_default"]


def models(bench, **filters):
    return [each["model"] for each in bench.items("/recordings", **filters)]


def test_a_deployment_keeps_its_model_for_new_files_until_it_is_switched_and_can_go_back(bench, earlier):
    scene(bench.folder / "a_20240102_100000.wav", 3, seed=1)
    assert bench.run()["model"] == earlier
    before = bench.items("/recordings")
    assert [each["state"] for each in before] == ["done", "done"]
    assert offer(bench) | {"name": ""} == {"model": NEWER, "name": "", "job": None, "state": None, "notes": []}
    assert bench.items("/deployments")[0]["newer_default"] == offer(bench)

    bench.post(model="default")
    assert (offer(bench)["job"], offer(bench)["state"]) == (2, "scanning")
    bench.work()
    assert (offer(bench)["state"], bench.items("/recordings")) == ("done", before)
    bench.change(model="default")
    assert (offer(bench), models(bench)) == (None, [NEWER] * 2)

    scene(bench.folder / "a_20240103_100000.wav", 3, seed=2)
    bench.run()
    bench.change(model=earlier)
    assert bench.items("/recordings")[:2] == before
    assert (bench.effort_s(), offer(bench)["state"]) == (15, "done")


def test_the_hash_decides_and_not_the_name(bench, earlier):
    own = store(bench.database, name="earlier", description="A user's own, of the same name.")
    for number, model in enumerate([own.sha256, "default"], 2):
        bench.post(scene(bench.root / model / NAME, 3, seed=number).parent, site=model, model=model)
        assert offer(bench, number) is None


def test_an_adapted_model_is_told_to_adapt_again(bench, earlier):
    store(bench.database, name="Tolsta 1", parent=files.EARLIER_DEFAULTS[0])
    store(bench.database, name="Tolsta 2", parent=files.default_sha256())
    for name in ("Tolsta 1", "Tolsta 2"):
        bench.run(model=name)
    bench.change(model="Tolsta 1")
    assert "adapt again" in offer(bench)["notes"][0]
    bench.change(model="Tolsta 2")
    assert offer(bench) is None


def test_default_in_a_query_is_the_newest_default_that_has_been_run_there(bench, earlier):
    asked = bench.get("/recordings", model="default")
    assert [each["model"] for each in asked["items"]] == [earlier]
    assert "earlier default" in asked["notes"][0]
    assert bench.get("/models/default")["id"] == NEWER
    assert [each["id"] for each in bench.items("/models")] == [earlier]

    bench.run(scene(bench.root / "next" / "a_20240201_100000.wav", 3, seed=1).parent)
    assert models(bench, model="default") == [earlier, NEWER]
    assert models(bench, model=NEWER) == [NEWER]
    bench.run(model="default")
    assert models(bench, model="default") == [NEWER, NEWER]
    assert bench.get("/recordings", model="default")["notes"] == []


def test_a_switch_before_the_run_is_refused_with_both_ways_out(bench, earlier):
    response = bench.http.patch("/deployments/1", json={"model": "default", "skip_s": 3})
    assert response.status_code == 409
    assert "model `default`" in response.json()["detail"] and f"its id: {earlier}" in response.json()["detail"]
    assert bench.get("/deployments/1")["skip_s"] == 0


def test_a_new_deployment_gets_the_newer_default_and_its_site_says_that_it_is_mixed(bench, earlier):
    folder = scene(bench.root / "next" / "a_20240102_100000.wav", 3, seed=1).parent

    def warnings(**fields):
        body = {"site": "tolsta", "source": str(folder), "timezone": "UTC"} | fields
        return " ".join(bench.http.post("/jobs/preview", json=body).json()["warnings"])

    assert earlier in warnings()
    assert earlier not in warnings(model=earlier) + warnings(site="Elsewhere")
    assert bench.run(folder)["model"] == NEWER
    for path in ("/sites/Tolsta", "/detections", "/presence", "/rates", "/encounters", "/accuracy"):
        assert "different models" in " ".join(bench.get(path)["notes"]), path


def test_thresholds_floors_and_validation_belong_to_their_model_and_reviews_to_none(bench, earlier):
    def state():
        (accuracy,) = bench.items("/accuracy", site="Tolsta", class_="tonal")
        (hour,) = bench.items("/presence", site="Tolsta", class_="tonal")
        return accuracy["threshold"], accuracy["validation"], accuracy["drawn"], hour["validation"]

    bench.change(thresholds={"tonal": 0.123})
    assert "thresholds that you set" in offer(bench)["notes"][0]
    bench.http.post("/reviews/samples", json={"site": "Tolsta", "class": "tonal"})
    for item in queue(bench, "random"):
        answer(bench, item, "yes" if item["offset_s"] == 3 else "no", queue="random")
    bench.run(model="default")
    assert state() == (0.123, "reviewed", 3, "reviewed")
    bench.change(model="default")
    assert state() == (bench.get("/models/default")["thresholds"]["tonal"], "unvalidated", 0, "unvalidated")
    assert len(bench.items("/reviews")) == 3
    bench.change(model=earlier)
    assert state() == (0.123, "reviewed", 3, "reviewed")


def test_masking_floors_are_those_of_the_model_in_use(bench, earlier):
    def floor_db(**filters):
        return bench.items("/presence", site="Tolsta", class_="tonal", **filters)[0]["floor_db"]

    scene(bench.folder / "a_20240101_101000.wav", 240, seed=1)
    bench.run(thresholds={"tonal": 1})  # so that its probes are missed
    before = floor_db()
    bench.run(model="default")
    assert floor_db() == before > floor_db(model="default")
    bench.change(model="default")
    assert floor_db() < floor_db(model=earlier) == before


def test_files_that_the_newer_model_can_no_longer_read_are_told_before_the_switch(bench, earlier):
    gone = scene(bench.folder / "a_20240102_100000.wav", 3, seed=1)
    bench.run()
    gone.unlink()
    bench.run(model="default")
    assert "only 1 of its 2 files" in offer(bench)["notes"][0]
    assert bench.effort_s() == 12


def test_a_login_that_may_only_look_is_told_but_offered_no_button(bench, earlier):
    def parts():
        tokens = ("secret", "look")
        return [bench.http.get("/app/parts/newer", headers={"Authorization": f"Bearer {t}"}).text for t in tokens]

    for step, button in ((bench.run, "Run the newer"), (bench.change, "Switch to it"), (None, "Switch back")):
        bench.serve(token="secret", read_token="look")
        writer, reader = parts()
        assert button in writer and "<button" not in reader
        assert ("There is a newer default" in reader) == bool(step)
        bench.serve()
        if step:
            step(model="default")
