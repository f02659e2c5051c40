"""What is missing, what is new, and what breaks the real table's rules."""

import math

import numpy as np

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.fidelity.pairs import pair_tables
from manikin.evaluation.finding import Finding, NotApplicable
from manikin.evaluation.masking import FEW, is_few, masked_share, shown_share
from manikin.evaluation.pictures import label_text
from manikin.evaluation.runner import Metric
from manikin.evaluation.samples import MOST_ROWS, Sample, drawn_rows, sample_of, samples
from manikin.evaluation.uncertainty import share_interval
from manikin.evaluation.wording import detail, listed, percent
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Flags
from manikin.schema.dataset import Table
from manikin.schema.rules.check import broken_rows

_RARE_SHARE = 0.05
_LISTED_GROUPS = 25


def missing_values(comparison: Comparison) -> Finding:
    real, synthetic = tables = samples(comparison)
    positions = range(len(real.columns))
    gaps = [np.ptp([masked_share(t.missing(i), t.patients) for t in tables]) for i in positions]
    rows = [
        (real.columns[i].name, *(shown_share(t.missing(i), t.patients) for t in tables))
        for i in sorted(positions, key=lambda i: -gaps[i])
        if real.missing(i).any() or synthetic.missing(i).any()
    ]
    totals = _missing_cells(real), _missing_cells(synthetic)
    return Finding(
        value=float(np.mean(gaps)),
        reason=f"Missing cells: {totals[0]} real, {totals[1]} synthetic.",
        details=(
            detail("Missing values, widest gap first", ("Column", "Real", "Synthetic"), rows),
        ),
    )


def _missing_cells(table: Sample) -> str:
    flags = np.array([table.missing(i) for i in range(len(table.columns))])
    if is_few(_in_any(flags), table.patients):
        return f"those of {FEW} patients"
    # The cells of columns whose share is hidden must not follow by subtraction.
    hidden = [side for row in flags for side in (row, ~row) if is_few(side, table.patients)]
    if hidden and is_few(np.any(hidden, axis=0), table.patients):
        return f"about {round(int(flags.sum()), -1):,}"
    return f"{flags.sum():,}"


def unseen_values(comparison: Comparison) -> Finding:
    _, synthetic = samples(comparison)
    by_column = {
        column.name: labels == len(column.levels)
        for column, labels in zip(synthetic.columns, synthetic.labels, strict=True)
    }
    names = sorted((n for n in by_column if by_column[n].any()), key=lambda n: -by_column[n].sum())
    flags = np.any(list(by_column.values()), axis=0)
    share = masked_share(flags, synthetic.patients)
    rows = [(name, shown_share(by_column[name], synthetic.patients)) for name in names]
    return Finding(
        value=share,
        interval=share_interval(share, synthetic.patient_count),
        reason=f"Rows with a category that the real table lacks:"
        f" {shown_share(flags, synthetic.patients)}, in {listed(names)}."
        if names
        else "Every synthetic category occurs in the real table.",
        details=(detail("Columns with unseen categories", ("Column", "Rows"), rows),),
    )


def rare_group_coverage(comparison: Comparison) -> Finding:
    real, synthetic = samples(comparison)
    kept = [found for _, _, found in _rare_labels(real, synthetic)]
    if len(labelled := real.positions(numeric=False)) > 1:
        wanted = np.isin(np.triu_indices(len(real.columns), 1), labelled).all(axis=0)
        first, second = (comparison.once(pair_tables, t)[wanted] for t in (real, synthetic))
        kept += (second[(first >= MIN_PATIENTS) & (first <= _RARE_SHARE * len(real))] > 0).tolist()
    if not kept:
        raise NotApplicable(f"No group has {MIN_PATIENTS} patients yet under 5% of the rows.")
    whole = sample_of(comparison, comparison.synthetic, None)
    lost = [(name, level) for name, level, found in _rare_labels(real, whole) if not found]
    share = float(np.mean(kept))
    reason = f"{percent(share)} of {len(kept):,} rare groups occur in the synthetic rows."
    if lost:
        reason += f" Categories are lost from {listed(list(dict(lost)))}."
    return Finding(
        value=share,
        interval=share_interval(share, len(kept)),
        reason=reason,
        details=(detail("Lost categories", ("Column", "Category"), lost[:_LISTED_GROUPS]),),
    )


