"""Total-variation distance over columns and over pairs of columns, with honest intervals.

The interval carries the noise of both the figure and its reference, so that the gap between
the two can be judged.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from manikin.evaluation.charts import Chart
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.finding import Finding, NotApplicable
from manikin.evaluation.pictures import plane_chart
from manikin.evaluation.runner import Metric
from manikin.evaluation.samples import MOST_ROWS, Sample, sample_of, samples
from manikin.evaluation.uncertainty import HALVES, around, half_sample_margin
from manikin.evaluation.wording import detail, percent
from manikin.runtime.arrays import Floats, Integers

PAIR_COLUMNS = 200
LISTED_PAIRS = 25
_PLOTTED_PAIRS, _PLOTTED_ROWS = 6, 10_000
_STANDS_OUT = 0.02
_LEAST_PATIENTS = 10
_FOLDS = len(HALVES)


@dataclass(frozen=True)
class _Distances:
    """For each column or pair: first on all rows, then on each half of the patients."""

    synthetic: Floats
    reference: Floats

    @property
    def worst_first(self) -> Integers:
        return np.argsort(self.reference[:, 0] - self.synthetic[:, 0], kind="stable")

    def finding(
        self, what: str, names: list[str], most: int | None, charts: tuple[Chart, ...] = ()
    ) -> Finding:
        value, reference = self.synthetic.mean(axis=0), self.reference.mean(axis=0)
        rows = [(names[i], self.synthetic[i, 0], self.reference[i, 0]) for i in self.worst_first]
        reason = (
            f"In the average {what}, {percent(value[0])} of the rows would have to change to match"
            f" the real ones; chance alone gives {percent(reference[0])}."
        )
        if rows[0][1] > 1.5 * rows[0][2] + _STANDS_OUT:
            reason += f" The widest gap is in {rows[0][0]} ({percent(rows[0][1])})."
        header = what.capitalize(), "Distance", "Reference"
        return Finding(
            value=float(value[0]),
            interval=around(value[0], half_sample_margin((value - reference)[1:]), 0, 1),
            reference=float(reference[0]),
            reason=reason,
            details=(detail(f"Each {what}, worst first", header, rows[:most]),),
            charts=charts,
        )


def column_distance(comparison: Comparison) -> Finding:
    names = [column.name for column in samples(comparison)[0].columns]
    return _distances(comparison, pairs=False).finding("column", names, None)


def pair_distance(comparison: Comparison) -> Finding:
    real, _ = samples(comparison)
    columns = real.columns
    if len(columns) < 2:
        raise NotApplicable("There is only one column to compare.")
    distances = _distances(comparison, pairs=True)
    pairs = np.transpose(np.triu_indices(len(columns), 1))
    plots = _pair_plots(comparison, real, pairs[distances.worst_first])
    return distances.finding("pair of columns", pair_names(real), LISTED_PAIRS, plots)


def pair_names(sample: Sample) -> list[str]:
    names = [column.name for column in sample.columns]
    return [f"{first} with {second}" for i, first in enumerate(names) for second in names[i + 1 :]]


def _distances(comparison: Comparison, *, pairs: bool) -> _Distances:
    real, synthetic = samples(comparison)
    tables = [real, synthetic]
    if comparison.holdout is not None:
        tables.append(sample_of(comparison, comparison.holdout, len(synthetic)))
    if min(table.patient_count for table in tables) < _LEAST_PATIENTS:
        raise NotApplicable(f"It needs at least {_LEAST_PATIENTS} patients in each table.")
    # Without a holdout, chance is the gap between all the real rows and half of them, rescaled.
    scale = np.sqrt(1 + len(real) / len(synthetic))
    count = _pair_counts if pairs else _column_counts
    values, references = [], []
    for counts in zip(*map(count, tables), strict=True):
        first, second, *held = map(_shares, counts)
        values.append(_half_gap(first, second))
        if held:
            references.append(_half_gap(first, held[0]))
        else:
            chance = _half_gap(first[:, :1], first[:, 1:]).mean(axis=1, keepdims=True)
            references.append(scale * chance)
    return _Distances(np.concatenate(values), np.concatenate(references))


def _shares(by_fold: Integers) -> Floats:
    """From counts of shape (tables, folds, cells), the shares in all, then in each half."""
    rows = HALVES @ by_fold[0].sum(axis=1)
    return (HALVES / np.maximum(rows, 1)[:, None]).astype(np.float32) @ by_fold.astype(np.float32)


def _half_gap(first: Floats, second: Floats) -> Floats:
    return np.einsum("tfc->tf", np.abs(first - second)).astype(np.float64) / 2


def _column_counts(sample: Sample) -> Iterator[Integers]:
    folds = sample.patients % _FOLDS
    for i, column in enumerate(sample.columns):
        size = column.size + len(column.levels)
        counts = np.bincount(folds * size + sample.fine(i), minlength=_FOLDS * size)
        yield counts.reshape(1, _FOLDS, size)


def _pair_counts(sample: Sample) -> Iterator[Integers]:
    return joint_counts(sample, _FOLDS)


def joint_counts(sample: Sample, folds: int) -> Iterator[Integers]:
    """For each column in turn, its tables with all later ones: (later columns, folds, cells)."""
    width = max(column.size for column in sample.columns)
    fold, by_row = sample.patients % folds, np.ascontiguousarray(sample.coarse.T)
    totals = [np.bincount(fold * width + codes, minlength=folds * width) for codes in sample.coarse]
    margins = np.reshape(totals, (-1, folds, width))
    for i, column in enumerate(sample.columns[:-1]):
        # Rows with the commonest code, often most of them, follow by subtraction.
        commonest = margins[i].sum(axis=0).argmax()
        rows = np.flatnonzero(sample.coarse[i] != commonest)
        shape = len(margins) - i - 1, folds, column.size, width
        start = ((fold[rows] * column.size + by_row[rows, i]) * width).astype(np.uint16)
        later = np.ascontiguousarray(by_row[rows, i + 1 :].T) + start
        found = [np.bincount(cells, minlength=folds * column.size * width) for cells in later]
        counts = np.reshape(found, shape)
        counts[:, :, commonest] = margins[i + 1 :] - counts.sum(axis=2)
        yield counts.reshape(*shape[:2], -1)


def _pair_plots(comparison: Comparison, real: Sample, pairs: Integers) -> tuple[Chart, ...]:
    first, second = (
        sample_of(comparison, t, _PLOTTED_ROWS) for t in (comparison.real, comparison.synthetic)
    )
    tables = first, second
    plots: list[Chart] = []
    numeric = np.array([column.numeric and column.bins > 2 for column in real.columns])
    for pair in pairs[numeric[pairs].all(axis=1)][:_PLOTTED_PAIRS]:
        across, up = (real.columns[i].name for i in pair)
        points = [table.numbers[pair].T for table in tables]
        if plot := plane_chart(f"{up} against {across}", (across, up), points, tables):
            plots.append(plot)
    return tuple(plots)


METRICS = (
    Metric(
        "column_distance",
        "Columns, one at a time",
        "fidelity",
        "The share of rows that must change for a column to match: 0 is identical.",
        column_distance,
        has_own_reference=True,
        sizing="matched",
        rows=MOST_ROWS,
    ),
    Metric(
        "pair_distance",
        "Columns, two at a time",
        "fidelity",
        "The share of rows that must change for a table of two columns to match: 0 is identical.",
        pair_distance,
        has_own_reference=True,
        sizing="matched",
        rows=50_000,
        columns=PAIR_COLUMNS,
    ),
)
