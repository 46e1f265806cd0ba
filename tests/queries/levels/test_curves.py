import json

import numpy as np
import pytest

from tests.support.audio_files import encoded, write
from tests.support.planted import plant, recording


def curve(*points):
    return {"curve": [{"frequency_hz": hz, "full_scale_db": db} for hz, db in points]}


def test_an_uploaded_curve_gives_the_check_value_and_can_be_changed_and_cleared(bench):
    times_s = np.arange(6 * 48_000) / 48_000
    tones = sum(0.1 * np.sin(2 * np.pi * hz * times_s) for hz in (20, 1000, 10_000))
    write(bench.folder / "a_20240101_000000.wav", encoded(tones, 48_000, "WAV"))
    bench.run()

    def upload(text, **converter):
        response = bench.http.put("/deployments/1/calibration", content=text, params=converter)
        bench.work()
        return response

    assert upload("Frequency (kHz),full_scale_db\n0.1,172\n1,176\n19,158").json()["full_scale_db"] == 176
    (row,) = bench.items("/levels")
    assert (row["unit"], row["bands"]["1000"], row["bands"]["10000"]) == ("dB re 1 uPa", 152.99, 143.99)
    assert [name for name, level in row["bands"].items() if level is not None][::22] == ["100", "16000"]
    # The tone at 20 Hz lies outside the curve, and adds nothing.
    assert (row["low_hz"], row["high_hz"], row["broadband_db"]) == (89.1, 17782.8, 153.5)
    assert bench.items("/levels", low_hz=20)[0]["broadband_db"] is None
    assert "from 100 to 19,000 Hz" in bench.get("/levels")["notes"][0]
    (hour,) = bench.items("/hourly")
    assert (hour["level_db_re_1upa"], hour["level_63hz_db_re_1upa"], hour["level_63hz_dbfs"]) == (153.5, None, None)

    hydrophone = "frequency_hz,sensitivity_db\n10,-182\n24000,-182"
    assert "needs peak_to_peak_volts" in upload(hydrophone).json()["detail"]
    upload(hydrophone, peak_to_peak_volts=2, gain_db=6)
    assert bench.items("/levels")[0]["bands"]["1000"] == 152.99
    bench.change(calibration=None)
    assert bench.items("/levels")[0]["bands"]["1000"] == -23.01


def test_a_band_is_pooled_only_from_the_deployments_that_are_calibrated_there(bench):
    plant(bench, {"2024-01-01 10:00": recording(60)}, "a", calibration={"full_scale_db": 170})
    plant(bench, {"2024-01-01 10:01": recording(60)}, "b", calibration=curve((100, 180), (1000, 180)))
    (row,) = bench.items("/levels")
    assert (row["bands"]["63"], row["bands"]["125"]) == (110, 117.4)
    assert (row["low_hz"], row["high_hz"], row["broadband_db"]) == (89.1, 1122, 127.82)


def test_floors_follow_the_curve_in_their_own_bands_or_stay_in_dbfs(bench):
    plant(bench, {"2024-01-01 10:00": recording()})

    def floors():
        (row,) = bench.items("/presence", **{"class": "tonal,clicks"})
        return row["floor_unit"], row["tonal_floor_db"], row["clicks_floor_db"]

    _, tonal_dbfs, clicks_dbfs = floors()
    bench.change(calibration=curve((0, 160), (20_000, 180)))
    assert floors() == ("dB re 1 uPa", pytest.approx(tonal_dbfs + 170.5), pytest.approx(clicks_dbfs + 173))
    bench.change(calibration=curve((10, 160), (8000, 180)))
    assert floors() == ("dBFS", tonal_dbfs, clicks_dbfs)
    assert "does not cover 7,000 to 16,000 Hz" in " ".join(bench.get("/presence")["notes"])


def test_a_long_curve_leaves_room_in_an_export_for_the_other_settings(bench):
    plant(bench, {"2024-01-01 10:00": recording(60)}, calibration=curve(*((hz, 170) for hz in range(1000))))
    text = bench.http.get("/exports/levels.csv").text
    about = json.loads(text[text.index('"{') + 1 : text.rindex('}"') + 1].replace('""', '"'))
    assert about["deployments"][0]["calibration"]["curve"]["n_points"] == 1000
