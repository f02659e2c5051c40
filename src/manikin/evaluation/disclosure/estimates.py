"""What an attack achieves on training patients, set against the control group."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from manikin.evaluation.scales import Scale
from manikin.evaluation.uncertainty import Z, around, share_interval
from manikin.runtime.arrays import Flags, Floats

# Pocock's correction: splits are added once if the first ones settle nothing.
_TWO_LOOKS = 2.178 / Z


@dataclass(frozen=True)
class Estimate:
    members: float
    low: float  # a 95% interval for `members`, which carries the controls' noise too
    high: float
    controls: float
    guess: float

    @classmethod
    def counted(cls, share: float) -> "Estimate":
        """A count over every patient, to which chance adds nothing."""
        return cls(share, share, share, controls=0.0, guess=0.0)


def ranking(members: Floats, controls: Floats) -> Estimate:
    """The AUC, with DeLong's interval. Ties count half."""
    above, below = _placements(members, controls), _placements(controls, members)
    auc = float(above.mean())
    margin = Z * math.sqrt(above.var() / len(above) + below.var() / len(below))
    return Estimate(auc, *around(auc, margin, 0, 1), controls=0.5, guess=0.5)


def _placements(scores: Floats, others: Floats) -> Floats:
    ordered = np.sort(others)
    below = np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")
    return below / (2 * len(others))


def success(members: Flags, controls: Flags, guess: float) -> Estimate:
    """Two success rates. The interval is Cohen's, on the arcsine scale."""
    rate, chance = float(members.mean()), float(controls.mean())
    margin = Z / 2 * math.sqrt(1 / len(members) + 1 / len(controls))
    low, high = (Scale.GAIN.figure(step, rate) for step in (-margin, margin))
    return Estimate(rate, low, high, chance, float(guess))


def exposure(hits: int, members: int, control_hits: int, controls: int, of: int) -> Estimate:
    """Rare hits among `members` of the `of` training patients.

    The leak is the hits less those that chance gave. Only the second term is uncertain, so where
    every patient was looked at and none was hit, the leak is known to be nil.
    """
    fewest, most = chance_hits(control_hits, controls, members)
    rate, chance = hits / members, control_hits / controls
    below, above = max(most / members - chance, 0), max(chance - fewest / members, 0)
    if members < of:
        # The patients who were not looked at add noise of their own.
        leak = max(rate - chance, 0)
        low, high = share_interval(leak, members)
        below, above = math.hypot(below, leak - low), math.hypot(above, high - leak)
    return Estimate(rate, max(rate - below, 0), min(rate + above, 1), chance, guess=chance)


def chance_hits(seen: int, among: int, people: int, tail: float = 0.025) -> tuple[int, int]:
    """The fewest and the most hits that chance gives `people`, if it gave `seen` of `among`.

    This inverts Fisher's exact test, so it holds for groups of any two sizes.
    """
    fewest = _quantile(people, seen, among - seen + 1, tail) if seen else 0
    most = _quantile(people, seen + 1, among - seen, 1 - tail) if seen < among else people
    return fewest, most


def _quantile(trials: int, alpha: int, beta: int, level: float) -> int:
    """Of the beta-binomial distribution."""
    k = np.arange(trials)
    steps = np.log((trials - k) * (k + alpha) / ((k + 1.0) * (trials - k - 1 + beta)))
    logs = np.concatenate([[0], np.cumsum(steps)])
    below = np.cumsum(np.exp(logs - logs.max()))
    return int(np.searchsorted(below, level * below[-1]))


def flagged(scores: Floats, is_member: Flags, rate: float, floor: float = -np.inf) -> Flags:
    """Who scores above `floor` and above all but `rate` of the controls. No tie is flagged."""
    controls = np.sort(scores[~is_member])
    bar = controls[-max(int(rate * len(controls)), 1)]
    if bar <= floor:
        return scores > floor
    # The control who sets the bar counts, so that chance flags both groups equally often.
    return scores >= bar if np.count_nonzero(scores == bar) == 1 else scores > bar


def pool(splits: Sequence[Estimate], scale: Scale) -> Estimate:
    """Given the table, random splits are independent trials, so the jackknife applies."""
    if len(splits) == 1:
        return splits[0]
    figures = np.array([(split.members, split.controls, split.guess) for split in splits])
    members, controls, guess = figures.mean(axis=0).tolist()
    without_each = (figures.sum(axis=0) - figures) / (len(splits) - 1)
    scores = np.array([scale.score(rate, chance) for rate, chance, _ in without_each])
    margin = jackknife_margin(scores) * _TWO_LOOKS
    middle = scale.score(members, controls)
    low, high = (scale.figure(middle + step, controls) for step in (-margin, margin))
    return Estimate(members, max(low, 0), min(high, 1), controls, guess)


def jackknife_margin(without_each: Floats) -> float:
    """Half a 95% interval, from the figure as it is with each trial left out in turn."""
    degrees = len(without_each) - 1
    return float(special.stdtrit(degrees, 0.975) * np.sqrt(degrees * np.var(without_each)))
