import io

import openpyxl
import pytest

from seasift.core.errors import InvalidInputError
from seasift.inputs.deployment_sheet.reading import read_sheet
from seasift.inputs.tables.calibration_curve import read_curve

HYDROPHONE = [{"frequency_hz": 10, "sensitivity_db": -172.5}, {"frequency_hz": 20_000, "sensitivity_db": -170}]
END_TO_END = [{"frequency_hz": 10, "full_scale_db": 172.5}, {"frequency_hz": 20_000, "full_scale_db": 170}]


def points(data):
    return [point.model_dump(exclude_none=True) for point in read_curve(data)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("frequency_hz,sensitivity_db\n10,-172.5\n20000,-170", HYDROPHONE),
        ("Frequency,RVS\n20000,-170\n10,-172.5\n10,-172.5", HYDROPHONE),
        ("Serial 12\n\nFreq. [kHz];Sensitivity dB re 1V/µPa;Uncertainty\n0,01;\u2212172,5;1\n20;-170;1", HYDROPHONE),
        ("frequency_khz\tEnd-to-end sensitivity (dBV re 1 uPa)\n0.01\t-172.5\n20\t-170", HYDROPHONE),
        ("frequency_hz,full_scale_db\n10,172.5\n20000,170", END_TO_END),
        ("f (Hz),End-to-end calibration (dB re 1 µPa)\n10 Hz,172.5 dB\n20 000 Hz,170 dB", END_TO_END),
        ("frequency_hz,Sensitivity (dB re FS/uPa)\n10,-172.5\n20000,-170", END_TO_END),
    ],
)
def test_the_header_says_what_the_numbers_mean(text, expected):
    assert points(text.encode()) == expected


def test_a_workbook_reads_as_its_csv_does():
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in (["Frequency (kHz)", "Sensitivity (dB)"], [0.01, -172.5], [20, -170]):
        book.active.append(row)
    book.save(out)
    assert points(out.getvalue()) == HYDROPHONE


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("frequency,sensitivity\n1,-170\n100,-171", "must say Hz or kHz"),
        ("Frequency (MHz),sensitivity\n1,-170\n2,-171", "must say Hz or kHz"),
        ("frequency_hz (kHz),sensitivity\n1,-170\n2,-171", "must say Hz or kHz"),
        ("frequency_hz,sensitivity\n1,170\n100,171", "are positive, so they could be"),
        ("frequency_hz,end to end\n1,-176\n100,-176", "are negative, so they could be"),
        ("frequency_hz,response_db\n1,-3\n100,0", "relative"),
        ("frequency_hz,Sensitivity (dB re 1 V/Pa)\n1,-70\n100,-71", "unit of"),
        ("frequency_hz,Sensitivity (dB re 1 count/uPa)\n1,-70\n100,-71", "unit of"),
        ("frequency_hz,Sensitivity (uV/Pa)\n1,70\n100,71", "unit of"),
        ("frequency_hz,sensitivity high,sensitivity low\n1,-170,-180\n100,-170,-180", "several curves"),
        ("frequency_hz,level\n1,-170\n100,-170", "no column sensitivity_db"),
        ("frequency_hz,sensitivity\n1,-170\n100,170\n200,", "Row 4 has no value under"),
        ("frequency_hz,sensitivity\n1,-170\n100,170", "Row 3: sensitivity_db is negative"),
        ("frequency_hz,sensitivity\n1,-170\n1,-171\n2,-170", "Row 3 gives a second value at 1 Hz"),
        ("frequency_hz;sensitivity\n100;-170\n500;-170\n1.000;-171", "Row 4: 1 Hz is out of order"),
        ("frequency_hz,sensitivity\n250,-170", "at least two"),
        ("frequency_hz,sensitivity\n", "at least two"),
        ("10,-170\n100,-170", "no header row"),
    ],
)
def test_what_could_mean_two_things_is_refused_with_the_cause(text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read_curve(text.encode())


def test_a_sheet_names_a_curve_beside_it_but_an_uploaded_sheet_reads_no_file(tmp_path):
    (tmp_path / "h1.csv").write_text("frequency_hz,sensitivity_db\n10,-172.5\n20000,-170")
    sheet = "site,source,Calibration curve,peak_to_peak_volts\nTolsta,/audio,{},3\n"
    ((_, request),) = read_sheet(sheet.format("h1.csv").encode(), tmp_path)
    assert request.calibration.model_dump(exclude_none=True) == {"curve": HYDROPHONE, "peak_to_peak_volts": 3}
    with pytest.raises(InvalidInputError, match=r"Row 2: The curve .*h2.csv cannot be read"):
        read_sheet(sheet.format("h2.csv").encode(), tmp_path)
    with pytest.raises(InvalidInputError, match="an upload cannot bring"):
        read_sheet(sheet.format(tmp_path / "h1.csv").encode())
