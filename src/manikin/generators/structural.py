"""Values spread evenly over each column's range and labels. The rules are kept, and no more."""

import numpy as np

from manikin.encoding.variables import Canvas, EncodedRows, Variable, draw_symbols
from manikin.generators.base import Fitted, Generator
from manikin.runtime.arrays import Floats

_LABELS_AMONG_NUMBERS = 0.1  # the share of empty cells and marks, in a column that has any


class FittedStructural(Fitted, frozen=True, tag="structural"):
    weights: list[Floats]

    def fill(self, canvas: Canvas, random: np.random.Generator) -> None:
        for weights in self.weights:
            canvas.put(draw_symbols(weights, canvas.allowed(), len(canvas), random))


class Structural(Generator, frozen=True, kw_only=True, tag="structural"):
    def fit(self, rows: EncodedRows, seed: int) -> FittedStructural:
        return FittedStructural([_even_weights(rows.variables[index]) for index in rows.targets])


def _even_weights(variable: Variable) -> Floats:
    """By a bin's width: bins hold equal counts, so equal weights would give the real shape."""
    ordered = variable.ordered
    weights = np.full(variable.size, _LABELS_AMONG_NUMBERS / max((~ordered).sum(), 1))
    positions = variable.positions[ordered]
    widths = np.abs(np.gradient(positions)) if len(positions) > 1 else np.ones(len(positions))
    weights[ordered] = (1 - _LABELS_AMONG_NUMBERS) * widths / widths.sum()
    return weights
