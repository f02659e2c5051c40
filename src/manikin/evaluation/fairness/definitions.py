"""The ten definitions of a fair model, each as a gap that is 0 where it is met."""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from manikin.evaluation.fairness import individual, rates
from manikin.evaluation.fairness.groups import NO_GROUP
from manikin.evaluation.fairness.trial import Trial
from manikin.evaluation.masking import masked_share
from manikin.runtime.arrays import Flags, Floats, Integers

_SCORE_BANDS = 10
_FEWEST_ROWS = 20  # of a group that is compared within strata, or of a subgroup


@dataclass(frozen=True)
class Case:
    """One model's decisions and one protected column, by test row."""

    groups: Integers
    subgroups: Integers  # of all the protected columns together
    strata: Integers
    truth: Flags
    scores: Floats
    decisions: Flags
    turned: Floats  # for a definition about individuals; NaN where it does not apply
    patients: Integers | None  # None where small counts need no masking

    def half(self, rows: Flags) -> "Case":
        return Case(*(getattr(self, one.name)[rows] for one in fields(self)[:-1]), patients=None)  # type: ignore[misc]

    @property
    def counts(self) -> rates.Counts:
        size = int(self.groups.max(initial=0)) + 1
        return rates.count_cells(self.groups, size, self.truth, self.decisions, self.patients)


@dataclass(frozen=True)
class Definition:
    name: str
    title: str
    gap: Callable[[Case], float]
    measures: str
    suits: str
    turned: Callable[[Trial, str, int], list[Floats]] | None = None


def _equalised_odds(case: Case) -> float:
    return float(
        np.max([case.counts.gap(r) for r in (rates.FALSE_NEGATIVES, rates.FALSE_POSITIVES)])
    )


def gap_within(strata: Integers, groups: Integers, flags: Flags) -> float:
    """The largest gap to the reference group, as a Mantel-Haenszel mean over the strata."""
    inside, size = groups != NO_GROUP, int(groups.max(initial=0)) + 1
    cells, length = (strata * size + groups)[inside], (int(strata.max(initial=0)) + 1) * size
    rows = np.bincount(cells, minlength=length).reshape(-1, size)
    shares = np.bincount(cells, flags[inside], length).reshape(-1, size) / np.maximum(rows, 1)
    weights = rows[:, 1:] * rows[:, :1] / np.maximum(rows[:, 1:] + rows[:, :1], 1)
    gaps = (weights * (shares[:, 1:] - shares[:, :1])).sum(axis=0) / (weights.sum(axis=0) + 1e-12)
    compared = (rows[:, 1:] * (weights > 0)).sum(axis=0) >= _FEWEST_ROWS
    return float(np.abs(gaps[compared]).max()) if compared.any() else np.nan


def _test_fairness(case: Case) -> float:
    edges = np.quantile(case.scores, np.arange(1, _SCORE_BANDS) / _SCORE_BANDS)
    return gap_within(np.searchsorted(edges, case.scores), case.groups, case.truth)


def _subgroup_fairness(case: Case) -> float:
    size = int(case.subgroups.max()) + 1
    counts = rates.count_cells(case.subgroups, size, case.truth, case.decisions, case.patients)
    large = counts.rows.sum(axis=1) >= _FEWEST_ROWS
    gaps = np.abs(counts.rates(rates.SELECTION)[large] - case.decisions.mean())
    return float(gaps.max()) if len(gaps) > 1 else np.nan


def _share_turned(case: Case) -> float:
    asked = ~np.isnan(case.turned) & (case.groups != NO_GROUP)
    if not asked.any():
        return np.nan
    flags = case.turned[asked] > 0
    return (
        float(flags.mean()) if case.patients is None else masked_share(flags, case.patients[asked])
    )


DEFINITIONS = (
    Definition(
        "demographic_parity",
        "Demographic parity",
        lambda case: case.counts.gap(rates.SELECTION),
        "The gap between groups in the share selected.",
        "sharing out a service to which all groups have an equal claim, or an outcome that was "
        "itself recorded with bias. It misleads where need really differs",
    ),
    Definition(
        "conditional_parity",
        "Conditional statistical parity",
        lambda case: gap_within(case.strata, case.groups, case.decisions),
        "The gap in the share selected, among patients alike in the explaining columns.",
        "a decision that may rightly depend on something, such as severity, that differs by group",
    ),
    Definition(
        "equalised_odds",
        "Equalised odds",
        _equalised_odds,
        "The larger of the gaps in false negative and in false positive rates.",
        "diagnosis with a trusted outcome, where a miss and a false alarm both do harm",
    ),
    Definition(
        "equal_opportunity",
        "Equal opportunity",
        lambda case: case.counts.gap(rates.FALSE_NEGATIVES),
        "The gap in the share found, among those who have the outcome.",
        "screening and offers of help, where being missed is the harm",
    ),
    Definition(
        "treatment_equality",
        "Treatment equality",
        lambda case: case.counts.gap(rates.MISSES_AMONG_ERRORS),
        "The gap in the share of errors that are misses and not false alarms.",
        "checking that one threshold trades the two errors alike for every group",
    ),
    Definition(
        "test_fairness",
        "Test fairness",
        _test_fairness,
        "The gap in the outcome's rate, among patients with like scores.",
        "a risk score that clinicians read as a probability",
    ),
    Definition(
        "subgroup_fairness",
        "Subgroup fairness",
        _subgroup_fairness,
        "How far any combination of the protected columns lies from the overall share selected.",
        "several protected columns, where each can look fair alone",
    ),
    Definition(
        "fairness_unawareness",
        "Fairness through unawareness",
        _share_turned,
        "The share of decisions that turn when only the protected value is changed.",
        "a rule against using the column at all. It says nothing of proxies",
        individual.relabelled,
    ),
    Definition(
        "fairness_awareness",
        "Fairness through awareness",
        _share_turned,
        "The share of patients whose likest counterpart in the other group gets another decision.",
        "decisions about individuals, where like must be treated alike",
        individual.unlike_neighbours,
    ),
    Definition(
        "counterfactual_fairness",
        "Counterfactual fairness",
        _share_turned,
        "The share of decisions that turn when the protected value changes and each other column "
        "moves to the same rank in the new group. That assumes it causes every difference in them.",
        "asking whether the same person would have fared otherwise, through proxies too",
        individual.counterfactual,
    ),
)
