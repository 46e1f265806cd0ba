"""Numbers and times in the spellings that people use, and refusals where a spelling has two meanings."""

from datetime import date, datetime, time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seasift.core.errors import InvalidInputError
from seasift.inputs.tables.cells import Cell, decimal_mark_of, moment, number, text


def cell(value, decimal_mark=None):
    return Cell(value, 7, "depth", decimal_mark)


@pytest.mark.parametrize(
    ("value", "mark", "expected"),
    [
        (3, None, 3),
        (1.125, ",", 1.125),
        ("\N{MINUS SIGN}170,5", None, -170.5),
        ("- 12", None, -12),
        ("+.5", None, 0.5),
        ("1,5E+3", None, 1500),
        ("0,125", None, 0.125),
        ("1.125", None, 1.125),
        ("1,125", ",", 1.125),
        ("1\N{NO-BREAK SPACE}234,5", None, 1234.5),
        ("1.234,5", None, 1234.5),
        ("1,234,567", None, 1_234_567),
        ("1'234.5", None, 1234.5),
    ],
)
def test_numbers(value, mark, expected):
    assert number(cell(value, mark)) == expected


@pytest.mark.parametrize(("value", "mark"), [("1,125", None), ("1,125", "."), ("1.125", ","), ("1.125", ",.")])
def test_thousands_or_decimals_are_not_guessed(value, mark):
    with pytest.raises(InvalidInputError, match=r"Row 7, depth: .* thousands or decimals"):
        number(cell(value, mark))
    assert number(cell(value, mark), under_1000=True) == 1.125


@pytest.mark.parametrize("value", ["inf", "1e999", "1_0", "5 min", "1,2,3", "50%", "#REF!", True, time(0, 5)])
def test_what_is_no_number(value):
    with pytest.raises(InvalidInputError, match="Row 7, depth"):
        number(cell(value), units=["s"])


def test_only_clear_numbers_show_the_decimal_mark():
    assert decimal_mark_of(["1.250", "a.b", 2.5, "12"]) is None
    assert decimal_mark_of(["1.250", "2,5"]) == ","


def test_text_that_a_spreadsheet_has_converted():
    assert text(cell(101.0)) == "101"
    with pytest.raises(InvalidInputError, match="format the cell as text"):
        text(cell(date(2024, 3, 1)))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2019-03-04T09:30:15.25Z", "2019-03-04T09:30:15.250000+00:00"),
        ("2019/3/4 9:30 UTC", "2019-03-04T09:30:00+00:00"),
        ("20190304T093015-0330", "2019-03-04T09:30:15-03:30"),
        ("2019-03-04 09:30:15+01", "2019-03-04T09:30:15+01:00"),
        ("2019-03-04 09:30 (UTC+2)", "2019-03-04T09:30:00+02:00"),
        ("14/03/2019 09:30", "2019-03-14T09:30:00"),
        ("3/14/2019 12:05 AM", "2019-03-14T00:05:00"),
        ("03.03.2019 9.30", "2019-03-03T09:30:00"),
        ("4-Mar-2019 12:30 pm", "2019-03-04T12:30:00"),
        ("Monday, March 4th, 2019 at 9:30 p.m.", "2019-03-04T21:30:00"),
        ("4 Sept 2019 09h30", "2019-09-04T09:30:00"),
        (datetime(2019, 3, 4), "2019-03-04T00:00:00"),
    ],
)
def test_moments(value, expected):
    assert moment(cell(value)).isoformat() == expected


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("04/03/2019 09:30", "day or the month first"),
        ("14/03/19 09:30", "which number is the year"),
        ("2019-03-04", "time of day"),
        (date(2019, 3, 4), "time of day"),
        (43528.4, "bare number"),
        ("2019-03-04 09:30 BST", "no single meaning"),
        ("2019-02-30 09:30", "exists"),
        ("2019-03-04 13:30 pm", "exists"),
        ("2019-03-04 09:30-16:00", "exists"),
    ],
)
def test_unclear_moments_name_the_cell_and_the_cause(value, cause):
    with pytest.raises(InvalidInputError, match=f"Row 7, depth: .*{cause}"):
        moment(cell(value))


PIECES = ["2019", "03", "4", "99999", "mar", " ", "-", "/", ":", ".", ",", "T", "09:30", "Z", "+", "e", "pm"]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=1), max_size=12).map("".join) | st.floats())
def test_any_value_is_read_or_refused_on_one_line(value):
    for read, kind in [(number, float), (moment, datetime)]:
        try:
            assert isinstance(read(cell(value)), kind)
        except InvalidInputError as error:
            assert str(error).isprintable()
