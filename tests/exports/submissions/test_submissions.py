"""What both submissions claim of each bin, and what they refuse."""

import io
import zipfile

import pytest
from sqlalchemy import select, update

from seasift.store.tables import Analysis, Deployment, Recording
from tests.support.planted import plant, recording, write_empty_files
from tests.support.reviewing import answer, frame
from tests.support.submitting import DESCRIBED, refusal, submitted

WHISTLES = {"tonal": [(0, 30)]}
HOURLY = DESCRIBED | {"recording_duration_s": 1200, "recording_interval_s": 3600}


def by_hour(*recordings, first=0):
    return {f"2024-01-01 {hour:02}:00": each for hour, each in enumerate(recordings, first) if each != "no file"}


def results(bench, **options):
    columns = ("deployment_code", "detection_result_code", "detection_effort_secs")
    rows = submitted(bench, "pars", **{"bin": "hour"} | options)["detectiondata.csv"]
    return [tuple(row[column] for column in columns)[1:] for row in rows]


def occurrences(bench, **options):
    rows = submitted(bench, "darwin-core", **{"bin": "hour"} | options)["occurrence.csv"]
    return [(row["occurrenceStatus"], row["identificationVerificationStatus"]) for row in rows]


def test_only_a_review_is_detected_and_only_good_effort_is_absence(bench):
    quiet, masked, brief, deaf = recording(), recording(noise_db=-70), recording(300), recording(deaf=["tonal"])
    hours = [recording(**WHISTLES), recording(**WHISTLES), quiet, "no file", None, deaf, masked, brief]
    plant(bench, by_hour(*hours, recording(300, **WHISTLES), recording(noise_db=-70, **WHISTLES), quiet), **HOURLY)
    for offset_s in (0, 3, 12):
        answer(bench, frame(offset_s), "yes")
    assert results(bench) == [
        ("DETECTED", "1200"),
        ("POSSIBLY_DETECTED", "1200"),
        ("NOT_DETECTED", "1200"),
        *[("NOT_AVAILABLE", effort_s) for effort_s in ("0", "0", "0", "1200", "300")],
        ("POSSIBLY_DETECTED", "300"),
        ("POSSIBLY_DETECTED", "1200"),
        ("NOT_DETECTED", "1200"),
    ]
    rows = submitted(bench, "pars", bin="hour")["detectiondata.csv"]
    assert [row["detection_n_validated"] for row in rows[:3]] == ["2", "0", ""]
    predicted, absent = ("present", "PredictedByMachine"), ("absent", "PredictedByMachine")
    assert occurrences(bench) == [("present", "ValidatedByHuman"), predicted, absent, predicted, predicted, absent]
    assert b"leave without a result: 2." in submitted(bench, "darwin-core", bin="hour")["eml.xml"]
    assert results(bench, min_effort=0.25)[7] == ("NOT_DETECTED", "300")
    assert results(bench, bin="day") == [("DETECTED", "7800")]
    bench.change(unusable=[{"start": "2024-01-01T02:00:00Z", "end": "2024-01-01T03:00:00Z", "reason": "Divers"}])
    assert results(bench)[2] == ("NOT_AVAILABLE", "0")


def test_a_part_of_a_day_shows_no_absence_and_a_long_gap_has_its_rows(bench):
    plant(bench, by_hour(*[recording()] * 12, first=12) | {"2024-03-01 00:00": recording()}, **DESCRIBED)
    expected = [("NOT_DETECTED", "14400"), *[("NOT_AVAILABLE", "0")] * 59, ("NOT_AVAILABLE", "1200")]
    assert results(bench, bin="day") == expected
    assert results(bench, bin="day", end="2024-01-01T18:00:00Z") == [("NOT_AVAILABLE", "7200")]
    assert [row[1] for row in results(bench, bin="day", timezone="+03:00")[:2]] == ["10800", "3600"]


@pytest.mark.slow
def test_a_class_that_failed_validation_gives_only_what_was_confirmed(bench):
    plant(bench, by_hour(*[recording(tonal=[(0, 90)])] * 2, recording(), recording()), **DESCRIBED)
    answer(bench, frame(600, recording=4), "yes")
    bench.http.post("/reviews/samples", json={"site": "Tolsta", "class": "tonal"})
    asked = {"site": "Tolsta", "class": "tonal"}
    for item in bench.get("/reviews/queue", **asked, queue="random", limit=30)["items"]:
        answer(bench, item, "no", queue="random")
    rows = bench.items("/presence", **asked)
    assert (rows[0]["validation"], rows[0]["status"]) == ("failed", "detected")
    assert [result for result, _ in results(bench)] == [*["NOT_AVAILABLE"] * 3, "DETECTED"]


def test_time_that_two_deployments_cover_is_reported_once_and_keeps_its_detections(bench):
    quiet, heard = recording(), recording(**WHISTLES)
    plant(bench, by_hour(quiet, heard, quiet, quiet), **HOURLY)
    plant(bench, by_hour(heard, heard, quiet, quiet, first=1), "second", **HOURLY | {"deployment_code": "B"})
    rows = submitted(bench, "pars", bin="hour")["detectiondata.csv"]
    kept = [
        (row["deployment_code"], row["detection_result_code"]) for row in rows if row["detection_effort_secs"] != "0"
    ]
    assert kept == [
        ("TOLSTA_01", "NOT_DETECTED"),
        ("TOLSTA_01", "POSSIBLY_DETECTED"),
        ("B", "POSSIBLY_DETECTED"),
        ("TOLSTA_01", "NOT_DETECTED"),
        ("B", "NOT_DETECTED"),
    ]
    assert [status for status, _ in occurrences(bench)] == ["absent", "present", "present", "absent", "absent"]


