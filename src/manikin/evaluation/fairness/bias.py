"""Whether synthesis changed bias: in the data, and in models trained on it."""

import math
from functools import partial

import numpy as np

from manikin.evaluation.charts import Forest
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.fairness import rates
from manikin.evaluation.fairness.definitions import DEFINITIONS, Case, Definition
from manikin.evaluation.fairness.groups import NO_GROUP, Groups
from manikin.evaluation.fairness.trial import (
    Patients,
    Trial,
    favourable_of,
    groups_of,
    patients_of,
    trial_of,
)
from manikin.evaluation.fidelity.pairs import associations, pair_tables
from manikin.evaluation.finding import Cell, Detail, Finding, NotApplicable
from manikin.evaluation.runner import Metric
from manikin.evaluation.uncertainty import HALVES, area_under_curve, around, half_sample_margin
from manikin.evaluation.wording import detail, listed
from manikin.runtime.arrays import Flags, Integers

Gap = tuple[float, float, float]  # low, middle, high

_WITHHELD = "withheld"


def bias_in_data(comparison: Comparison) -> Finding:
    tables = [patients_of(comparison, t) for t in (comparison.real, comparison.synthetic)]
    outcome, found, details = favourable_of(comparison).text, {}, []
    for groups in groups_of(comparison):
        real, synthetic = (_counts(table, groups, table.truth) for table in tables)
        details.append(_outcome_table(groups, real, synthetic, outcome))
        gaps = real.gap(rates.PREVALENCE), synthetic.gap(rates.PREVALENCE)
        if not np.isnan(gaps).any():
            found[groups.column] = *gaps, *(_margin(table, groups) for table in tables)
    if not found:
        raise NotApplicable("No two groups have enough patients in both tables.")
    column = max(found, key=lambda name: abs(found[name][1] - found[name][0]))
    before, after, *margins = found[column]
    if abs(after - before) <= math.hypot(*margins):
        change = "That difference is within chance."
    else:
        change = f"Synthesis has {'widened' if after > before else 'narrowed'} the gap."
    return Finding(
        value=after,
        interval=around(after, margins[1], 0, 1),
        reference=before,
        reason=f"The share with {outcome} differs by {column} by up to {before:.1%} in the real "
        f"rows, and {after:.1%} in the synthetic. {change}",
        details=tuple(details),
    )


def bias_in_models(comparison: Comparison) -> Finding:
    trial = trial_of(comparison)
    details, flagged, compared = [], [], 0
    for groups in trial.groups:
        counts = [_counts(trial.test, groups, one.decisions) for one in trial.deciders]
        rows = [
            (name, rate.name, *rates.disparities(counts[0], counts[1], rate, group))
            for group, name in enumerate(groups.names)
            for rate in rates.OF_MODELS
        ]
        flagged += [row[-1] for row in rows]
        compared += sum(row[0] != groups.names[0] and row[3::2] != (None, None) for row in rows)
        title = f"Models by {groups.column}, against {groups.names[0]}"
        details.append(detail(title, ("Group", "Measure", *rates.DISPARITY_HEADER), rows))
    if not compared:
        raise NotApplicable("No group has enough test patients to set beside the reference group.")
    before, after = (
        sum(one in (side, "both") for one in flagged) for side in ("real", "synthetic")
    )
    first, second = (area_under_curve(trial.test.truth, one.scores) for one in trial.deciders)
    return Finding(
        value=after,
        reference=before,
        reason=f"Of {compared} disparities, those beyond 0.8 to 1.25 number {before} for a model "
        f"trained on real rows (AUC {first:.3f}), and {after} for one trained on synthetic "
        f"rows (AUC {second:.3f}).",
        basis=trial.basis,
        details=tuple(details),
        charts=tuple(_chart(comparison, groups.column) for groups in trial.groups),
    )


def by_definition(comparison: Comparison, definition: Definition) -> Finding:
    found = _gaps_of(comparison, definition)
    if not found:
        raise NotApplicable("No two groups have enough test patients of the kind that it compares.")
    trial, roles = trial_of(comparison), comparison.roles
    column, (real, synthetic) = max(found.items(), key=lambda item: item[1][1][1])
    if definition.name == "subgroup_fairness":
        found = {listed(roles.protected): found[column]}
    bases = []
    if definition.name == "conditional_parity":
        for name in found:
            explaining = comparison.once(_explaining, trial, name, *roles.explained_by)
            bases.append(f"The gap by {name} is explained by {listed(explaining) or 'nothing'}.")
        bases += ["Name your own with --explained-by."] * (not roles.explained_by)
    return Finding(
        value=synthetic[1],
        interval=(synthetic[0], synthetic[2]),
        reference=real[1],
        reason=" ".join(
            f"By {name}: {first[1]:.1%} if trained on real rows, {second[1]:.1%} on synthetic."
            for name, (first, second) in found.items()
        ),
        basis=" ".join(bases),
    )


def _counts(table: Patients, groups: Groups, decisions: Flags) -> rates.Counts:
    codes, patients = table.groups[groups.column], table.sample.patients
    return rates.count_cells(codes, len(groups.names), table.truth, decisions, patients)


