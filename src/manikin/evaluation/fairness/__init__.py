"""Whether synthesis changed bias, and how each protected group fares. See docs/fairness.md."""

from manikin.evaluation.comparison import Comparison, Roles
from manikin.evaluation.fairness import bias, by_group
from manikin.evaluation.finding import Finding
from manikin.evaluation.runner import run_metrics


def measure(roles: Roles, comparison: Comparison) -> list[Finding]:
    """`roles` are as the user named them, of which the comparison may have only some."""
    if not roles.protected:
        return []
    definitions = bias.OF_DEFINITIONS if comparison.roles.target else ()
    return run_metrics((*bias.OF_TABLES, *by_group.METRICS, *definitions), comparison)
