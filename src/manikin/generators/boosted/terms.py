"""Variables as numeric terms for regression: normal scores, and indicators of common symbols."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from manikin.encoding.variables import EncodedRows, Variable
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Floats, Integers

_MOST_INDICATORS = 100
_MOST_CELLS = 6e7
_SPIKE_SHARE = 0.08
_ROWS_FOR_CURVES = 300


@dataclass(frozen=True)
class Terms:
    tables: list[Floats]  # for each variable, its terms by its symbols
    starts: Integers  # where each variable's terms begin
    rows: Integers  # the rows used: all of them, unless the table is huge
    matrix: Floats  # terms by those rows, each with mean 0 and variance 1

    @property
    def owners(self) -> Integers:
        return np.repeat(np.arange(len(self.tables)), np.diff(self.starts))


def build_terms(rows: EncodedRows, random: np.random.Generator) -> Terms:
    fewest = MIN_PATIENTS * rows.rows_per_patient
    tables = [
        _table(variable, rows.counts[index], fewest)
        for index, variable in enumerate(rows.variables)
    ]
    starts = np.cumsum([0, *map(len, tables)])
    used = np.sort(random.permutation(len(rows))[: int(_MOST_CELLS / max(starts[-1], 1))])
    matrix = np.empty((starts[-1], len(used)), np.float32)
    for table, symbols, start in zip(tables, rows.symbols, starts, strict=False):
        table.take(symbols[used], axis=1, out=matrix[start : start + len(table)], mode="clip")
    return Terms(tables, starts, used, matrix)


def normal_scores(counts: Integers) -> Floats:
    ranks = (np.cumsum(counts) - counts / 2 + 0.25) / (counts.sum() + 0.5)
    return np.array([NormalDist().inv_cdf(rank) for rank in ranks])


def _table(variable: Variable, counts: Integers, fewest: float) -> Floats:
    on_scale, terms = variable.ordered, []
    marked = ~on_scale
    if counts[on_scale].any():
        shares = counts[on_scale] / counts[on_scale].sum()
        for curve in _curves(variable.positions[on_scale], counts[on_scale]):
            terms.append(np.zeros(variable.size))
            terms[-1][on_scale] = curve - shares @ curve
        marked[on_scale] = (shares >= _SPIKE_SHARE) & (len(shares) > 3)
    else:
        marked[counts.argmax()] = False
    marked &= counts >= fewest
    commonest = np.argsort(-counts * marked, kind="stable")[: min(marked.sum(), _MOST_INDICATORS)]
    table = np.array([*terms, *np.eye(variable.size)[commonest]]).reshape(-1, variable.size)
    return standardise(table, counts / counts.sum())


def standardise(table: Floats, shares: Floats) -> Floats:
    """Gives each term mean 0 and variance 1, and drops those that do not vary."""
    table = table - (table @ shares)[:, None]
    spread = np.sqrt(table**2 @ shares)
    return (table[spread > 1e-9] / spread[spread > 1e-9, None]).astype(np.float32)


def _curves(positions: Floats, counts: Integers) -> list[Floats]:
    """The normal score; and, where there are rows enough, what the plain value and a square add."""
    curves = [normal_scores(counts)]
    if len(counts) < 3 or counts.sum() < _ROWS_FOR_CURVES:
        return curves
    weights = np.sqrt(counts / counts.sum())
    for curve in (positions - positions.min()) / np.ptp(positions), curves[0] ** 2:
        known = np.array([np.ones(len(counts)), *curves]).T
        fit = np.linalg.lstsq(known * weights[:, None], curve * weights, rcond=None)[0]
        rest = curve - known @ fit
        centred = curve - weights**2 @ curve
        if np.linalg.norm(rest * weights) > 0.1 * np.linalg.norm(centred * weights):
            curves.append(rest)
    return curves
