"""Nothing is registered twice."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event

from tests.support.scenes import scene


def test_the_same_request_many_times_at_once_makes_one_job(bench):
    with ThreadPoolExecutor(8) as pool:
        ids = set(pool.map(lambda _: bench.post()["id"], range(16)))
    assert len(ids) == len(bench.items("/jobs")) == len(bench.items("/deployments")) == 1


def test_site_and_source_are_matched_however_they_are_spelt(bench):
    (bench.root / "link").symlink_to(bench.folder)
    first = bench.post(site="São João")
    assert bench.post(f"{bench.folder}/../audio/", site=" SA\u0303O  JOÃO")["id"] == first["id"]
    assert bench.post(bench.root / "link", site="são joão")["site"] == "São João"


@pytest.mark.parametrize("other", ["audio/2019", "."])
def test_a_source_inside_or_around_another_of_the_site_is_refused(bench, other):
    bench.post()
    response = bench.http.post("/jobs", json={"site": "Tolsta", "source": str(bench.root / other)})
    assert response.status_code == 409
    assert "counted twice" in response.json()["detail"]
    bench.post(bench.root / "audio2")


def test_posting_again_keeps_the_settings_that_it_does_not_name(bench):
    bench.post(skip_s=5, latitude=58.39, longitude=-6.01, calibration={"full_scale_db": 176})
    bench.post(timezone="+01:00")
    stored = bench.get("/deployments/1")
    assert (stored["skip_s"], stored["timezone"], stored["full_scale_db"]) == (5, "UTC+01:00", 176)
    assert bench.items("/sites") == [{"name": "Tolsta", "latitude": 58.39, "longitude": -6.01, "deployments": [1]}]


def test_a_position_far_from_the_sites_other_one_is_refused(bench):
    bench.post(bench.root / "a", latitude=58.39, longitude=-6.01)
    bench.post(bench.root / "b", latitude=58.40, longitude=-6.02)
    response = bench.http.patch("/deployments/2", json={"longitude": 6.02})
    assert (response.status_code, "700 km" in response.json()["detail"]) == (409, True)


def test_a_sheet_registers_all_its_rows_or_none(bench):
    for name in ("a", "b"):
        scene(bench.folder / name / "x_20240101_000000.wav", 3)
    rows = ["Site;Source;Timezone", f"Tolsta;{bench.folder}/a;UTC", f"Stanton;{bench.folder}/b;+01:00"]
    faults = [f"Tolsta;{bench.folder};UTC", "Hyskeir;/elsewhere;UTC", f"tolsta;{bench.folder}/b/../a;UTC"]

    refused = bench.http.post("/deployments/import", content="\n".join(rows + faults))
    assert refused.status_code == 422
    assert [line[:6] for line in refused.json()["detail"].splitlines()[1:]] == ["Row 4:", "Row 5:", "Row 6:"]
    assert bench.items("/sites") == []

    assert bench.http.post("/deployments/import", content="\n".join(rows)).status_code == 202
    bench.work()
    assert [each["start"] for each in bench.items("/recordings")] == ["2023-12-31T23:00:00Z", "2024-01-01T00:00:00Z"]


def test_a_sheets_statements_do_not_grow_with_its_rows(bench, engine):
    def statements(site, n_rows):
        rows = [f"{site},{bench.folder}/{row},{58 + row / 1000},-6" for row in range(n_rows)]
        sent = []

        def note(*_):
            sent.append(1)

        event.listen(engine, "before_cursor_execute", note)
        response = bench.http.post("/deployments/import", content="\n".join(["site,source,lat,lon", *rows]))
        event.remove(engine, "before_cursor_execute", note)
        assert len(response.json()["items"]) == n_rows
        return len(sent)

    statements("First", 1)
    assert statements("Few", 3) == statements("Many", 300)
    assert statements("Few", 3) == statements("Many", 300)
