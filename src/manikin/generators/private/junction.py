"""Exact inference in a graphical model, on the junction tree that eliminating variables gives.

Each variable has one node, whose table is over that variable (rows) and the neighbours that it
still had when it was eliminated (columns).
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from manikin.encoding.variables import Symbols
from manikin.runtime.arrays import Floats, Integers

_GOLDEN = (math.sqrt(5) - 1) / 2


class Conditional(msgspec.Struct, frozen=True):
    variable: int
    given: tuple[int, ...]
    chances: Floats  # symbols by the cells of `given`


@dataclass(frozen=True)
class Node:
    variable: int
    given: tuple[int, ...]
    shape: tuple[int, int]
    parent: int | None

    @property
    def cells(self) -> int:
        return self.shape[0] * self.shape[1]


class JunctionTree:
    def __init__(self, sizes: Sequence[int], cliques: Iterable[Sequence[int]]) -> None:
        self.sizes = list(sizes)
        steps = _eliminate(self.sizes, cliques)
        self._place = {variable: place for place, (variable, _) in enumerate(steps)}
        self.nodes = [
            Node(v, given, (sizes[v], _cells(sizes, given)), self.home(given) if given else None)
            for v, given in steps
        ]
        self.cells = sum(node.cells for node in self.nodes)
        # For each cell of a node's parent, the node's own column.
        self._columns = [self._in_parent(node) for node in self.nodes]

    def home(self, variables: Iterable[int]) -> int:
        """A node that has all these variables, if they are in one clique."""
        return min(self._place[variable] for variable in variables)

    def symbols_at(self, place: int) -> dict[int, Integers]:
        """Each of a node's variables in each of its cells."""
        variables = self.nodes[place].variable, *self.nodes[place].given
        grid = np.indices([self.sizes[v] for v in variables]).reshape(len(variables), -1)
        return dict(zip(variables, grid, strict=True))

    def infer(self, logs: Sequence[Floats]) -> tuple[float, list[Floats], list[Floats]]:
        """From each node's log-potentials, which are used up: log Z, conditionals and marginals."""
        total, conditionals = 0.0, []
        for node, table, columns in zip(self.nodes, logs, self._columns, strict=True):
            table = table.reshape(node.shape)
            peak = table.max(axis=0)
            weights = np.exp(table - peak)
            sums = weights.sum(axis=0)
            conditionals.append(weights / sums)
            message = peak + np.log(sums)
            if node.parent is None:
                total += message[0]
            else:
                np.add(logs[node.parent], message[columns], out=logs[node.parent])
        marginals = list(conditionals)
        for place in reversed(range(len(self.nodes))):
            if (parent := self.nodes[place].parent) is not None:
                above = np.bincount(self._columns[place], marginals[parent].ravel())
                marginals[place] = conditionals[place] * above
        return total, conditionals, marginals

    def growth(self, clique: Sequence[int]) -> Floats:
        """For each variable, about how many cells it would add to join it to this clique."""
        costs = self._costs[(self._costs[:, list(clique)] == 0).all(axis=1)].min(axis=0)
        # What is not connected yet can be joined without widening any node.
        return np.where(np.isinf(costs), 0, costs)

    @cached_property
    def _costs(self) -> Floats:
        """Nodes by variables: what it takes to carry the variable to the node."""
        sizes = np.array(self.sizes, float)
        costs = np.full((len(sizes), len(sizes)), np.inf)
        for place, node in enumerate(self.nodes):
            costs[place, [node.variable, *node.given]] = 0
        edges = [(i, node.parent) for i, node in enumerate(self.nodes) if node.parent is not None]
        for start, end in *edges, *(edge[::-1] for edge in reversed(edges)):
            costs[end] = np.minimum(costs[end], costs[start] + self.nodes[end].cells * (sizes - 1))
        return costs

    def _in_parent(self, node: Node) -> Integers:
        if node.parent is None:
            return np.zeros(0, np.int64)
        symbols = self.symbols_at(node.parent)
        shape = [self.sizes[v] for v in node.given]
        return np.ravel_multi_index([symbols[v] for v in node.given], shape)


def draw_rows(
    conditionals: Sequence[Conditional], rows: int, random: np.random.Generator
) -> Symbols:
    """Each row follows the model exactly, but the rows together have less noise than if apart.

    Rows are kept sorted by what was drawn last, and neighbours in that order get spots that are
    far apart. So any group of like rows is spread evenly over the chances.
    """
    sizes = {one.variable: len(one.chances) for one in conditionals}
    symbols, order = np.zeros((len(sizes), rows), np.uint8), random.permutation(rows)
    spiral = np.arange(rows) * _GOLDEN
    for one in conditionals:
        cells = np.zeros(rows, np.min_scalar_type(one.chances.size))
        for variable in one.given:
            cells = cells * sizes[variable] + symbols[variable]
        order = order[np.argsort(cells[order], kind="stable")]
        cells = cells[order]
        tops = np.cumsum(one.chances, axis=0, dtype=float)
        spots = (spiral + random.random()) % 1
        drawn = (spots >= (tops[:-1] / tops[-1])[:, cells]).sum(axis=0, dtype=np.uint8)
        symbols[one.variable, order] = drawn
        order = order[np.argsort(drawn, kind="stable")]
    return symbols


def size_of(sizes: Sequence[int], cliques: Iterable[Sequence[int]]) -> int:
    """The cells that a tree would have, found without building it."""
    return sum(_cells(sizes, (variable, *given)) for variable, given in _eliminate(sizes, cliques))


def _cells(sizes: Sequence[int], variables: Iterable[int]) -> int:
    return math.prod(sizes[variable] for variable in variables)


def _eliminate(
    sizes: Sequence[int], cliques: Iterable[Sequence[int]]
) -> list[tuple[int, tuple[int, ...]]]:
    """Each variable and its neighbours. Next goes the one that adds the lightest edges."""
    near: dict[int, set[int]] = {variable: set() for variable in range(len(sizes))}
    for clique in cliques:
        for variable in clique:
            near[variable].update(other for other in clique if other != variable)

    def cost(variable: int) -> tuple[int, int]:
        own = near[variable]
        added = sum(sizes[a] * sizes[b] for a in own for b in own - near[a] if a < b)
        return added, _cells(sizes, own) * sizes[variable]

    costs, steps = {variable: cost(variable) for variable in near}, []
    while costs:
        variable = min(costs, key=costs.__getitem__)
        del costs[variable]
        own = near.pop(variable)
        for other in own:
            near[other] = (near[other] | own) - {other, variable}
        costs.update({other: cost(other) for other in own.union(*(near[one] for one in own))})
        steps.append((variable, tuple(sorted(own))))
    return steps
