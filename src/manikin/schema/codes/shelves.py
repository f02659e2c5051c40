"""Code sets as a few dozen ordinary columns, for the checks that compare rows cell by cell.

The codes are dealt out onto shelves, and a cell names all that a patient has on one shelf. So two
rows are equal just where their codes are, and one code more or less changes exactly one cell.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from msgspec import structs

from manikin.schema.codes.lists import Lists, unpack
from manikin.schema.codes.unpacking import code_sets
from manikin.schema.dataset import Table
from manikin.schema.kinds import Category

_PART = ", part "
_SHELVES_A_CODE = 4  # of those that the average patient has
_FEWEST, _MOST = 4, 64


def source_of(column: str) -> str:
    """The code set that a shelf belongs to, or any other column's own name."""
    return column.partition(_PART)[0]


def shelved(tables: Sequence[Table], real: int = 1) -> Sequence[Table]:
    """The first `real` of the tables decide which shelf a code goes on."""
    schema = tables[0].schema
    if not (sets := code_sets(schema)):
        return tables
    ends = np.cumsum([len(table) for table in tables]).tolist()
    shelves = pl.DataFrame(
        cells.alias(f"{name}{_PART}{number}")
        for name in sets
        for number, cells in enumerate(_shelves(alike(tables, name)[0], ends[real - 1]), 1)
    )
    kinds = {name: kind for name, kind in schema.columns.items() if name not in sets}
    schema = structs.replace(schema, columns=kinds | dict.fromkeys(shelves.columns, Category()))
    return [
        Table(pl.DataFrame([*t.frame.drop(*sets), *shelves[end - len(t) : end]]), schema)
        for t, end in zip(tables, ends, strict=True)
    ]


def alike(tables: Sequence[Table], name: str) -> tuple[Lists, list[str]]:
    """The tables' codes end to end, named as the first table has them: e119 is E11.9."""
    lists, names = unpack(pl.concat([table.frame[name] for table in tables]))
    by_plain: dict[str, int] = {}
    spellings: list[str] = []
    in_first = lists.rows(0, len(tables[0])).holders > 0
    codes = np.zeros(len(names), np.int64)
    for code in np.argsort(~in_first, kind="stable").tolist():
        plain = names[code].casefold().replace(".", "")
        if in_first[code] or plain not in by_plain:
            by_plain[plain] = len(spellings)
            spellings.append(names[code])
        codes[code] = by_plain[plain]
    return lists.renamed(codes[lists.codes], len(spellings)), spellings


def _shelves(lists: Lists, real_rows: int) -> Iterator[pl.Series]:
    holders = lists.rows(0, real_rows).holders
    count = int(np.clip(_SHELVES_A_CODE * holders.sum() // max(real_rows, 1), _FEWEST, _MOST))
    ranks = np.argsort(np.argsort(-holders, kind="stable"))
    # Sums of random numbers tell the combinations apart.
    marks = np.random.default_rng(0).integers(1, 2**48, lists.size)[ranks]
    sums = np.zeros((count, lists.patients), np.int64)
    np.add.at(sums, (ranks[lists.codes] % count, lists.owners), marks[lists.codes])
    return ("#" + pl.Series(shelf).cast(pl.String) for shelf in sums)
