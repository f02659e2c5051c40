"""What there is to follow in a table with several rows a patient. The real table decides."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from manikin.evaluation.codebook import why_left_out
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.schema.dataset import Table
from manikin.schema.kinds.base import Measured
from manikin.schema.recognition.header import Header

PATIENT, TIME, VALUE = "patient", "time", "value"
_MOST_LEVELS, _MOST_SERIES = 8, 12
_TIME_WORDS = r"\w*time|\w*date|days?|weeks?|months?|years?|hours?|visit|wave|age|t"
_SPREAD_BETWEEN_TESTS = 0.3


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
    people = pl.Series(PATIENT, table.patients)
    constants = tuple(name for name in names if _is_constant(table.frame[name], people))
    varying = [name for name in names if name not in constants]
    measured = [name for name in varying if isinstance(kinds[name], Measured)]
    time = _time_column(table, measured)
    labels = tuple((n, _common(table.frame[n], people)) for n in varying if n not in measured)
    numbers = [n for n in measured if n != time and getattr(kinds[n], "scale", "") == "number"]
    series = [one for name in numbers for one in _series(table, name, labels)]
    return Outline(constants, time, tuple(series[:_MOST_SERIES]), labels)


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


def _is_constant(cells: pl.Series, people: pl.Series) -> bool:
    pairs = pl.DataFrame({"cell": cells, PATIENT: people})
    patients = people.n_unique()
    return pairs.n_unique() - patients <= 0.01 * min(patients, len(cells) - patients)


def _common(cells: pl.Series, people: pl.Series) -> tuple[str, ...]:
    pairs = pl.DataFrame({"cell": cells, PATIENT: people}).drop_nulls()
    counts = pairs.group_by("cell").agg(pl.len(), pl.col(PATIENT).n_unique())
    shared = counts.filter(pl.col(PATIENT) >= 2 * MIN_PATIENTS)
    return tuple(shared.sort("len", "cell", descending=True)["cell"].head(_MOST_LEVELS))


def _time_column(table: Table, measured: list[str]) -> str | None:
    def rank(name: str) -> tuple[bool, bool, bool]:
        numbers, kind = table.values[name].numbers, table.schema.columns[name]
        steps = np.diff(numbers)[np.diff(table.patients) == 0]  # type: ignore[arg-type]
        rises = bool((steps > 0).any() and (steps < 0).sum() <= 0.02 * len(steps))
        is_date = getattr(kind, "scale", "") != "number"
        filled = bool(np.isnan(numbers).mean() < 0.1)
        return filled and (is_date or rises or Header.of(name).ends(_TIME_WORDS)), is_date, rises

    best = max(measured, key=rank, default=None)
    return best if best and rank(best)[0] else None


def _series(
    table: Table, name: str, labels: tuple[tuple[str, tuple[str, ...]], ...]
) -> list[Series]:
    """One for each test, where some label explains much of the column's spread."""
    ranks = pl.Series("rank", table.values[name].numbers, nan_to_null=True).rank()
    for column, levels in labels:
        rows = pl.DataFrame({"test": table.frame[column], "rank": ranks}).drop_nulls()
        between, whole = rows.select(
            pl.col("rank").mean().over("test").var().alias("between"), pl.col("rank").var()
        ).row(0)
        if len(levels) > 1 and whole and between > _SPREAD_BETWEEN_TESTS * whole:
            return [Series(name, (column, level)) for level in levels]
    return [Series(name)]
