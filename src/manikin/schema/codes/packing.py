"""From the three shapes of a code matrix to one packed cell a patient."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from manikin.runtime.arrays import Flags, Floats
from manikin.runtime.errors import ManikinError
from manikin.schema.codes.find_lists import varying_columns
from manikin.schema.codes.lists import Lists, number_codes
from manikin.schema.codes.sparse import SparseFrame, read_counts
from manikin.schema.kinds.code_set import CodeSet

MOST_TIMES = 10**9


def pack_wide(sparse: SparseFrame, codes: Mapping[str, str]) -> pl.Series:
    """`codes` has the code of each column that belongs to the set."""
    names = sorted(set(codes.values()))
    places = {name: place for place, name in enumerate(names)}
    by_column = np.array([places[codes[name]] if name in codes else -1 for name in sparse.names])
    inside = by_column[sparse.columns] >= 0
    counts = sparse.counts[inside]
    if len(wrong := np.flatnonzero(_is_wrong(counts))):
        column, row = sparse.columns[inside][wrong[0]], sparse.rows[inside][wrong[0]]
        raise _no_count(sparse.names[column], row)
    # Another tool may give chances in place of zeros and ones.
    whole = np.nan_to_num(counts).round().astype(np.int64)
    found = by_column[sparse.columns[inside]]
    lists = Lists(sparse.height, len(names), sparse.rows[inside], found, whole)
    lists = lists.entries(whole > 0).sorted()
    return lists.renamed(lists.codes, len(names), add=bool((whole > 1).any())).packed(names)


def pack_numbered(frame: pl.DataFrame, kind: CodeSet) -> pl.Series:
    """`frame` has the set's columns, in order."""
    cells = pl.concat(frame.get_columns())
    filled = (cells.ne_missing(kind.absent) & cells.is_not_null()).arg_true().to_numpy()
    owners, once = filled.astype(np.int64) % frame.height, np.ones(len(filled), np.int64)
    return _cut(*number_codes(frame.height, owners, cells.gather(filled), once), kind)


def pack_long(frame: pl.DataFrame, kind: CodeSet, patient: str) -> tuple[pl.DataFrame, pl.Series]:
    """The other columns with a row for each patient, and those patients' codes."""
    others = frame.drop(kind.members)
    if changing := varying_columns(others, patient):
        raise ManikinError(
            f"{changing[0]!r} differs between the rows of one patient, so the table is no list of"
            " patients and codes. Give each patient one value of it, or leave the column out."
        )
    keys = frame[patient].fill_null("")
    firsts = keys.is_first_distinct()
    owners = keys.cast(pl.Enum(keys.filter(firsts))).to_physical().to_numpy().astype(np.int64)
    counts, turns = (
        np.ones(frame.height) if name is None else _numbers(frame[name])
        for name in (kind.count, kind.sequence)
    )
    cells = frame[kind.columns[0]]
    filled = (cells.ne_missing(kind.absent) & cells.is_not_null()).to_numpy() & (counts >= 0.5)
    rows = np.flatnonzero(filled)[np.argsort(turns[filled], kind="stable")]
    entries = owners[rows], cells.gather(rows), counts[rows].round().astype(np.int64)
    lists, names = number_codes(int(firsts.sum()), *entries)
    return others.filter(firsts), _cut(lists, names, kind)


def _cut(lists: Lists, names: list[str], kind: CodeSet) -> pl.Series:
    if kind.prefix is not None and names:
        short, codes = np.unique([kind.cut(name) for name in names], return_inverse=True)
        names, counted = short.tolist(), kind.count is not None
        lists = lists.renamed(codes[lists.codes], len(names), add=counted)
    return (lists if kind.is_ordered else lists.sorted()).packed(names)


def _numbers(cells: pl.Series) -> Floats:
    numbers = read_counts(cells)
    if len(wrong := np.flatnonzero(_is_wrong(numbers))):
        raise _no_count(cells.name, wrong[0])
    return np.nan_to_num(numbers, nan=1)


def _is_wrong(counts: Floats) -> Flags:
    return (counts < -0.5) | (counts > MOST_TIMES)


def _no_count(column: str, row: int) -> ManikinError:
    return ManikinError(
        f"Row {row + 1:,} of {column!r} holds no count, though the column belongs to a set of"
        " codes. Give a whole number from 0 up there."
    )
