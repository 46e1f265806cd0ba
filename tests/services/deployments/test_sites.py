"""Renaming a site, moving a deployment to another, and correcting positions that are all wrong."""

import shutil

from sqlalchemy import select

from seasift.store.tables import Adaptation, Site
from tests.support.housekeeping import name
from tests.support.reviewing import answer, queue
from tests.support.scenes import scene


def review_at_random(bench):
    assert bench.http.post("/reviews/samples", json={"site": "Tolsta", "class": "tonal"}).is_success
    answer(bench, queue(bench, "random")[0], "yes", queue="random")
    with bench.database.begin() as session:
        session.add(Adaptation(site_id=1, model_id=1, test={}))


def holdings(bench, site):
    """Its detections, its reviews, and the frames that its random sample still asks about."""
    left = bench.get("/reviews/queue", site=site, class_="tonal", queue="random")["items"]
    return len(bench.detections(site=site)), len(bench.items("/reviews", site=site)), len(left)


def adapted_sites(bench):
    with bench.database() as session:
        return session.scalars(select(Site.name).join(Adaptation)).all()


def sites(bench):
    return {each["name"]: each["deployments"] for each in bench.items("/sites")}


def test_all_that_a_site_has_follows_a_new_name_and_its_last_deployment(archive):
    review_at_random(archive)
    before = holdings(archive, "Tolsta")
    assert all(before)
    archive.post(archive.root / "other", site="Stanton")
    taken = archive.http.patch("/sites/Tolsta", json={"name": "stanton"})
    assert (taken.status_code, "already a site named Stanton" in taken.text) == (409, True)
    assert archive.http.patch("/sites/tolsta", json={"name": "TOLSTA"}).json()["name"] == "TOLSTA"
    assert archive.http.patch("/sites/tolsta", json={"name": "Head / North"}).is_success
    assert (holdings(archive, "head / north"), adapted_sites(archive)) == (before, ["Head / North"])
    archive.change(site="stanton")
    assert sites(archive) == {"Stanton": [1, 2]}
    assert (holdings(archive, "Stanton"), adapted_sites(archive)) == (before, ["Stanton"])


def test_a_deployment_leaves_with_its_own_sample_and_the_site_keeps_the_rest(archive):
    review_at_random(archive)
    before = holdings(archive, "Tolsta")
    scene(archive.root / "other" / name(9), 3, seed=9)
    archive.run(archive.root / "other")
    archive.change(site="Hyskeir")
    assert sites(archive) == {"Tolsta": [2], "Hyskeir": [1]}
    assert (holdings(archive, "Hyskeir"), adapted_sites(archive)) == (before, ["Tolsta"])
    assert archive.detections(site="Tolsta") == []


def test_a_shared_sample_loses_the_frames_of_a_deployment_that_leaves(bench):
    def accuracy():
        (row,) = bench.get("/accuracy", site="Tolsta", class_="tonal")["items"]
        return row["validation"], row["drawn"], row["reviewed"], row["precision"] and row["precision"]["value"]

    scene(bench.folder / name(0), 6, ("tonal", 0, 3), seed=1)
    scene(bench.root / "other" / name(9), 12, ("tonal", 0, 9), seed=9)
    bench.run()
    bench.run(bench.root / "other")
    assert bench.http.post("/reviews/samples", json={"site": "Tolsta", "class": "tonal"}).is_success
    heard = {(name(0), 0)}
    for item in queue(bench, "random", limit=20):
        if (place := (item["file"], item["offset_s"])) != (name(9), 9):
            answer(bench, item, "yes" if place in heard else "no", queue="random")
    bench.change(2, site="Hyskeir")
    assert (accuracy(), queue(bench, "random")) == (("reviewed", 2, 2, 1), [])
    bench.change(2, site="Tolsta")
    (last,) = queue(bench, "random")
    answer(bench, last, "no", queue="random")
    assert accuracy()[:3] == ("failed", 6, 6)
    bench.change(2, site="Hyskeir")
    assert accuracy() == ("reviewed", 2, 2, 1)


def test_a_move_that_would_count_twice_or_lie_far_away_changes_nothing(archive):
    archive.change(latitude=58, longitude=-6)
    archive.run(shutil.copytree(archive.folder, archive.root / "copy"), site="Copy")
    archive.post(archive.folder / "inner", site="Inner")
    archive.post(archive.root / "far", site="Far", latitude=50, longitude=-6)
    for site, cause in (("Copy", "4 of its files are already"), ("Inner", "already covers"), ("Far", "890 km")):
        response = archive.http.patch("/deployments/1", json={"site": site, "skip_s": 3})
        assert (response.status_code, cause in response.text) == (409, True), response.text
    assert (sites(archive)["Tolsta"], archive.get("/deployments/1")["skip_s"]) == ([1], 0)


def positions(bench):
    return [(each["latitude"], each["longitude"]) for each in bench.items("/deployments")]


def test_positions_that_are_all_wrong_are_corrected_together(bench):
    for folder, longitude in (("a", 6.01), ("b", 6.02), ("c", 6.03)):
        bench.post(bench.root / folder, latitude=58.4, longitude=longitude)
    bench.post(bench.root / "d")
    assert "correct_site" in bench.http.patch("/deployments/2", json={"longitude": -6.02}).text
    bench.change(2, longitude=-6.02, correct_site=True)
    assert positions(bench) == [(58.4, -6.01), (58.4, -6.02), (58.4, -6.03), (None, None)]
    bench.change(1, latitude=48.4, correct_site=True)  # no sign explains this one
    assert positions(bench) == [(48.4, -6.01)] * 3 + [(None, None)]


def test_a_sheet_corrects_them_if_it_names_them_all(bench):
    def sheet(*folders):
        rows = [f"Tolsta,{bench.root / folder},58.4,-6" for folder in folders]
        return bench.http.post("/deployments/import", content="\n".join(["site,source,latitude,longitude", *rows]))

    for folder in "ab":
        bench.post(bench.root / folder, latitude=58.4, longitude=6)
    assert "km from" in sheet("a").text
    assert sheet("a", "b").is_success
    assert positions(bench) == [(58.4, -6)] * 2
