"""A sheet of deployments gives the requests that were meant, or every fault by row."""

import csv
import io
from datetime import datetime

import openpyxl
import pytest

from seasift.core.errors import InvalidInputError
from seasift.inputs.deployment_sheet.reading import read_sheet
from seasift.schemas.deployments import JobRequest

TOLSTA = {"site": "Tolsta", "source": "s3://compass/tolsta/"}


def one(columns):
    buffer = io.StringIO()
    csv.writer(buffer).writerows(zip(*(TOLSTA | columns).items(), strict=True))
    ((_, request),) = read_sheet(buffer.getvalue().encode())
    return request


def test_a_sheet_as_a_european_excel_saves_it():
    sheet = (
        "\ufeffMoorings 2019;;\r\n\r\n"
        "Site;Source;Time zone;Lat;Lon;Channel;In-water start (UTC);Skip (s);Sensitivity (dB re 1 V/µPa);"
        "Peak to peak (V);Threshold clicks;Clock changes;Water depth (m);Recorder model\r\n"
        "Tolsta;s3://compass/tolsta/;Europe/London;58,392;\u22126,009;Mean;14.03.2019 09:30;2,5;-170;3;0,9;"
        "Followed;102;ST300\r\n"
    )
    expected = JobRequest(
        **TOLSTA,
        timezone="Europe/London",
        latitude=58.392,
        longitude=-6.009,
        channel="mean",
        in_water_start="2019-03-14T09:30:00Z",
        skip_s=2.5,
        calibration={"sensitivity_db": -170, "peak_to_peak_volts": 3},
        thresholds={"clicks": 0.9},
        clock_changes="followed",
        water_depth_m=102,
        recorder_type="ST300",
    )
    assert read_sheet(sheet.encode()) == [(4, expected)]


def test_a_workbook_with_its_own_numbers_and_dates():
    book = openpyxl.Workbook()
    book.active.append(["site", "source", "timezone", "channel", "in_water_end", "full_scale_db"])
    book.active.append([101, "/data/101", "UTC", 2.0, datetime(2019, 3, 4, 9, 30), 176.3])
    buffer = io.BytesIO()
    book.save(buffer)
    ((row, request),) = read_sheet(buffer.getvalue())
    assert (row, request.site, request.channel, request.calibration.full_scale_db) == (2, "101", 2, 176.3)
    assert request.in_water_end.isoformat() == "2019-03-04T09:30:00+00:00"


def test_accents_make_one_site_but_a_source_is_kept_exactly():
    request = one({"site": "Sa\u0303o", "source": "s3://compass/Sa\u0303o/"})
    assert (request.site, request.source) == ("S\xe3o", "s3://compass/Sa\u0303o/")


def test_blank_cells_leave_stored_settings_alone():
    request = one({"skip_s": "", "timezone": "NA", "gain_db": "-", "threshold_tonal": "n/a"})
    assert request.model_fields_set == {"site", "source"}


def test_every_fault_is_reported_at_once():
    sheet = (
        "site,source,latitude,sensitivity_db,peak_to_peak_volts,skpi_s\n"
        "A,/a,91,-170,three,\n"
        "B,/b,1,170,3,\n"
        "C,/c,1,,,\n"
        "c,/c/,1,,,\n"
        "Total,,94,,,\n"
    )
    with pytest.raises(InvalidInputError) as caught:
        read_sheet(sheet.encode())
    beginnings = [
        "Row 1: the column 'skpi_s' is not known; did you mean skip_s?",
        "Row 2, peak_to_peak_volts: 'three' is not a number",
        "Row 2, latitude: ",
        "Row 3, calibration: sensitivity_db is negative",
        "Row 5 has the same site and source as row 4",
        "Row 6 has no source",
    ]
    for line, beginning in zip(str(caught.value).splitlines(), beginnings, strict=True):
        assert line.startswith(beginning)


@pytest.mark.parametrize(
    "title",
    [
        *("timzone", "lattitude", "Skip (min)", "skip", "clock_offset_ms", "Longitude (W)", "UTC offset"),
        *("Deployment date", "Recovered", "Start", "Hydrophone gain", "calibration", "threshold", "modle"),
        *("in_water_start (local)", "treshold_clicks", "Site (old)"),
    ],
)
def test_a_column_that_may_be_meant_as_a_setting_is_not_ignored(title):
    with pytest.raises(InvalidInputError, match=r"Row 1: .*put 'note' in its name"):
        one({title: "1"})


@pytest.mark.parametrize(
    "title", ["Notes", "Depth note", "Hydrophone serial", "Site code", "Contract", "Gain note", "Threshold notes", "ID"]
)
def test_a_users_own_columns_are_ignored(title):
    assert one({title: "anything"}) == JobRequest(**TOLSTA)


@pytest.mark.parametrize(
    ("title", "name"),
    [("THRESHOLD_CLICKS", "clicks"), ("Tonal threshold", "tonal"), ("threshold (Fin whale)", "Fin whale")],
)
def test_thresholds_by_class(title, name):
    assert one({title: "0.8"}).thresholds == {name: 0.8}


@pytest.mark.parametrize(
    "columns",
    [
        {"in_water_start": "2019-07-01 10:30+01:00", "timezone": "Asia/Tokyo"},
        {"in_water_start": "2019-07-01 09:30", "timezone": "utc"},
        {"in_water_start_utc": "2019-07-01 09:30", "timezone": "Asia/Tokyo"},
    ],
)
def test_a_time_whose_zone_is_clear(columns):
    assert one(columns).in_water_start.isoformat() == "2019-07-01T09:30:00+00:00"


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"in_water_start": "2019-07-01 09:30"}, "has no time zone"),
        ({"in_water_start": "2019-07-01 09:30", "timezone": "Europe/Lisbon"}, "has no time zone"),
        ({"in_water_start_utc": "2019-07-01 09:30+01:00"}, "not in UTC"),
        ({"in_water_start_utc": "01/07/2019 09:30"}, "day or the month first"),
        ({"in_water_start": "2019-07-02 00:00Z", "in_water_end": "2019-07-01 00:00Z"}, "must be later"),
        ({"longitude": "-6.1 W"}, "either a sign"),
        ({"latitude": "6.1 W"}, "N and S"),
        ({"latitude": "58 61.0 N"}, "not degrees, minutes"),
        ({"channel": "1,2"}, "one channel's number"),
        ({"channel": "0"}, "one channel's number"),
        ({"skip_s": "5 min"}, "not a number"),
        ({"site": "#Tolsta"}, "commented out"),
        ({"lat": "1", "latitude": "2"}, "both give latitude"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(columns, cause):
    with pytest.raises(InvalidInputError, match=f"Row [12].*{cause}"):
        one(columns)


@pytest.mark.parametrize(
    "spelling", ["-0.5125", "0,5125 W", "W 0° 30.75'", "0°30'45\"W", "-0 30 45", "0 30.750 w", "-5.125e-1"]
)
def test_positions_as_logs_give_them(spelling):
    assert one({"longitude": spelling}).longitude == pytest.approx(-0.5125)


def test_a_sheet_without_rows_or_with_too_many():
    for n_rows, cause in [(0, "no deployments"), (1001, "limit of 1,000")]:
        with pytest.raises(InvalidInputError, match=cause):
            read_sheet(b"site,source\n" + b"A,/a\n" * n_rows)
