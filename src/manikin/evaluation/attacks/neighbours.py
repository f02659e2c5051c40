"""How near the output comes to each attacked patient, found once for all membership attacks."""

from dataclasses import dataclass

import numpy as np

from manikin.evaluation.attacks.search import best, nearest, synthetic_blocks
from manikin.evaluation.attacks.space import Space, distance_space, value_space
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.cells import Cells, controlled_cells
from manikin.runtime.arrays import Flags, Floats, Integers

_MOST_PAIRS = 150_000_000  # of a target in one group and a synthetic row
_MOST_ROWS_EACH = 8
SYNTHETIC_NEIGHBOURS = 10
REAL_NEIGHBOURS = 5
_CANDIDATES = 6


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
    most = max(int(target_count(cells, 2000, 4000) / rows_each), 1500)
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
    columns, space = targets.cells.columns, value_space(targets.cells)
    own = [column.real[targets.rows] for column in columns]
    weights = [column.surprise[codes] for column, codes in zip(columns, own, strict=True)]
    points = space.real(targets.rows)
    weighted = points.copy()
    for span, weight in zip(space.spans, weights, strict=True):
        weighted[:, span] *= weight[:, None]

    def exact(candidates: Integers, pool: list[Integers]) -> Floats:
        """The products only come near the weight, so the best few are weighed exactly."""
        total = np.zeros(candidates.shape)
        for codes, others, weight in zip(own, pool, weights, strict=True):
            total += (others[candidates] == codes[:, None]) * weight[:, None]
        return -np.sort(-total.round(6), axis=1)

    synthetic = best(weighted, synthetic_blocks(space), _CANDIDATES)[1]
    real = best(weighted, [points], _CANDIDATES, owners=targets.owners)[1]
    return Neighbours(targets, exact(synthetic, [c.synthetic for c in columns]), exact(real, own))
