"""Learns a graph by searching over orders of the variables (BOSS: Andrews and others, 2023).

A variable moves only where that clearly raises the score. So where the data cannot tell cause
from effect, the starting order decides.
"""

from dataclasses import dataclass

import numpy as np

from manikin.generators.causal.scoring import Scorer
from manikin.runtime.arrays import Flags
from manikin.runtime.progress import track

_MOST_SWEEPS = 4
_CLEAR_GAIN = 3  # in log-likelihood


@dataclass
class Knowledge:
    """Matrices of causes by effects."""

    before: Flags  # closed under chains: what must come before what
    required: Flags
    forbidden: Flags

    @classmethod
    def none(cls, size: int) -> "Knowledge":
        return cls(*np.zeros((3, size, size), bool))

    def put_before(self, first: int, second: int) -> bool:
        """Returns whether that was possible."""
        if first == second or self.before[second, first]:
            return False
        earlier, later = self.before[:, first].copy(), self.before[second].copy()
        earlier[first] = later[second] = True
        self.before |= np.outer(earlier, later)
        return True

    def order(self, *, backwards: bool = False) -> list[int]:
        """The variables' own order, except that each follows those that must come before it."""
        order: dict[int, None] = {}
        depths = self.before.sum(axis=0)
        for last in range(len(depths))[:: -1 if backwards else 1]:
            earlier = np.flatnonzero(self.before[:, last]).tolist()
            order |= dict.fromkeys([*sorted(earlier, key=depths.__getitem__), last])
        return list(order)


def search_order(scorer: Scorer, knowledge: Knowledge) -> list[int]:
    """From the variables' own order, unless the opposite start leads somewhere clearly better."""
    usual, other = (_climb(scorer, knowledge, knowledge.order(backwards=b)) for b in (False, True))

    def total(order: list[int]) -> float:
        return sum(_parents(scorer, knowledge, one, order[:i])[1] for i, one in enumerate(order))

    return other if total(other) > total(usual) + _CLEAR_GAIN else usual


def _climb(scorer: Scorer, knowledge: Knowledge, order: list[int]) -> list[int]:
    for _ in range(_MOST_SWEEPS):
        start = order
        for variable in track(start, "Learning the graph", len(start)):
            order = _with_best_place(scorer, knowledge, order, variable)
        if order == start:
            break
    return order


def edges_along(scorer: Scorer, knowledge: Knowledge, order: list[int]) -> Flags:
    edges = np.zeros_like(knowledge.before)
    for place, child in enumerate(order):
        edges[_parents(scorer, knowledge, child, order[:place])[0], child] = True
    return edges


def _with_best_place(
    scorer: Scorer, knowledge: Knowledge, order: list[int], moved: int
) -> list[int]:
    others, now = [one for one in order if one != moved], order.index(moved)
    first = max((i + 1 for i, one in enumerate(others) if knowledge.before[one, moved]), default=0)
    last = min(
        (i for i, one in enumerate(others) if knowledge.before[moved, one]), default=len(others)
    )

    def score(child: int, earlier: list[int]) -> float:
        return _parents(scorer, knowledge, child, earlier)[1]

    # Each variable that it passes loses it as a possible parent.
    losses = [
        score(others[i], [*others[:i], moved]) - score(others[i], others[:i])
        for i in range(first, last)
    ]
    totals = [score(moved, others[:place]) for place in range(first, last + 1)] - np.cumsum(
        [0, *losses]
    )
    good = first + np.flatnonzero(totals > totals.max() - _CLEAR_GAIN)
    best = int(good[np.abs(good - now).argmin()])
    return [*others[:best], moved, *others[best:]]


def _parents(
    scorer: Scorer, knowledge: Knowledge, child: int, earlier: list[int]
) -> tuple[list[int], float]:
    possible = np.zeros(len(scorer), bool)
    possible[earlier] = True
    possible &= ~knowledge.forbidden[:, child]
    return scorer.best_parents(child, possible, knowledge.required[:, child])
