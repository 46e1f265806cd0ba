"""The tiles and the hour panel, read as a person reads them."""

from tests.exports.report.test_report import words
from tests.support.planted import plant, recording
from tests.support.reviewing import answer, frame


def part(bench, name, /, **parameters):
    response = bench.http.get(f"/app/parts/{name}", params={"site": "Tolsta"} | parameters)
    assert response.status_code == 200, response.text
    return words(response.text)


def test_each_kind_of_hour_explains_its_verdict(bench):
    hours = {
        "2024-01-01 00:00": recording(tonal=[(0, 3)]),
        "2024-01-01 01:00": recording(tonal=[(0, 3), (300, 3)], clicks=[(600, 3)]),
        "2024-01-01 02:00": recording(clicks=[(0, 45)]),
        "2024-01-01 03:00": recording(noise_db=-85),
        "2024-01-02 04:00": recording(3, tonal=[(0, 3)]),
    }
    plant(bench, hours)
    answer(bench, frame(0), "yes")
    for hour, *expected in [
        (0, "Detected, confirmed. 3 s passed the threshold in 20 min of listening. A reviewer heard"),
        (1, "Not detected. 9 s passed", "The best minute of any one class earns 12 points, and the rule needs 30."),
        (2, "Detected, unreviewed. 45 s passed", "earns 180 points"),
        (3, "Not detected, masked. Nothing passed", "dB louder than in the quiet hours. Detectability was 0."),
        (4, "No effort."),
    ]:
        shown = part(bench, "hour", day="2024-01-01", hour=hour)
        assert all(each in shown for each in expected), shown
    assert "Too short to judge. 3 s passed the threshold in 3 s of listening. That shows neither" in part(
        bench, "hour", day="2024-01-02", hour=4
    )
    tiles = part(bench, "presence")
    assert "in 5 hours Positive hours 50.0% 2 of 4 Confirmed 1 of 2" in tiles
    assert "6 of 81 Hours with any detection (DPH) 80.0% 4 of 5 Detectability 0.8" in tiles
    assert "3 s in 1 hour Positive hours too short to judge" in part(bench, "presence", **{"from": "2024-01-02"})
    assert "Nothing was listened to here" in part(bench, "presence", **{"from": "2024-02-01"})
