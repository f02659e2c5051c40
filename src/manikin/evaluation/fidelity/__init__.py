"""How alike the two tables are."""

from manikin.evaluation.fidelity import (
    columns,
    coverage,
    detection,
    distances,
    duplicates,
    geometry,
    likelihood,
    pairs,
    propensity,
    support,
    views,
)

METRICS = (
    *distances.METRICS,
    *detection.METRICS,
    *coverage.METRICS,
    *columns.METRICS,
    *pairs.METRICS,
    *propensity.METRICS,
    *likelihood.METRICS,
    *support.METRICS,
    *views.METRICS,
    *duplicates.METRICS,
    *geometry.METRICS,
)
