"""The same regression on both tables, and how far the coefficients' intervals overlap."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from manikin.evaluation.charts import Forest
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.finding import Finding, NotApplicable
from manikin.evaluation.models import Fit, fit_linear, fit_logistic, independent_terms
from manikin.evaluation.pictures import label_text
from manikin.evaluation.runner import Metric
from manikin.evaluation.samples import Sample, samples
from manikin.evaluation.uncertainty import Z
from manikin.evaluation.utility.prediction import outcome_rows
from manikin.evaluation.wording import detail, figure, percent
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Flags, Floats

ROWS = 50_000
_MOST_COVARIATES = 12
_MOST_LEVELS = 6
_MOST_MISSING = 0.1
_ROWS_PER_TERM = 10
_WIDEST_ERROR = 5  # beyond it, the rows do not determine the coefficient


@dataclass(frozen=True)
class Term:
    label: str
    position: int
    code: int | None = None  # of the label that it indicates; None for a number


def one_row_each(sample: Sample, usable: Flags) -> Sample:
    """One usable row of each patient, since these models take rows to be independent."""
    sample = sample.take(usable)
    return sample.take(np.diff(sample.patients, prepend=-1) != 0)


def coefficient_overlap(comparison: Comparison) -> Finding:
    if (target := comparison.roles.target) is None:
        raise NotApplicable("Name the outcome with --target.")
    real, _ = tables = samples(comparison)
    position = real.position(target)
    column = real.columns[position]
    first, second = (one_row_each(table, outcome_rows(table, position)) for table in tables)
    if column.numeric:
        return compare_fits(
            comparison,
            (first, second),
            lambda rows, terms: fit_linear(terms, rows.standardised(position)),
            f"Linear regression of {target}, in its standard deviations",
        )
    usual = next((c for c in range(column.common) if not column.means_missing[c]), None)
    if usual is None or np.count_nonzero(first.labels[position] != usual) < MIN_PATIENTS:
        raise NotApplicable(f"{target} hardly varies, or has no common value.")
    return compare_fits(
        comparison,
        (first, second),
        lambda rows, terms: fit_logistic(terms, rows.labels[position] != usual),
        f"Odds ratios for {target} other than {column.levels[usual]}",
        ratios=True,
    )


def compare_fits(
    comparison: Comparison,
    tables: tuple[Sample, Sample],
    fit: Callable[[Sample, Floats], Fit],
    title: str,
    *,
    ratios: bool = False,
) -> Finding:
    terms = _choose_terms(comparison, tables[0])
    first, second = (_estimate(table, terms, fit) for table in tables)
    known = np.flatnonzero(~np.isnan(first[:, 0]))
    if not len(known):
        raise NotApplicable("The real rows are too few to determine any coefficient.")
    overlaps = np.nan_to_num(interval_overlap(first, second))
    order = known[np.argsort(overlaps[known], kind="stable")]
    labels = [terms[i].label for i in order]
    rows = [
        (terms[i].label, _text(first[i], ratios), _text(second[i], ratios), overlaps[i])
        for i in order
    ]
    drawn = [
        [None if np.isnan(e[0]) else tuple(e) for e in t[order].round(3).tolist()]
        for t in (first, second)
    ]
    return Finding(
        value=float(overlaps[known].mean()),
        reason=f"The intervals overlap by {percent(overlaps[known].mean())} on average, and least"
        f" for {labels[0]} ({percent(overlaps[order[0]])}).{_effects(first, second)}",
        details=(detail(title, ("Term", "Real (95%)", "Synthetic (95%)", "Overlap"), rows),),
        charts=(
            Forest(title=title, ratios=ratios, labels=labels, real=drawn[0], synthetic=drawn[1]),
        ),
    )


def _effects(first: Floats, second: Floats) -> str:
    """Terms that have no effect overlap well in any data, so the others are counted apart."""
    real, synthetic = ((ends[:, 0] > 0).astype(int) - (ends[:, 2] < 0) for ends in (first, second))
    kept, clear = np.count_nonzero(real * synthetic > 0), np.count_nonzero(real)
    return f" Clear real effects that the synthetic rows show too: {kept} of {clear}." * bool(clear)


def interval_overlap(first: Floats, second: Floats) -> Floats:
    """Karr's measure, for rows of (low, middle, high): the shared part of each, averaged."""
    shared = np.minimum(first[:, 2], second[:, 2]) - np.maximum(first[:, 0], second[:, 0])
    return np.mean([shared.clip(0) / (ends[:, 2] - ends[:, 0]) for ends in (first, second)], 0)


def _choose_terms(comparison: Comparison, real: Sample) -> list[Term]:
    roles = comparison.roles
    outcomes = (roles.target, roles.time, roles.event)
    positions = [real.position(name) for name in roles.covariates] or [
        i
        for i, column in enumerate(real.columns)
        if column.name not in outcomes
        and real.missing(i).sum() <= _MOST_MISSING * len(real)
        and (column.numeric or column.common <= _MOST_LEVELS)
    ][:_MOST_COVARIATES]
    terms = [term for i in positions for term in _terms_of(real, i)]
    return terms[: len(real) // _ROWS_PER_TERM]


def _terms_of(real: Sample, position: int) -> list[Term]:
    column = real.columns[position]
    if column.numeric:
        return [Term(f"{column.name}, per SD", position)]
    codes = [code for code in range(column.common) if not column.means_missing[code]]
    return [Term(f"{column.name}: {label_text(column.levels[c])}", position, c) for c in codes[1:]]


def _estimate(sample: Sample, terms: list[Term], fit: Callable[[Sample, Floats], Fit]) -> Floats:
    """(low, middle, high) for each term, from the complete rows. NaN where there is none."""
    complete = np.ones(len(sample), bool)
    for position in {term.position for term in terms}:
        complete &= outcome_rows(sample, position)
    sample, estimates = sample.take(complete), np.full((len(terms), 3), np.nan)
    if not terms or len(sample) < max(2 * len(terms), _ROWS_PER_TERM):
        return estimates
    design = np.column_stack([_values(sample, term) for term in terms])
    varied = independent_terms(design)
    if varied.any():
        weights, information = fit(sample, design[:, varied])
        errors = np.sqrt(np.diag(np.linalg.inv(information)))
        errors[errors > _WIDEST_ERROR] = np.nan
        bounds = weights[:, None] + np.outer(errors, [-Z, 0, Z])
        estimates[varied] = bounds[-varied.sum() :]
    return estimates


def _values(sample: Sample, term: Term) -> Floats:
    if term.code is None:
        return sample.standardised(term.position)
    return (sample.labels[term.position] == term.code).astype(float)


def _text(estimate: Floats, ratios: bool) -> str:
    if np.isnan(estimate[0]):
        return "not determined"
    low, middle, high = map(figure, np.exp(estimate.clip(-99, 99)) if ratios else estimate)
    return f"{middle} ({low} to {high})"


OVERLAP_READING = (
    "How far the 95% intervals from the two tables overlap: 1 is fully, and two samples of real"
    " patients give about 0.7."
)

METRICS = (
    Metric(
        "coefficient_overlap",
        "Regression coefficients",
        "usefulness",
        OVERLAP_READING,
        coefficient_overlap,
        sizing="paired",
        rows=ROWS,
    ),
)
