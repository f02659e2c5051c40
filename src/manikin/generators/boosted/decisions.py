"""A symbol as a path of yes-or-no decisions down a tree that is balanced by count."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from manikin.encoding.variables import Symbols, SymbolSets, Variable, as_sets, overlap
from manikin.runtime.arrays import Flags, Floats, Integers


@dataclass(frozen=True)
class Taken:
    """Decisions that real rows took where the rules left both ways open, one entry each."""

    rows: Integers
    nodes: Integers
    answers: Flags

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, entries: Flags | Integers) -> "Taken":
        return Taken(self.rows[entries], self.nodes[entries], self.answers[entries])

    def rates(self, nodes: int) -> Floats:
        totals = np.maximum(np.bincount(self.nodes, minlength=nodes), 1)
        return (np.bincount(self.nodes, self.answers, nodes) / totals).astype(np.float32)


class Decisions(msgspec.Struct, frozen=True, dict=True):
    """Nodes are numbered from left to right, so that neighbours decide between similar things."""

    root: int  # like a child: a node, or ~symbol
    children: Integers  # nodes by (no, yes)
    sides: Flags  # nodes by (no, yes) by symbols: which symbols lie each way

    def __len__(self) -> int:
        return len(self.children)

    def walk(
        self,
        rows: Integers,
        allowed: SymbolSets | None,
        decide: Callable[[Integers, Integers], Flags],
        symbols: Symbols,
    ) -> None:
        """Takes the rows down the tree, a level at a time, and writes where they end.

        `decide` is asked only about the rows and nodes where both ways are allowed.
        """
        nodes = np.full(len(rows), self.root)
        while True:
            ended = nodes < 0
            symbols[rows[ended]] = ~nodes[ended]
            rows, nodes = rows[~ended], nodes[~ended]
            if not len(rows):
                return
            if allowed is None:
                answers = decide(rows, nodes)
            else:
                options = allowed.take(rows, axis=0)
                no, answers = (overlap(options, side.take(nodes, axis=0)) for side in self._sets)
                both = np.flatnonzero(no & answers)
                answers[both] = decide(rows[both], nodes[both])
            nodes = self.children.ravel()[2 * nodes + answers]

    def descend(self, answers: Flags, allowed: SymbolSets | None) -> Symbols:
        """Like `walk`, given each row's answer to every node."""
        if allowed is not None:
            no, yes = ((allowed[:, None] & side).any(axis=2) for side in self._sets)
            answers = yes & (answers | ~no)
        # A symbol leads on to itself, so that all rows can take the same number of steps.
        onward = np.where(answers, self.children[:, 1], self.children[:, 0])
        ends = np.broadcast_to(np.arange(-len(self) - 1, 0), (len(answers), len(self) + 1))
        onward, rows, nodes = np.hstack([onward, ends]), np.arange(len(answers)), self.root
        for _ in range(self._depth):
            nodes = onward[rows, nodes]
        return np.invert(nodes).astype(np.uint8)

    def contrasts(self, counts: Integers, figures: Floats) -> Floats:
        """By node: the mean of the symbols' figures on its yes side, less that on its no side."""
        weights = self.sides * (counts + 0.01)
        means = weights @ figures / weights.sum(axis=2, keepdims=True)
        return means[:, 1] - means[:, 0]

    def taken_by(self, rows: Integers, symbols: Symbols, allowed: SymbolSets | None) -> Taken:
        levels = [(rows[:0], rows[:0], np.zeros(0, bool))]

        def recall(rows: Integers, nodes: Integers) -> Flags:
            levels.append((rows, nodes, self.sides[nodes, 1, symbols[rows]]))
            return levels[-1][2]

        self.walk(rows, allowed, recall, np.empty_like(symbols))
        return Taken(*map(np.concatenate, zip(*levels, strict=True)))

    @cached_property
    def _depth(self) -> int:
        return int(self.sides.sum(axis=(0, 1)).max())

    @cached_property
    def _sets(self) -> list[SymbolSets]:
        return [as_sets(self.sides[:, side]) for side in (0, 1)]


def plan_decisions(variable: Variable, counts: Integers, profiles: Floats) -> Decisions:
    """Labels part from numbers first. Labels with like `profiles` stay together longest."""
    children = np.zeros((variable.size - 1, 2), np.int64)
    sides = np.zeros((variable.size - 1, 2, variable.size), bool)
    ordered, weights = variable.ordered, counts + 0.01

    def grow(symbols: Integers, before: int) -> int:
        if len(symbols) == 1:
            return ~int(symbols[0])
        on_scale = ordered[symbols]
        if on_scale.any() and not on_scale.all():
            parts = symbols[~on_scale], symbols[on_scale]
        else:
            if not on_scale.any():
                symbols = symbols[_likeness_order(profiles[symbols], weights[symbols])]
            sums = np.cumsum(weights[symbols])
            cut = 1 + int(np.abs(sums[:-1] - sums[-1] / 2).argmin())
            parts = symbols[:cut], symbols[cut:]
        node = before + len(parts[0]) - 1
        sides[node, 0, parts[0]] = sides[node, 1, parts[1]] = True
        children[node] = grow(parts[0], before), grow(parts[1], node + 1)
        return node

    return Decisions(grow(np.arange(variable.size), 0), children, sides)


def _likeness_order(profiles: Floats, weights: Floats) -> Integers:
    """Along the direction in which the profiles differ most, or else commonest first."""
    centred = profiles - weights @ profiles / weights.sum()
    if len(weights) == 2 or not centred.any():
        return np.argsort(-weights, kind="stable")
    direction = np.linalg.eigh((centred.T * weights) @ centred)[1][:, -1]
    return np.argsort(centred @ direction, kind="stable")
