"""The network that turns noise into rows, which is all that a model keeps of its training."""

import msgspec
import numpy as np

from manikin.generators.neural.layers import Layer
from manikin.runtime.arrays import Floats

_BLOCK_ROWS = 2048


class Maker(msgspec.Struct, frozen=True):
    """Its input is noise, then either a one-hot condition or the context."""

    network: Layer | None  # None where no variable varies
    noise: int
    conditions: Floats | None = None  # how often each is drawn

    def outputs(self, context: Floats, random: np.random.Generator) -> Floats:
        if self.network is None:
            return np.empty((len(context), 0), np.float32)
        blocks = np.array_split(context, len(context) // _BLOCK_ROWS + 1)
        return np.concatenate([self.network(self._inputs(block, random)) for block in blocks])

    def _inputs(self, given: Floats, random: np.random.Generator) -> Floats:
        if self.conditions is not None:
            chosen = random.choice(len(self.conditions), len(given), p=self.conditions)
            given = chosen[:, None] == np.arange(len(self.conditions))
        noise = random.standard_normal((len(given), self.noise), np.float32)
        return np.hstack([noise, given], dtype=np.float32)
