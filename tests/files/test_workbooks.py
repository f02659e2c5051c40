import datetime as dt
import io
import zipfile

import openpyxl
import pytest

from manikin.files import workbook_writing
from manikin.runtime.errors import ManikinError

NAMES = ("id", "code", "dose", "crp", "day", "seen", "at", "alive")
ROWS = [
    (
        n,
        f"{n + 10}",
        n * 2**-40,
        "<0.5" if n == 2 else n + 0.5,
        "unknown" if n == 3 else dt.datetime(2024, 1, n),
        dt.datetime(2024, 1, n, 9, 30),
        dt.time(n, 15),
        n > 2,
    )
    for n in range(1, 24)
]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()


def test_cells_are_read_by_their_types(read):
    source = read(workbook(data=[NAMES, *ROWS]), "table.xlsx")
    assert source.frame.row(0) == (
        *("1", "11", "0.000000000000909494701772928", "1.5"),
        *("2024-01-01", "2024-01-01 09:30:00", "01:15:00", "false"),
    )
    declared = {name: hint.declared for name, hint in source.hints.items() if hint.declared}
    assert declared == {
        **{"id": "number", "dose": "number", "seen": "timestamp", "at": "time"},
        "alive": "category",
    }


def test_cells_are_written_with_their_types(read, write):
    source = read(workbook(Quill=[NAMES, *ROWS]), "table.xlsx")
    path = write(source, infer=True)
    book = openpyxl.load_workbook(path)
    header, *rows = book.active.values
    assert (header, book.sheetnames) == (NAMES, ["synthetic"])
    assert [row[:2] + row[3:] for row in rows] == [row[:2] + row[3:] for row in ROWS]
    assert [row[2] for row in rows] == pytest.approx([row[2] for row in ROWS], rel=1e-14, abs=0)
    assert book.properties.modified.year == 2000
    assert {member.date_time[0] for member in zipfile.ZipFile(path).infolist()} == {1980}


def test_what_a_sheet_cannot_hold_stays_text(read, write):
    source = read(workbook(data=[("id", "day"), (1, dt.date(2024, 1, 31))]), "table.xlsx")
    rows = [("12345678901234567", "1887-05-01")]
    assert list(openpyxl.load_workbook(write(source, rows=rows)).active.values)[1:] == rows


def test_a_table_is_found_below_a_title_and_away_from_the_edge(read):
    rows = [(), (None, "Dr Quill's list"), (), *((None, *row) for row in (NAMES, (), *ROWS))]
    source = read(workbook(data=[*rows, (), (None, "Total", None, 9.5)]), "table.xlsx")
    assert source.frame.equals(read(workbook(data=[NAMES, *ROWS]), "clean.xlsx").frame)
    assert "starts at row 4" in source.notes[0]
    assert "Quill" not in repr((source.storage, source.notes))


def test_the_sheet_with_the_data_is_chosen_unless_one_is_named(read, refusal):
    other = [("key", "size"), *((n, n) for n in range(30))]
    content = workbook(
        hidden=other, Notes=other, tiny=other[:2], data=[NAMES, *ROWS], More=other, blank=[]
    )
    assert tuple(read(content, "table.xlsx").frame.columns) == NAMES
    assert "sheet 4 of 6" in read(content, "table.xlsx").notes[0]
    assert read(content, "table.xlsx", sheet="more").frame.shape == (30, 2)
    assert read(content, "table.xlsx", sheet="3").frame.shape == (1, 2)
    assert "Did you mean 'data'" in refusal(content, "table.xlsx", sheet="dta")
    assert "empty" in refusal(content, "table.xlsx", sheet="blank")


def test_bad_workbooks_get_one_line(refusal):
    content = workbook(data=[NAMES, *ROWS])
    assert "cut short" in refusal(content[:-100], "table.xlsx")
    assert "no rows" in refusal(workbook(data=[NAMES]), "table.xlsx")
    assert "password" in refusal(b"\xd0\xcf\x11\xe0" + bytes(600), "table.xlsx")
    assert "damaged" in refusal(b"\xd0\xcf\x11\xe0" + bytes(600), "table.xls")
    assert "Rename it to .csv" in refusal("age\n1\n", "table.xls")
    assert "no sheets" in refusal("age\n1\n", sheet="data")


def test_a_stray_cell_far_out_is_refused_before_it_is_read(refusal):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "age", 1
    book.save(output := io.BytesIO())
    assert "stray cell" in refusal(output.getvalue(), "table.xlsx")


def test_more_rows_than_a_sheet_holds_are_refused(read, write, monkeypatch):
    monkeypatch.setattr(workbook_writing, "MAX_SHEET_ROWS", 3)
    with pytest.raises(ManikinError, match="at most 3 rows"):
        write(read("age\n1\n2\n3\n"), ".xlsx")
