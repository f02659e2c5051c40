"""Repeating patterns along a scale: final digits, weekdays, hours and minutes."""

import msgspec
import numpy as np

from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Flags, Floats, Integers

# Unit, period, and whether phases that are equally round share one weight. Unit 0 is the step.
_CYCLES = {
    "number": [(0.0, 100, True)],
    "instant": [(1.0, 7, False), (1 / 24, 24, False), (1 / 1440, 60, True)],
    "clock": [(1 / 1440, 60, True)],
}
_FEWEST_TURNS = 5


class Rhythm(msgspec.Struct, frozen=True):
    unit: float
    chances: Floats  # of keeping a drawn number, by its phase

    def keeps(self, numbers: Floats, steps: Floats, random: np.random.Generator | None) -> Flags:
        """Without `random`, every phase is kept that ever occurs."""
        phases = _phases(numbers, self.unit or steps, len(self.chances))
        return (random.random(len(numbers)) if random else 0) < self.chances[phases]


def find_rhythms(numbers: Floats, steps: Floats, scale: str) -> list[Rhythm]:
    """The cycles in which the numbers, each on a grid of its own step, are clearly uneven."""
    rhythms = []
    for unit, period, by_roundness in _CYCLES[scale] if len(numbers) else []:
        fine = np.median(steps) <= unit * 1.001 or not unit
        if not fine or np.ptp(numbers) < _FEWEST_TURNS * period * (unit or np.median(steps)):
            continue
        classes = np.arange(period)
        if by_roundness:
            classes = np.unique(np.gcd(classes, period), return_inverse=True)[1]
        expected = np.bincount(classes) * len(numbers) / period
        seen = np.bincount(classes[_phases(numbers, unit or steps, period)], None, len(expected))
        if ((seen - expected) ** 2 / (expected + 1)).sum() > 2 * len(expected) + 20:
            # A phase that few have is stored as absent, or as usual where few were expected.
            seen = np.where(seen >= MIN_PATIENTS, seen, expected * (expected < MIN_PATIENTS))
            weights = (seen + (seen > 0)) / (expected + 1)
            rhythms.append(Rhythm(unit, (weights / weights.max()).round(3)[classes]))
    return rhythms


def _phases(numbers: Floats, units: Floats | float, period: int) -> Integers:
    return np.floor(numbers / units + 1e-3).astype(np.int64) % period
