"""Copying, moving or deleting a whole source counts nothing twice, and loses no review unasked."""

import shutil

import pytest

from seasift.services.jobs import scan
from tests.support.audio_files import write
from tests.support.housekeeping import assert_like_a_fresh_run, compress, name, reviews
from tests.support.scenes import scene

pytestmark = pytest.mark.slow


def test_files_that_move_to_another_deployment_of_the_site_hand_their_reviews_over(archive):
    before, other = reviews(archive), archive.root / "other"
    other.mkdir()
    for hour in (0, 1):
        (archive.folder / name(hour)).rename(other / name(hour))
    assert "--forget-missing" in archive.run(other)["problem"]
    archive.run()
    archive.change(forget_missing=True)
    archive.run(other)
    assert (reviews(archive), len(archive.detections())) == (before, 1)


def test_whatever_would_delete_reviews_says_how_many_and_must_be_asked(archive):
    (archive.folder / name(0)).unlink()
    archive.run()
    refusals = [
        archive.http.patch("/deployments/1", json={"forget_missing": True}),
        archive.http.delete("/deployments/1"),
    ]
    assert [each.status_code for each in refusals] == [409, 409]
    assert "delete 1 review," in refusals[0].json()["detail"] and "delete 4 reviews" in refusals[1].json()["detail"]
    assert len(reviews(archive)) == 4
    archive.change(forget_missing=True, delete_reviews=True)
    assert len(reviews(archive)) == 3
    assert archive.http.delete("/deployments/1", params={"delete_reviews": True}).status_code == 204


def test_a_move_to_part_of_a_copy_is_refused_until_that_is_accepted(archive):
    part = write(archive.root / "part" / name(0), (archive.folder / name(0)).read_bytes()).parent
    response = archive.http.patch("/deployments/1", json={"source": str(part)})
    assert response.status_code == 409 and "only 1 of this deployment's 4 files" in response.json()["detail"]
    archive.change(source=str(part), accept_missing=True)
    assert (archive.effort_s(), len(reviews(archive))) == (36, 4)


def test_a_move_to_a_copy_with_a_cut_flac_is_refused(archive):
    for hour in range(4):
        content = compress(archive.folder / name(hour)).read_bytes()
        write(archive.root / "new" / name(hour, "flac"), content[: len(content) // 2] if hour == 2 else content)
    response = archive.http.patch("/deployments/1", json={"source": str(archive.root / "new")})
    assert response.status_code == 409 and name(2) in response.json()["detail"]


def test_a_move_may_compress_and_rename_on_the_way(archive):
    for hour in range(4):
        write(archive.root / "new" / name(hour + 1, "flac"), compress(archive.folder / name(hour)).read_bytes())
    assert archive.change(source=str(archive.root / "new")) == 1
    assert len(reviews(archive)) == 4
    assert_like_a_fresh_run(archive, archive.root / "new")


@pytest.mark.parametrize(("copied", "compressed"), [(4, False), (4, True), (2, False)])
def test_a_second_deployment_with_copies_of_the_files_is_refused(archive, copied, compressed):
    for hour in range(4):
        file = archive.folder / name(hour)
        if hour < copied:
            file = compress(file).rename(archive.root / name(hour, "flac")) if compressed else file
            write(archive.root / "other" / file.name, file.read_bytes())
        scene(archive.root / "other" / name(10 + hour), 3, seed=10 + hour)
    assert f"{copied} of these files are already in deployment 1" in archive.run(archive.root / "other")["problem"]
    assert len(archive.detections()) == 1


def test_copies_may_be_shared_by_stays_that_do_not_overlap(archive):
    archive.change(in_water_end="2024-01-01T02:00:00Z")
    other = shutil.copytree(archive.folder, archive.root / "other")
    assert archive.run(other, in_water_start="2024-01-01T02:00:00Z")["state"] == "done"


def test_of_two_copies_in_one_sheet_only_one_counts_whichever_is_listed_first(bench, monkeypatch):
    for hour in range(3):
        scene(bench.folder / name(hour), 9, ("tonal", 3, 3), seed=hour)
    other = shutil.copytree(bench.folder, bench.root / "other")
    sheet = f"site,source,timezone\nTolsta,{bench.folder},UTC\nTolsta,{other},UTC\n"
    assert bench.http.post("/deployments/import", content=sheet).is_success
    relist = scan.relist

    def overtaken(*given):
        monkeypatch.setattr(scan, "relist", relist)
        bench.work()  # the second row, from its listing to its last file
        return relist(*given)

    monkeypatch.setattr(scan, "relist", overtaken)
    bench.work()
    assert [job["state"] for job in bench.items("/jobs")] == ["failed", "done"]
    assert len(bench.detections()) == 3
