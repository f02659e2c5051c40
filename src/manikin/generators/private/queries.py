"""Tables of counts over a few variables, each of which may be seen coarsely.

Noise is added to every cell, so a table with few cells is often worth more than a detailed one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from manikin.encoding.variables import Symbols, Variable
from manikin.runtime.arrays import Floats, Integers

_GROUPS = (6, 3, 1)
_WORTHWHILE = 0.67  # a view has at most this share of the groups of the next finer one


@dataclass(frozen=True, eq=False)
class View:
    variable: int
    groups: Integers  # of each symbol
    size: int


Query: TypeAlias = tuple[View, ...]


def views_of(index: int, variable: Variable, counts: Floats) -> list[View]:
    """The variable in full, and then ever more coarsely."""
    views = [View(index, np.arange(variable.size), variable.size)]
    for most in _GROUPS:
        groups = _coarse(variable, counts, most)
        if 2 <= (size := int(groups.max()) + 1) <= _WORTHWHILE * views[-1].size:
            views.append(View(index, groups, size))
    return views


def _coarse(variable: Variable, counts: Floats, most: int) -> Integers:
    """Ordered symbols in runs of equal count. Of the others, the commonest stay apart."""
    ordered, groups = variable.ordered, np.zeros(variable.size, np.int64)
    ranks = np.argsort(np.argsort(-counts[~ordered], kind="stable"))
    groups[~ordered] = -1 - np.minimum(ranks, most)
    if ordered.any():
        runs = max(most, 2 * ordered.all())
        # A spike must not use up the groups that the rest of the scale needs.
        weights = np.minimum(counts[ordered], max(counts[ordered].sum() - counts[ordered].max(), 1))
        groups[ordered] = (np.cumsum(weights) - weights / 2) / weights.sum() * runs
    return np.unique(groups, return_inverse=True)[1]


def cell_count(query: Query) -> int:
    return math.prod(view.size for view in query)


def variables_of(query: Query) -> tuple[int, ...]:
    return tuple(view.variable for view in query)


def cells_of(query: Query, symbols: Symbols | Sequence[Integers]) -> Integers:
    """The cell of each row."""
    cells = np.zeros(len(symbols[0]), np.int64)
    for view in query:
        cells = cells * view.size + view.groups[symbols[view.variable]]
    return cells


def tabulate(query: Query, symbols: Symbols) -> Integers:
    return np.bincount(cells_of(query, symbols), minlength=cell_count(query))
