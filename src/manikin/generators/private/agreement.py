"""Every noisy table tells something of each of its variables alone. This pools what they tell."""

from collections.abc import Sequence

import numpy as np

from manikin.encoding.private.columns import Margin
from manikin.generators.private.queries import Query, cell_count
from manikin.runtime.arrays import Floats

_SCALING_ROUNDS = 8


class PooledMargins:
    """Weighted least squares for each variable's counts, which must add up to the total."""

    def __init__(self, margins: Sequence[Margin], total: float) -> None:
        self._total = total
        self._precisions = [np.diag(1 / margin.variances) for margin in margins]
        self._evidence = [margin.counts / margin.variances for margin in margins]

    def add(self, query: Query, noisy: Floats, sigma: float) -> None:
        for axis, view in enumerate(query):
            members = np.eye(view.size)[view.groups]
            variance = sigma**2 * cell_count(query) / view.size
            self._precisions[view.variable] += members @ members.T / variance
            self._evidence[view.variable] += members @ _margin(noisy, query, axis) / variance

    def counts(self) -> list[Floats]:
        pooled = []
        for precision, evidence in zip(self._precisions, self._evidence, strict=True):
            free, give = np.linalg.solve(precision, np.c_[evidence, np.ones(len(evidence))]).T
            counts = np.maximum(free + give * (self._total - free.sum()) / give.sum(), 0.5)
            pooled.append(counts * self._total / counts.sum())
        return pooled


def scaled_to(margins: Sequence[Floats], query: Query, table: Floats) -> Floats:
    """The table with its odds ratios kept, and its margins brought close to these."""
    scaled = (table + 1e-3).reshape([view.size for view in query])
    wanted = [np.bincount(view.groups, margins[view.variable]) for view in query]
    for _ in range(_SCALING_ROUNDS):
        for axis in range(len(query)):
            along = np.moveaxis(scaled, axis, -1)
            along *= wanted[axis] / _margin(scaled, query, axis)
    return scaled.ravel()


def _margin(table: Floats, query: Query, axis: int) -> Floats:
    others = tuple(other for other in range(len(query)) if other != axis)
    return table.reshape([view.size for view in query]).sum(axis=others)
