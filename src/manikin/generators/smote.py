"""SMOTE: each new row lies between a real row and one of its nearest neighbours.

Its fitted model is the real rows themselves, so it lives only for the length of a `synth`.
"""

from typing import Annotated

import msgspec
import numpy as np

from manikin.encoding.variables import Canvas, EncodedRows, Symbols
from manikin.generators.base import Fitted, Generator
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.runtime.errors import ManikinError
from manikin.runtime.randomness import stream

_BLOCK_ROWS = 2000  # neighbours are sought among so many rows, which keeps the work linear
_CONTEXT_TRIES = 32


class FittedSmote(Fitted, frozen=True, tag="smote"):
    symbols: Symbols
    ordered: list[Flags]
    neighbours: Integers  # by row
    shares: Floats  # by row: its chance of being a starting point
    context: int

    def __repr__(self) -> str:
        return "FittedSmote(real rows, not shown)"

    def fill(self, canvas: Canvas, random: np.random.Generator) -> None:
        starts = self._starts(canvas, random)
        ends = self.neighbours[starts, random.integers(self.neighbours.shape[1], size=len(starts))]
        reaches = random.random(len(starts))
        for index in range(self.context, len(self.symbols)):
            start, end = (self.symbols[index][rows[canvas.origins]] for rows in (starts, ends))
            reach, luck = reaches[canvas.origins], random.random(len(canvas))
            between = np.floor(start + reach * (end - start.astype(float)) + luck)
            on_scale = self.ordered[index][start] & self.ordered[index][end]
            either = np.where(luck < reach, end, start)
            canvas.put(np.where(on_scale, between, either).astype(np.uint8))

    def _starts(self, canvas: Canvas, random: np.random.Generator) -> Integers:
        """With a context, the one among a few random rows whose own is most like it."""
        shape = _CONTEXT_TRIES if self.context else 1, len(canvas)
        tried = random.choice(len(self.shares), shape, p=self.shares)
        gaps = np.zeros(shape)
        for index in range(self.context):
            gaps += _gaps(self.symbols[index][tried], canvas.symbols[index], self.ordered[index])
        return tried[gaps.argmin(axis=0), np.arange(len(canvas))]


class Smote(Generator, frozen=True, kw_only=True, tag="smote"):
    neighbours: Annotated[int, msgspec.Meta(ge=1, le=100)] = 5
    target: str = ""  # the column whose classes get equal shares

    def fit(self, rows: EncodedRows, seed: int) -> FittedSmote:
        if self.target:
            raise ManikinError("smote rebalances only a lone table. Leave out --target.")
        return self.fit_classes(rows, np.zeros(len(rows), int), np.ones(1), seed)

    def fit_classes(
        self, rows: EncodedRows, classes: Integers, shares: Floats, seed: int
    ) -> FittedSmote:
        """Neighbours share a class, and each class gets its share of the new rows."""
        neighbours = np.empty((len(rows), self.neighbours), np.int64)
        shuffled = stream(seed, "smote").permutation(len(rows))
        for one in np.unique(classes):
            members = shuffled[classes[shuffled] == one]
            for block in np.array_split(members, -(-len(members) // _BLOCK_ROWS)):
                neighbours[block] = block[_nearest(rows, block, self.neighbours)]
        weights = shares[classes] / np.bincount(classes)[classes]
        ordered = [variable.ordered for variable in rows.variables]
        return FittedSmote(rows.symbols, ordered, neighbours, weights / weights.sum(), rows.context)


def _nearest(rows: EncodedRows, block: Integers, count: int) -> Integers:
    """Places in the block. A patient's own rows come last, and a small block repeats itself."""
    patients = block if rows.patients is None else rows.patients[block]
    distances = (patients == patients[:, None]) * np.float32(2 * len(rows.variables))
    for variable, symbols in zip(rows.variables, rows.symbols[:, block], strict=True):
        every = np.arange(variable.size)
        distances += _gaps(every[:, None], symbols, variable.ordered).astype(np.float32)[symbols]
    found = min(count, max(len(block) - 1, 1))
    return np.argpartition(distances, found - 1, axis=1)[:, np.arange(count) % found]


def _gaps(first: Integers, second: Integers, ordered: Flags) -> Floats:
    """Two labels are 1 apart, and so are numbers at the two ends of their scale."""
    steps = np.abs(first.astype(int) - second) / max(ordered.sum() - 1, 1)
    return np.where(ordered[first] & ordered[second], steps, first != second)
