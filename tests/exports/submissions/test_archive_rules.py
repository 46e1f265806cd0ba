"""The files keep each archive's rules. Its own lists are read from beside the checkout, where they are present."""

import json
import re
from xml.etree import ElementTree

import pytest

from seasift.exports.submissions import pars
from tests.support.planted import plant, recording
from tests.support.reference import SHARED
from tests.support.reviewing import answer, frame
from tests.support.submitting import DESCRIBED, submitted

FORMATS = SHARED / "formats"
needs_rules = pytest.mark.skipif(not FORMATS.is_dir(), reason="../shared/formats is absent")
HOURS = {
    "2024-01-01 00:00": recording(tonal=[(30, 30)], vessel=[(0, 600)]),
    "2024-01-01 01:00": recording(clicks=[(0, 30)]),
    "2024-01-01 02:00": recording(),
    "2024-01-01 03:00": recording(deaf=["tonal", "clicks"]),
}
TRICKY = '=HYPERLINK("x"), <b> & São'
DOLPHINS = {"sound_source": "tonal=undo,clicks=UNDO", "call_type": "", "bin": "hour"}
TAXA = {"taxon": "tonal=Delphinidae,clicks=Odontoceti", "taxon_id": "tonal=136980", "bin": "hour"}


@pytest.fixture
def site(bench):
    plant(bench, HOURS, **DESCRIBED | {"project": TRICKY, "in_water_start": "2024-01-01T00:00:09.5Z"})
    answer(bench, frame(30), "yes")
    return bench


def quoted(text):
    return re.findall(r"`(\w+)`", text)


def test_pars_files(site):
    files = submitted(site, "pars", **DOLPHINS)
    assert list(files) == ["metadata.csv", "detectiondata.csv"]
    assert list(files["metadata.csv"][0].values()) == [
        *("NEFSC", "TOLSTA_01", f"'{TRICKY}", "Tolsta", "2024-01-01T00:00:09Z", "2024-01-01T03:20:00Z"),
        *("58.392", "-6.009", "BOTTOM_MOUNTED_MOORING", "102", "97.5", "8541", "SOUNDTRAP", "1200", "3600", "48"),
        *("16", "1", "UTC", "Data desk <data@example.org>", "Grant 7"),
    ]
    rows = files["detectiondata.csv"]
    assert [row["detection_call_type_code"] for row in rows] == ["OD_WHIS", "OD_CLICK_MIX"] * 4
    assert len({tuple(value for key, value in row.items() if key.startswith("analysis")) for row in rows}) == 1
    for row in rows:
        bounds = ("analysis_start", "detection_start", "detection_end", "analysis_end")
        times = [row[f"{bound}_datetime"] for bound in bounds]
        assert times == sorted(times)
        assert all(re.fullmatch(r"[\d-]{10}T[\d:]{8}Z", time) for time in times)
        assert (row["analysis_sample_rate_khz"], row["analysis_max_frequency_khz"]) == ("48", "24")


@needs_rules
def test_pars_has_the_required_columns_and_only_listed_codes(site):
    files = submitted(site, "pars", **DOLPHINS)
    text = (FORMATS / "README.md").read_text()
    for name, rows in files.items():
        lines = re.search(rf"`{name}`, one row.*\n((?:- .*\n)+)", text)[1].splitlines()
        required = quoted("".join(line for line in lines if line.startswith("- `")))
        if_detected = quoted("".join(line.partition(":")[2] for line in lines if line.startswith("- For")))
        assert len(required) > 15
        for row in rows:
            assert set(row) == {*required, *if_detected}
            is_detected = row.get("detection_result_code") in {"DETECTED", "POSSIBLY_DETECTED"}
            assert all(row[column] for column in required + if_detected * is_detected)
            assert not {"NA", "N/A", "NULL", "-"} & set(row.values())
    codes = json.loads((FORMATS / "files/pars/reference_codes_makara.json").read_text())["tables"]
    assert {*pars.DEVICES, pars.ANY_DEVICE} <= set(codes["device_types"])
    assert set(pars.PLATFORMS) <= set(codes["platform_types"])
    rows = files["detectiondata.csv"]
    assert {row["detection_result_code"] for row in rows} == set(codes["detection_result_types"])
    for row in rows:
        pair = f"{row['detection_call_type_code']}:{row['detection_sound_source_code']}"
        assert pair in codes["call_types_sound_sources"]
        assert row["analysis_processing_code"] in codes["analysis_processing_types"]
        assert row["analysis_organization_code"] in codes["organizations"]