def _outcome_table(
    groups: Groups, real: rates.Counts, synthetic: rates.Counts, outcome: str
) -> Detail:
    rows: list[tuple[Cell, ...]] = [
        (name, *rates.disparities(real, synthetic, rates.PREVALENCE, group))
        for group, name in enumerate(groups.names)
    ]
    few = real.few.any(axis=1)
    if few.sum() == 1:
        # The overall rate is shown elsewhere, and the other groups' would give away the last.
        other = int(np.where(few, np.inf, real.rows.sum(axis=1)).argmin())
        rows[other] = (rows[other][0], _WITHHELD, None, *rows[other][3:5], "")
    title = f"Share with {outcome} by {groups.column}, against {groups.names[0]}"
    return detail(title, ("Group", *rates.DISPARITY_HEADER), rows)


def _margin(table: Patients, groups: Groups) -> float:
    codes, size = table.groups[groups.column], len(groups.names)
    gaps = [
        rates.count_cells(codes[h], size, table.truth[h], table.truth[h], None).gap(
            rates.PREVALENCE
        )
        for h in _halves(table)
    ]
    return _margin_of(gaps)


def _halves(table: Patients) -> list[Flags]:
    return [half[table.sample.patients % len(HALVES)] for half in HALVES[1:]]


def _margin_of(gaps: list[float]) -> float:
    """As wide as can be, where half the patients are too few to tell."""
    return 1.0 if np.isnan(gaps).any() else half_sample_margin(np.array(gaps))


def _gaps_of(comparison: Comparison, definition: Definition) -> dict[str, list[Gap]]:
    """By protected column, for the model of real rows and that of synthetic ones."""
    trial, found = trial_of(comparison), {}
    for column in comparison.roles.protected:
        names = comparison.once(_explaining, trial, column, *comparison.roles.explained_by)
        gaps = comparison.once(_gaps, trial, definition, column, comparison.seed, *names)
        if not np.isnan(gaps).any():
            found[column] = gaps
    return found


def _gaps(
    trial: Trial, definition: Definition, column: str, seed: int, *explaining: str
) -> list[Gap]:
    test, sample = trial.test, trial.test.sample
    strata = _crossed([sample.coarse[sample.position(name)] for name in explaining], len(sample))
    subgroups = _crossed([codes - NO_GROUP for codes in test.groups.values()], len(sample))
    turned = definition.turned(trial, column, seed) if definition.turned else [strata * np.nan] * 2
    gaps = []
    for model, flags in zip(trial.deciders, turned, strict=True):
        decided = model.scores, model.decisions, flags
        case = Case(test.groups[column], subgroups, strata, test.truth, *decided, sample.patients)
        gap = definition.gap(case)
        low, high = around(
            gap, _margin_of([definition.gap(case.half(h)) for h in _halves(test)]), 0, 1
        )
        gaps.append((low, gap, high))
    return gaps


def _crossed(columns: list[Integers], rows: int) -> Integers:
    codes = np.zeros(rows, np.int64)
    for column in columns:
        codes = np.unique(codes * (int(column.max()) + 1) + column, return_inverse=True)[1]
    return codes


def _explaining(trial: Trial, column: str, *named: str) -> list[str]:
    """Unless the user names some: what goes most with the outcome, and least with the group."""
    sample, taken = trial.test.sample, {*trial.test.groups, trial.favourable.column}
    if named or len(sample.columns) == len(taken):
        return list(named)
    sample = sample.take(slice(5000))
    matrix = np.abs(associations(sample, pair_tables(sample)))
    merits = matrix[sample.position(trial.favourable.column)] - matrix[sample.position(column)]
    merits[[sample.position(name) for name in taken]] = -np.inf
    return [sample.columns[int(merits.argmax())].name]


def _chart(comparison: Comparison, column: str) -> Forest:
    found = [_gaps_of(comparison, definition).get(column) for definition in DEFINITIONS]
    real, synthetic = ([one[side] if one else None for one in found] for side in (0, 1))
    return Forest(
        title=f"The ten definitions by {column}, and by what the model learned from: 0 is fair",
        ratios=False,
        labels=[
            one.name.removeprefix("fairness_").replace("_", " ").capitalize() for one in DEFINITIONS
        ],
        real=real,
        synthetic=synthetic,
    )


_metric = partial(Metric, area="fairness", has_own_reference=True)

OF_TABLES = (
    _metric(
        "bias_in_data",
        "Bias in the data",
        reading="The widest gap between groups in the share with the outcome. A disparity is a "
        "group's share as a multiple of the reference group's.",
        measure=bias_in_data,
    ),
    _metric(
        "bias_in_models",
        "Bias in models",
        reading="How many rates lie outside four fifths to five quarters of the reference group's.",
        measure=bias_in_models,
    ),
)
OF_DEFINITIONS = tuple(
    _metric(
        one.name,
        one.title,
        reading=f"{one.measures} It suits {one.suits}.",
        measure=partial(by_definition, definition=one),
    )
    for one in DEFINITIONS
)
