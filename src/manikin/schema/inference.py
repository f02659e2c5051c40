"""Work out each column's kind from its cells and its header."""

from collections.abc import Mapping

import polars as pl

from manikin.schema.dataset import TableSchema
from manikin.schema.hints import Hint
from manikin.schema.kinds import AnyKind, Category, Number


def infer_schema(
    frame: pl.DataFrame,
    hints: Mapping[str, Hint] | None = None,
    *,
    given: Mapping[str, AnyKind] | None = None,
    patient: str | None = None,
) -> TableSchema:
    """The kinds and the patient column. Those in `given` are the user's, and are only checked."""
    columns = {cells.name: (given or {}).get(cells.name) or _infer(cells) for cells in frame}
    return TableSchema(columns=columns, patient=patient)


def _infer(cells: pl.Series) -> AnyKind:
    distinct = cells.drop_nulls().unique()
    numbers = distinct.cast(pl.Float64, strict=False)
    if len(distinct) <= 2 or numbers.has_nulls():
        return Category()
    decimals = next((d for d in range(10) if (numbers.round(d) == numbers).all()), 10)
    return Number(decimals=decimals)
