"""Reads a very wide table a part at a time, since all its cells as text would fill the memory."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from msgspec import structs

from manikin.files.delimited import read_delimited
from manikin.files.delimited_writing import header_line
from manikin.files.formats import ending_of, input_format, output_suffix
from manikin.files.frames import from_frame
from manikin.files.grid import header_cells
from manikin.files.limits import check_size
from manikin.files.parquet import parquet_source
from manikin.files.source import Source
from manikin.files.text import Text, decode, unpack
from manikin.runtime.errors import ManikinError

PART_CELLS = 6_000_000
_WIDE = 100  # columns
_START_BYTES = 2**17

# A part's first row, and its cells. Those of a later part may be other rows or other columns.
Parts = Iterator[tuple[int, Source]]


def read_parts(data: Any, encoding: str | None) -> Parts | None:
    """None for a table that is to be read whole. A fault in a part may be no fault of the whole."""
    pandas = sys.modules.get("pandas")
    if isinstance(data, pl.DataFrame):
        return _by_columns(data.shape, lambda columns: from_frame(data[:, columns]))
    if pandas and isinstance(data, pandas.DataFrame) and data.columns.is_unique:
        return _by_columns(data.shape, lambda columns: from_frame(data.iloc[:, columns]))
    if not isinstance(data, Path) or not data.is_file():
        return None
    with data.open("rb") as file:
        start = file.read(_START_BYTES)
    if start.startswith(b"PAR1"):
        return _of_parquet(data)
    if start.startswith(b"\x1f\x8b") or _has_long_lines(start):
        content = unpack(data.read_bytes())
        if input_format(data, content[:512]) == "delimited" and _has_long_lines(content):
            return _by_rows(decode(content, encoding), data)
    return None


def _has_long_lines(content: bytes) -> bool:
    start = content[:_START_BYTES]
    separators = max(map(start.count, (b",", b";", b"\t", b"|")))
    return separators >= _WIDE * (start.count(b"\n") + 1)


def _by_columns(shape: tuple[int, int], read: Callable[[slice], Source]) -> Parts | None:
    height, width = shape
    if width < _WIDE or height * width <= PART_CELLS:
        return None
    check_size(width)
    step = max(PART_CELLS // height, _WIDE // 4)
    return ((0, read(slice(start, start + step))) for start in range(0, width, step))


def _of_parquet(path: Path) -> Parts | None:
    table = pl.scan_parquet(path, glob=False)
    names, height = table.collect_schema().names(), table.select(pl.len()).collect().item()
    check_size(len(names), height)

    def read(columns: slice) -> Source:
        source = parquet_source(table.select(pl.nth(range(len(names))[columns])).collect())
        return replace(source, storage=structs.replace(source.storage, suffix=".parquet"))

    return _by_columns((height, len(names)), read)


def _by_rows(text: Text, path: Path) -> Parts | None:
    step = 2 * PART_CELLS  # bytes, at a digit and a separator a cell
    return _rows(text, path, step) if len(text.data) > step else None


def _rows(text: Text, path: Path, step: int) -> Parts:
    data, start, rows, header = text.data, 0, 0, b""
    names: list[str] = []
    while start < len(data):
        # The last part is never so short that its rows could be taken for a footer.
        end = (
            _end_of_row(data, start, start + step) if len(data) - start > 1.2 * step else len(data)
        )
        source = read_delimited(replace(text, data=header + data[start:end]), ending_of(path))
        storage = structs.replace(source.storage, suffix=output_suffix(path, "delimited"))
        if not start:
            names = source.frame.columns
            if storage.layout.header:
                header = header_line(header_cells(names, storage.layout), storage.dialect)
        if source.frame.columns != names:
            raise ManikinError("The parts of the table differ.")
        yield rows, replace(source, storage=storage)
        start, rows = end, rows + source.frame.height


def _end_of_row(data: bytes, start: int, near: int) -> int:
    """The first line break after `near` that no quotation spans."""
    quotes = 0
    while (end := data.find(b"\n", near) + 1) > 0:
        quotes += data.count(b'"', start, end)
        if quotes % 2 == 0:
            return end
        start = near = end
    return len(data)
