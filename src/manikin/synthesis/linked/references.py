"""Finds a new row's other parents, beside the one that it hangs from."""

from collections.abc import Sequence

import numpy as np

from manikin.runtime.arrays import Flags, Integers
from manikin.synthesis.linked.facts import NO_ROW
from manikin.synthesis.linked.family import Rows, World
from manikin.synthesis.linked.orders import Order

_TRIES = 24


def choose_parents(
    world: World,
    parent: str,
    rows: Rows,
    wanted: Flags,
    orders: Sequence[Order],
    random: np.random.Generator,
) -> Integers:
    """Rows of the same patient that keep the orders, and share any other parent. Else NO_ROW."""
    theirs, chosen = world[parent], np.full(len(rows), NO_ROW)
    # Rows stand by patient.
    starts, stops = np.searchsorted(theirs.patients, [rows.patients, rows.patients + 1])
    waiting = np.flatnonzero(wanted & (stops > starts))
    shifts = random.integers(np.maximum(stops - starts, 1))
    for attempt in range(_TRIES):
        sizes = (stops - starts)[waiting]
        strides = np.maximum(sizes // _TRIES, 1)
        tried = starts[waiting] + (shifts[waiting] + attempt * strides) % sizes
        fits = np.ones(len(waiting), bool)
        for order in (one for one in orders if one.table == parent):
            bounds = theirs.values[order.bound].numbers[tried]
            fits &= ~order.broken(rows.values[order.column].numbers[waiting], bounds)
        for name in theirs.above.keys() & rows.above.keys():
            own, other = rows.above[name][waiting], theirs.above[name][tried]
            fits &= (own == other) | (own == NO_ROW) | (other == NO_ROW)
        chosen[waiting[fits]] = tried[fits]
        waiting = waiting[~fits]
    return chosen
