"""Round numbers, which stand in for real ones wherever a boundary is stored."""

import numpy as np

from manikin.runtime.arrays import Floats


def round_steps(finest: float, widest: float) -> Floats:
    """1, 2, 5, 10, 20... times `finest`, coarsest first, from about `widest` down."""
    decades = int(np.clip(np.ceil(np.log10(max(widest / finest, 1))), 0, 30))
    return (np.outer(10.0 ** np.arange(decades, -1, -1), [5, 2, 1]) * finest).ravel()


def roundest_within(lows: Floats | float, highs: Floats | float, step: float) -> Floats:
    """The roundest multiple of `step` from each low to its high, or the low where there is none."""
    lows, highs = np.atleast_1d(lows, highs)
    steps = round_steps(step, float(np.abs([lows, highs]).max(initial=0)))[:, None]
    candidates = np.rint((lows + highs) / 2 / steps) * steps
    slack = step / 100
    inside = (candidates >= lows - slack) & (candidates <= highs + slack)
    chosen = candidates[inside.argmax(axis=0), np.arange(len(lows))]
    return np.where(inside.any(axis=0), chosen, lows)
