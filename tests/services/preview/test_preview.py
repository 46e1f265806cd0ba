import shutil
from datetime import UTC, datetime, timedelta

import pytest

from seasift.derive.coverage import AudioSpan, measure_coverage
from tests.support.audio_files import write
from tests.support.scenes import scene


def preview(bench, source=None, **fields):
    request = {"site": "Tolsta", "source": str(source or bench.folder), "timezone": "UTC"} | fields
    response = bench.http.post("/jobs/preview", json=request)
    assert response.status_code == 200, response.text
    return response.json()


def test_a_preview_shows_the_archive_and_stores_nothing(bench):
    for minute in (0, 1, 2, 3, 10, 11):
        scene(bench.folder / f"6716.24010100{minute:02}00.wav", 18)
    last = scene(bench.folder / "7000.240101001112.wav", 18, rate_hz=8000)
    write(bench.folder / "backup" / last.name, last.read_bytes())
    write(bench.folder / "6716.240101002000.wav", b"not audio")
    scene(bench.folder / "deck test.wav", 3)

    shown = preview(bench)
    assert shown["first"] == {"file": "6716.240101000000.wav", "start": "2024-01-01T00:00:00Z", "start_origin": "name"}
    assert (shown["last"]["file"], shown["files"]) == (last.name, 7)
    assert shown["hours"] == pytest.approx(120 / 3600)
    assert (shown["rates_hz"], shown["channels"]) == ({"48000": 6, "8000": 1}, {"1": 7})
    assert shown["duty_cycle"] == {"on_s": 18, "every_s": 60, "continuous": False}
    assert [(gap["start"], gap["duration_s"]) for gap in shown["gaps"]["first"]] == [("2024-01-01T00:03:18Z", 402)]
    assert [(each["later_file"], each["duration_s"]) for each in shown["overlaps"]["first"]] == [(last.name, 6)]
    assert [each["file"] for each in shown["duplicates"]["first"]] == [f"backup/{last.name}"]
    assert [each["file"] for each in shown["left_out"]["first"]] == ["6716.240101002000.wav", "deck test.wav"]
    assert shown["bytes_to_read"] == 6 * (44 + 18 * 96_000) + 44 + 18 * 16_000
    assert shown["time"]["expected_s"] > 0
    assert not shown["time"]["network_is_the_limit"]
    for hint in ("6716, 7000", "in-water", "calibration tones", "no effort for clicks"):
        assert hint in " ".join(shown["warnings"])
    assert bench.items("/deployments") == bench.items("/models") == []


def test_a_preview_follows_the_in_water_period_and_says_when_nothing_would_count(bench):
    for minute in range(3):
        scene(bench.folder / f"a_20240101_00{minute:02}00.wav", 6, seed=minute)
    period = {"in_water_start": "2024-01-01T00:01:03Z", "in_water_end": "2024-02-01T00:00:00Z"}
    shown = preview(bench, **period)
    assert (shown["files_out_of_water"], shown["nothing_to_count"]) == (1, None)
    for mistake, cause in [
        ({"in_water_start": "2025-01-01T00:00:00Z"}, "No file lies in the in-water period"),
        ({"in_water_end": "2024-01-01T00:00:00Z"}, "No file lies in the in-water period"),
        ({"timezone": None}, "No file can be analysed"),
        ({"channel": 2}, "No file has a channel 2"),
    ]:
        assert cause in preview(bench, **mistake)["nothing_to_count"]
    bench.run(**period)
    assert shown["hours_in_water"] * 3600 == pytest.approx(bench.effort_s()) == 9


def test_a_preview_refuses_what_starting_refuses(bench):
    inner = scene(bench.folder / "inner" / "a_20240101_000000.wav", 3).parent
    other = scene(bench.root / "other" / "a_20240201_000000.wav", 3, seed=1).parent
    bench.post(latitude=58, longitude=-6)
    for source, fields in [(inner, {}), (other, {"latitude": 58, "longitude": 6}), (other, {"thresholds": {"x": 0.5}})]:
        body = {"site": "tolsta", "source": str(source), "timezone": "UTC"} | fields
        previewed, started = (bench.http.post(path, json=body) for path in ("/jobs/preview", "/jobs"))
        assert previewed.is_client_error and (previewed.status_code, previewed.text) == (
            started.status_code,
            started.text,
        )
    assert preview(bench, latitude=58, longitude=6)["files"] == 1  # its own position is no obstacle


