"""From packed cells back to the shape that the input had."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl
from msgspec import structs

from manikin.schema.codes.lists import Lists, unpack
from manikin.schema.dataset import Dataset, Table, TableSchema
from manikin.schema.kinds import AnyKind, Category, Code, Number
from manikin.schema.kinds.code_set import CodeSet


def code_sets(schema: TableSchema) -> dict[str, CodeSet]:
    return {name: kind for name, kind in schema.columns.items() if isinstance(kind, CodeSet)}


def has_codes(dataset: Dataset) -> bool:
    return any(code_sets(table.schema) for table in dataset.tables.values())


def length_column(name: str) -> str:
    return f"number of {name}"


def with_lengths(table: Table, sets: Mapping[str, Lists]) -> Table:
    """With each set's number of codes in place of the set."""
    lengths = [
        pl.Series(length_column(name), s.lengths).cast(pl.String) for name, s in sets.items()
    ]
    kinds = {name: kind for name, kind in table.schema.columns.items() if name not in sets}
    kinds |= {cells.name: Number(decimals=0) for cells in lengths}
    frame = table.frame.with_columns(lengths)[list(kinds)]
    return Table(frame, structs.replace(table.schema, columns=kinds))


def written_kinds(schema: TableSchema) -> dict[str, AnyKind]:
    """The kind of each column that is written."""
    kinds: dict[str, AnyKind] = {}
    for name, kind in schema.columns.items():
        if not isinstance(kind, CodeSet):
            kinds[name] = kind
        elif kind.shape == "wide":
            kinds |= dict.fromkeys(map(kind.written, kind.columns), Category())
        else:
            kinds |= dict.fromkeys(kind.members, Number(decimals=0))
            kinds |= dict.fromkeys(kind.columns, Code(system=kind.system))
    return kinds


def written_rows(table: Table) -> int:
    """A long list has more rows than patients."""
    is_long = any(kind.shape == "long" for kind in code_sets(table.schema).values())
    return len(unpacked(table) if is_long else table)


def unpacked(table: Table) -> pl.DataFrame:
    """The text of a wide matrix comes as an Enum, which takes a byte a cell and not sixteen."""
    if not (sets := code_sets(table.schema)):
        return table.frame
    columns = [cells for cells in table.frame if cells.name not in sets]
    for name, kind in sets.items():
        lists, names = unpack(table.frame[name])
        if kind.shape == "long":
            return _long(pl.DataFrame(columns), lists, names, kind)
        columns += (_wide if kind.shape == "wide" else _numbered)(lists, names, kind)
    return pl.DataFrame(columns)


def _wide(lists: Lists, names: list[str], kind: CodeSet) -> Iterator[pl.Series]:
    counts, levels = np.unique(lists.counts, return_inverse=True)
    fraction = kind.present[1:] if kind.present.startswith("1") else ""  # as of 1.0
    texts = [kind.present if count == 1 else f"{count}{fraction}" for count in counts.tolist()]
    spellings = pl.Series([kind.absent or None, *texts], dtype=pl.String)
    spellings = spellings.cast(pl.Enum(spellings.drop_nulls().unique()))
    order = np.argsort(lists.codes, kind="stable")
    by_name = dict(zip(names, np.split(order, np.cumsum(lists.holders)), strict=False))
    for name in dict.fromkeys(map(kind.written, kind.columns)):
        cells, entries = np.zeros(lists.patients, np.uint32), by_name.get(name, order[:0])
        cells[lists.owners[entries]] = levels[entries] + 1
        yield spellings.gather(cells).alias(name)


def _numbered(lists: Lists, names: list[str], kind: CodeSet) -> Iterator[pl.Series]:
    lists, width = _repeated(lists), len(kind.columns)
    places = np.arange(len(lists.codes)) - lists.starts[lists.owners]
    grid, fits = np.full((width, lists.patients), len(names)), places < width
    grid[places[fits], lists.owners[fits]] = lists.codes[fits]
    spellings = pl.Series([*names, kind.absent or None], dtype=pl.String)
    return (spellings.gather(row).alias(n) for n, row in zip(kind.columns, grid, strict=True))


def _long(others: pl.DataFrame, lists: Lists, names: list[str], kind: CodeSet) -> pl.DataFrame:
    lists = lists if kind.count else _repeated(lists)
    # A patient without a code still has a row.
    sizes = np.maximum(lists.lengths, 1)
    owners, filled = np.repeat(np.arange(len(sizes)), sizes), np.repeat(lists.lengths > 0, sizes)
    codes, counts = np.full(len(owners), len(names)), np.ones(len(owners), np.int64)
    codes[filled], counts[filled] = lists.codes, lists.counts
    turns = np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners] + kind.first
    numbers = ((kind.sequence, turns), (kind.count, counts))
    return others[owners].with_columns(
        pl.Series(kind.columns[0], [*names, kind.absent or None], pl.String).gather(codes),
        *(pl.Series(name, cells).cast(pl.String) for name, cells in numbers if name),
    )


def _repeated(lists: Lists) -> Lists:
    """An entry for each time that a patient has a code."""
    return lists.entries(np.repeat(np.arange(len(lists.codes)), lists.counts))
