"""Audits a method on several random splits of the patients, and pools what they show."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from msgspec import structs

from manikin.evaluation import attacks, disclosure
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.cells import FEWEST_PATIENTS
from manikin.evaluation.disclosure.check import Check, Trials
from manikin.evaluation.disclosure.estimates import jackknife_margin
from manikin.evaluation.finding import Finding
from manikin.evaluation.linked.view import PatientView, row_count
from manikin.evaluation.policy import DEFAULT_PURPOSE, Policy, load_purposes
from manikin.evaluation.runner import Metric, run_metrics
from manikin.evaluation.scales import Scale, scale_of
from manikin.evaluation.uncertainty import around
from manikin.evaluation.verdict import judge, patients_in
from manikin.evaluation.wording import figure
from manikin.runtime.arrays import Integers
from manikin.runtime.parallel import parallel_map
from manikin.runtime.progress import track
from manikin.schema.dataset import Table

_CHECKS = (*attacks.CHECKS, *disclosure.CHECKS)
_ONE_SPLIT = 4000  # patients, from which one split settles the privacy checks
_SMALL = 2000  # below this, the fidelity checks need several splits too
_FEWEST_SPLITS, _MOST_SPLITS = 6, 16
_POOLED_ROWS = 8000
_AFFORDABLE_ROWS = 150_000  # of histories, over all the splits
_SECOND_LOOK = 4  # times as many splits in all


def split_count(table: Table, people: Integers) -> int:
    """`people` numbers each row's patient from 0."""
    patients = int(people.max()) + 1
    if table.patient_count < 2 * FEWEST_PATIENTS:
        return 0
    if patients >= _ONE_SPLIT:
        return 1
    wanted = int(np.clip(_POOLED_ROWS // row_count(table), _FEWEST_SPLITS, _MOST_SPLITS))
    return min(wanted, _affordable(table))


def _affordable(*tables: Table | None) -> int:
    """A few patients may have so many rows each that every fit takes long."""
    views = [table for table in tables if isinstance(table, PatientView)]
    return max(_AFFORDABLE_ROWS // max(sum(map(row_count, views)), 1), 1)


def split_patients(
    table: Table, people: Integers, random: np.random.Generator
) -> tuple[Table, Table]:
    """Training and held-out patients. Fewer patients leak more, so a small table keeps more."""
    patients = int(people.max()) + 1
    held = patients // 2
    if patients < _SMALL:
        held = min(held, max(patients // 4, FEWEST_PATIENTS))
    is_held = random.permutation(patients)[people] < held
    return table.take(~is_held), table.take(is_held)


def settle_privacy(
    splits: Sequence[Comparison], more: Callable[[range], list[Comparison]], policy: Policy
) -> tuple[list[Finding], int]:
    """The findings, and how many splits they took. `more` makes the splits of those numbers."""
    findings = measure_privacy(splits)
    judgement = judge(findings, policy, DEFAULT_PURPOSE, splits[0])
    count = min(len(splits) * _SECOND_LOOK, _affordable(splits[0].real, splits[0].holdout))
    if len(splits) == 1 or count <= len(splits) or judgement.privacy != "inconclusive":
        return findings, len(splits)
    return measure_privacy([*splits, *more(range(len(splits), count))]), count


def measure_privacy(
    splits: Sequence[Comparison], checks: Sequence[Check] = _CHECKS
) -> list[Finding]:
    def trials(check: Check, _: Comparison) -> list[Trials]:
        return [split.once(check.run, split) for split in splits]

    return run_metrics([check.metric_of(partial(trials, check)) for check in checks], splits[0])


def measure_quality(metrics: Sequence[Metric], splits: Sequence[Comparison]) -> list[Finding]:
    """All the metrics on the first split. On a small table, those that are judged on more."""
    findings = run_metrics(metrics, splits[0])
    if len(splits) == 1 or patients_in(splits[0]) >= _SMALL:
        return findings
    judged = {name for purpose in load_purposes().values() for name in purpose.limits}
    again = partial(run_metrics, [metric for metric in metrics if metric.name in judged])
    others = splits[1:_FEWEST_SPLITS]
    repeats = [
        f for run in track(parallel_map(again, others), "Repeating", len(others)) for f in run
    ]
    return [_pooled([first, *(f for f in repeats if f.name == first.name)]) for first in findings]


def _pooled(runs: Sequence[Finding]) -> Finding:
    first = runs[0]
    if broken := [run for run in runs if run.status == "failed"]:
        return broken[0]
    measured = [(run.value, run.reference or 0.0) for run in runs if run.value is not None]
    if len(measured) < 2 or first.status != "measured":
        return first
    values, references = np.array(measured).T
    # Where the figure never varies, as when no rule is broken, its reference's noise is no matter.
    relative = scale_of(first.name) is Scale.EXCESS and np.ptp(values) > 0
    scores = values - references * relative
    margin = jackknife_margin((scores.sum() - scores) / (len(scores) - 1))
    value = float(values.mean())
    return structs.replace(
        first,
        value=value,
        interval=around(value, margin, 0 if values.min() >= 0 else -np.inf),
        reference=None if first.reference is None else float(references.mean()),
        reason=f"The mean of {len(values)} random splits is {figure(value)}. In the first: "
        f"{first.reason}",
    )
