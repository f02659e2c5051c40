"""An autoencoder or GAN fitted to a matrix of patients by codes."""

from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from manikin.generators.boosted.calibration import sigmoid
from manikin.generators.neural.maker import Maker
from manikin.generators.neural.record import CHECKED_ROWS, Record, find_collapse
from manikin.runtime.arrays import Floats, Integers

_BLOCK_CELLS = 2**22
_CALIBRATION_CELLS = 2**24
_MOST_CALIBRATION_ROWS = 20_000
_ROUNDS = 10


def draw_counts(chances: Floats, caps: Integers, random: np.random.Generator) -> Integers:
    """A count is binomial, up to its column's cap. A yes or no is the case of a cap of one."""
    counts = (random.random(chances.shape, np.float32) < chances).astype(caps.dtype)
    many = caps > 1
    counts[:, many] = random.binomial(caps[many], chances[:, many])
    return counts


class FittedMatrix(msgspec.Struct, frozen=True):
    maker: Maker
    caps: Integers
    usual: Floats  # each column's real log-odds, which is added to the network's output
    shifts: Floats  # added too, to correct the prevalences
    record: Record

    def draw(self, rows: int, random: np.random.Generator, context: Floats | None = None) -> Any:
        """A sparse array of whole numbers. `context` has a row for each, as it had in fitting."""
        from scipy import sparse

        given = np.empty((rows, 0), np.float32) if context is None else context
        parts = []
        for block in np.array_split(given, rows * len(self.caps) // _BLOCK_CELLS + 1):
            chances = sigmoid(self.maker.outputs(block, random) + (self.usual + self.shifts))
            parts.append(sparse.csr_array(draw_counts(chances, self.caps, random)))
        return sparse.vstack(parts, format="csr")

    def checked(self, matrix: Any, context: Floats, random: np.random.Generator) -> "FittedMatrix":
        chosen = random.permutation(len(context))[:CHECKED_ROWS]
        tables = matrix[chosen], self.draw(len(chosen), random, context[chosen])
        collapse = find_collapse(*(table.astype(np.float32).toarray() for table in tables))
        return replace(self, record=replace(self.record, collapse=collapse))

    def calibrated(
        self, matrix: Any, context: Floats, random: np.random.Generator
    ) -> "FittedMatrix":
        rows = min(_CALIBRATION_CELLS // len(self.caps) + 1, _MOST_CALIBRATION_ROWS)
        given = context[random.integers(len(context), size=rows)]
        outputs, wanted = self.maker.outputs(given, random) + self.usual, rates(matrix, self.caps)
        shifts = np.zeros_like(self.usual)
        for _ in range(_ROUNDS):
            shifts += log_odds(wanted) - log_odds(sigmoid(outputs + shifts).mean(axis=0))
        return replace(self, shifts=shifts)


def rates(matrix: Any, caps: Integers) -> Floats:
    return matrix.sum(axis=0) / (caps * float(matrix.shape[0]))


def log_odds(chances: Floats) -> Floats:
    chances = chances.clip(1e-6, 1 - 1e-6)
    return np.log(chances / (1 - chances)).astype(np.float32)
