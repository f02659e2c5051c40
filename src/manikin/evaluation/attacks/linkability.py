"""Joins two halves of a person's record, held apart, by way of the output."""

from collections.abc import Sequence

import numpy as np

from manikin.evaluation.attacks.neighbours import space_of, target_count
from manikin.evaluation.attacks.search import nearest, synthetic_blocks
from manikin.evaluation.attacks.space import Space
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.cells import Column, controlled_cells
from manikin.evaluation.disclosure.check import Check, Trials
from manikin.evaluation.disclosure.estimates import success
from manikin.evaluation.finding import NotApplicable

_NEIGHBOURS = 10


def halves(columns: Sequence[Column]) -> tuple[list[int], list[int]]:
    """The columns are dealt out by how much they tell, so that each half can find its own row."""
    dealt = sorted(range(len(columns)), key=lambda position: columns[position].entropy)
    return dealt[::2], dealt[1::2]


def link_halves(comparison: Comparison) -> Trials:
    cells, space = controlled_cells(comparison), space_of(comparison)
    if len(cells.columns) < 2:
        raise NotApplicable("With one column, there are no halves to link.")
    rows, is_member = cells.targets(target_count(cells, 700, 2000))
    spaces = [Space([space.axes[position] for position in half]) for half in halves(cells.columns)]
    first, second = (
        nearest(half.real(rows), synthetic_blocks(half), _NEIGHBOURS)[1] for half in spaces
    )
    judged = {}
    for label, count in (("the closest row", 1), (f"the {_NEIGHBOURS} closest rows", _NEIGHBOURS)):
        linked = (first[:, :count, None] == second[:, None, :count]).any(axis=(1, 2))
        guess = 1 - np.maximum(1 - count / cells.synthetic_rows, 0) ** count
        judged[label] = success(linked[is_member], linked[~is_member], guess)
    return Trials(judged, basis=cells.basis(is_member))


LINKABILITY = Check(
    "linkability",
    "Linkability",
    "How often two halves of a person's record lead to the same synthetic row, which tells an "
    "attacker who holds them apart that they belong together.",
    "By {label}, the halves are linked for {members} of training patients and {controls} of "
    "held-out ones.",
    link_halves,
)
