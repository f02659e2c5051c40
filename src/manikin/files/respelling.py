"""Give a table that went through a typed format the spelling of the table it is compared with."""

import polars as pl

from manikin.files.casting import Caster
from manikin.files.source import Source
from manikin.schema.dataset import Table
from manikin.schema.kinds.base import Labelled, Measured

_DAY_MICROSECONDS = 86_400_000_000


def respell(source: Source, like: Table) -> pl.DataFrame:
    """31/01/2024 and 1,5 are read back from Parquet as 2024-01-31 and 1.5. This undoes that."""
    if source.storage.format == "delimited":
        return source.frame
    columns = []
    for cells in source.frame:
        kind, stored = like.schema.columns.get(cells.name), source.storage.columns[cells.name]
        if isinstance(kind, Measured) and (stored.type != "String" or kind.scale != "number"):
            columns.append(_respell_measures(cells, kind))
        elif isinstance(kind, Labelled) and stored.type != "String":
            columns.append(_respell_labels(cells, like.frame[cells.name]))
    return source.frame.with_columns(columns)


def _respell_measures(cells: pl.Series, kind: Measured) -> pl.Series:
    if kind.scale == "number":
        numbers = cells.cast(pl.Float64, strict=False)
    elif kind.scale == "clock":
        numbers = Caster(()).cast(cells, pl.Time()).to_physical() / (1000 * _DAY_MICROSECONDS)
    else:
        iso = cells.str.replace("T", " ", literal=True)
        local, zoned = (Caster(()).cast(iso, pl.Datetime("us", zone)) for zone in (None, "UTC"))
        numbers = local.to_physical().fill_null(zoned.to_physical()) / _DAY_MICROSECONDS
    # A cell that is understood as it stands keeps all its digits, and a mark stays a mark.
    understood = ((kind.parse(cells) - numbers).abs() < kind.step / 100).fill_null(False)
    kept = understood | ~numbers.is_finite().fill_null(False) | cells.is_in(kind.marks)
    if kept.all():
        return cells
    return cells.zip_with(kept, kind.format(numbers.set(kept, None))).alias(cells.name)


def _respell_labels(cells: pl.Series, real: pl.Series) -> pl.Series:
    """1.0 is read back as 1, and TRUE as true."""
    levels = real.drop_nulls().unique().sort()
    plain = levels.str.to_lowercase().str.replace(r"^(-?\d+)\.0*$", "$1")
    known = set(levels)
    return cells.replace(
        {p: level for p, level in zip(plain, levels, strict=True) if p not in known}
    )
