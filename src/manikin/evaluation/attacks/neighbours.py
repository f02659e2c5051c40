"""How near the output comes to each attacked patient, found once for all membership attacks."""

from dataclasses import dataclass

import numpy as np

from manikin.evaluation.attacks.agreement import heaviest, rounded
from manikin.evaluation.attacks.search import nearest, synthetic_blocks
from manikin.evaluation.attacks.space import Space, distance_space
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.cells import Cells, controlled_cells
from manikin.runtime.arrays import Flags, Floats, Integers

_MOST_PAIRS = 150_000_000  # of a target in one group and a synthetic row
_MOST_ROWS_EACH = 8
SYNTHETIC_NEIGHBOURS = 10
REAL_NEIGHBOURS = 5


@dataclass(frozen=True)
class Targets:
    """A sample of the patients. The synthetic rows are never sampled: that would hide a leak."""

    cells: Cells
    rows: Integers
    starts: Integers  # where each patient begins in `rows`

    @property
    def is_member(self) -> Flags:
        return self.cells.is_member[self.rows[self.starts]]

    @property
    def owners(self) -> Integers:
        return self.cells.patients[self.rows]

    @property
    def weights(self) -> list[Floats]:
        """By column, what it says of each row to have its value."""
        return [rounded(column.surprise[column.real[self.rows]]) for column in self.cells.columns]

    def mean(self, scores: Floats) -> Floats:
        return np.add.reduceat(scores, self.starts) / np.diff(self.starts, append=len(scores))

    def highest(self, scores: Floats) -> Floats:
        return np.maximum.reduceat(scores, self.starts)


@dataclass(frozen=True)
class Neighbours:
    """For each target row, how near the synthetic rows are and how near other real patients."""

    targets: Targets
    synthetic: Floats
    real: Floats


def target_count(cells: Cells, fewest: int, most: int) -> int:
    return int(np.clip(_MOST_PAIRS // max(cells.synthetic_rows, 1), fewest, most))


def space_of(comparison: Comparison) -> Space:
    return comparison.once(distance_space, controlled_cells(comparison))


def distances(comparison: Comparison) -> Neighbours:
    targets = comparison.once(_targets, controlled_cells(comparison))
    return comparison.once(_distances, targets, space_of(comparison))


def agreements(comparison: Comparison) -> Neighbours:
    """The greatest weight of exactly equal values, where a rare value weighs more."""
    return comparison.once(_agreements, comparison.once(_targets, controlled_cells(comparison)))


def _targets(cells: Cells) -> Targets:
    place = np.arange(len(cells.patients)) - cells.first_rows[cells.patients]
    early = place < _MOST_ROWS_EACH
    rows_each = early.sum() / len(cells.first_rows)
    most = max(int(target_count(cells, 1500, 4000) / rows_each), 1500)
    chosen = cells.patients - np.where(cells.is_member, 0, cells.members) < most
    rows = np.flatnonzero(early & chosen)
    return Targets(cells, rows, np.flatnonzero(place[rows] == 0))


def _distances(targets: Targets, space: Space) -> Neighbours:
    points = space.real(targets.rows)
    return Neighbours(
        targets,
        nearest(points, synthetic_blocks(space), SYNTHETIC_NEIGHBOURS)[0],
        nearest(points, [points], REAL_NEIGHBOURS, targets.owners)[0],
    )


def _agreements(targets: Targets) -> Neighbours:
    columns = targets.cells.columns
    own, weights = [column.real[targets.rows] for column in columns], targets.weights
    return Neighbours(
        targets,
        heaviest(own, weights, [column.synthetic for column in columns], 1),
        heaviest(own, weights, own, REAL_NEIGHBOURS, targets.owners),
    )
