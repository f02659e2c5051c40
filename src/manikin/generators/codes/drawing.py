"""Draws a network's choices, so that each comes up as often as its chances add up to.

A unit or a tie that luck has passed over is favoured in the next rows, and the other way round.
"""

import numpy as np

from manikin.generators.codes.network import Network, Pass, Questions, Stage
from manikin.runtime.arrays import Floats, Integers, sum_by

# The debt that multiplies a rare chance by e. Several ties may act on one choice.
_UNIT_SLACK, _TIE_SLACK = 2, 6


class Tally:
    def __init__(self, size: int) -> None:
        self.expected, self.drawn = np.zeros(size), np.zeros(size)

    def favour(self, places: Integers | slice, mass: Floats, slack: float) -> Floats:
        debt = self.expected[places] - self.drawn[places]
        return np.exp(np.clip(debt / (mass + slack), -1, 1), dtype=np.float32)


class Drawer:
    def __init__(self, network: Network, random: np.random.Generator) -> None:
        self._network, self._random = network, random
        self.units, self.ties = Tally(len(network.bias)), Tally(len(network.ties))

    def choose(self, asked: Questions) -> Integers:
        seen = Pass(self._network, asked)
        units = self._pick(seen.head())
        for stage in seen.tails(units):
            units[stage.rows] = self._pick(stage)
        return units - self._network.blocks

    def _pick(self, stage: Stage) -> Integers:
        chances, units, ties = stage.chances, stage.units, stage.ties
        mass = chances.sum(axis=0)
        tie_mass = sum_by(ties, chances.ravel()[stage.cells], len(self.ties.drawn))
        chances *= self.units.favour(units, mass, _UNIT_SLACK)
        np.multiply.at(
            chances.ravel(), stage.cells, self.ties.favour(ties, 2 * tie_mass[ties], _TIE_SLACK)
        )
        sums = np.cumsum(chances, axis=1)
        spots = (1 - self._random.random((len(sums), 1), np.float32)) * sums[:, -1:]
        picked = np.count_nonzero(sums < spots, axis=1)
        self.units.expected[units] += mass
        self.units.drawn[units] += np.bincount(picked, minlength=len(mass))
        self.ties.expected += tie_mass
        np.add.at(self.ties.drawn, stage.ties_of(picked), 1.0)
        return picked + units.start
