"""Tables of log-odds by decision and by one earlier variable, such as diagnosis by specialty.

A regression cannot hold that many separate effects, and trees would need thousands of leaves.
"""

from functools import cached_property

import msgspec
import numpy as np

from manikin.encoding.variables import EncodedRows, Symbols
from manikin.generators.boosted.calibration import sigmoid
from manikin.generators.boosted.decisions import Taken
from manikin.privacy.small_counts import MIN_PATIENTS, count_patients
from manikin.runtime.arrays import Floats, Integers, sum_by

_SWEEPS = 3
_MOST_GROUPS = 12
_FEW_BINS = 16  # so few are not grouped
_TABLE_EVIDENCE = 1.5  # standard errors by which a table must beat noise
_FEW_ROWS = 5000  # with no more, it needs one standard error more, lest it memorise patients
_CELL_EVIDENCE = 12  # the squared z-score at which one cell stands out by itself


class Grouping(msgspec.Struct, frozen=True, dict=True):
    """An earlier variable, with neighbouring bins taken together."""

    source: int
    groups: Integers  # by symbol

    @cached_property
    def size(self) -> int:
        return int(self.groups.max()) + 1

    def cells(self, symbols: Symbols, rows: Integers, nodes: Integers) -> Integers:
        """Places in a flat table of nodes by groups."""
        return nodes * self.size + self.groups.take(symbols[self.source]).take(rows)


class PairTable(msgspec.Struct, frozen=True):
    grouping: Grouping
    effects: Floats


def group_symbols(rows: EncodedRows, source: int) -> Grouping:
    ordered = rows.variables[source].ordered
    wanted = int(np.clip(np.sqrt(len(rows)) / 10, 3, _MOST_GROUPS))
    sizes = rows.counts[source] * ordered
    shares = (np.cumsum(sizes) - sizes / 2) / max(sizes.sum(), 1)
    alone = ~ordered | (sizes * wanted > sizes.sum()) | (ordered.sum() <= _FEW_BINS)
    starts = alone | np.roll(alone, 1) | (np.diff(np.floor(shares * wanted), prepend=-1) != 0)
    return Grouping(source, (np.cumsum(starts) - 1).astype(np.uint8))


def fit_pair_tables(
    rows: EncodedRows, groupings: list[Grouping], taken: Taken, log_odds: Floats, depths: Integers
) -> list[PairTable]:
    """Backfitting, with each effect shrunk by how much real effect its table shows.

    Adds the effects to `log_odds` in place. A table that shows no more than noise is left out.
    """
    tables = [PairTable(one, np.zeros(len(depths) * one.size, np.float32)) for one in groupings]
    tiers = np.minimum(depths // 3, 5)
    patients = None if rows.patients is None else rows.patients[taken.rows]
    evidence = _TABLE_EVIDENCE + min((_FEW_ROWS / len(rows)) ** 2, 1)
    errors, curvatures = _residuals(taken, log_odds)
    for _ in range(_SWEEPS if len(taken) else 0):
        for table in tables:
            cells = table.grouping.cells(rows.symbols, taken.rows, taken.nodes)
            curvature = sum_by(cells, curvatures, len(table.effects))
            pull = sum_by(cells, errors, len(table.effects)) + curvature * table.effects
            variances = _effect_variances(pull, curvature, tiers, table.grouping.size, evidence)
            if variances.any() or table.effects.any():
                variances *= count_patients(cells, len(variances), patients) >= MIN_PATIENTS
                change = (pull * variances / (1 + variances * curvature) - table.effects).clip(
                    -2, 2
                )
                table.effects[:] += change
                log_odds += change.astype(np.float32).take(cells)
                errors, curvatures = _residuals(taken, log_odds)
        tables = [table for table in tables if table.effects.any()]
    return [table for table in tables if table.effects.any()]


def _residuals(taken: Taken, log_odds: Floats) -> tuple[Floats, Floats]:
    chances = sigmoid(log_odds)
    return (taken.answers - chances).astype(float), (chances * (1 - chances)).astype(float)


def _effect_variances(
    pull: Floats, curvature: Floats, tiers: Integers, groups: int, evidence: float
) -> Floats:
    """A prior variance for each cell: its tier's excess over noise, or its own if it stands out."""
    tiers = np.repeat(tiers, groups)
    trust = 1 / (curvature + 4) ** 2
    excess = np.bincount(tiers, trust * (pull**2 - curvature * (1 - 1 / groups)))
    scale = np.bincount(tiers, trust * curvature**2) + 1e-9
    noise = np.sqrt(np.bincount(tiers, trust**2 * (2 * curvature**2 + curvature)))
    shared = np.where(excess > evidence * noise, excess / scale, 0)[tiers]
    own = (pull**2 - _CELL_EVIDENCE * (curvature + 0.5)) / (curvature + 0.5) ** 2
    return np.maximum(shared, own).clip(0, 25)
