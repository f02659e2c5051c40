"""Draws that keep each row's chance, but add less noise to the totals than coins would."""

import numpy as np

from manikin.runtime.arrays import Flags, Floats, Integers


def draw_balanced(chances: Floats, strata: Integers, random: np.random.Generator) -> Flags:
    """Systematic sampling: every stratum gets its expected number of yeses, to within one.

    Rows are shuffled within a stratum, or one decision's pattern would echo in the next.
    """
    shuffle = random.integers(0, 2**16, len(chances), np.uint16)
    keys = (strata.astype(np.int64) << 16 | shuffle) << 24 | np.arange(len(chances))
    keys.sort()
    order = keys & (2**24 - 1)
    start = random.random()
    crossed = (np.cumsum(chances[order], dtype=float) + start).astype(np.int64)
    answers = np.empty(len(chances), bool)
    answers[order] = np.diff(crossed, prepend=0) > 0
    return answers
