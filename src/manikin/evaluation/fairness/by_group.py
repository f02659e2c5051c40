"""Likeness and privacy risk for each protected group, since averages hide a minority's."""

from functools import partial

import numpy as np
from scipy import special

from manikin.evaluation.attacks.membership import closeness, density_ratio, excess_agreement
from manikin.evaluation.attacks.neighbours import agreements, distances
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.estimates import ranking
from manikin.evaluation.fairness.trial import groups_of
from manikin.evaluation.finding import Cell, Finding, NotApplicable
from manikin.evaluation.masking import shown_share
from manikin.evaluation.runner import Metric
from manikin.evaluation.samples import Sample, drawn_rows, samples
from manikin.evaluation.sampling import shuffled_rows
from manikin.evaluation.uncertainty import Z
from manikin.evaluation.wording import detail

_FEWEST_PATIENTS = 20


def likeness_by_group(comparison: Comparison) -> Finding:
    tables, details, found = samples(comparison), [], []
    drawn = [
        comparison.once(drawn_rows, t, comparison.seed)
        for t in (comparison.real, comparison.synthetic)
    ]
    for groups in groups_of(comparison):
        codes, rows = [groups.of(table) for table in drawn], []
        others = [i for i, one in enumerate(tables[0].columns) if one.name != groups.column]
        for group, name in enumerate(groups.names):
            members = [(table, own == group) for table, own in zip(tables, codes, strict=True)]
            real, synthetic = (table.take(flags).keep(others) for table, flags in members)
            figures: tuple[Cell, ...] = None, None
            if others and real.patient_count >= _FEWEST_PATIENTS:
                distance, chance = _distance(real, synthetic)
                found.append((distance, chance, f"{groups.column} = {name}"))
                figures = round(distance, 3), round(chance, 3)
            rows.append((name, *(shown_share(flags, t.patients) for t, flags in members), *figures))
        header = "Group", "Real share", "Synthetic share", "Distance", "By chance"
        details.append(detail(f"Likeness by {groups.column}", header, rows))
    if not found:
        raise NotApplicable(f"No group has {_FEWEST_PATIENTS} patients and another column.")
    distance, chance, name = max(found, key=lambda one: one[0] - one[1])
    return Finding(
        value=distance,
        reference=chance,
        reason=f"The group that fares worst beside chance is {name}: {distance:.1%} of a column is "
        f"out of place on average, where chance gives {chance:.1%}.",
        details=tuple(details),
    )


def _distance(real: Sample, synthetic: Sample) -> tuple[float, float]:
    """The mean total variation over the columns, and what samples of these sizes show anyway."""
    distances, chances = [], []
    noise = 1 / real.patient_count + 1 / (synthetic.patient_count or real.patient_count)
    for position, column in enumerate(real.columns):
        first, second = (
            np.bincount(table.coarse[position], minlength=column.size) / max(len(table), 1)
            for table in (real, synthetic)
        )
        distances.append(np.abs(first - second).sum() / 2 if len(synthetic) else 1.0)
        chances.append(np.sqrt(noise * first * (1 - first) / (2 * np.pi)).sum())
    return float(np.mean(distances)), float(np.mean(chances))


def risk_by_group(comparison: Comparison) -> Finding:
    near, equal = distances(comparison), agreements(comparison)
    targets, details, found = near.targets, [], []
    attacks = [
        targets.mean(s) for s in (closeness(near), density_ratio(near), excess_agreement(equal))
    ]
    assert comparison.holdout is not None
    for groups in groups_of(comparison):
        tables = comparison.real, comparison.holdout
        codes = np.concatenate([groups.of(t)[shuffled_rows(t, comparison.seed)] for t in tables])
        codes, rows = codes[targets.rows[targets.starts]], list[tuple[Cell, ...]]()
        for group, name in enumerate(groups.names):
            members, controls = (
                (codes == group) & (targets.is_member == side) for side in (True, False)
            )
            if min(members.sum(), controls.sum()) < _FEWEST_PATIENTS:
                rows.append((name, None, "too few to attack"))
                continue
            best = max((ranking(s[members], s[controls]) for s in attacks), key=lambda e: e.members)
            found.append((best, f"{groups.column} = {name}"))
            rows.append((name, round(best.members, 3), f"{best.low:.2f} to {best.high:.2f}"))
        details.append(
            detail(f"Membership by {groups.column}", ("Group", "AUC", "95% interval"), rows)
        )
    if not found:
        raise NotApplicable(f"No group has {_FEWEST_PATIENTS} patients on both sides of the split.")
    worst, name = max(found, key=lambda one: one[0].low)
    # Among many attacks on many groups, one is bound to be lucky.
    widening = special.ndtri(1 - 0.025 / (len(found) * len(attacks))) / Z
    clear = worst.members - widening * (worst.members - worst.low) > 0.5
    return Finding(
        value=worst.members,
        interval=(worst.low, worst.high),
        baseline=0.5,
        reason=f"The group most surely exposed is {name}, where the best attack picks the right "
        f"patient {worst.members:.1%} of the time. That is "
        f"{'more than' if clear else 'within'} chance.",
        basis=targets.cells.basis(targets.is_member),
        details=tuple(details),
    )


_metric = partial(Metric, area="fairness", has_own_reference=True)

METRICS = (
    _metric(
        "likeness_by_group",
        "Likeness by group",
        reading="The share of a column out of place, within one group. The reference is chance.",
        measure=likeness_by_group,
    ),
    _metric(
        "risk_by_group",
        "Privacy risk by group",
        reading="The best of three membership attacks on one group, as an AUC: 0.5 is guessing.",
        measure=risk_by_group,
    ),
)