def test_a_preview_of_a_known_deployment_counts_only_what_is_new(bench):
    scene(bench.folder / "6716.240101000000.wav", 3)
    bench.run(skip_s=1, in_water_start="2024-01-01T00:00:00Z", in_water_end="2025-01-01T00:00:00Z")
    new = scene(bench.folder / "6716.240101000003.wav", 3)
    shown = preview(bench)
    assert (shown["already_analysed"], shown["bytes_to_read"], shown["warnings"]) == (1, new.stat().st_size, [])
    assert shown["duty_cycle"]["continuous"]


def test_a_slow_link_is_named_as_the_limit(bench, s3):
    bucket, path = s3.make_bucket(), scene(bench.folder / "a_20240101_000000.wav", 9)
    s3.upload_folder(bench.folder, bucket, "a/")
    bench.serve(roots=[f"s3://{bucket}"], link_mbit_s=0.01)
    time = preview(bench, f"s3://{bucket}/a")["time"]
    assert time["network_is_the_limit"]
    assert time["expected_s"] == pytest.approx(path.stat().st_size * 8 / 10_000)


def test_a_file_inside_a_longer_one_adds_no_time_and_opens_no_gap():
    def stretch(start_s, duration_s):
        return AudioSpan(datetime(2024, 1, 1, tzinfo=UTC) + timedelta(seconds=start_s), duration_s, "")

    coverage = measure_coverage([stretch(0, 300), stretch(10, 20), stretch(300, 300.017), stretch(600, 300)])
    assert coverage.covered_s == pytest.approx(900)
    assert (coverage.gaps, [each.duration_s for each in coverage.overlaps]) == ([], [20])
    uneven = measure_coverage([stretch(0, 90), stretch(90, 150), stretch(240, 60), stretch(300, 60)])
    assert uneven.duty_cycle and uneven.duty_cycle.continuous


def test_a_preview_says_what_the_run_does_with_files_that_another_deployment_has(bench):
    def repeats(source, **fields):
        shown = preview(bench, source, **fields)
        return shown["nothing_to_count"], [each.split(" (")[0] for each in shown["warnings"] if "both sites" in each]

    for hour in (0, 1):
        scene(bench.folder / f"a_20240101_0{hour}0000.wav", 3, rate_hz=8000, seed=hour)
    copy = shutil.copytree(bench.folder, bench.root / "audio 2")
    bench.post(in_water_end="2024-01-01T00:30:00Z")
    for source in (bench.folder, bench.root):
        assert repeats(source, site="Rona") == (None, ["This folder overlaps that of deployment 1 of Tolsta"])
    bench.work(1)
    assert repeats(copy, site="Rona") == (None, ["2 of these files are already in deployment 1 of Tolsta"])
    assert repeats(bench.folder) == repeats(copy, in_water_start="2024-01-01T00:30:00Z") == (None, [])
    refusal, _ = repeats(copy)
    page = bench.http.post("/app/parts/preview", json={"site": "Tolsta", "source": str(copy), "timezone": "UTC"}).text
    assert "counted twice" in page and "Start the analysis" not in page and "PATCH" not in page
    assert refusal == bench.run(copy)["problem"]


def test_another_sites_deployment_that_failed_with_no_files_overlaps_nothing(bench):
    scene(bench.folder / "a_20240101_000000.wav", 3, rate_hz=8000)
    (bench.folder / "mistyped").mkdir()
    assert bench.run(bench.folder / "mistyped")["state"] == "failed"
    assert not [each for each in preview(bench, bench.folder, site="Rona")["warnings"] if "both sites" in each]
