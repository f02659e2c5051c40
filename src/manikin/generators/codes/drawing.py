"""Draws a network's choices, so that each class comes up as often as its chances add up to."""

import numpy as np

from manikin.generators.codes.network import Network, Pass, Questions, Stage
from manikin.runtime.arrays import Integers

_SLACK = 2  # the debt that multiplies a rare unit's chance by e


class Drawer:
    """A unit that luck has passed over is favoured in the next rows, and the other way round."""

    def __init__(self, network: Network, random: np.random.Generator) -> None:
        self._network, self._random = network, random
        self.expected = np.zeros(len(network.bias))
        self._drawn = np.zeros(len(network.bias))

    def choose(self, asked: Questions) -> Integers:
        seen = Pass(self._network, asked)
        units = self._pick(seen.head())
        for stage in seen.tails(units):
            units[stage.rows] = self._pick(stage)
        return units - self._network.blocks

    def _pick(self, stage: Stage) -> Integers:
        units, mass = stage.units, stage.chances.sum(axis=0)
        debt = self.expected[units] - self._drawn[units]
        favour = np.exp(np.clip(debt / (mass + _SLACK), -1, 1), dtype=np.float32)
        sums = np.cumsum(stage.chances * favour, axis=1)
        spots = (1 - self._random.random((len(sums), 1), np.float32)) * sums[:, -1:]
        picked = np.count_nonzero(sums < spots, axis=1)
        self.expected[units] += mass
        self._drawn[units] += np.bincount(picked, minlength=len(mass))
        return picked + units.start
