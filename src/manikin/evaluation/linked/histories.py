"""How a patient's rows follow one another: gaps, transitions, persistence and trends."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from manikin.evaluation.charts import Trajectory
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.finding import Finding
from manikin.evaluation.linked.outline import PATIENT, TIME, VALUE, Outline, Series, timeline
from manikin.evaluation.linked.scores import distribution_gap, mean_finding, views
from manikin.evaluation.runner import Metric
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Floats
from manikin.schema.dataset import Table

_STAGES = 8
_PLOTTED = 6
_FEWEST_STEPS = 20
_SAME_PATIENT = pl.col(PATIENT) == pl.col(PATIENT).shift()


@dataclass(frozen=True)
class _Pair:
    prefix: str
    outline: Outline
    tables: tuple[Table, Table]


def _pairs(comparison: Comparison) -> Iterator[_Pair]:
    real, synthetic = views(comparison)
    for name, outline in real.outlines.items():
        tables = real.dataset.tables[name], synthetic.dataset.tables[name]
        if tables[0].patients is not None:
            yield _Pair(f"{name}: " * (len(real.outlines) > 1), outline, tables)


def _timelines(comparison: Comparison, pair: _Pair, series: Series | None) -> list[pl.DataFrame]:
    return [comparison.once(timeline, table, pair.outline, series) for table in pair.tables]


def gaps(comparison: Comparison) -> Finding:
    rows = []
    for pair in _pairs(comparison):
        if pair.outline.time:
            steps = pl.col(TIME).diff().round(6).filter(_SAME_PATIENT)
            first, second = (
                t.select(steps).to_series().to_numpy() for t in _timelines(comparison, pair, None)
            )
            rows.append((pair.prefix + pair.outline.time, distribution_gap(first, second)))
    return mean_finding(rows, ("Time", "Distance"))


def transitions(comparison: Comparison) -> Finding:
    rows = []
    for pair in _pairs(comparison):
        orders = _timelines(comparison, pair, None)
        for column, levels in pair.outline.labels:
            first, second = (
                _moves(t.frame[column], levels, o) for t, o in zip(pair.tables, orders, strict=True)
            )
            rows.append((pair.prefix + column, float(np.abs(first - second).sum() / 2)))
    return mean_finding(rows, ("Column", "Distance"))


def _moves(cells: pl.Series, levels: tuple[str, ...], order: pl.DataFrame) -> Floats:
    """The share of steps from each common level, or any other, to each."""
    size = len(levels) + 1
    codes = (
        cells.cast(pl.Enum(levels), strict=False).to_physical().cast(pl.Int64).fill_null(size - 1)
    )
    in_order = codes.to_numpy()[order[VALUE].cast(pl.Int64).to_numpy()]
    follows = order.select(_SAME_PATIENT.fill_null(False)).to_series().to_numpy()
    moves = (np.roll(in_order, 1) * size + in_order)[follows]
    return np.bincount(moves, minlength=size**2) / max(len(moves), 1)


def autocorrelation(comparison: Comparison) -> Finding:
    rows = []
    for pair in _pairs(comparison):
        for series in pair.outline.series:
            first, second = map(_persistence, _timelines(comparison, pair, series))
            if first is not None:
                made = second or 0.0
                rows.append(
                    (pair.prefix + series.title, abs(first - made), round(first, 2), round(made, 2))
                )
    return mean_finding(rows, ("Measurement", "Gap", "Real", "Synthetic"))


def _persistence(rows: pl.DataFrame) -> float | None:
    """The rank correlation of each value with the patient's one before."""
    steps = rows.with_columns(before=pl.col(VALUE).shift()).filter(_SAME_PATIENT)
    if len(steps) < _FEWEST_STEPS or steps[PATIENT].n_unique() < MIN_PATIENTS:
        return None
    return steps.select(pl.corr(VALUE, "before", method="spearman").fill_nan(None)).item()


def trajectories(comparison: Comparison) -> Finding:
    found = []
    for pair in _pairs(comparison):
        for series in pair.outline.series:
            real, synthetic = _timelines(comparison, pair, series)
            if chart := _trajectory(pair.prefix + series.title, pair.outline.time, real, synthetic):
                spread = real.select(pl.col(VALUE).std()).item() or 1.0
                found.append(
                    (float(np.abs(np.subtract(chart.real, chart.synthetic)).mean() / spread), chart)
                )
    found.sort(key=lambda one: -one[0])
    rows = [(chart.title, gap) for gap, chart in found]
    return mean_finding(
        rows,
        ("Measurement", "Gap in standard deviations"),
        [chart for _, chart in found[:_PLOTTED]],
    )


def _trajectory(
    title: str, time: str | None, real: pl.DataFrame, synthetic: pl.DataFrame
) -> Trajectory | None:
    """Means by the time since a patient's first value, where both have patients enough."""
    since = (pl.col(TIME) - pl.col(TIME).first().over(PATIENT)).alias(TIME)
    real, synthetic = real.with_columns(since), synthetic.with_columns(since)
    if real[PATIENT].n_unique() < 2 * MIN_PATIENTS:
        return None
    starts = np.unique(_rounded(np.quantile(real[TIME], np.arange(_STAGES) / _STAGES)))
    means = [
        rows.with_columns(stage=np.searchsorted(starts, rows[TIME].to_numpy(), "right") - 1)
        .group_by("stage", PATIENT)
        .agg(pl.col(VALUE).mean())
        .group_by("stage")
        .agg(pl.col(VALUE).sort().mean(), pl.len())
        .filter(pl.col("len") >= 2 * MIN_PATIENTS)
        for rows in (real, synthetic)
    ]
    both = means[0].join(means[1], "stage").sort("stage")
    if len(both) < 2:
        return None
    first, second = (_rounded(both[name].to_numpy(), 3) for name in (VALUE, f"{VALUE}_right"))
    across = f"{time} since the first" if time else "rows since the first"
    return Trajectory(
        title=title,
        across=across,
        times=starts[both["stage"]].tolist(),
        real=first,
        synthetic=second,
    )


def _rounded(numbers: Floats, digits: int = 2) -> list[float]:
    return [float(f"{number:.{digits}g}") for number in numbers]


METRICS = (
    Metric(
        "gaps",
        "Gaps between rows",
        "fidelity",
        "The widest gap between the two distributions of waiting times; 0 is the same.",
        gaps,
    ),
    Metric(
        "transitions",
        "Transitions",
        "fidelity",
        "The share of steps from one label to the next that would have to change.",
        transitions,
    ),
    Metric(
        "autocorrelation",
        "Step-to-step likeness",
        "fidelity",
        "The gap in how closely a value follows the patient's one before; 0 is the same.",
        autocorrelation,
    ),
    Metric(
        "trajectories",
        "Average trajectories",
        "fidelity",
        "The gap between the average courses over time, in standard deviations.",
        trajectories,
    ),
)
