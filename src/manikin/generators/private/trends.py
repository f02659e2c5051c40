"""The broad pattern in a noisy table, which many cells share and noise therefore hides least.

It is a Gaussian process on the logarithm of each count over what the model expected. Cells are
alike where they agree on some of the variables, or are near each other on a scale.
"""

from functools import reduce
from itertools import product

import numpy as np

from manikin.generators.private.queries import Query, View
from manikin.runtime.arrays import Floats

_STRENGTHS = (0.01, 0.1, 0.6)  # variances of the logarithm; the likeliest is used
_REACH = 0.35  # along a scale, as a share of it
_ROUGHNESS = 0.12  # of what is left over in a cell, as a share of its count
_FEWEST_STEPS = 4
_MOST_CELLS = 500
_ROUNDS = 6


def trend(query: Query, noisy: Floats, sigma: float, expected: Floats) -> Floats:
    """Better expected counts."""
    if len(noisy) > _MOST_CELLS:
        return expected
    kernel = _kernel(query)
    fits = [_fit(strength * kernel, noisy, sigma, expected + 0.5) for strength in _STRENGTHS]
    return max(fits, key=lambda fit: fit[0])[1]


def _kernel(query: Query) -> Floats:
    """A term for each set of the variables. That of them all needs a scale, or it says nothing."""
    choices = [(np.ones((view.size, view.size)), _likeness(view)) for view in query]
    terms = [reduce(np.kron, factors) for factors in product(*choices)]
    has_scale = any(view.ordered.sum() >= _FEWEST_STEPS for view in query)
    weights = [0.3 if sum(used) < 2 else 1 for used in product((0, 1), repeat=len(query))]
    weights[-1] = has_scale * (1 if len(query) < 3 else 0.3)
    return np.tensordot(weights, terms, 1)


def _likeness(view: View) -> Floats:
    steps = view.ordered.sum()
    if steps < _FEWEST_STEPS:
        return np.eye(view.size)
    places = np.cumsum(view.ordered) / steps
    near = np.exp(-0.5 * ((places[:, None] - places) / _REACH) ** 2)
    return np.where(np.outer(view.ordered, view.ordered), near, np.eye(view.size))


def _fit(kernel: Floats, noisy: Floats, sigma: float, expected: Floats) -> tuple[float, Floats]:
    """Gauss-Newton steps. Gives Laplace's approximation to the log-evidence, and the counts."""
    from scipy.linalg import cho_factor, cho_solve

    logs = pull = np.zeros(len(noisy))
    noise = np.sqrt(sigma**2 + (_ROUGHNESS * np.maximum(noisy, 0)) ** 2)
    for _ in range(_ROUNDS):
        counts = expected * np.exp(logs)
        slopes = counts / noise
        factor = cho_factor(np.eye(len(noisy)) + slopes[:, None] * kernel * slopes)
        aim = slopes * cho_solve(factor, slopes * logs + (noisy - counts) / noise)
        # A full step can overshoot by far, since the counts are exponentials.
        pull = pull + (aim - pull) / max(np.abs(kernel @ aim - logs).max() / 1.5, 1)
        logs = kernel @ pull
    counts = expected * np.exp(logs)
    misfit = (((noisy - counts) / noise) ** 2).sum() + pull @ logs
    return -misfit / 2 - np.log(np.diag(factor[0])).sum(), counts
