"""Exact inference in a graphical model, on the junction tree that eliminating variables gives.

Each variable has one node, whose table is over that variable (rows) and the neighbours that it
still had when it was eliminated (columns).
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from manikin.encoding.variables import Symbols
from manikin.runtime.arrays import Floats, Integers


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

    def growth(self) -> Floats:
        """Nodes by variables: about how many cells it would add to bring the one to the other."""
        sizes = np.array(self.sizes, float)
        costs = np.full((len(sizes), len(sizes)), np.inf)
        for place, node in enumerate(self.nodes):
            costs[place, [node.variable, *node.given]] = 0
        edges = [(i, node.parent) for i, node in enumerate(self.nodes) if node.parent is not None]
        for start, end in *edges, *(edge[::-1] for edge in reversed(edges)):
            costs[end] = np.minimum(costs[end], costs[start] + self.nodes[end].cells * (sizes - 1))
        # What is not connected yet can be joined without widening any node.
        return np.where(np.isinf(costs), 0, costs)

    def _in_parent(self, node: Node) -> Integers:
        if node.parent is None:
            return np.zeros(0, np.int64)
        symbols = self.symbols_at(node.parent)
        shape = [self.sizes[v] for v in node.given]
        return np.ravel_multi_index([symbols[v] for v in node.given], shape)


def draw_rows(
    conditionals: Sequence[Conditional], rows: int, random: np.random.Generator
) -> Symbols:
    """Rows that agree on what is given are spread evenly over the chances, to add less noise."""
    sizes = {one.variable: len(one.chances) for one in conditionals}
    symbols = np.zeros((len(sizes), rows), np.uint8)
    for one in conditionals:
        cells = np.zeros(rows, np.int64)
        for variable in one.given:
            cells = cells * sizes[variable] + symbols[variable]
        order = random.permutation(rows)
        order = order[
            np.argsort(cells[order].astype(np.min_scalar_type(one.chances.size)), kind="stable")
        ]
        cells = cells[order]
        members = np.bincount(cells)
        ranks = np.arange(rows) - (np.cumsum(members) - members)[cells]
        spots = cells + (ranks + random.random(len(members))[cells]) / members[cells]
        tops = np.cumsum(one.chances, axis=0, dtype=float)
        ladder = (tops / tops[-1] + np.arange(tops.shape[1])).T.ravel()
        drawn = np.searchsorted(ladder, spots, "right") - cells * len(tops)
        symbols[one.variable, order] = drawn.clip(0, len(tops) - 1)
    return symbols


def _cells(sizes: Sequence[int], variables: Iterable[int]) -> int:
    return math.prod(sizes[variable] for variable in variables)


def _eliminate(
    sizes: Sequence[int], cliques: Iterable[Sequence[int]]
) -> list[tuple[int, tuple[int, ...]]]:
    """Each variable and its neighbours. First go those that add no edge, then the smallest."""
    near: dict[int, set[int]] = {variable: set() for variable in range(len(sizes))}
    for clique in cliques:
        for variable in clique:
            near[variable].update(other for other in clique if other != variable)

    def cost(variable: int) -> tuple[bool, int]:
        own = near[variable]
        adds_edges = any(len(own - near[other]) > 1 for other in own)
        return adds_edges, _cells(sizes, own) * sizes[variable]

    costs, steps = {variable: cost(variable) for variable in near}, []
    while costs:
        variable = min(costs, key=costs.__getitem__)
        del costs[variable]
        own = near.pop(variable)
        for other in own:
            near[other] = (near[other] | own) - {other, variable}
        costs.update({other: cost(other) for other in own})
        steps.append((variable, tuple(sorted(own))))
    return steps
