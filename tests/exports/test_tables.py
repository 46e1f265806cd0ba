import io
import json

import pandas
import pyarrow.parquet
import pytest

from seasift.exports import tables
from seasift.exports.columns import flat
from seasift.queries.answers import ANSWERS
from tests.exports.bangs import run_bangs
from tests.support.planted import plant, recording
from tests.support.reviewing import answer, frame

SITE = '=São João, "north"'


@pytest.fixture
def site(bench, monkeypatch):
    monkeypatch.setattr(tables, "_ROWS_A_PAGE", 7)
    monkeypatch.setattr(tables, "_ROWS_A_PART", 1)
    monkeypatch.setattr(tables, "_ROWS_A_GROUP", 10)
    monkeypatch.setattr("seasift.queries.columns._ROWS_A_PART", 4)
    recordings = {"2024-01-01 10:00": recording(60, tonal=[(3, 30)], deaf=["vessel"]), "2024-01-01 12:00": None}
    recordings["2024-01-01 13:00"] = recording(60, tonal=[(0, 6)], clicks=[(3, 9)])
    plant(bench, recordings, site=SITE, skip_s=2, thresholds={"tonal": 0.5}, latitude=58, longitude=-6)
    answer(bench, frame(6), "yes")
    return bench


def download(bench, name, **parameters):
    response = bench.http.get(f"/exports/{name}", params=parameters)
    assert response.status_code == 200, response.text
    return io.BytesIO(response.content)


@pytest.mark.parametrize("name", ANSWERS)
def test_csv_and_parquet_hold_the_apis_rows_and_the_settings(site, name):
    items = pandas.DataFrame(map(flat, site.items(f"/{name}")))
    text, parquet = (
        pandas.read_csv(download(site, f"{name}.csv")),
        pyarrow.parquet.read_table(download(site, f"{name}.parquet")),
    )
    assert list(text.columns) == [*parquet.column_names, "about"]
    assert name == "accuracy" or list(items.columns) == parquet.column_names  # a null estimate still has its columns
    assert len(text) == len(parquet) == len(items) > 0
    for table in (text, parquet.to_pandas()):
        numbers = items.select_dtypes("number").drop(columns="channel", errors="ignore")  # text: it may be "mean"
        pandas.testing.assert_frame_equal(table[numbers.columns], numbers, check_dtype=False)
        if "start" in items:
            assert pandas.to_datetime(table["start"]).tolist() == pandas.to_datetime(items["start"]).tolist()
    assert (text["site"][0], parquet["site"][0].as_py()) == (f"'{SITE}", SITE)

    about = json.loads(text["about"][0])
    assert about == json.loads(parquet.schema.metadata[b"seasift"])
    (deployment,) = about["deployments"]
    assert (deployment["skip_s"], deployment["thresholds"]["tonal"], deployment["model"] in about["models"]) == (
        2,
        0.5,
        True,
    )
    assert "unvalidated" in " ".join(about["notes"])


def test_frames_are_timed_filtered_and_blank_where_there_was_no_effort(site):
    frames = pandas.read_csv(download(site, "frames.csv", end="2024-01-01T10:00:07Z"))
    assert frames[["start", "offset_s", "score_tonal", "detected"]].values.tolist() == [
        ["2024-01-01T10:00:03.000000Z", 3, 0.99999, "tonal"],
        ["2024-01-01T10:00:06.000000Z", 6, 0.99999, "tonal"],
    ]
    assert frames["score_vessel"].isna().all()


def test_an_empty_export_has_its_columns_and_a_bad_one_is_an_error(site):
    assert "offset_s" in pandas.read_csv(download(site, "detections.csv", **{"class": "vessel"}))
    assert "offset_s" in pandas.read_parquet(download(site, "detections.parquet", **{"class": "vessel"}))
    for query in ("site=Nowhere", "limit=5", "file=nothing.wav"):
        assert site.http.get(f"/exports/detections.csv?{query}").status_code == 422


def test_recordings_keep_the_classes_of_every_model(bench):
    plant(bench, {"2024-01-01 10:00": recording(60)})
    run_bangs(bench, "Stanton")
    table = pandas.read_csv(download(bench, "recordings.csv"))
    assert table[["tonal_effort_s", "bang_effort_s"]].fillna(-1).values.tolist() == [[60, -1], [-1, 6]]
