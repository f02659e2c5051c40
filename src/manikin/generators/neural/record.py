"""What a training run leaves for the report: its loss curves, and whether it collapsed."""

import msgspec
import numpy as np

from manikin.runtime.arrays import Floats

CHECKED_ROWS = 2000
_FEWEST_ROWS = 50
_MOST_FEATURES = 300
_CLEAR = 6  # standard errors, at which a real correlation is no accident


class Curve(msgspec.Struct, frozen=True):
    name: str
    steps: list[int]
    losses: list[float]  # each the mean since the step before


class Record(msgspec.Struct, frozen=True):
    curves: list[Curve] = []
    collapse: str | None = None  # what was seen, if the run collapsed


def find_collapse(real: Floats, drawn: Floats) -> str | None:
    """Compares as many real as drawn rows of features, before any margin is corrected."""
    if len(real) < _FEWEST_ROWS or not real.var(axis=0).any():
        return None
    if (spread := drawn.var(axis=0).sum() / real.var(axis=0).sum()) < 0.4:
        return f"its rows vary {spread:.0%} as much as real ones"
    if (variety := _different(drawn) / _different(real)) < 0.25:
        return f"it makes {variety:.0%} as many different rows as there are real ones"
    if (kept := _correlation_kept(real, drawn)) < 0.1:
        return f"it keeps {max(kept, 0):.0%} of the clear correlations between columns"
    return None


def _different(features: Floats) -> int:
    # A score counts by its side of the median, since noise would make every row differ.
    return len(np.unique(np.packbits(features > 0, axis=1), axis=0))


def _correlation_kept(real: Floats, drawn: Floats) -> float:
    """The slope of drawn on real correlations. A network that ignores its noise has none."""
    variances = real.var(axis=0)
    chosen = np.argsort(-variances, kind="stable")[:_MOST_FEATURES]
    # Two rare features correlate strongly by meeting once.
    chosen = chosen[variances[chosen] * len(real) > 20]
    wanted, made = (_correlations(features[:, chosen]) for features in (real, drawn))
    # One variable's classes exclude each other whatever was learned, so only positive ones count.
    clear = np.triu(wanted, 1) > _CLEAR / np.sqrt(len(real))
    return float(made[clear] @ wanted[clear] / (wanted[clear] ** 2).sum()) if clear.any() else 1


def _correlations(features: Floats) -> Floats:
    standard = (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-9)
    return standard.T @ standard / len(features)
