"""Draws that keep each row's chance, but add less noise to the totals than coins would.

A model already carries the noise of the real sample. Tossing coins would double it.
"""

from collections.abc import Sequence

import numpy as np

from manikin.generators.boosted.calibration import sigmoid
from manikin.runtime.arrays import Flags, Floats, Integers

_SWEEPS = 3
# A cell whose count of yeses varies less than this is left alone. Nudging it to its expected
# count would starve it of rare answers.
_LEAST_VARIANCE = 6


def anchor(log_odds: Floats, nodes: Integers, rates: Floats) -> Floats:
    """What to add so that each node keeps its real rate, which small errors would let drift."""
    chances = sigmoid(log_odds)
    gaps = np.bincount(nodes, rates[nodes] - chances)
    steps = gaps / (np.bincount(nodes, chances * (1 - chances)) + _LEAST_VARIANCE)
    return steps.clip(-1, 1).astype(np.float32)[nodes]


def draw_balanced(
    log_odds: Floats, margins: Sequence[Integers], random: np.random.Generator
) -> Flags:
    """Every cell of every margin gets close to its expected number of yeses.

    Each row's luck is drawn once. Cells are then nudged in turn, which turns over only the rows
    that were nearest to the other answer.
    """
    chances = sigmoid(log_odds).astype(float)
    luck = random.random(len(log_odds))
    if not margins:
        return luck < chances
    leads = log_odds - np.log((luck + 1e-30) / (1 - luck)).astype(np.float32)
    variances, goals = chances * (1 - chances), []
    for cells in margins:
        variance = np.bincount(cells, variances)
        if (gains := (variance >= _LEAST_VARIANCE) / (variance + 1)).any():
            goals.append((cells, np.bincount(cells, chances), gains))
    for cells, expected, gains in goals * _SWEEPS:
        nudges = (expected - np.bincount(cells, leads > 0)) * gains
        leads += nudges.astype(np.float32).take(cells)
    return leads > 0
