"""Read a sheet of an xlsx or xls workbook."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import fastexcel
import polars as pl

from manikin.files.canonical import NUMBER, Column, from_series, gather, number_text
from manikin.files.formats import damaged
from manikin.files.grid import HEAD_ROWS, find_table, find_top
from manikin.files.limits import MAX_CELLS, check_size, check_unpacked
from manikin.files.source import MIXED, FileFormat, Source, Storage, StoredColumn
from manikin.files.tidying import tidy
from manikin.runtime.errors import ManikinError, unknown
from manikin.schema.hints import Hint

_ABOUT_THE_DATA = re.compile(
    r"read ?me|notes?$|description|dictionary|code ?book|legend|^info|about|cover|summary", re.I
)
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_INSTANT = r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d{3})?$"
_DAY_ZERO = "1899-12-31 "  # the date that a time of day is read with


@contextmanager
def opened_workbook(data: bytes, found: FileFormat) -> Iterator[fastexcel.ExcelReader]:
    try:
        if found == "xlsx":
            _check_archive(data)
        yield fastexcel.read_excel(data)
    except (fastexcel.FastExcelError, *_ZIP_ERRORS):
        raise damaged("a workbook without a password") from None


def read_workbook(data: bytes, found: FileFormat, sheet: str | int | None) -> Source:
    with opened_workbook(data, found) as book:
        places = _likely_sheets(book) if sheet is None else [_place(book.sheet_names, str(sheet))]
        refusals = []
        for place in places:
            try:
                return _read_sheet(book, place, found, chosen=sheet is not None)
            except ManikinError as refusal:
                refusals.append(refusal)
    if len(book.sheet_names) == 1:
        raise refusals[0]
    raise ManikinError(f"On sheet {places[0] + 1}: {refusals[0]} Or choose another with --sheet.")


def _check_archive(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), len(data))
        for member in archive.namelist():
            if "worksheets/" in member and member.endswith(".xml"):
                _check_extent(archive.read(member))


def _check_extent(sheet: bytes) -> None:
    """The reader holds the whole rectangle, so one stray cell far out could exhaust the memory."""
    last_row = re.match(rb'r="[A-Z]*(\d+)', sheet[sheet.rfind(b' r="') + 1 :])
    rows = int(last_row[1]) if last_row else 0
    for letters in (2, 3):
        # Only a column with so many letters can be far enough out to matter.
        if rows * 26**letters * 27 // 26 < MAX_CELLS:
            continue
        filled = re.findall(rb' r="([A-Z]{%d})\d+"[^>/]*>' % letters, sheet)
        column = sum((c - 64) * 26**p for p, c in enumerate(max(filled, default=b"")[::-1]))
        if rows * column > MAX_CELLS:
            raise ManikinError(
                f"A sheet spans {rows:,} rows of {column:,} columns, and the limit is "
                f"{MAX_CELLS:,} cells. Delete any stray cell far from the table."
            )


def _place(names: list[str], sheet: str) -> int:
    folded = [name.strip().casefold() for name in names]
    if sheet.strip().casefold() in folded:
        return folded.index(sheet.strip().casefold())
    if sheet.isdecimal() and 1 <= int(sheet) <= len(names):
        return int(sheet) - 1
    raise unknown("sheet", sheet, names)


def cell_sheets(book: fastexcel.ExcelReader) -> Iterator[tuple[int, fastexcel.ExcelSheet]]:
    """Each with its place, counted from 0."""
    for place in range(len(book.sheet_names)):
        try:
            yield place, book.load_sheet(place, header_row=None, dtypes="string")
        except fastexcel.CalamineError:  # a sheet that holds only a chart
            continue


def _likely_sheets(book: fastexcel.ExcelReader) -> list[int]:
    """The sheets on show, in order, without those that are mere notes beside a far longer one."""
    if len(book.sheet_names) == 1:
        return [0]
    heights = {
        place: (
            sheet.visible == "visible" and sheet.height > 1,
            not _ABOUT_THE_DATA.search(sheet.name),
            sheet.height,
        )
        for place, sheet in cell_sheets(book)
    }
    *best, tallest = max(heights.values(), default=(False, False, 0))
    likely = [
        p for p, (*rank, height) in heights.items() if rank == best and height >= tallest / 10
    ]
    return likely or [0]


def _read_sheet(book: fastexcel.ExcelReader, place: int, found: FileFormat, chosen: bool) -> Source:
    sheet = book.load_sheet(place, header_row=None, skip_rows=0, dtypes="string")
    check_size(sheet.width, sheet.height)
    grid = tidy(sheet.to_polars())
    top = find_top(grid.head(HEAD_ROWS).rows())
    header = None if top.header is None else grid.row(top.header)
    body = grid.slice(top.body)
    numbers = _stored_numbers(book, place, body, top.body)
    table = find_table(body.with_columns(numbers), header)
    notes = [*top.notes, *table.notes]
    if (count := len(book.sheet_names)) > 1 and not chosen:
        # By number, since a sheet can be named after a patient.
        notes.insert(0, f"Read sheet {place + 1} of {count}. Choose another with --sheet.")
    numeric = {cells.name for cells in numbers}
    columns = [_column(cells, table.origins[cells.name] in numeric) for cells in table.frame]
    return gather(columns, Storage(format=found, layout=table.layout), notes)


def _stored_numbers(
    book: fastexcel.ExcelReader, place: int, body: pl.DataFrame, skipped: int
) -> list[pl.Series]:
    """Read as text, a number has only nine decimals and looks like text. This reads them typed."""
    wanted = {
        cells.name
        for cells in body
        if cells.count()
        and cells.cast(pl.Float64, strict=False).count() == cells.count()
        and not cells.str.contains("^0[0-9]").any()
    }
    if not wanted:
        return []
    sheet = book.load_sheet(
        place,
        header_row=None,
        skip_rows=skipped,
        schema_sample_rows=None,
        use_columns=lambda column: column.name in wanted,
    )
    return [_as_shown(cells) for cells in sheet.to_polars() if cells.dtype.is_numeric()]


def _as_shown(numbers: pl.Series) -> pl.Series:
    """A spreadsheet shows fifteen digits. The rest is noise, as in 0.30000000000000004."""
    text = number_text(numbers)
    if not (text.str.len_bytes() > 16).any():
        return text
    rounded = [
        n and (n if n.is_integer() else float(f"{n:.15g}")) for n in numbers.cast(pl.Float64)
    ]
    return number_text(pl.Series(numbers.name, rounded, pl.Float64))


def _column(cells: pl.Series, numeric: bool) -> Column:
    if numeric:
        stored = "Float64" if cells.str.contains(".", literal=True).any() else "Int64"
        return Column(cells, StoredColumn(type=stored), NUMBER)
    if cells.count() and cells.is_in(["true", "false"]).all():
        return from_series(cells == "true")
    is_instant = cells.str.contains(_INSTANT)
    if not is_instant.any():
        mixed = 0 < cells.cast(pl.Float64, strict=False).count() < cells.count()
        return Column(cells, StoredColumn(type=MIXED if mixed else "String"), Hint())
    instants = cells.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
    # Days are stored as floats, so 09:30:00 can come back as 09:29:59.999.
    if instants.dt.millisecond().is_in([0, 1, 999]).all():
        instants = instants.dt.round("1s")
    if cells.filter(is_instant).str.starts_with(_DAY_ZERO).all():
        instants = instants.dt.time()
    elif (instants.dt.time() == datetime.time()).all():
        instants = instants.dt.date()
    column = from_series(instants)
    if column.cells.null_count() == cells.null_count():
        return column
    return Column(column.cells.fill_null(cells), column.stored, Hint())
