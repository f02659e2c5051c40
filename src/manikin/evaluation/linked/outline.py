"""What there is to follow in a table with several rows a patient. The real table decides."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from manikin.evaluation.codebook import why_left_out
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.schema.course import constant_columns, long_columns, time_column
from manikin.schema.dataset import Table

PATIENT, TIME, VALUE = "patient", "time", "value"
_MOST_LEVELS, _MOST_SERIES = 8, 12


@dataclass(frozen=True)
class Series:
    """A number that is measured again and again: a column, or one test of a long table."""

    column: str
    test: tuple[str, str] | None = None  # the column that names the test, and its name there

    @property
    def title(self) -> str:
        return f"{self.column} of {self.test[1]}" if self.test else self.column


@dataclass(frozen=True)
class Outline:
    constants: tuple[str, ...]  # the same in all of a patient's rows
    time: str | None = None
    series: tuple[Series, ...] = ()
    labels: tuple[tuple[str, tuple[str, ...]], ...] = ()  # columns, and their commonest levels


def outline_of(table: Table) -> Outline:
    kinds = table.schema.columns
    names = [name for name in kinds if not why_left_out(table, name)]
    if table.patients is None:
        return Outline(tuple(names))
    constants = tuple(name for name in constant_columns(table, table.patients) if name in names)
    time = time_column(table, table.patients, constants)
    varying = [name for name in names if name not in (*constants, time)]
    scales = {name: getattr(kinds[name], "scale", None) for name in varying}
    labels = {name: _common(table, name) for name in varying if not scales[name]}
    series = [Series(name) for name in varying if scales[name] == "number"]
    if long := long_columns(table, table.patients, kinds.keys() - set(varying)):
        tests = [Series(long.values[0], (long.test, level)) for level in labels[long.test]]
        series = [*tests, *(one for one in series if one.column not in long.values)]
    return Outline(constants, time, tuple(series[:_MOST_SERIES]), tuple(labels.items()))


def timeline(table: Table, outline: Outline, series: Series | None = None) -> pl.DataFrame:
    """Each row's patient, time and value, in order. Without a time column, rows count as time."""
    assert table.schema.patient is not None
    times = table.values[outline.time].numbers if outline.time else np.arange(len(table)) * 1.0
    values = table.values[series.column].numbers if series else np.arange(len(table)) * 1.0
    rows = pl.DataFrame({PATIENT: table.frame[table.schema.patient], TIME: times, VALUE: values})
    if series and series.test:
        rows = rows.filter(table.frame[series.test[0]] == series.test[1])
    rows = rows.drop_nans().drop_nulls().sort(PATIENT, TIME, maintain_order=True)
    if outline.time is None:
        rows = rows.with_columns(pl.col(TIME).rank().over(PATIENT))
    return rows


def _common(table: Table, name: str) -> tuple[str, ...]:
    pairs = pl.DataFrame({"cell": table.frame[name], PATIENT: table.patients}).drop_nulls()
    counts = pairs.group_by("cell").agg(pl.len(), pl.col(PATIENT).n_unique())
    shared = counts.filter(pl.col(PATIENT) >= 2 * MIN_PATIENTS)
    return tuple(shared.sort("len", "cell", descending=True)["cell"].head(_MOST_LEVELS))
