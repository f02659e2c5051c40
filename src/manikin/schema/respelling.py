"""Another tool's cells, spelt as the real table spells them."""

import polars as pl

from manikin.schema.dataset import Table
from manikin.schema.kinds.base import Kind, Labelled, Measured

_TRUTH = {"true": "1.0", "false": "0.0"}
# What R, pandas and others write for an empty cell.
_EMPTY = ["na", "nan", "<na>", "nat", "null", "none"]


def respell(frame: pl.DataFrame, real: Table) -> pl.DataFrame:
    """Put 1 for 1.0, TRUE for True and 31/01/2024 for 2024-01-31, where the real table does.

    Only cells that the real column lacks are changed, and only to a cell that means the same.
    """
    kinds = real.schema.columns
    return frame.with_columns(
        _respell(cells, real.frame[cells.name], kinds[cells.name])
        for cells in frame
        if isinstance(kinds.get(cells.name), Labelled | Measured)
    )


def _respell(cells: pl.Series, real: pl.Series, kind: Kind) -> pl.Series:
    tally = real.drop_nulls().alias("cell").value_counts()
    known = tally.sort("count", "cell", descending=True)["cell"]
    strange = cells.drop_nulls().unique()
    strange = strange.filter(~strange.is_in(known.implode()))
    if strange.is_empty():
        return cells
    meanings = _meanings(known, kind)
    first = meanings.is_first_distinct()
    spelt = _meanings(strange, kind).replace_strict(
        meanings.filter(first), known.filter(first), default=None, return_dtype=pl.String
    )
    changed = spelt.is_not_null() | strange.str.to_lowercase().is_in(_EMPTY)
    return cells.replace(strange.filter(changed), spelt.filter(changed))


def _meanings(cells: pl.Series, kind: Kind) -> pl.Series:
    """Text that is equal for cells that mean the same."""
    folded = cells.str.strip_chars().str.to_lowercase().replace(_TRUTH)
    if isinstance(kind, Measured):
        numbers = kind.parse(cells)
    else:
        numbers = folded.cast(pl.Float64, strict=False)
    return (numbers.fill_nan(None) + 0.0).cast(pl.String).fill_null(folded)
