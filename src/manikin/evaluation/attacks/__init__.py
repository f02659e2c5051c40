"""Privacy checks."""

from manikin.evaluation.runner import Metric

METRICS: tuple[Metric, ...] = ()
