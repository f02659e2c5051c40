import csv

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from manikin.files.formulas import disarm, may_run
from manikin.files.reading import read_table

FORMULAS = ["=1+1", "+1+1", "-2+3", "@SUM(A1)", "-A1", "+SUM(1,2)", "=>5", "+1-415-555-0100"]
HARMLESS = [
    *("-", "+", "++", "+/-", "-ve", "+ve", "-5", "-1,5", "-1.5e-3", "+3", "-12%", "-£5.00"),
    *("-2.5 kg", "-5 to 0", "+44 20 7946 0000", "+1 (415) 555-0100", "a=b", "'tis"),
]


@pytest.fixture
def source(read):
    return read("id,=total\n1,5\n2,6\n")


def test_formulas_are_written_as_text_and_read_back_as_they_were(source, write):
    rows = [(str(n), cell) for n, cell in enumerate(FORMULAS + HARMLESS)]
    path = write(source, rows=rows)
    with path.open(encoding="utf-8") as file:
        written = [row[1] for row in csv.reader(file)]
    assert written == ["'=total", *(f"'{cell}" for cell in FORMULAS), *HARMLESS]
    assert read_table(path).frame.to_dicts() == [{"id": n, "=total": cell} for n, cell in rows]


def test_a_workbook_holds_them_as_text(source, write):
    path = write(source, ".xlsx", rows=[("-1", cell) for cell in FORMULAS])
    sheet = openpyxl.load_workbook(path).active
    assert [(c.value, c.data_type) for c in sheet["B"]] == [(f, "s") for f in ["=total", *FORMULAS]]
    assert sheet["A2"].value == -1


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.text('-+=@1.,;a"', min_size=1, max_size=4), min_size=2, max_size=2))
def test_the_quick_look_misses_no_formula(cells):
    frame = pl.DataFrame([cells], orient="row")
    for separator in ",;":
        lines = frame.write_csv(include_header=False, separator=separator).encode()
        assert may_run(lines, separator) or disarm(frame).equals(frame)
