"""Linear, logistic and Cox regression with standard errors, which scikit-learn does not give.

Each returns the coefficients and their information matrix. The first two put an intercept first.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg, special

from manikin.runtime.arrays import Flags, Floats

Fit = tuple[Floats, Floats]

# Enough to keep a fit finite when a term is constant or decides the outcome, and no more.
_FAINT = 1e-4


def fit_linear(terms: Floats, outcome: Floats) -> Fit:
    design = _with_intercept(terms)
    gram = design.T @ design + _FAINT * np.eye(design.shape[1])
    weights = np.linalg.solve(gram, design.T @ outcome)
    squares = np.square(outcome - design @ weights).sum()
    return weights, gram * max(len(design) - len(gram), 1) / max(squares, 1e-12)


def fit_logistic(terms: Floats, outcome: Flags, penalty: float = _FAINT) -> Fit:
    design = _with_intercept(terms)

    def evaluate(weights: Floats) -> tuple[float, Floats, Floats]:
        odds = design @ weights
        chance = special.expit(odds)
        scaled = design * np.sqrt(chance * (1 - chance))[:, None]
        fit = odds[outcome].sum() - np.logaddexp(0, odds).sum()
        return fit, design.T @ (outcome - chance), scaled.T @ scaled

    return _maximise(evaluate, design.shape[1], penalty)


def fit_cox(terms: Floats, times: Floats, events: Flags) -> Fit:
    """Proportional hazards, with Breslow's handling of ties."""
    order = np.argsort(-times, kind="stable")
    terms, times, events = terms[order], times[order], events[order]
    last_at_risk = np.searchsorted(-times, -times[events], "right") - 1

    def evaluate(weights: Floats) -> tuple[float, Floats, Floats]:
        log_risk = np.maximum(terms @ weights - (terms @ weights).max(), -300)
        risk = np.exp(log_risk)
        totals = np.cumsum(risk)[last_at_risk]
        means = np.cumsum(terms * risk[:, None], axis=0)[last_at_risk] / totals[:, None]
        hazard = np.cumsum(np.bincount(last_at_risk, 1 / totals, len(risk))[::-1])[::-1]
        information = (terms.T * (risk * hazard)) @ terms - means.T @ means
        fit = (log_risk[events] - np.log(totals)).sum()
        return fit, (terms[events] - means).sum(axis=0), information

    return _maximise(evaluate, terms.shape[1], _FAINT)


def independent_terms(terms: Floats) -> Flags:
    """The terms that are not constant, nor determined by earlier ones."""
    centred = terms - terms.mean(axis=0)
    gram = centred.T @ centred
    # A Cholesky pivot is what is left of a term's variation once the earlier ones are known.
    left = np.diag(np.linalg.cholesky(gram + 1e-7 * len(terms) * np.eye(len(gram)))) ** 2
    return left > 1e-3 * np.diag(gram) + 2e-7 * len(terms)


def _with_intercept(terms: Floats) -> Floats:
    return np.column_stack([np.ones(len(terms)), terms])


def _maximise(
    evaluate: Callable[[Floats], tuple[float, Floats, Floats]], size: int, penalty: float
) -> Fit:
    """Newton's method, going back by half wherever a step makes the fit worse."""
    weights, step, best = np.zeros(size), np.zeros(size), -np.inf
    for _ in range(50):
        fit, slope, information = evaluate(weights)
        fit -= penalty * float(weights @ weights) / 2
        information = information + penalty * np.eye(size)
        if fit < best:
            step /= 2
            weights = weights - step
            continue
        slope = slope - penalty * weights
        step, best = linalg.cho_solve(linalg.cho_factor(information), slope), fit
        weights = weights + step
        if slope @ step < 1e-4:
            break
    return weights, information
