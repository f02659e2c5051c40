"""Find the table in a grid of cells: among titles, units, blank rows, totals and row numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from manikin.files.header import Row, is_caption, is_clearly_header, is_header
from manikin.files.limits import check_names
from manikin.files.source import Layout
from manikin.runtime.errors import NoRows

HEAD_ROWS = 100  # the header is looked for in so many rows
_HEAD_COLUMNS = 200  # and is judged by so many columns
_TITLE_ROWS = 15
_FOOT_ROWS = 10
_SUMMARY = re.compile(r"(grand |sub-?)?(totals?|sum|summe|gesamt|mean|average)\b.{0,20}", re.I)


@dataclass(frozen=True)
class Top:
    """Where the table starts, in rows counted from 0."""

    header: int | None
    body: int
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Found:
    frame: pl.DataFrame
    layout: Layout
    origins: dict[str, str]  # the grid's name for each column
    notes: tuple[str, ...]


def find_top(head: Sequence[Row]) -> Top:
    width = max(map(len, head), default=0)
    places = [place for place, row in enumerate(head) if any(row)]
    if not places:
        raise NoRows("The table is empty. Give one with a header and rows of data.")
    rows = [(*head[place], *[None] * (width - len(head[place]))) for place in places]
    filled = [sum(map(bool, row)) for row in rows]
    rows = [row[:_HEAD_COLUMNS] for row in rows]
    header = _header_position(rows, filled, places)
    if header is None:
        titles = body = next(p for p, count in enumerate(filled) if count > min(1, max(filled) - 1))
        notes = ["No row names the columns, so they are called column_1, column_2 and so on."]
    else:
        titles, body, notes = header, header + 1, []
        while body < min(header + 3, len(rows) - 1) and is_caption(rows[body], rows[body + 1 :]):
            notes.append(f"Row {places[body] + 1} holds units or captions, and was left out.")
            body += 1
    if titles:
        notes.append(f"The table starts at row {places[titles] + 1}. What is above was left out.")
    start = places[body - 1] + 1 if header is not None else places[body]
    return Top(None if header is None else places[header], start, tuple(notes))


def _header_position(rows: Sequence[Row], filled: list[int], places: list[int]) -> int | None:
    """Titles fill few cells. Details of the export and rows of groups can fill more."""
    widest = max(filled)
    # The blank above row numbers counts, or the header of two columns would pass for a title.
    widths = [count + (not row[0]) for count, row in zip(filled, rows, strict=True)]
    wide = [p for p, count in enumerate(widths if widest == 2 else filled) if count > widest / 2]
    first = wide[0]
    if first + 1 == len(rows):
        return first
    header = first if is_header(rows[first], rows[first + 1 :]) else None
    for later in wide[1:_TITLE_ROWS]:
        if header is not None:
            after_gap = places[later] > places[later - 1] + 1 and filled[later] >= filled[header]
            if rows[later] == rows[header] or not (after_gap or filled[later] > widths[header]):
                continue
        if is_clearly_header(rows[later], rows[later + 1 :]):
            header = later
    # A header with many unnamed columns is narrow too, but then only data follows it.
    if header is None and first and filled[first - 1] > max(2, widest / 3):
        return first - 1 if is_header(rows[first - 1], rows[first:]) else None
    return header


def find_table(body: pl.DataFrame, header: Row | None, *, short_header: bool = False) -> Found:
    """Name the tidy cells below the top, and leave out what is not data."""
    given = [*(header or ()), *[None] * body.width][: body.width]
    used = [
        (cells.name, name)
        for cells, name in zip(body, given, strict=True)
        if name or cells.null_count() < len(cells)
    ]
    if header is None and used:  # an empty column keeps its place among the others
        used = [(name, None) for name in body.columns[: body.columns.index(used[-1][0]) + 1]]
    body, notes = _data_rows(body.select(origin for origin, _ in used), [name for _, name in used])
    first_row_number = None
    if header is not None and len(used) > 1 and used[0][1] is None:
        first_row_number = _first_row_number(body.to_series())
        used = used[first_row_number is not None :]
    names = [name or f"column_{place}" for place, (_, name) in enumerate(used, 1)]
    check_names(names)
    origins = {name: origin for name, (origin, _) in zip(names, used, strict=True)}
    unnamed = [name for name, (_, cell) in zip(names, used, strict=True) if header and not cell]
    layout = Layout(
        header=header is not None,
        unnamed=tuple(unnamed),
        first_row_number=first_row_number,
        short_header=short_header,
    )
    frame = pl.DataFrame([body[origin].alias(name) for name, origin in origins.items()])
    return Found(frame, layout, origins, notes)


def _data_rows(body: pl.DataFrame, header: Row) -> tuple[pl.DataFrame, tuple[str, ...]]:
    if body.is_empty():
        return body, ()
    blank = body.select(pl.all_horizontal(pl.all().is_null())).to_series()
    last = (~blank).arg_true().last()
    body = body.head(last + 1 if isinstance(last, int) else 0)
    if body.width == 1:  # a blank row is an empty cell here
        return body, ()
    end = body.height - _footer_length(body)
    notes = []
    if left_out := (~blank[end : body.height]).sum():
        notes.append(f"Rows of totals or remarks below the table were left out: {left_out}.")
    body, unwanted = body.head(end), blank.head(end)
    # Exports that were joined end to end repeat their header.
    named = [(cells, name) for cells, name in zip(body, header, strict=True) if name]
    if len(named) > 1 and (named[0][0] == named[0][1]).any():
        repeats = body.select(pl.all_horizontal(c.eq_missing(name) for c, name in named))
        unwanted |= repeats.to_series()
    return body.filter(~unwanted) if unwanted.any() else body, tuple(notes)


def _footer_length(body: pl.DataFrame) -> int:
    foot = body.tail(_FOOT_ROWS).rows()
    for place, row in enumerate(foot):
        above, rest = body.head(body.height - len(foot) + place), foot[place:]
        if above.height > 1 and all(_is_footer(each, above, not any(row)) for each in rest):
            return len(rest)
    return 0


def _is_footer(row: Row, above: pl.DataFrame, after_gap: bool) -> bool:
    filled = [(position, cell) for position, cell in enumerate(row) if cell]
    if not filled:
        return True
    position, label = filled[0]
    column = above.to_series(position)
    if _SUMMARY.fullmatch(label) and position < 2:
        return not (column == label).any() and (above.height > 4 or after_gap)
    if len(filled) == 1 and position == 0 and above.width > 2:
        # A remark is prose or a rule, where the column's own cells are neither.
        prose = r"\s.*\s|^\W\W|^\("
        return bool(re.search(prose, label)) and not column.tail(1000).str.contains(prose).any()
    keyless = position > 0 and not above.to_series().tail(1000).is_null().sum() > 1
    return after_gap and keyless and len(filled) < above.width / 2


def _first_row_number(cells: pl.Series) -> int | None:
    """R counts rows from 1 and pandas from 0. Both keep the numbers when rows are picked out."""
    numbers = cells.cast(pl.Int64, strict=False)
    if numbers.has_nulls() or numbers.n_unique() < len(cells):
        return None
    return 0 if numbers.min() == 0 else 1


def header_cells(names: Sequence[str], layout: Layout) -> list[str | None]:
    """The header as it was, over the columns that `numbered` gives."""
    cells = [None if name in layout.unnamed else name for name in names]
    cells = [None] * (layout.first_row_number is not None) + cells
    return cells[layout.short_header :]


def numbered(chunk: pl.DataFrame, layout: Layout, rows_before: int) -> pl.DataFrame:
    """With fresh row numbers, if the input had any. No real column has their empty name."""
    if layout.first_row_number is None:
        return chunk
    return chunk.with_row_index("", layout.first_row_number + rows_before)
