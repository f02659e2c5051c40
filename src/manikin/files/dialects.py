"""Work out how delimited text is spelt, from its first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import polars as pl

from manikin.files.grid import HEAD_ROWS
from manikin.files.limits import too_long
from manikin.runtime.errors import ManikinError

# In a tie the earlier wins, since commas also stand in numbers and sentences.
_SEPARATORS = "\t;|,"
_GAPS = ("", "NA")


@dataclass(frozen=True)
class Syntax:
    separator: str
    quote: str = '"'
    escape: str | None = None  # R's write.table puts a backslash before a quote

    def records(self, data: bytes) -> Iterator[tuple[int, list[str]]]:
        """Each record with the line it starts on, counted from 1."""
        lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
        )
        start = 1
        try:
            for record in reader:
                yield start, record
                start = reader.line_num + 1
        except csv.Error:
            raise too_long(f"on line {start}") from None

    def head(self, data: bytes) -> list[tuple[int, list[str]]]:
        return list(islice(self.records(data), HEAD_ROWS))


def find_syntax(data: bytes, start: str, announced: str | None, spaces: bool) -> Syntax:
    """`start` is the first part of the data, and `spaces` allows them as the separator."""
    quote = "'" if re.match(r"'[^'\n]*'([,;\t|]'[^'\n]*')+\r?\n", start) else '"'
    escape = "\\" if re.search(r'\\"[^",;\t|\r\n]', start) else None
    if announced:
        return Syntax(announced, quote, escape)
    choices = [Syntax(mark, quote, escape) for mark in _SEPARATORS if mark in start]
    scores = [_agreement(syntax, data) for syntax in choices]
    # One column of decimal commas looks like two under a short header.
    if re.fullmatch(r'[^,;\t|"\n]+(\s+-?\d+(,\d+)?)+\s*', start[:2000].rstrip(",-")):
        return Syntax(";", quote, escape)
    if any(scores):
        return choices[scores.index(max(scores))]
    if spaces and _agreement(Syntax(" ", quote, escape), data) > 0.9:
        return Syntax(" ", quote, escape)
    return Syntax(",", quote, escape)


def _agreement(syntax: Syntax, data: bytes) -> float:
    """The share of rows that have the commonest width, or 0 if few rows are split at all."""
    try:
        widths = [len(record) for _, record in syntax.head(data) if record]
    except ManikinError:  # under the wrong separator, a whole line is one cell
        return 0.0
    lower = widths[len(widths) // 2 :]
    if not widths or sum(width > 1 for width in lower) < len(lower) / 2:
        return 0.0
    width, count = Counter(width for width in widths if width > 1).most_common(1)[0]
    return (count + (widths[0] == width - 1 > 1)) / len(widths)


def quoted_positions(lines: Sequence[str], syntax: Syntax, width: int) -> tuple[set[int], bool]:
    """The columns that are in quotes without need, and whether their gaps are too."""
    split = (line.rstrip("\r").split(syntax.separator) for line in lines)
    rows = [row for row in split if len(row) >= width]
    # A separator within quotes splits a cell in two, and shifts the rest of its row.
    rows = [row for row in rows if not any(cell.count(syntax.quote) % 2 for cell in row)]
    quoted, gaps = set(), False
    for position in range(width):
        cells = [row[position] for row in rows if row[position] not in _GAPS]
        if cells and all(cell.startswith(syntax.quote) for cell in cells):
            inner = [cell[1:-1] for cell in cells]
            if not all(syntax.quote in cell for cell in inner):
                quoted.add(position)
                gaps |= "" in inner
    bare_gaps = any(row[position] in _GAPS for row in rows for position in quoted)
    return quoted, not bare_gaps and (gaps or len(quoted) == width)


def decimal_mark(frame: pl.DataFrame, separator: str) -> Literal[".", ","] | None:
    """One file has one decimal mark, so a clear column settles 1,234 in the others."""
    cells = pl.concat(frame.head(1000).get_columns())
    points, commas = (
        cells.str.contains(rf"^-?(0[{mark}]\d+|\d+[{mark}](\d\d?|\d{{4,}}))$").any()
        for mark in ".,"
    )
    if points != commas:
        return "." if points else ","
    return "." if separator == "," and not commas else None
