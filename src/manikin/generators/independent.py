"""Each column on its own: its shares and the rules are kept, and no other relation."""

import numpy as np

from manikin.encoding.variables import Canvas, EncodedRows, as_flags, draw_symbols
from manikin.generators.base import Fitted, Generator
from manikin.runtime.arrays import Floats

_SCALING_ROUNDS = 50


class FittedIndependent(Fitted, frozen=True, tag="independent"):
    weights: list[Floats]

    def fill(self, canvas: Canvas, random: np.random.Generator) -> None:
        for weights in self.weights:
            canvas.put(draw_symbols(weights, canvas.allowed(), len(canvas), random))


class Independent(Generator, frozen=True, kw_only=True, tag="independent"):
    def fit(self, rows: EncodedRows, seed: int) -> FittedIndependent:
        return FittedIndependent([_weights(rows, index) for index in rows.targets])


def _weights(rows: EncodedRows, index: int) -> Floats:
    """Scaled so that the real shares come out, although rules bar some symbols from some rows."""
    counts, allowed = rows.counts[index].astype(float), rows.allowed[index]
    if allowed is None:
        return counts
    patterns, repeats = np.unique(allowed, axis=0, return_counts=True)
    options = as_flags(patterns, len(counts)).astype(float)
    weights = counts / counts.sum()
    for _ in range(_SCALING_ROUNDS):
        exposure = (repeats / np.maximum(options @ weights, 1e-12)) @ options
        weights = np.where(exposure > 0, counts / np.maximum(exposure, 1e-12), 0)
        weights /= weights.sum() or 1
    return weights
