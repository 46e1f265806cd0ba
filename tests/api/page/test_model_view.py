"""What the Model view offers, and what its buttons do."""

import json
import re
from html import unescape

import pytest

from tests.api.page.test_access import log_in
from tests.api.page.test_wording import part
from tests.support.heads import store, with_classes
from tests.support.planted import plant, recording
from tests.support.reviewing import answer, queue
from tests.support.scenes import scene


@pytest.fixture(scope="module")
def adapted():
    return with_classes("Tolsta 1", tonal=1)


def button(bench, name, id_start, **parameters):
    """Its method, path and body."""
    page = bench.http.get(f"/app/parts/{name}", params={"site": "Tolsta"} | parameters).text
    found = re.search(f"""id="{id_start}[^>]*data-send="(\\w+) (.*?)" data-body='(.*?)'""", page)
    return found and (found[1], found[2], json.loads(unescape(found[3])))


def press(bench, control):
    return bench.http.request(control[0], control[1], json=control[2])


def thresholds(bench):
    return [each["thresholds"]["tonal"] for each in bench.items("/deployments")]


def sampled_site(bench, **fields):
    """Frames that score 0.99 are right, and those that score 0.6 are wrong."""
    plant(bench, {"2024-01-01 10:00": recording(90, tonal=[(0, 36, 0.99), (36, 36, 0.6)])}, **fields)
    bench.http.post("/reviews/samples", json={"site": "Tolsta", "class": "tonal"})
    for item in queue(bench, "random"):
        answer(bench, item, "yes" if item["offset_s"] < 36 else "no", queue="random")


@pytest.mark.slow
def test_a_threshold_goes_only_to_the_sampled_model_and_can_be_undone(bench, adapted):
    sampled_site(bench, thresholds={"tonal": 0.5})
    (own,) = [each["thresholds"]["tonal"] for each in bench.items("/models")]
    plant(bench, {"2024-02-01 10:00": recording(9)}, "same", thresholds={"tonal": 0.4})
    plant(bench, {"2024-03-01 10:00": recording(9)}, "other", model=store(bench.database, adapted))
    assert "another model is in use on deployment 3" in part(bench, "accuracy")
    assert press(bench, button(bench, "accuracy", "apply-tonal")).status_code == 204
    bench.work()
    assert thresholds(bench) == [0.99, 0.99, own]
    assert f"0.99 on deployment 1 the model\u2019s own is {own:.4g} Restore it Go back to 0.5" in part(
        bench, "accuracy"
    )
    for control, expected in (
        ("earlier-tonal-2-1", [0.99, 0.4, own]),
        ("restore-tonal-1", [own, 0.4, own]),
        ("earlier-tonal-1-2", [0.5, 0.4, own]),
        ("earlier-tonal-1-1", [0.99, 0.4, own]),
    ):
        press(bench, button(bench, "accuracy", control))
        bench.work()
        assert thresholds(bench) == expected


def test_a_threshold_that_is_good_enough_is_not_raised_and_a_reader_gets_no_buttons(bench):
    sampled_site(bench, thresholds={"tonal": 0.7})
    assert bench.items("/accuracy", class_="tonal")[0]["wanted_threshold"] == 0.7
    assert "The threshold in use" in part(bench, "accuracy")
    bench.serve(token="secret", read_token="look")
    views = ["model?", "review?", "site?", "parts/accuracy?", "parts/adapted?", "parts/queue?class=clicks&"]
    controls = ["POST /app/parts/threshold", "Draw anew", "Draw a random", "Adapt the", 'key="y"', 'id="reviewer"']
    for token, expected in (("secret", controls), ("look", [])):
        log_in(bench, token)
        pages = "".join(bench.http.get(f"/app/{view}site=Tolsta").text for view in views)
        assert [each for each in controls if each in pages] == expected


@pytest.mark.slow
def test_a_new_deployment_gets_its_sites_adapted_model_and_can_go_back_to_the_parent(bench, adapted):
    for day, folder in enumerate(("audio", "later", "last"), 1):
        scene(bench.root / folder / f"a_2024010{day}_100000.wav", 3)
    model = store(bench.database, adapted)
    bench.run(model=model)
    later = {"site": "tolsta", "source": str(bench.root / "later"), "timezone": "UTC"}
    assert "<dt>Model</dt><dd>Tolsta 1" in bench.http.post("/app/parts/preview", json=later).text
    assert bench.run(bench.root / "later")["model"] == model
    assert part(bench, "adapted").count("Go back to its parent…") == 2
    assert "Start the rerun" in bench.http.get("/app/parts/rerun/2?model=default").text
    bench.http.post("/deployments/2/jobs", json={"model": "default"})
    bench.work()
    stale = {"class": "tonal", "threshold": 0.5, "jobs": [1, 2]}
    before = thresholds(bench)
    assert press(bench, button(bench, "adapted", "use-2")).status_code == 202
    assert bench.job(2)["state"] == "done", "the scan that follows a switch has no files for it"
    assert bench.http.post("/app/parts/threshold", json=stale).status_code == 409
    assert thresholds(bench) == before
    assert bench.post(bench.root / "last")["model"] != model, "the site now has two models"
    assert bench.http.patch("/deployments/2", json={"model": model}).status_code == 202