def test_a_darwin_core_archive_hangs_together(site):
    files = submitted(site, "darwin-core", **TAXA)
    for table in ElementTree.fromstring(files["meta.xml"]):
        columns = list(files[table.findtext("{*}files/{*}location")][0])
        terms = {int(each.get("index")): each.get("term").rpartition("/")[2] for each in table.findall("{*}field")}
        assert {0: "eventID"} | terms == dict(enumerate(columns))
    (parent, *events), occurrences = files["event.csv"], files["occurrence.csv"]
    assert [event["parentEventID"] for event in events] == [parent["eventID"]] * 3
    assert events[1]["eventDate"] == "2024-01-01T01:00:00Z/2024-01-01T02:00:00Z"
    event_of = {row["occurrenceID"]: row["eventID"] for row in occurrences}
    assert len(event_of) == 6
    assert set(event_of.values()) == {event["eventID"] for event in events}
    assert occurrences[0]["scientificNameID"] == "urn:lsid:marinespecies.org:taxname:136980"
    facts = files["extendedmeasurementorfact.csv"]
    assert all(event_of[row["occurrenceID"]] == row["eventID"] for row in facts if row["occurrenceID"])
    assert [row["measurementValue"] for row in facts if row["occurrenceID"] == occurrences[0]["occurrenceID"]] == [
        "1188",
        "3",
    ]
    vessels = [row["measurementValue"] for row in facts if row["measurementType"] == "Vessel sound"]
    assert vessels == ["detected", "not detected", "not detected"]
    eml = ElementTree.fromstring(files["eml.xml"])
    assert eml.findtext("dataset/title").endswith(TRICKY)
    assert eml.findtext("dataset/contact/electronicMailAddress") == "data@example.org"
    assert eml.find("dataset/intellectualRights/para/ulink").get("url") == parent["license"]
    assert "Delphinidae, Odontoceti" in eml.findtext("dataset/abstract/para")
    assert eml.findtext("additionalMetadata/metadata/gbif/citation").startswith("A laboratory (20")


@needs_rules
def test_darwin_core_has_the_terms_that_obis_requires(site):
    files, text = submitted(site, "darwin-core", **TAXA), (FORMATS / "darwin-core.md").read_text()
    tables = {"Event": "event.csv", "Occurrence": "occurrence.csv", "eMoF": "extendedmeasurementorfact.csv"}
    for title, name in tables.items():
        always, _, sometimes = re.search(rf"^\| {title}[^|]*\|([^|]*)", text, re.MULTILINE)[1].partition(";")
        assert quoted(always)
        for row in files[name]:
            assert all(row[term] for term in quoted(always))
            assert set(quoted(sometimes)) <= set(row)
    for term in ("basisOfRecord", "occurrenceStatus", "identificationVerificationStatus"):
        allowed = quoted(re.search(rf"^[|-] `{term}`(.*)", text, re.MULTILINE)[1])
        assert {row[term] for row in files["occurrence.csv"]} == set(allowed)


def test_identifiers_outlast_reviews_corrections_a_new_name_and_new_row_numbers(bench):
    def identifiers():
        files = submitted(bench, "darwin-core", **TAXA)
        return [row["eventID"] for row in files["event.csv"]] + [row["occurrenceID"] for row in files["occurrence.csv"]]

    plant(bench, HOURS, **DESCRIBED)
    first = identifiers()
    assert len(set(first)) == 10
    assert first[0] == "urn:uuid:d3eeaee9-1a6a-5fdb-b808-b83cf4d70938"  # as published by earlier versions
    answer(bench, frame(30), "yes")
    bench.change(clock_offset_s=-20, project="Another", thresholds={"tonal": 0.5})
    assert identifiers() == first
    assert bench.http.delete("/deployments/1", params={"delete_reviews": True}).is_success
    plant(bench, HOURS, "moved", site="North Minch", **DESCRIBED)
    assert identifiers() == first
    bench.change(2, deployment_code="TOLSTA_02")
    assert not set(identifiers()) & set(first)
