"""Whether synthesis changed bias, and how each protected group fares. See docs/fairness.md."""

from manikin.evaluation.comparison import Roles
from manikin.evaluation.fairness import bias, by_group
from manikin.evaluation.runner import Metric


def metrics_for(roles: Roles) -> tuple[Metric, ...]:
    if not roles.protected:
        return ()
    return *bias.OF_TABLES, *by_group.METRICS, *(bias.OF_DEFINITIONS if roles.target else ())
