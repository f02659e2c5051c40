"""Descriptions that fit one synthetic row, and one real patient."""

from collections.abc import Sequence

import numpy as np

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.cells import Cells, controlled_cells
from manikin.evaluation.disclosure.check import Check, Trials
from manikin.evaluation.disclosure.estimates import Estimate, success
from manikin.evaluation.disclosure.keys import columns_until_alone, occurrences, scatter
from manikin.runtime.arrays import Flags, Integers
from manikin.runtime.randomness import stream

_TARGETS = 4000
_ORDERS = 2
_RANGES = {"exact values": None, "narrow ranges": 16, "wide ranges": 5}


def single_out(comparison: Comparison) -> Trials:
    cells, judged = controlled_cells(comparison), {}
    rows, is_member = cells.targets(_TARGETS)
    for kind, ranges in _RANGES.items():
        for attempt in range(1, _ORDERS + 1):
            random = stream(cells.seed, f"singling out/{kind}", attempt)
            judged[f"{kind} (try {attempt})"] = _attempt(cells, rows, ranges, random)
    return Trials(judged, basis=cells.basis(is_member))


def _attempt(
    cells: Cells, rows: Integers, ranges: int | None, random: np.random.Generator
) -> Estimate:
    """Columns are added in random order until a description fits no other training patient."""
    real, synthetic = [], []
    for position in random.permutation(len(cells.columns)):
        column = cells.columns[position]
        size = len(column.holders)
        by_code = (column.classes(ranges, size) if ranges else np.arange(size)).astype(np.int32)
        real.append(by_code[column.real] if ranges else column.real)
        synthetic.append(by_code[column.synthetic] if ranges else column.synthetic)
    needed = columns_until_alone(real, rows, cells.is_member, cells.patients)
    # One more column than is needed makes a match by chance rarer.
    lengths = np.where(needed > len(real), 0, np.minimum(needed + 1, len(real)))
    wanted, is_member = [codes[rows] for codes in real], cells.is_member[rows]
    hits = _fits_one_row(wanted, lengths, synthetic)
    shifted = [np.roll(codes, shift) for shift, codes in enumerate(synthetic)]
    return success(
        hits[is_member], hits[~is_member], _fits_one_row(wanted, lengths, shifted).mean()
    )


def _fits_one_row(
    wanted: Sequence[Integers], lengths: Integers, synthetic: Sequence[Integers]
) -> Flags:
    hits = np.zeros(len(lengths), bool)
    keys, made = np.zeros(len(lengths), np.uint64), np.zeros(len(synthetic[0]), np.uint64)
    for position in range(lengths.max()):
        keys += scatter(wanted[position], position)
        made += scatter(synthetic[position], position)
        if (complete := lengths == position + 1).any():
            hits[complete] = occurrences(keys[complete], made) == 1
    return hits


SINGLING_OUT = Check(
    "singling_out",
    "Singling out",
    "How often a description that fits one synthetic row also fits one real patient and no other.",
    "With {label}, {members} of training patients are singled out, and {controls} of held-out "
    "ones.",
    single_out,
)
