"""Values that fewer than five patients have, found again in the output."""

import numpy as np

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.cells import Cells, Column, controlled_cells
from manikin.evaluation.disclosure.check import Check, Trials
from manikin.evaluation.disclosure.estimates import Estimate, success
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Flags


def rare_values(comparison: Comparison) -> Trials:
    cells = controlled_cells(comparison)
    return Trials({column.name: _found(cells, column) for column in cells.columns})


def rare_and_found(column: Column) -> Flags:
    """For each code."""
    made = np.bincount(column.synthetic, minlength=len(column.holders)) > 0
    return made & (column.holders < MIN_PATIENTS)


def _found(cells: Cells, column: Column) -> Estimate:
    found = rare_and_found(column)[column.real]
    # One row a patient: with many rows each, nearly everyone would have some value found.
    members, controls = np.split(found[cells.first_rows], [cells.members])
    return success(members, controls, guess=float(controls.mean()))


RARE_VALUES = Check(
    "rare_values",
    "Rare values",
    "The share of patients whose value is in the output although under five patients have it. "
    "A made-up number can equal a real one by chance, which the held-out patients show.",
    "In {label}, a rare value of {members} of training patients is in the output, and of "
    "{controls} of held-out ones.",
    rare_values,
)
