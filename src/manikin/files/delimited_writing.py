"""Write CSV, TSV and their kin in the input's dialect."""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from manikin.files.formats import GZIP, ending_of
from manikin.files.formulas import disarm, may_run
from manikin.files.grid import header_cells, numbered
from manikin.files.source import Dialect, Layout, Storage
from manikin.files.text import write_text
from manikin.files.tidying import pad

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".psv": "|"}
_BLOCK_CELLS = 2_000_000


def write_delimited(chunks: Iterable[pl.DataFrame], path: Path, storage: Storage) -> None:
    dialect, ending = storage.dialect, ending_of(path)
    if ending != storage.suffix.removesuffix(GZIP) and ending in _SEPARATORS:
        dialect = replace(dialect, separator=_SEPARATORS[ending], separator_line=False)
    blocks = _blocks(chunks, dialect, storage.layout)
    write_text(blocks, path, dialect.encoding, dialect.byte_order_mark)


def _blocks(chunks: Iterable[pl.DataFrame], dialect: Dialect, layout: Layout) -> Iterator[bytes]:
    if dialect.separator_line:
        yield f"sep={dialect.separator}{dialect.line_ending}".encode()
    rows_before = 0
    for position, chunk in enumerate(chunks):
        if position == 0 and layout.header:
            yield header_line(header_cells(chunk.columns, layout), dialect)
        for part in chunk.iter_slices(max(1, _BLOCK_CELLS // chunk.width)):
            cells = numbered(part, layout, rows_before).cast(pl.String)
            cells = cells.with_columns(
                pad(cells[name], how) for name, how in dialect.padded.items()
            )
            lines = _lines(cells, dialect)
            yield _lines(disarm(cells), dialect) if may_run(lines, dialect.separator) else lines
            rows_before += part.height


def header_line(names: list[str | None], dialect: Dialect) -> bytes:
    disarmed = disarm(pl.DataFrame({"name": names}, {"name": pl.String}))
    row = disarmed.transpose()
    quoted = tuple(row.columns) if dialect.quoted_header else ()
    return _lines(row, replace(dialect, quoted_columns=quoted, quoted_gaps=True))


def _lines(cells: pl.DataFrame, dialect: Dialect) -> bytes:
    everything = dialect.quoted_gaps and set(cells.columns) <= set(dialect.quoted_columns)
    some = dialect.quoted_columns and not everything
    if some:
        cells = pl.DataFrame([_quoted(column, dialect) for column in cells])
    elif cells.width == 1:  # an empty line would be skipped by most readers
        cells = cells.fill_null("")
    output = io.BytesIO()
    cells.write_csv(
        output,
        include_header=False,
        separator=dialect.separator,
        line_terminator=dialect.line_ending,
        quote_char=dialect.quote,
        quote_style="always" if everything else "never" if some else "necessary",
    )
    return output.getvalue()


def _quoted(cells: pl.Series, dialect: Dialect) -> pl.Series:
    """Polars quotes all columns or none, where R quotes those that hold text."""
    quote = dialect.quote
    wanted = cells.str.contains(f"[\r\n{re.escape(quote + dialect.separator)}]")
    if cells.name in dialect.quoted_columns:
        cells = cells.fill_null("") if dialect.quoted_gaps else cells
        wanted = (cells != "NA") | dialect.quoted_gaps
    if not wanted.any():
        return cells
    enclosed = quote + cells.str.replace_all(quote, 2 * quote, literal=True) + quote
    return enclosed.zip_with(wanted.fill_null(False), cells).alias(cells.name)
