"""The columns that describe a deployment are read under people's own titles and units."""

import pytest

from seasift.core.errors import InvalidInputError
from seasift.schemas.description import DESCRIPTIVE, DeploymentDescription
from tests.inputs.deployment_sheet.test_sheet import one


def described(columns):
    return one(columns).model_dump(include=DESCRIPTIVE, exclude_none=True)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"Depth (m)": "102"}, {"water_depth_m": 102}),
        ({"Bottom depth [ft]": "100"}, {"water_depth_m": 30.48}),
        ({"WATER_DEPTH_METERS": "\u221245.5"}, {"water_depth_m": 45.5}),
        ({"Water depth": "10 fathoms"}, {"water_depth_m": 18.288}),
        ({"Depth in feet": "-50 ft"}, {"water_depth_m": 15.24}),
        ({"Depth (m)": "7", "Water depth (m)": "1 250"}, {"water_depth_m": 1250}),
        ({"Hydrophone depth (m below surface)": "20"}, {"recorder_depth_m": 20}),
        ({"Recording duration (min)": "20"}, {"recording_duration_s": 1200}),
        ({"Instrument": "AMAR G4", "S/N": "0042"}, {"recorder_type": "AMAR G4", "recorder_serial": "0042"}),
        ({"Deployment ID": "T_01", "Organization": "SAMS"}, {"deployment_code": "T_01", "organisation": "SAMS"}),
        ({"Serial": "67416073.0"}, {"recorder_serial": "67416073"}),
        ({"Serial": "67,416,070"}, {"recorder_serial": "67416070"}),
        ({"PI": "A", "Contact": "B"}, {"contact": "B"}),
        ({"Contact": "Data desk <d@example.org>"}, {"contact": "Data desk", "contact_email": "d@example.org"}),
        ({"Contact": "d@example.org"}, {"contact_email": "d@example.org"}),
        ({"E-mail": "e@example.org", "POC": "D (d@example.org)"}, {"contact": "D", "contact_email": "e@example.org"}),
        ({"License": "cc by-nc 4.0", "Funder": "One,\ntwo"}, {"licence": "CC-BY-NC", "funding": "One, two"}),
    ],
)
def test_titles_and_units(columns, expected):
    assert described(columns) == expected


def test_every_field_is_read_under_its_own_name_and_its_title_on_the_page():
    values = dict.fromkeys(DESCRIPTIVE, "5") | {"contact_email": "d@example.org", "licence": "CC0"}
    titled = {DeploymentDescription.model_fields[name].title: value for name, value in values.items()}
    assert described(values) == described(titled) == DeploymentDescription(**values).model_dump()


@pytest.mark.parametrize(
    ("columns", "complaint"),
    [
        ({"Depth": "102"}, "has no unit; add"),
        ({"Depth (km)": "1"}, "unit that is not read"),
        ({"Depth (m)": "100 ft"}, "not in the unit"),
        ({"Depth (m)": "1.250"}, "thousands or decimals"),
        ({"Depth (m)": "40-45"}, "not a number.*put 'note'"),
        ({"Depth (m)": "40", "Recorder depth (m)": "45"}, "cannot be more than water_depth_m"),
        ({"Serial": "6.74161E+07"}, "rounded by the spreadsheet"),
        ({"Licence": "CC BY 3.0"}, "CC0.*put 'note'"),
        ({"Water depth (m)": "30", "Water depth (ft)": "98"}, "both give water_depth_m"),
    ],
)
def test_what_is_unclear_is_refused(columns, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        one(columns)
