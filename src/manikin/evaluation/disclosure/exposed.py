"""Says what kind of patient a leak exposes, by naming columns and never values."""

import numpy as np

from manikin.evaluation.disclosure.cells import Cells, Column
from manikin.evaluation.wording import listed
from manikin.runtime.arrays import Floats, Integers

_CLEAR = 4  # standard errors


def describe_exposed(cells: Cells, rows: Integers) -> str:
    if not len(rows):
        return ""
    if len(np.unique(cells.patients[rows])) > cells.members / 4:
        return "Many patients are exposed."
    oddness = {column.name: _oddness(column, rows) for column in cells.columns}
    if odd := sorted((n for n in oddness if oddness[n] > _CLEAR), key=lambda n: -oddness[n]):
        return f"The exposed patients are those with rare or extreme values of {listed(odd)}."
    return "The exposed patients are few, and like the rest."


def _oddness(column: Column, rows: Integers) -> float:
    """How far out these rows lie in the column, in standard errors."""
    tails = np.maximum(2 * np.minimum(column.ranks, 1 - column.ranks), 1e-9)
    by_code: Floats = np.concatenate([-np.log(tails), column.surprise[len(tails) :]])
    everyone = by_code[column.real]
    excess = everyone[rows].mean() - everyone.mean()
    return float(excess * np.sqrt(len(rows)) / max(everyone.std(), 1e-9))
