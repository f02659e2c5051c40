"""Descriptions that are read off a synthetic row, and fit just one real patient."""

from collections.abc import Sequence

import numpy as np

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.cells import Cells, Column, controlled_cells
from manikin.evaluation.disclosure.check import Check, Trials
from manikin.evaluation.disclosure.estimates import Estimate, success
from manikin.evaluation.disclosure.keys import columns_until_alone, occurrences, scatter
from manikin.runtime.arrays import Flags, Integers
from manikin.runtime.randomness import stream

_TARGETS = 4000
_RANGES = {"exact values": None, "narrow ranges": 16, "wide ranges": 5}


def single_out(comparison: Comparison) -> Trials:
    cells, judged = controlled_cells(comparison), {}
    rows, is_member = cells.targets(_TARGETS)
    finest = sorted(cells.columns, key=lambda column: -column.entropy)
    for kind, ranges in _RANGES.items():
        order = stream(cells.seed, f"singling out/{kind}").permutation(len(finest))
        judged[f"{kind} of the finest columns"] = _attempt(cells, rows, finest, ranges)
        judged[f"{kind} of random columns"] = _attempt(
            cells, rows, [finest[i] for i in order], ranges
        )
    return Trials(judged, basis=cells.basis(is_member))


def _attempt(
    cells: Cells, rows: Integers, columns: Sequence[Column], ranges: int | None
) -> Estimate:
    """Columns are added in turn until a description fits no other training patient."""
    real, synthetic = [], []
    for column in columns:
        by_code = column.classes(ranges, len(column.holders)) if ranges else None
        real.append(column.real if by_code is None else by_code[column.real])
        synthetic.append(column.synthetic if by_code is None else by_code[column.synthetic])
    needed = columns_until_alone(real, rows, cells.is_member, cells.patients)
    # One more column than is needed makes a match by chance rarer.
    lengths = np.where(needed > len(real), 0, np.minimum(needed + 1, len(real)))
    wanted, is_member = [codes[rows] for codes in real], cells.is_member[rows]
    hits = _in_output(wanted, lengths, synthetic)
    # Guessing: the same, on columns that no longer belong together.
    shifted = [np.roll(codes, shift) for shift, codes in enumerate(synthetic)]
    return success(hits[is_member], hits[~is_member], _in_output(wanted, lengths, shifted).mean())


def _in_output(
    wanted: Sequence[Integers], lengths: Integers, synthetic: Sequence[Integers]
) -> Flags:
    hits = np.zeros(len(lengths), bool)
    keys, made = np.zeros(len(lengths), np.uint64), np.zeros(len(synthetic[0]), np.uint64)
    for position in range(lengths.max()):
        keys += scatter(wanted[position], position)
        made += scatter(synthetic[position], position)
        if (complete := lengths == position + 1).any():
            hits[complete] = occurrences(keys[complete], made) > 0
    return hits


SINGLING_OUT = Check(
    "singling_out",
    "Singling out",
    "How often a description read off a synthetic row fits a real patient, and no other.",
    "With {label}, {members} of training patients are singled out, and {controls} of held-out "
    "ones.",
    single_out,
)
