"""What the metrics of linked tables share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from manikin.evaluation.charts import Chart
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.finding import Finding, NotApplicable
from manikin.evaluation.linked.view import PatientView
from manikin.evaluation.wording import detail, figure
from manikin.runtime.arrays import Floats

_LISTED = 25


def views(comparison: Comparison) -> tuple[PatientView, PatientView]:
    real, synthetic = comparison.real, comparison.synthetic
    assert isinstance(real, PatientView) and isinstance(synthetic, PatientView)
    return real, synthetic


def distribution_gap(first: Floats, second: Floats) -> float:
    """The Kolmogorov-Smirnov statistic, or 1 where one side has no values."""
    if not len(first) or not len(second):
        return float(len(first) != len(second))
    steps = np.union1d(first, second)
    curves = [
        np.searchsorted(np.sort(side), steps, "right") / len(side) for side in (first, second)
    ]
    return float(np.abs(curves[0] - curves[1]).max())


def mean_finding(
    rows: Sequence[tuple[Any, ...]], header: Sequence[str], charts: Sequence[Chart] = ()
) -> Finding:
    """Each row has a name, then a gap, then what else is shown."""
    if not rows:
        raise NotApplicable("The real data has nothing of this kind to compare.")
    ranked = sorted(rows, key=lambda row: -row[1])
    value, (name, widest, *_) = float(np.mean([row[1] for row in rows])), ranked[0]
    worst = f" The widest is {figure(widest)}: {name}." if len(rows) > 1 else ""
    return Finding(
        value=value,
        reason=f"The mean gap is {figure(value)}.{worst}",
        details=(detail("Worst first", header, ranked[:_LISTED]),),
        charts=tuple(charts),
    )
