"""Give a table that went through a typed format the spelling of the table it is compared with."""

import polars as pl

from manikin.files.casting import DAY_MICROSECONDS, from_text
from manikin.files.source import Source
from manikin.schema.dataset import Table
from manikin.schema.kinds.base import Labelled, Measured


def respell(source: Source, like: Table) -> pl.DataFrame:
    """31/01/2024 and 1,5 are read back from Parquet as 2024-01-31 and 1.5. This undoes that."""
    columns = []
    for name, stored in source.storage.columns.items():
        kind = like.schema.columns.get(name)
        # Numbers in a column of text were never converted, but JSON holds its dates as text.
        if isinstance(kind, Measured) and (stored.type != "String" or kind.scale != "number"):
            columns.append(_respell_measures(source.frame[name], kind))
        elif isinstance(kind, Labelled) and stored.type != "String":
            columns.append(_respell_labels(source.frame[name], like.frame[name]))
    return source.frame.with_columns(columns)


def _respell_measures(cells: pl.Series, kind: Measured) -> pl.Series:
    numbers = _numbers(cells, kind)
    spelt = kind.format(numbers)
    # Another tool's finer values are not rounded, wherever the kind reads them as they stand.
    rounded = (kind.parse(spelt) - numbers).abs() > kind.step / 100
    understood = (kind.parse(cells) - numbers).abs() <= kind.step / 100
    kept = (rounded & understood).fill_null(False) | spelt.is_null() | cells.is_in(kind.marks)
    return cells.zip_with(kept.fill_null(True), spelt).alias(cells.name)


def _numbers(cells: pl.Series, kind: Measured) -> pl.Series:
    if kind.scale == "number":
        numbers = cells.cast(pl.Float64, strict=False)
        return numbers.set(numbers.is_infinite().fill_null(False), None).fill_nan(None)
    if kind.scale == "clock":
        return from_text(cells, pl.Time()).to_physical() / (1000 * DAY_MICROSECONDS)
    clock = universal = _days(cells, "UTC")
    # A kind counts by the wall clock, and its spelling of a moment shows that clock's offset.
    for _ in range(2 if universal.count() else 0):
        clock = clock + (universal - _days(kind.format(clock), "UTC")).fill_null(0)
    return _days(cells, None).fill_null(clock)


def _days(cells: pl.Series, zone: str | None) -> pl.Series:
    return from_text(cells, pl.Datetime("us", zone)).to_physical() / DAY_MICROSECONDS


def _respell_labels(cells: pl.Series, real: pl.Series) -> pl.Series:
    """1.0 is read back as 1, and TRUE as true or 1."""
    levels = real.drop_nulls().unique().sort()
    plain = levels.str.to_lowercase().str.replace(r"^(-?\d+)\.0*$", "$1")
    spellings = dict(zip(plain, levels, strict=True))
    if spellings.keys() == {"true", "false"}:
        spellings |= {"1": spellings["true"], "0": spellings["false"]}
    known = set(levels)
    return cells.replace({read: level for read, level in spellings.items() if read not in known})