def test_deployments_that_share_a_day_but_no_time_both_have_it(bench):
    plant(bench, by_hour(recording(**WHISTLES)), **DESCRIBED)
    plant(bench, by_hour(recording(**WHISTLES), first=5), "second", **DESCRIBED | {"deployment_code": "B"})
    assert results(bench, bin="day") == [("POSSIBLY_DETECTED", "1200")] * 2


def test_classes_with_one_taxon_are_one_occurrence_and_absence_takes_both(bench):
    plant(bench, by_hour(recording(clicks=[(0, 30)]), recording(), recording(deaf=["clicks"])), **DESCRIBED)
    both = occurrences(bench, taxon="tonal=Delphinidae,clicks=Delphinidae")
    assert [status for status, _ in both] == ["present", "absent", "absent"]
    last_hour = {"taxon": "tonal=Delphinidae,clicks=Odontoceti", "start": "2024-01-01T02:00:00Z"}
    assert "leave out clicks, for which none" in refusal(bench, "darwin-core", **last_hour)
    apart = occurrences(bench, taxon=["tonal=Delphinidae Gray, 1821", "clicks=Physeter macrocephalus"])
    assert [status for status, _ in apart] == ["absent", "present", "absent", "absent", "absent"]


def test_all_that_is_missing_is_named_at_once_and_then_nothing_is(bench):
    plant(bench, by_hour(recording(), recording()), project="Minch")
    plant(bench, by_hour(recording(), first=5), "second", site="Sado", **DESCRIBED | {"platform": "glider"})
    write_empty_files(bench.root / "third", by_hour(recording()))
    bench.post(bench.root / "third", site="Sado", **DESCRIBED)
    message = refusal(bench, "pars", sound_source="clicks=SPWH,minke=MIWH", call_type="", detector="")
    for part in (
        "Sound source (--sound-source): there is no class minke",
        "Call type (--call-type): give NOAA's code for clicks",
        "Detector (--detector)",
        "Deployment 1 (Tolsta): set deployment code, latitude, longitude, water depth (water_depth_m), recorder depth",
        "platform, funding, organisation code, contact, contact's email (contact_email).",
        "set recorder serial, since the files state none",
        "since the files show no regular duty cycle",
        "Deployment 2 (Sado): set platform, since",
        "Deployment 2 (Sado): set deployment code, since deployment 3 has the same one",
        "Deployment 3 (Sado): let job 3 finish",
        "`seasift deployments change ID --deployment-code VALUE`",
    ):
        assert part in message
    message = refusal(bench, "darwin-core", taxon="tonal=dolphins,vessel=Navis", taxon_id="tonal=x", site="Tolsta")
    for part in ("'dolphins' is not a scientific name", "a vessel is none", "'x' is not a number", "licence"):
        assert part in message
    assert bench.http.delete("/deployments/3").is_success
    bench.change(**HOURLY | {"deployment_code": "T", "licence": "CC0"})
    assert len(submitted(bench, "pars", site="Tolsta")["metadata.csv"]) == 1
    assert "these deployments have CC-BY and CC0" in refusal(bench, "darwin-core")
    assert "nothing to submit" in refusal(bench, "pars", start="2025-01-01")


def test_what_varies_in_the_files_or_contradicts_them_is_never_guessed(bench):
    plant(bench, by_hour(*[recording()] * 3), **HOURLY | {"recording_interval_s": 1800})
    with bench.database.begin() as session:
        session.execute(update(Recording).values(serial="77"))
        session.execute(update(Recording).filter_by(id=3).values(encoding="PCM_24"))
    message = refusal(bench, "pars")
    for part in ("16 in 2 files, 24 in 1 file", "the files state 77", "the files show 1200 s in every 3600 s"):
        assert part in message
    bench.change(recording_interval_s=None, recorder_serial=None)
    facts = submitted(bench, "darwin-core", min_effort=0)["extendedmeasurementorfact.csv"]
    facts = {row["measurementType"]: row["measurementValue"] for row in facts}
    assert (facts["Recorder serial number"], facts["Sample rate"], facts.get("Bit depth")) == ("77", "48000", None)


def test_a_description_changes_at_once_and_derives_nothing_again(bench):
    plant(bench, by_hour(recording(**WHISTLES)), **DESCRIBED)

    def revisions():
        with bench.database() as session:
            return session.scalar(select(Deployment.revision)), session.scalar(select(Analysis.derived_revision))

    before = revisions()
    assert bench.http.patch("/deployments/1", json={"water_depth_m": 110, "licence": None}).status_code == 202
    assert submitted(bench, "pars")["metadata.csv"][0]["deployment_water_depth_m"] == "110"
    bench.work()
    shown = bench.get("/deployments/1")
    assert (shown["water_depth_m"], shown["licence"], shown["project"], revisions()) == (110, None, "Minch", before)
    about = zipfile.ZipFile(io.BytesIO(bench.http.get("/exports/raven.zip").content)).read("about.json")
    assert b"Tolsta" in about
    assert b"example.org" not in about
    assert bench.http.patch("/deployments/1", json={"recorder_depth_m": 111}).status_code == 422
