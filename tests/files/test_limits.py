import gzip
import io
import zipfile

import polars as pl
import pytest

from manikin.files import limits
from manikin.files.reading import read_table
from manikin.runtime.errors import ManikinError


def wide(columns):
    return ",".join(f"c{n}" for n in range(columns)) + "\n" + ",".join("1" * columns) + "\n"


def test_columns(read, refusal):
    assert read(wide(5000)).frame.shape == (1, 5000)
    assert "10,001 columns, and the limit is 10,000" in refusal(wide(10_001))


@pytest.mark.parametrize("rows_before", [1, 200])
@pytest.mark.parametrize("length", [100_001, 1_000_000])
def test_cell_length(rows_before, length, read, refusal):
    start = "id,note\n" + "1,a\n" * rows_before
    assert read(f"{start}2,{'é' * 100_000}\n").frame.height == rows_before + 1
    assert "limit of 100,000 characters" in refusal(f"{start}2,{'x' * length}\n")


def test_unpacked_size(refusal, monkeypatch):
    monkeypatch.setattr(limits, "FREELY_UNPACKED_BYTES", 2**20)
    content = b"age\n" + b"1\n" * 2**21
    assert "unpacks to more than" in refusal(gzip.compress(content), "table.csv.gz")
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", content)
    assert "unpacks to more than" in refusal(packed.getvalue(), "table.xlsx")


def test_cells_that_parquet_promises(refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 1000)
    pl.DataFrame({"a": [0] * 600, "b": [0] * 600}).write_parquet(packed := io.BytesIO())
    assert "limit is 1,000 cells" in refusal(packed.getvalue(), "table.parquet")


def test_paths_that_hold_no_table(tmp_path):
    with pytest.raises(ManikinError, match="is a folder"):
        read_table(tmp_path)
    with pytest.raises(ManikinError, match="No such file"):
        read_table(tmp_path / "absent.csv")


@pytest.mark.parametrize("ending", [".xls", ".sas7bdat", ".pdf", ".parquet.gz"])
def test_endings_that_cannot_be_written(ending, read, write):
    with pytest.raises(ManikinError, match=r"cannot write|does not gzip"):
        write(read("age\n1\n"), ending)
