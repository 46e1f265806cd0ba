"""Tables as people save them give the same rows as clean ones."""

import io
import re
import zipfile
from datetime import date, datetime

import openpyxl
import pytest

from seasift.core.errors import InvalidInputError
from seasift.inputs.tables import cells, workbooks
from seasift.inputs.tables.grids import MAX_BYTES
from seasift.inputs.tables.reading import read_table

CLEAN = "file,start_s\nSão.wav,1.5\nb.wav,2\n"


def rows_of(data, **options):
    table = read_table(data.encode() if isinstance(data, str) else data, ["file", "start_s"], **options)
    file, start = table.column("file"), table.column("start_s")
    return [(row.number, cells.text(row[file]), cells.number(row[start])) for row in table.rows]


def workbook(*sheets, edit=lambda book: None):
    book = openpyxl.Workbook()
    for index, rows in enumerate(sheets):
        sheet = book.create_sheet() if index else book.active
        for row in rows:
            sheet.append(row)
    edit(book)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def repacked(data, name, change):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return buffer.getvalue()


def as_other_programs_write(xml):
    """With a prefix for the namespace, and indented."""
    return re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x=").replace(b"><x:", b">\n <x:")


ROWS = [["file", "start_s"], ["São.wav", 1.5], ["b.wav", 2]]
SHEET = "xl/worksheets/sheet1.xml"


@pytest.mark.parametrize(
    ("data", "numbers"),
    [
        (CLEAN, (2, 3)),
        (CLEAN.encode("utf-8-sig"), (2, 3)),
        (CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"), (2, 3)),
        (CLEAN.replace("\n", "\r"), (2, 3)),
        (CLEAN.encode("utf-16-be"), (2, 3)),
        ("Labels, spring; draft\n;\n FILE ;Start (s);;\nSão.wav;1,5;;\n;;;\nb.wav ; 2\n", (4, 6)),
        ('"","start_s","file"\n"1",1.5,"São.wav"\n# checked\n"","start_s","file"\n"2",2, "b.wav"', (2, 5)),
        ('file,start_s,notes\nSão.wav,1.5,"two\nlines"\nb.wav,2', (2, 3)),
        ("file,start_s\nSão.wav,1.5,\nb.wav,2,\n", (2, 3)),
        (workbook([["Read me"]], [["Title"], [], *ROWS]), (4, 5)),
        (repacked(workbook(ROWS), SHEET, lambda xml: xml.replace(b"A1:B3", b"A1:A1")), (2, 3)),
    ],
    ids=range(11),
)
def test_the_same_rows_however_saved(data, numbers):
    assert rows_of(data) == [(numbers[0], "São.wav", 1.5), (numbers[1], "b.wav", 2)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no header row"),
        ("file,begin\na,1", "Row 1 has no column start_s"),
        ("file,start (min)\na,1", "no column start_s"),
        ("file,start_s,Start (s)\na,1,2", "both give start_s"),
        (CLEAN.encode("cp1252"), "Line 2 .* not UTF-8"),
        (b"\xef\xbb\xbffile,start_s\n\xe9,1", "Line 2 .* not UTF-8"),
        ("file,start_s\na,1,5\nb,2", "Row 2 has 3 cells"),
        ("file,start_s,notes\na,1,5,\nb,2,", "Row 2 has 4 cells"),
        ('file,start_s,notes\na,1,"open\nb,2,\n', "Row 2 has a quotation mark"),
        ("file,start_s\na,1\nstart_s,file\n2,b", "Row 3 is a second header"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "Save it as .xlsx"),
        (workbook(ROWS)[:-99], "damaged"),
        (repacked(workbook(ROWS), SHEET, lambda xml: xml[:-150]), "damaged"),
        (repacked(workbook(ROWS), SHEET, lambda xml: b'<!DOCTYPE a [<!ENTITY b "c">]>' + xml), "damaged"),
        (workbook(ROWS, ROWS), "both hold such a table"),
        (workbook([*ROWS, ["c.wav", "=B3+1"]]), "Row 4, start_s: .* formula with no result"),
        (repacked(workbook([*ROWS, ["c.wav", "=B3+1"]]), SHEET, as_other_programs_write), "formula with no result"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(data, cause):
    with pytest.raises(InvalidInputError, match=cause):
        rows_of(data)


def test_limits():
    assert len(rows_of(CLEAN, max_rows=2)) == 2
    for data, options in [
        (CLEAN, {"max_rows": 1}),
        (bytes(MAX_BYTES + 1), {}),
        (repacked(workbook(ROWS), SHEET, lambda xml: xml + b" " * 2**26), {}),
    ]:
        with pytest.raises(InvalidInputError, match="limit"):
            rows_of(data, **options)


def test_workbook_limits(monkeypatch):
    vast = b'</sheetData><mergeCells><mergeCell ref="C1:XFD1048576"/></mergeCells>'
    with pytest.raises(InvalidInputError, match="100,000 merged cells"):
        rows_of(repacked(workbook(ROWS), SHEET, lambda xml: xml.replace(b"</sheetData>", vast)))
    monkeypatch.setattr(workbooks, "MAX_SHEET_CELLS", 5)
    with pytest.raises(InvalidInputError, match="over 5 cells"):
        rows_of(workbook(ROWS))


@pytest.mark.parametrize("change", [bytes, as_other_programs_write])
def test_a_merged_cell_holds_for_all_its_rows(change):
    data = workbook([*ROWS[:2], [None, 2], [None, 3]], edit=lambda book: book.active.merge_cells("A2:A4"))
    assert rows_of(repacked(data, SHEET, change)) == [(2, "São.wav", 1.5), (3, "São.wav", 2), (4, "São.wav", 3)]


def test_a_formula_gives_its_saved_result():
    data = repacked(
        workbook([ROWS[0], ["a.wav", "=1+1"]]), SHEET, lambda xml: re.sub(rb"<v ?/>|<v></v>", b"<v>2</v>", xml)
    )
    assert rows_of(data) == [(2, "a.wav", 2)]


def test_a_hidden_worksheet_is_not_read():
    data = workbook(ROWS[:2], ROWS, edit=lambda book: setattr(book.worksheets[1], "sheet_state", "hidden"))
    assert len(rows_of(data)) == 1


def test_a_day_in_a_workbook_is_not_midnight():
    table = read_table(workbook([["when"], [date(2020, 1, 2)], [datetime(2020, 1, 2)]]), [("time", "when")])
    assert [row[table.columns[0]].value for row in table.rows] == [date(2020, 1, 2), datetime(2020, 1, 2)]
