"""A small network that chooses one of many classes from a bag of features.

The commonest classes are chosen directly. The rest stand in blocks: first the block is chosen and
then a class in it, so the cost of a choice hardly grows with the number of classes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from manikin.runtime.arrays import Flags, Floats, Integers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

DIRECT = 256
_BLOCK = 96
_FAR, _FLOOR = np.float32(1e4), np.float32(-40)


@dataclass(frozen=True)
class Questions:
    """One choice a row."""

    features: "csr_array"
    shut: Flags  # the classes that the row may not choose


@dataclass(frozen=True)
class Stage:
    """Rows that choose among the same units."""

    rows: Integers | slice
    units: slice
    chances: Floats
    ties: Integers  # those that act here
    cells: Integers  # where each acts, in the flattened chances

    def ties_of(self, picked: Integers) -> Integers:
        """Those that act on the unit that each row has picked, counted from the stage's first."""
        rows, units = np.divmod(self.cells, self.chances.shape[1])
        return self.ties[picked[rows] == units]


class Network(msgspec.Struct, frozen=True):
    """Its output units are the blocks, and then the classes."""

    embedding: Floats  # a row for each feature
    inner: Floats
    output: Floats  # a row for each unit
    bias: Floats
    edges: Integers  # the class at which each block starts, and then the number of classes
    # Weights straight from a feature to a unit, for the strong ties that the layers would blur.
    ties: Floats
    tie_starts: Integers  # by feature
    tie_units: Integers

    @property
    def blocks(self) -> int:
        return len(self.edges) - 1

    def head_units(self, classes: Integers) -> Integers:
        block = np.searchsorted(self.edges, classes, "right") - 1
        return np.where(block < 0, self.blocks + classes, block)

    def unit_totals(self, counts: Integers) -> Floats:
        """How often each unit is chosen, from how often each class is."""
        in_blocks = np.diff(np.concatenate([[0], np.cumsum(counts)])[self.edges])
        return np.concatenate([in_blocks, counts], dtype=float)


class Pass:
    """The network's view of some questions."""

    def __init__(self, network: Network, asked: Questions) -> None:
        self._network, self._shut, features = network, asked.shut, asked.features
        self.first = np.maximum(features @ network.embedding, 0)
        self.second = np.maximum(self.first @ network.inner, 0)
        self.state = self.first + self.second
        starts = network.tie_starts[features.indices]
        sizes = network.tie_starts[features.indices + 1] - starts
        rows = np.repeat(np.arange(len(self.state)), np.diff(features.indptr))
        self._ties, self._tie_rows = stretches(starts, sizes), np.repeat(rows, sizes)
        self._tie_units = network.tie_units[self._ties]

    def head(self) -> Stage:
        edges = self._network.edges
        blocks = [self._shut[:, low:high].all(axis=1) for low, high in pairwise(edges)]
        shut = np.column_stack([*blocks, self._shut[:, : edges[0]]])
        acting = np.flatnonzero(self._tie_units < shut.shape[1])
        cells = self._tie_rows[acting] * shut.shape[1] + self._tie_units[acting]
        return self._stage(slice(None), slice(0, shut.shape[1]), shut, self._ties[acting], cells)

    def tails(self, heads: Integers) -> list[Stage]:
        """The second choice of the rows whose head unit is a block."""
        stages, blocks = [], self._network.blocks
        in_tails = np.flatnonzero((heads < blocks)[self._tie_rows])
        tie_rows, tie_classes = self._tie_rows[in_tails], self._tie_units[in_tails] - blocks
        tie_heads = heads[tie_rows]
        for block, (low, high) in enumerate(pairwise(self._network.edges.tolist())):
            if not len(rows := np.flatnonzero(heads == block)):
                continue
            acting = np.flatnonzero(tie_heads == block)
            acting = acting[(tie_classes[acting] >= low) & (tie_classes[acting] < high)]
            cells = np.searchsorted(rows, tie_rows[acting]) * (high - low) + tie_classes[acting]
            units, ties = slice(blocks + low, blocks + high), self._ties[in_tails[acting]]
            stages.append(self._stage(rows, units, self._shut[rows, low:high], ties, cells - low))
        return stages

    def marked(self, answers: Integers) -> Iterator[tuple[Stage, tuple[Integers, Integers]]]:
        """Each stage, with the cells of its right answers."""
        heads = self._network.head_units(answers)
        yield self.head(), (np.arange(len(heads)), heads)
        for stage in self.tails(heads):
            right = answers[stage.rows] + self._network.blocks - stage.units.start
            yield stage, (np.arange(len(right)), right)

    def _stage(
        self, rows: Integers | slice, units: slice, shut: Flags, ties: Integers, cells: Integers
    ) -> Stage:
        scores = self.state[rows] @ self._network.output[units].T
        scores += self._network.bias[units]
        np.add.at(scores.ravel(), cells, self._network.ties[ties])
        scores -= shut * _FAR
        scores -= scores.max(axis=1, keepdims=True)
        # The floor keeps out the tiny numbers on which processors are very slow.
        chances = np.exp(np.maximum(scores, _FLOOR, out=scores), out=scores)
        chances /= chances.sum(axis=1, keepdims=True)
        return Stage(rows, units, chances, ties, cells)


def stretches(starts: Integers, sizes: Integers) -> Integers:
    """The ranges of these starts and sizes, end to end."""
    return np.arange(sizes.sum()) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes)


def new_network(
    features: int, counts: Integers, tied: Integers, width: int, random: np.random.Generator
) -> Network:
    """It starts by choosing each class as often as `counts` has it.

    `tied` has two rows: features, and the classes that they are tied to.
    """
    edges = np.array([len(counts)])
    if (rest := len(counts) - DIRECT) > _BLOCK:
        edges = np.linspace(DIRECT, len(counts), rest // _BLOCK + 1).round().astype(int)
    units, none = len(edges) - 1 + len(counts), np.zeros(0, int)
    network = Network(
        embedding=random.standard_normal((features, width), np.float32) * np.float32(0.05),
        inner=random.standard_normal((width, width), np.float32) * np.float32(width**-0.5),
        output=np.zeros((units, width), np.float32),
        bias=np.zeros(units, np.float32),
        edges=edges,
        ties=np.zeros(0),
        tie_starts=none,
        tie_units=none,
    )
    network.bias[:] = np.log(network.unit_totals(counts) + 1)
    ends = network.head_units(tied[1]), network.blocks + tied[1]
    keys = np.unique([tied[0] * units + unit for unit in ends])
    return msgspec.structs.replace(
        network,
        ties=np.zeros(len(keys), np.float32),
        tie_starts=np.searchsorted(keys, np.arange(features + 1) * units),
        tie_units=keys % units,
    )
