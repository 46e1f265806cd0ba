from urllib.parse import unquote

import pytest

from seasift.exports.catalogue import EXPORTS
from seasift.exports.file_names import file_name
from tests.support.planted import plant, recording


@pytest.mark.parametrize(
    ("export", "given", "expected"),
    [
        ("detections", {}, "all-sites_all-classes_all-dates_detections"),
        (
            "presence",
            {"site": "Tolsta", "class": "clicks,tonal", "start": "2024-03-01", "end": "2024-03-31", "bin": "day"},
            "Tolsta_toothed-whales_2024-03-01_to_2024-03-31_presence_day",
        ),
        ("recordings", {"site": ["A", "B"], "start": "2024-03-31", "end": "2024-03-31"}, "A-B_2024-03-31_recordings"),
        ("levels", {"site": list("ABCD"), "end": "2024-03-01T10:30:00Z"}, "4-sites_to_20240301T103000Z_levels_hour"),
        ("raven", {"site": "../..", "class": "vessel", "file": "x/a 1.wav"}, "vessels_all-dates_a-1_raven"),
    ],
)
def test_a_name_gives_the_sites_classes_and_period(export, given, expected):
    query = EXPORTS[export].query.model_validate(given | {"timezone": "Europe/Lisbon"})
    assert file_name(export, "csv", query) == f"{expected}.csv"


def test_the_longest_name_fits_a_disk():
    given = {"site": "海" * 200, "class": "海" * 200, "file": "海" * 200, "deployment": 2**31 - 1}
    given |= {"start": "2024-01-01T10:00:00Z", "end": "2024-02-01T10:00:00Z"}
    assert len(file_name("detections", "parquet", EXPORTS["detections"].query.model_validate(given)).encode()) <= 255


def test_any_site_name_travels_safely_in_the_header(bench):
    site = 'Île "海"; a/b\\%0d'
    plant(bench, {"2024-01-01 10:00": recording(60)}, site=site)
    header = bench.http.get("/exports/recordings.csv", params={"site": site}).headers["content-disposition"]
    _, plain, encoded = header.split("; ")
    assert plain == 'filename="Ile--a-b-0d_all-dates_recordings.csv"'
    assert unquote(encoded) == "filename*=UTF-8''Île-海-a-b-0d_all-dates_recordings.csv"
