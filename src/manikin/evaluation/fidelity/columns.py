"""The classical tests and divergences, column by column."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy import special

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.finding import Finding, NotApplicable
from manikin.evaluation.runner import Metric, Sizing
from manikin.evaluation.samples import MOST_ROWS, Sample, samples
from manikin.evaluation.wording import detail, figure
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Floats, Integers

# Scores one column, first figure first; None where the column has no such score.
Score = Callable[[Sample, Sample, int], Sequence[float] | None]


def kolmogorov_smirnov(real: Sample, synthetic: Sample, position: int) -> Sequence[float] | None:
    if (curves := _gap_between_curves(real, synthetic, position)) is None:
        return None
    statistic = curves[1].max()
    sizes = len(real.present(position)), len(synthetic.present(position))
    effective = sizes[0] * sizes[1] / sum(sizes)
    return statistic, 1 - statistic, special.kolmogorov(np.sqrt(effective) * statistic)


def wasserstein(real: Sample, synthetic: Sample, position: int) -> Sequence[float] | None:
    column = real.columns[position]
    if not column.numeric:
        # Labels have no order, so every move costs the same.
        first, second = _shares(real, synthetic, position)
        return (np.abs(first - second).sum() / 2,)
    if (curves := _gap_between_curves(real, synthetic, position)) is None:
        return None
    steps, gaps = curves
    return (float(np.diff(steps) @ gaps[:-1]) / column.spread,)


def chi_squared(real: Sample, synthetic: Sample, position: int) -> Sequence[float] | None:
    if real.columns[position].numeric:
        return None
    counts = _counts(real, synthetic, position)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    statistic, freedom = ((counts - expected) ** 2 / expected).sum(), counts.shape[1] - 1
    # Cramér's V as if the tables were of one size, or a small table would always look close.
    balance = 4 * len(real) * len(synthetic) / counts.sum()
    effect = np.sqrt(min(statistic / balance, 1))
    return effect, statistic, special.chdtrc(freedom, statistic) if freedom else 1.0


def kullback_leibler(real: Sample, synthetic: Sample, position: int) -> Sequence[float]:
    return (float(divergence(*_counts(real, synthetic, position))),)


def jensen_shannon(real: Sample, synthetic: Sample, position: int) -> Sequence[float]:
    shares = _shares(real, synthetic, position)
    return (max(special.rel_entr(shares, shares.mean(axis=0)).sum() / (2 * np.log(2)), 0.0),)


def entropy(real: Sample, synthetic: Sample, position: int) -> Sequence[float]:
    first, second = special.entr(_shares(real, synthetic, position)).sum(axis=1) / np.log(2)
    return abs(first - second), round(first, 2), round(second, 2)


def divergence(real: Integers, synthetic: Integers) -> Floats:
    """KL(real || synthetic) along the last axis. A cell that synthetic lacks gets half a row."""
    filled = np.where((synthetic == 0) & (real > 0), 0.5, synthetic)
    first, second = (counts / counts.sum(axis=-1, keepdims=True) for counts in (real, filled))
    return np.maximum(special.rel_entr(first, second).sum(axis=-1), 0)


def _gap_between_curves(
    real: Sample, synthetic: Sample, position: int
) -> tuple[Floats, Floats] | None:
    """Every number in either table, and the gap between the two cumulative shares there."""
    first, second = np.sort(real.present(position)), np.sort(synthetic.present(position))
    if min(len(first), len(second)) < MIN_PATIENTS:
        return None
    steps = np.union1d(first, second)
    below = [np.searchsorted(numbers, steps, "right") / len(numbers) for numbers in (first, second)]
    return steps, np.abs(below[0] - below[1])


def _counts(real: Sample, synthetic: Sample, position: int) -> Integers:
    """Two rows of counts: numbers by bin, and labels with the rare ones pooled."""
    column = real.columns[position]
    last = column.size if column.numeric else column.common
    codes = [np.minimum(table.fine(position), last) for table in (real, synthetic)]
    counts = np.array([np.bincount(c, minlength=last + 1) for c in codes])
    return counts[:, counts.any(axis=0)]


def _shares(real: Sample, synthetic: Sample, position: int) -> Floats:
    counts = _counts(real, synthetic, position)
    return counts / counts.sum(axis=1, keepdims=True)


def _over_columns(score: Score, header: Sequence[str], comparison: Comparison) -> Finding:
    real, synthetic = samples(comparison)
    found = {c.name: score(real, synthetic, i) for i, c in enumerate(real.columns)}
    scores = {name: figures for name, figures in found.items() if figures is not None}
    if not scores:
        raise NotApplicable("No column is of a kind that this test takes.")
    names = sorted(scores, key=lambda name: -scores[name][0])
    values = np.array([scores[name][0] for name in names])
    spread = [(values.min(), values.mean(), values.max(), values.std())]
    return Finding(
        value=float(values.mean()),
        reason=f"The largest of {len(names)} is for {names[0]} ({figure(values[0])})."
        if values[0]
        else "No column differs.",
        details=(
            detail("Over the columns", ("Least", "Mean", "Greatest", "Spread (SD)"), spread),
            detail(
                "Each column, worst first", ("Column", *header), [(n, *scores[n]) for n in names]
            ),
        ),
    )


def _metric(
    title: str, score: Score, header: Sequence[str], sizing: Sizing, reading: str
) -> Metric:
    measure = partial(_over_columns, score, header)
    return Metric(
        score.__name__, title, "fidelity", reading, measure, sizing=sizing, rows=MOST_ROWS
    )


METRICS = (
    _metric(
        "Kolmogorov-Smirnov test",
        kolmogorov_smirnov,
        ("KS statistic", "1 - KS", "p-value"),
        "root",
        "The widest gap between the cumulative shares of a column of numbers: 0 is identical.",
    ),
    _metric(
        "Chi-squared test",
        chi_squared,
        ("Effect size", "Chi-squared", "p-value"),
        "root",
        "How far the shares of a column's categories differ, from 0 (identical) to 1.",
    ),
    _metric(
        "Kullback-Leibler divergence",
        kullback_leibler,
        ("Divergence",),
        "linear",
        "The information lost by using a synthetic column for the real one: 0 is none.",
    ),
    _metric(
        "Jensen-Shannon divergence",
        jensen_shannon,
        ("Divergence",),
        "linear",
        "From 0 for identical columns to 1 for columns with no value in common.",
    ),
    _metric(
        "Wasserstein distance",
        wasserstein,
        ("Distance",),
        "root",
        "How far values must move, on average, in standard deviations: 0 is identical.",
    ),
    _metric(
        "Entropy",
        entropy,
        ("Gap", "Real", "Synthetic"),
        "root",
        "The gap in a column's variety, in bits: 0 means that both are as varied.",
    ),
)
