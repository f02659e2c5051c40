"""Rows as points: distances between the two clouds."""

import numpy as np

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.finding import Finding, NotApplicable
from manikin.evaluation.masking import safe_range
from manikin.evaluation.runner import Metric
from manikin.evaluation.samples import Sample, samples
from manikin.evaluation.uncertainty import around, mean_interval
from manikin.evaluation.wording import figure
from manikin.runtime.arrays import Floats
from manikin.schema.values import NO_LABEL

_MOST_INDICATORS = 20


def squared_distances(first: Floats, second: Floats) -> Floats:
    squares = -2 * first @ second.T
    squares += np.square(first).sum(axis=1)[:, None]
    squares += np.square(second).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


def kernel_mmd(comparison: Comparison) -> Finding:
    real, synthetic = samples(comparison)
    if min(real.patient_count, synthetic.patient_count) < 2:
        raise NotApplicable("It needs two patients in each table.")
    first, second = real.points, synthetic.points
    width = float(first.var(axis=0).sum()) or 1.0

    def likeness(rows: Floats, others: Floats, within: Sample | None = None) -> Floats:
        """Each row's mean kernel with the others, leaving out its own patient's."""
        kernel = np.exp(squared_distances(rows, others) / -width)
        if within is None:
            return kernel.mean(axis=1, dtype=float)
        apart = within.patients[:, None] != within.patients
        return (kernel * apart).sum(axis=1, dtype=float) / apart.sum(axis=1)

    sides = [
        (likeness(first, first, real) - likeness(first, second), real),
        (likeness(second, second, synthetic) - likeness(second, first), synthetic),
    ]
    value = float(sum(witness.mean() for witness, _ in sides))
    margins = [np.ptp(mean_interval(witness, table.patients)) for witness, table in sides]
    interval = around(value, float(np.hypot(*margins)))
    differ = "differ by more than" if interval[0] > 0 else "are as close as"
    return Finding(
        value=value, interval=interval, reason=f"Taken whole, the rows {differ} chance would allow."
    )


def gower_distance(comparison: Comparison) -> Finding:
    real, synthetic = samples(comparison)
    first, second = _gower_scale(real, real), _gower_scale(synthetic, real)
    nearest = np.empty(len(synthetic))
    for start in range(0, len(synthetic), 32):  # small blocks stay in the processor's cache
        block = second[:, start : start + 32]
        total = np.zeros((block.shape[1], len(real)), np.float32)
        for mine, theirs in zip(block, first, strict=True):
            gap = np.abs(mine[:, None] - theirs)
            total += np.minimum(gap, 1, out=gap)
        nearest[start : start + 32] = total.min(axis=1) / len(first)
    return _mean(nearest, synthetic, f"The median is {figure(float(np.median(nearest)))}.")


def _gower_scale(sample: Sample, real: Sample) -> Floats:
    """Numbers by the real range, and labels more than 1 from each other and from any number."""
    scaled = (4 + 2 * sample.labels).astype(np.float32)
    for i in sample.positions(numeric=True):
        low, high = safe_range(real.numbers[i], real.patients) or (0.0, 0.0)
        numbers = ((sample.numbers[i] - low) / ((high - low) or 1)).clip(-1, 2)
        scaled[i] = np.where(sample.labels[i] == NO_LABEL, numbers, scaled[i])
    return scaled


def _all_distances(real: Sample, synthetic: Sample) -> tuple[Floats, Floats]:
    """Each synthetic row's mean distance to the real rows, and its least."""
    points = synthetic.points.astype(float), real.points.astype(float)
    distances = np.sqrt(squared_distances(*points))
    return distances.mean(axis=1), distances.min(axis=1).round(6)


def matrix_distance(comparison: Comparison) -> Finding:
    real, synthetic = samples(comparison)
    means, _ = comparison.once(_all_distances, real, synthetic)
    return _mean(means, synthetic, f"The mean of {len(real) * len(synthetic):,} distances.")


def euclidean_distance(comparison: Comparison) -> Finding:
    real, synthetic = samples(comparison)
    _, nearest = comparison.once(_all_distances, real, synthetic)
    return _mean(nearest, synthetic, f"The median is {figure(float(np.median(nearest)))}.")


def cosine_distance(comparison: Comparison) -> Finding:
    real, synthetic = samples(comparison)
    # The mean over all pairs is one product with the mean real direction.
    distances = 1 - _directions(synthetic) @ _directions(real).mean(axis=0)
    reason = "Numbers are not scaled here, so the columns with the largest ones weigh most."
    return _mean(distances, synthetic, reason)


def _directions(sample: Sample) -> Floats:
    """Unit vectors of unscaled numbers and one-hot categories."""
    parts = []
    for i, column in enumerate(sample.columns):
        if column.numeric:
            parts.append(np.nan_to_num(sample.numbers[i], nan=column.centre)[None])
        else:
            last = min(len(column.levels), _MOST_INDICATORS)
            parts.append(np.minimum(sample.labels[i], last) == np.arange(last + 1)[:, None])
    vectors = np.concatenate(parts, dtype=float).T
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def _mean(values: Floats, synthetic: Sample, reason: str) -> Finding:
    interval = mean_interval(values, synthetic.patients)
    return Finding(value=float(values.mean()), interval=interval, reason=reason)


_NEAREST = "Far below the reference suggests copying, and far above it implausible rows."

METRICS = (
    Metric(
        "kernel_mmd",
        "Kernel discrepancy (MMD)",
        "fidelity",
        "The squared gap between the two clouds of rows: near 0 when they are alike.",
        kernel_mmd,
        rows=1_500,
        columns=200,
    ),
    Metric(
        "gower_distance",
        "Gower distance",
        "fidelity",
        f"The mean distance to the nearest real row, from 0 to 1. {_NEAREST}",
        gower_distance,
        rows=1_500,
        columns=100,
    ),
    Metric(
        "matrix_distance",
        "Matrix distance",
        "privacy",
        "The mean distance between a real and a synthetic row: near the reference is best.",
        matrix_distance,
        rows=2_000,
        columns=200,
    ),
    Metric(
        "euclidean_distance",
        "Euclidean distance",
        "privacy",
        f"The mean distance to the nearest real row, on standardised columns. {_NEAREST}",
        euclidean_distance,
        rows=2_000,
        columns=200,
    ),
    Metric(
        "cosine_distance",
        "Cosine distance",
        "privacy",
        "The mean cosine distance between a real and a synthetic row: near the reference is best.",
        cosine_distance,
        rows=5_000,
        columns=200,
    ),
)
