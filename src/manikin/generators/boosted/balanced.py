"""Draws that keep each row's chance, but add less noise to the totals than coins would.

A model already carries the noise of the real sample. Tossing coins would double it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from manikin.generators.boosted.calibration import sigmoid
from manikin.runtime.arrays import Flags, Floats, Integers

_Nudge = Callable[[Floats], None]

_SWEEPS, _CLOSING_SWEEPS = 2, 3
_DAMPING = 0.3
_REACH = 1.5  # the most that nudges move a log-odds, so that what is all but certain stays so
# A cell whose count of yeses varies less than this is left alone. Nudging it to its expected
# count would starve it of rare answers.
_LEAST_VARIANCE = 6


def anchor(log_odds: Floats, nodes: Integers, rates: Floats) -> Floats:
    """What to add so that each node keeps its real rate, which small errors would let drift."""
    chances = sigmoid(log_odds)
    gaps = np.bincount(nodes, rates[nodes] - chances)
    steps = gaps / (np.bincount(nodes, chances * (1 - chances)) + _LEAST_VARIANCE)
    return steps.clip(-1, 1).astype(np.float32)[nodes]


@dataclass(frozen=True)
class Pull:
    """Asks that the `design` rows of those `entries` that say yes add up to `target`."""

    entries: Integers
    design: Floats
    target: Floats


def draw_balanced(
    log_odds: Floats,
    margins: Sequence[Integers],
    pulls: Sequence[Pull],
    random: np.random.Generator,
) -> Flags:
    """Every cell of every margin gets close to its expected number of yeses.

    Each row's luck is drawn once. Cells and pulls are then nudged in turn, which turns over only
    the rows that were nearest to the other answer. The last margin is held to the end.
    """
    chances = sigmoid(log_odds).astype(float)
    luck = random.random(len(log_odds))
    if not margins:
        return luck < chances
    leads = log_odds - np.log((luck + 1e-30) / (1 - luck)).astype(np.float32)
    variances = chances * (1 - chances)
    *first, last = (_margin_nudge(cells, chances, variances) for cells in margins)
    closing = [last, *(_pull_nudge(pull, variances) for pull in pulls)]
    least, most = leads - _REACH, leads + _REACH
    for nudges in [first + closing] * _SWEEPS + [closing] * _CLOSING_SWEEPS:
        for nudge in filter(None, nudges):
            nudge(leads)
        np.clip(leads, least, most, out=leads)
    return leads > 0


def _margin_nudge(cells: Integers, chances: Floats, variances: Floats) -> _Nudge | None:
    variance = np.bincount(cells, variances)
    gains = (variance >= _LEAST_VARIANCE) / (variance + 1)
    if not gains.any():
        return None
    expected = np.bincount(cells, chances)

    def nudge(leads: Floats) -> None:
        gaps = expected - np.bincount(cells, leads > 0)
        leads += (gaps * gains).clip(-_REACH / 2, _REACH / 2).astype(np.float32).take(cells)

    return nudge


def _pull_nudge(pull: Pull, variances: Floats) -> _Nudge:
    spread = pull.design * np.sqrt(variances[pull.entries], dtype=np.float32)[:, None]
    terms = len(pull.target)
    inverse = np.linalg.inv(spread.T @ spread + _DAMPING * terms * np.eye(terms))

    def remedy(leads: Floats) -> tuple[Floats, float]:
        gaps = pull.target - (leads > 0).astype(np.float32) @ pull.design
        return inverse @ gaps, float(gaps @ inverse @ gaps)

    def nudge(leads: Floats) -> None:
        own = leads[pull.entries]
        weights, miss = remedy(own)
        step = (pull.design @ weights.astype(np.float32)).clip(-1, 1)
        # Where answers are nearly certain, a full step can overshoot by far.
        for share in 1, 0.3:
            if remedy(own + share * step)[1] < miss:
                leads[pull.entries] = own + share * step
                return

    return nudge
