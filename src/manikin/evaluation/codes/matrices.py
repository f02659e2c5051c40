"""The tables as sparse matrices of zeros and ones, with the same columns and in random order."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.finding import NotApplicable
from manikin.evaluation.sampling import shuffled_rows
from manikin.privacy.small_counts import MIN_PATIENTS, count_patients
from manikin.runtime.arrays import Integers
from manikin.schema.codes.shelves import alike
from manikin.schema.codes.unpacking import code_sets
from manikin.schema.dataset import Table

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_FEWEST_ROWS = 20


@dataclass(frozen=True)
class Matrix:
    cells: "csr_array"
    patients: Integers | None  # None where every row is another person

    def __len__(self) -> int:
        return self.cells.shape[0]

    def take(self, rows: slice) -> "Matrix":
        return Matrix(self.cells[rows], None if self.patients is None else self.patients[rows])

    @property
    def holders(self) -> Integers:
        """How many patients have each code."""
        entries = self.cells.tocoo()
        people = None if self.patients is None else self.patients[entries.row]
        return count_patients(entries.col, self.cells.shape[1], people)


@dataclass(frozen=True)
class Matrices:
    names: list[str]
    real: Matrix
    synthetic: Matrix
    holdout: Matrix | None

    def commonest(self, most: int) -> Integers:
        """Only codes that five real patients have, since these alone may be named."""
        holders = self.real.holders
        ranked = np.argsort(-holders, kind="stable")[:most]
        return ranked[holders[ranked] >= MIN_PATIENTS]


def matrices(comparison: Comparison) -> Matrices:
    """As many real and synthetic rows as the metric is to use."""
    tables, extent = (comparison.real, comparison.synthetic, comparison.holdout), comparison.extent
    whole = comparison.once(_encode, *tables, comparison.seed)
    real = whole.real.take(slice(extent.real_rows))
    synthetic = whole.synthetic.take(slice(extent.synthetic_rows))
    if extent.halves:
        real, synthetic = real.take(slice(len(real) // 2)), real.take(slice(len(real) // 2, None))
    if min(len(real), len(synthetic)) < _FEWEST_ROWS or not real.cells.nnz:
        raise NotApplicable(f"It needs some codes, and {_FEWEST_ROWS} patients in each table.")
    return Matrices(whole.names, real, synthetic, whole.holdout)


def _encode(real: Table, synthetic: Table, holdout: Table | None, seed: int) -> Matrices:
    from scipy.sparse import hstack

    tables, blocks, names = [real, synthetic, *([] if holdout is None else [holdout])], [], []
    for name, kind in code_sets(real.schema).items():
        lists, codes = alike(tables, name)
        blocks.append(lists.matrix)
        names += [kind.label(name, code) for code in codes]
    cells, start, parts = hstack(blocks, "csr"), 0, []
    for table in tables:
        rows = shuffled_rows(table, seed)
        patients = None if table.patients is None else table.patients[rows]
        parts.append(Matrix(cells[start + rows], patients))
        start += len(table)
    return Matrices(names, parts[0], parts[1], None if holdout is None else parts[2])
