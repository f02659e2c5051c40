"""Propensity scores: how surely a logistic model assigns each row to its own table."""

from functools import partial

import numpy as np
from scipy import special

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.finding import Finding, NotApplicable
from manikin.evaluation.models import fit_logistic, independent_terms
from manikin.evaluation.runner import Metric
from manikin.evaluation.samples import Sample, samples
from manikin.evaluation.wording import figure

_ROWS_PER_TERM = 3


def propensity(comparison: Comparison, *, standardised: bool) -> Finding:
    error, expected = comparison.once(_squared_error, *samples(comparison))
    if not standardised:
        return Finding(value=error, reason=f"A correct model would give {figure(expected)}.")
    ratio = error / expected
    grade = "good" if ratio < 3 else "acceptable" if ratio < 10 else "poor"
    return Finding(value=ratio, reason=f"By synthpop's rule of thumb this is {grade}.")


def _squared_error(real: Sample, synthetic: Sample) -> tuple[float, float]:
    """pMSE, and what it is expected to be when the rows are drawn from a correct model."""
    terms = np.vstack([real.points, synthetic.points]).astype(float)
    terms = terms[:, independent_terms(terms)]
    count, width = terms.shape
    if not width:
        raise NotApplicable("Every column is constant.")
    if count < _ROWS_PER_TERM * width:
        raise NotApplicable(f"There are too few rows for a model of {width} terms.")
    fake = np.arange(count) >= len(real)
    weights, _ = fit_logistic(terms, fake, penalty=0.01)
    share = fake.mean()
    error = np.square(special.expit(weights[0] + terms @ weights[1:]) - share).mean()
    return float(error), float(width * (1 - share) ** 2 * share / count)


_metric = partial(Metric, area="fidelity", sizing="matched", rows=3_000, columns=100)

METRICS = (
    _metric(
        "pmse",
        "Propensity error (pMSE)",
        reading="0 when no row looks more synthetic than another, and at most 0.25.",
        measure=partial(propensity, standardised=False),
    ),
    _metric(
        "s_pmse",
        "Standardised propensity error (S_pMSE)",
        reading="pMSE as a multiple of chance: under 3 is good, and under 10 acceptable.",
        measure=partial(propensity, standardised=True),
    ),
)
