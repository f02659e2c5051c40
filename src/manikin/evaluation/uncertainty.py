"""95% intervals that count patients, not rows."""

import numpy as np
from scipy import linalg, special

from manikin.runtime.arrays import Flags, Floats, Integers

Z = 1.959964

# Which of 16 folds of patients each replicate takes: first all, then 15 balanced halves.
HALVES = linalg.hadamard(16) > 0


def half_sample_margin(on_each_half: Floats) -> float:
    """Half an interval. A figure varies between halves as it would between whole samples."""
    return float(special.stdtrit(len(on_each_half) - 1, 0.975) * np.std(on_each_half, ddof=1))


def around(
    value: float, margin: float, low: float = -np.inf, high: float = np.inf
) -> tuple[float, float]:
    return float(max(value - margin, low)), float(min(value + margin, high))


def share_interval(share: float, count: int) -> tuple[float, float]:
    """Wilson's interval."""
    pull = Z**2 / count
    margin = Z * np.sqrt(share * (1 - share) / count + pull / (4 * count))
    low, high = around((share + pull / 2) / (1 + pull), margin / (1 + pull), 0, 1)
    return min(low, share), max(high, share)


def area_under_curve(positive: Flags, scores: Floats) -> float:
    """The chance that a positive row outscores another, with ties counting half."""
    others, ones = np.sort(scores[~positive]), np.sort(scores[positive])
    if not len(others) or not len(ones):
        return 0.5
    below = np.searchsorted(others, ones, "left") + np.searchsorted(others, ones, "right")
    return float(below.mean() / (2 * len(others)))


def mean_interval(values: Floats, patients: Integers) -> tuple[float, float]:
    """For a mean over rows, of which one patient's may be alike."""
    mean = float(values.mean())
    by_patient = np.bincount(patients, values - mean)
    return around(mean, Z * np.sqrt(np.square(by_patient).sum()) / len(values))
