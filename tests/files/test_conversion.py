"""Text that is spelt the user's way gets real types from its kinds, and reads back the same."""

import datetime as dt
import json

import openpyxl
import polars as pl
import pytest

from manikin.files.frames import from_frame, to_frame
from manikin.files.reading import read_table
from manikin.files.respelling import respell
from manikin.files.writing import write_table
from manikin.schema.dataset import Table, TableSchema
from manikin.schema.kinds import Category, Code, Date, Number, Time

TEXT = """age;cost;crp;day;seen;zoned;at;arm;dose;alive;icd
34;1.234,50;1,5;31/01/2024;31/01/2024 09:30;2024-07-01T09:30:00+01:00;09:30;1;1.0;TRUE;428
;-0,25;<0,5;01/02/1950;01/07/2024 23:59;2024-01-31T09:30:00+00:00;23:59;2;2.5;FALSE;250
61;7,00;12,0;;;;;1;1.0;;401
"""
SCHEMA = TableSchema(
    columns={
        "age": Number(decimals=0),
        "cost": Number(decimals=2, decimal_mark=",", thousands="."),
        "crp": Number(decimals=1, decimal_mark=","),
        "day": Date(spelling="%d/%m/%Y", precision="day"),
        "seen": Date(spelling="%d/%m/%Y %H:%M", precision="minute"),
        "zoned": Date(spelling="%Y-%m-%dT%H:%M:%S%:z", precision="second", zone="Europe/London"),
        "at": Time(spelling="%H:%M", precision="minute"),
        **dict.fromkeys(("arm", "dose", "alive"), Category()),
        "icd": Code(),
    }
)


@pytest.fixture
def source(read):
    return read(TEXT)


@pytest.fixture
def converted(source, tmp_path):
    def convert(ending):
        write_table([source.frame], path := tmp_path / f"out{ending}", source.storage, SCHEMA)
        return path

    return convert


def test_frames_and_parquet_have_real_types_and_keep_marks(source, converted):
    frame = to_frame(source.frame, source.storage, SCHEMA)
    assert frame.row(0) == (
        *(34, 1234.5, "1,5", dt.date(2024, 1, 31), dt.datetime(2024, 1, 31, 9, 30)),
        *(dt.datetime(2024, 7, 1, 8, 30, tzinfo=dt.UTC), dt.time(9, 30), 1, 1.0, True, "428"),
    )
    assert frame["crp"][1] == "<0,5"
    assert pl.read_parquet(converted(".parquet")).equals(frame)


def test_sheets_and_json_have_numbers_beside_marks(converted):
    sheet = openpyxl.load_workbook(converted(".xlsx")).active
    assert [cell.value for cell in sheet["C"]] == ["crp", 1.5, "<0,5", 12]
    records = [json.loads(line) for line in converted(".jsonl").read_text().splitlines()]
    assert [record["crp"] for record in records] == [1.5, "<0,5", 12]
    assert (records[0]["day"], records[0]["icd"]) == ("2024-01-31", "428")


@pytest.mark.parametrize("ending", [".parquet", ".jsonl", ".xlsx", ".sav", ".dta", ".xpt", ".tsv"])
def test_a_converted_file_is_respelt_as_the_table_it_came_from(ending, source, converted):
    again = respell(read_table(converted(ending)), Table(source.frame, SCHEMA))
    assert again.to_dicts() == source.frame.to_dicts()


def test_so_is_a_frame(source):
    typed = from_frame(to_frame(source.frame, source.storage, SCHEMA))
    assert respell(typed, Table(source.frame, SCHEMA)).equals(source.frame)