def _rare_labels(real: Sample, synthetic: Sample) -> list[tuple[str, str, bool]]:
    """Each rare category that may be named, and whether the synthetic rows have it."""
    found = []
    for i in real.positions(numeric=False):
        column = real.columns[i]
        first, second = (
            np.bincount(t.labels[i], minlength=column.common) for t in (real, synthetic)
        )
        rare = np.flatnonzero(first[: column.common] <= _RARE_SHARE * len(real))
        found += [(column.name, label_text(column.levels[c]), bool(second[c])) for c in rare]
    return found


def broken_rules(comparison: Comparison) -> Finding:
    rules = comparison.real.schema.rules
    if not rules:
        raise NotApplicable("No rule was found in the real table, and none was given.")
    control = comparison.real if comparison.holdout is None else comparison.holdout
    tables = [
        comparison.once(drawn_rows, t, comparison.seed) for t in (comparison.synthetic, control)
    ]
    broken = [np.array([broken_rows(rule, table) for rule in rules]) for table in tables]
    shares = [
        masked_share(_in_any(flags), table.patients)
        for flags, table in zip(broken, tables, strict=True)
    ]
    rows = [
        (rules[i].holds, *(shown_share(broken[t][i], tables[t].patients) for t in (0, 1)))
        for i in np.argsort(-broken[0].sum(axis=1), kind="stable")
    ]
    reason = f"Every synthetic row keeps the real table's rules ({len(rules)} checked)."
    if broken[0].any():
        share = shown_share(_in_any(broken[0]), tables[0].patients)
        reason = f"Synthetic rows that break a rule: {share}. Most often broken: {rows[0][0]}."
    # None broken in all the rows is certain, however few patients the sample has.
    flawless = not shares[0] and not any(broken_rows(r, comparison.synthetic).any() for r in rules)
    return Finding(
        value=shares[0],
        interval=(0.0, 0.0) if flawless else _rule_interval(shares, tables),
        reference=shares[1],
        reason=reason,
        details=(detail("Rows that break each rule", ("Rule", "Synthetic", "Reference"), rows),),
    )


def _rule_interval(shares: list[float], tables: list[Table]) -> tuple[float, float]:
    """Newcombe's, which carries the reference's noise too."""
    value, reference = shares
    own, other = (share_interval(s, t.patient_count) for s, t in zip(shares, tables, strict=True))
    down = math.hypot(value - own[0], other[1] - reference)
    up = math.hypot(own[1] - value, reference - other[0])
    return max(value - down, 0), min(value + up, 1)


def _in_any(flags: Flags) -> Flags:
    return np.logical_or.reduce(flags)


METRICS = (
    Metric(
        "broken_rules",
        "Rules between columns",
        "fidelity",
        "The share of rows that break a rule of the real table, such as discharge after admission.",
        broken_rules,
        has_own_reference=True,
        rows=MOST_ROWS,
    ),
    Metric(
        "missing_values",
        "Missing values",
        "fidelity",
        "The gap in the share of a column that is missing, averaged over columns: 0 is none.",
        missing_values,
        sizing="root",
        rows=MOST_ROWS,
    ),
    Metric(
        "unseen_values",
        "Unseen categories",
        "fidelity",
        "The share of rows with a category that the real table lacks.",
        unseen_values,
        rows=MOST_ROWS,
    ),
    Metric(
        "rare_group_coverage",
        "Coverage of rare groups",
        "fidelity",
        "The share of rare categories, and of rare pairs of them, that appear: 1 is all.",
        rare_group_coverage,
        sizing="matched",
        rows=20_000,
        columns=100,
    ),
)
