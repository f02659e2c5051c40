"""Takes much of the noise out of a measured table, by empirical Bayes. It reads no real row.

Each true count is taken to be the count that the model expected, times a factor. How the factors
are spread is learned from the table itself. So where most cells are truly empty, as when one
column determines another, they come out empty, and where nothing stands out little changes.
"""

import numpy as np

from manikin.runtime.arrays import Floats

_FACTORS = np.exp(np.linspace(-4, 4.5, 35))
_BLUR = 0.14  # of a factor, about half of the way to the next
_ROUNDS = 80
_FIRST_BELIEF = np.exp(-np.abs(np.log(_FACTORS)))
_BELIEF_CELLS = 2
_NEXT_TO_NOTHING = 6  # of the factors


def denoise(noisy: Floats, sigma: float, expected: Floats) -> tuple[Floats, Floats]:
    """The likely counts, and their variances."""
    means = np.outer(expected + 0.5, np.append(0, _FACTORS))
    spreads = (_BLUR * means) ** 2 + means
    totals = spreads + sigma**2
    logs = -0.5 * ((noisy[:, None] - means) ** 2 / totals + np.log(totals))
    likelihoods = np.exp(logs - logs.max(axis=1, keepdims=True))
    belief = np.append(0.5, _FIRST_BELIEF)
    shares = belief = belief * _BELIEF_CELLS / belief.sum()
    for _ in range(_ROUNDS):
        chances = likelihoods * shares
        chances /= chances.sum(axis=1, keepdims=True)
        shares = chances.sum(axis=0) + belief
    trust = spreads / totals
    guesses = np.maximum(means + trust * (noisy[:, None] - means), 0)
    counts = (chances * guesses).sum(axis=1)
    variances = (chances * (trust * sigma**2 + (guesses - counts[:, None]) ** 2)).sum(axis=1)
    # The mean would leave a few patients in each of many cells that are most likely empty.
    is_empty = chances[:, :_NEXT_TO_NOTHING].sum(axis=1) > 0.6
    return np.where(is_empty, counts / 10, counts), variances
