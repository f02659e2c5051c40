"""How large an input may be."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from manikin.runtime.errors import ManikinError, NoRows

MAX_TABLES = 500
MAX_COLUMNS = 10_000
MAX_CELL_LENGTH = 100_000
MAX_NESTING = 8
MAX_CELLS = 250_000_000  # of a sheet or a typed file, which can promise far more than it weighs
MAX_UNPACKED_BYTES = 2 * 2**30
# A table packs some 5 to 100 times. Past this allowance, a far higher ratio is refused early.
FREELY_UNPACKED_BYTES = 128 * 2**20
MAX_PACKING_RATIO = 300


def unpacked_allowance(packed: int) -> int:
    return min(MAX_UNPACKED_BYTES, max(FREELY_UNPACKED_BYTES, MAX_PACKING_RATIO * packed))


def check_unpacked(unpacked: int, packed: int) -> None:
    if unpacked > (allowed := unpacked_allowance(packed)):
        raise ManikinError(
            f"The file unpacks to more than {allowed // 2**20:,} MB, the limit for one of its "
            "size. Give it as a plain CSV file, or give fewer rows."
        )


def check_size(columns: int, rows: int = 0) -> None:
    if columns > MAX_COLUMNS:
        raise ManikinError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep only those you need."
        )
    if columns * rows > MAX_CELLS:
        raise ManikinError(
            f"The table spans {rows:,} rows of {columns:,} columns, and the limit is "
            f"{MAX_CELLS:,} cells. Give fewer rows or columns."
        )


def check_table_count(tables: int) -> None:
    if tables > MAX_TABLES:
        raise ManikinError(
            f"There are {tables:,} tables, and the limit is {MAX_TABLES}. Give only those you need."
        )


def too_deep() -> ManikinError:
    return ManikinError(
        f"The records are nested more than {MAX_NESTING} levels deep, which is the limit. "
        "Flatten them into a table."
    )


def too_long(place: str) -> ManikinError:
    return ManikinError(
        f"A cell {place} is longer than the limit of {MAX_CELL_LENGTH:,} characters. "
        "Shorten it, or look there for a quotation mark that is never closed."
    )


def check_names(names: Sequence[str]) -> None:
    check_size(len(names))
    if max(map(len, names), default=0) > MAX_CELL_LENGTH:
        raise too_long("in the header")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        others = f", and so are {len(repeated) - 1} others" if len(repeated) > 1 else ""
        raise ManikinError(
            f"The column name {repeated[0]!r} is used more than once{others}. "
            "Give each column its own name."
        )


def check_cells(frame: pl.DataFrame) -> None:
    if not frame.width:
        raise NoRows("The table is empty. Give one with a header and rows of data.")
    if not frame.height:
        raise NoRows("The table has a header but no rows. Give one with rows of data.")
    longest = frame.select(pl.all().str.len_bytes().max().fill_null(0)).row(0)
    for cells, size in zip(frame, longest, strict=True):
        if size > MAX_CELL_LENGTH and (cells.str.len_chars() > MAX_CELL_LENGTH).any():
            raise too_long(f"in the column {cells.name!r}")
