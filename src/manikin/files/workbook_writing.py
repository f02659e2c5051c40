"""Write an xlsx workbook. Each cell has its own type, and text is never a formula."""

import datetime
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter

from manikin.files.casting import LARGEST_EXACT, Caster, cast_cells, casters, settled
from manikin.files.grid import header_cells, numbered
from manikin.files.source import Storage
from manikin.runtime.errors import ManikinError
from manikin.schema.dataset import TableSchema

MAX_SHEET_ROWS = 1_048_576
MAX_SHEET_TEXT = 32_767
_FIRST_DAY = datetime.date(1900, 3, 1)  # before it, spreadsheets disagree or have no dates
_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    int: "0",  # or a long number shows as 1.2E+11
}


def write_workbook(
    chunks: Iterable[pl.DataFrame], path: Path, storage: Storage, schema: TableSchema
) -> None:
    write_sheets({"synthetic": (chunks, storage, schema)}, path)


def write_sheets(
    sheets: Mapping[str, tuple[Iterable[pl.DataFrame], Storage, TableSchema]], path: Path
) -> None:
    with tempfile.TemporaryDirectory(prefix=".manikin-", dir=path.parent) as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        with path.open("wb") as file, xlsxwriter.Workbook(file, options) as book:
            book.set_properties({"created": datetime.datetime(2000, 1, 1)})
            for title, (chunks, storage, schema) in sheets.items():
                _fill(book, title, chunks, storage, casters(storage, schema, "xlsx"))


def _fill(
    book: Any,
    title: str,
    chunks: Iterable[pl.DataFrame],
    storage: Storage,
    by_name: dict[str, Caster],
) -> None:
    sheet = book.add_worksheet(title)
    formats = {kind: book.add_format({"num_format": text}) for kind, text in _FORMATS.items()}
    writers = {str: sheet.write_string, bool: sheet.write_boolean}
    writers |= dict.fromkeys((int, float), sheet.write_number)
    layout, row = storage.layout, int(storage.layout.header)
    for position, chunk in enumerate(chunks):
        if position == 0:
            by_name = settled(by_name, chunk)
            names = [None] * layout.short_header + header_cells(chunk.columns, layout)
            _write_header(book, sheet, names if layout.header else [None] * len(names))
        if row + chunk.height > MAX_SHEET_ROWS:
            raise _too_much(f"{MAX_SHEET_ROWS:,} rows")
        rows_before = row - layout.header
        columns = [
            _values(cells, by_name[cells.name]) if cells.name else cells.to_list()
            for cells in numbered(chunk, layout, rows_before)
        ]
        for values in zip(*columns, strict=True):
            for column, value in enumerate(values):
                if value is not None:
                    write = writers.get(type(value), sheet.write_datetime)
                    write(row, column, value, formats.get(type(value)))
            row += 1


def _write_header(book: Any, sheet: Any, names: list[str | None]) -> None:
    bold = book.add_format({"bold": True})
    sheet.set_column(0, len(names) - 1, 19)  # a timestamp that does not fit shows as ####
    sheet.freeze_panes(int(any(names)), 0)
    for column, name in enumerate(names):
        if name:
            sheet.write_string(0, column, name, bold)


def _values(cells: pl.Series, caster: Caster) -> list[Any]:
    """What a sheet cannot hold exactly stays text: long numbers, zones and early dates."""
    if (cells.str.len_chars() > MAX_SHEET_TEXT).any():
        raise _too_much(f"{MAX_SHEET_TEXT:,} characters in a cell of {cells.name!r}")
    typed = cast_cells(cells, caster)
    dtype = typed.dtype
    if dtype.is_numeric():
        typed = typed if dtype.is_integer() else typed.cast(pl.String).cast(pl.Float64)
        fits = typed.cast(pl.Float64).abs() < LARGEST_EXACT
    elif dtype == pl.Date or (isinstance(dtype, pl.Datetime) and not dtype.time_zone):
        fits = typed.dt.date() >= _FIRST_DAY
    elif dtype in (pl.Boolean, pl.Time):
        fits = typed.is_not_null()
    else:
        return cells.to_list()
    rows = zip(typed.to_list(), fits.to_list(), cells.to_list(), strict=True)
    return [value if fit else text for value, fit, text in rows]


def _too_much(limit: str) -> ManikinError:
    return ManikinError(f"A sheet holds at most {limit}. Write .csv or .parquet instead.")
