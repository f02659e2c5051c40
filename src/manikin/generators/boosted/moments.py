"""Keeps each variable's covariance with earlier ones as it is in the real rows.

Shrinking weak effects suits prediction, but a regression on the synthetic rows would come out
weaker than on the real ones. So the draws are nudged towards the real covariances.
"""

from dataclasses import dataclass

import msgspec
import numpy as np

from manikin.encoding.variables import EncodedRows, Symbols, Variable
from manikin.generators.boosted.balanced import Pull
from manikin.generators.boosted.decisions import Decisions, Taken
from manikin.generators.boosted.terms import standardise
from manikin.runtime.arrays import Floats, Integers, sum_by

_FEWEST_ROWS = 1000  # in a smaller table, exact covariances would tell on its patients
_MOST_CELLS = 3e7
_MOST_TERMS = 100
_ROWS_A_TERM = 20
_MOST_LABELS = 8
_FEW_GRADES = 4  # so few are entered as labels
_LEAST_SHARE = 0.01
_NO_TEAM = -1


@dataclass(frozen=True)
class PlainTerms:
    """Each variable as an analyst would enter it: its value, and indicators of its labels."""

    tables: list[Floats]  # for each variable, its terms by its symbols
    matrices: list[Floats]  # and by the real rows


class Moments(msgspec.Struct, frozen=True):
    """Decisions form teams: one for each depth of the scale, and one for each choice of labels."""

    sources: list[int]
    tables: list[Floats]
    teams: Integers  # by node
    reaches: Floats  # by node: how far apart its two sides lie
    goals: Floats  # teams by terms: the real mean of term * reach * (answer - the node's rate)

    def terms(self, symbols: Symbols) -> Floats:
        """Rows by terms."""
        pairs = zip(self.sources, self.tables, strict=True)
        return np.vstack([table.take(symbols[source], axis=1) for source, table in pairs]).T.copy()

    def pulls(self, terms: Floats, rows: Integers, nodes: Integers, rates: Floats) -> list[Pull]:
        """One for each team that has decisions among these."""
        found, teams = [], self.teams[nodes]
        for team in np.flatnonzero(np.bincount(teams + 1)[1:]):
            entries = np.flatnonzero(teams == team)
            design = terms.take(rows[entries], axis=0) * self.reaches[nodes[entries], None]
            target = self.goals[team] * len(entries) + rates[nodes[entries]] @ design
            found.append(Pull(entries, design, target))
        return found


def plain_terms(rows: EncodedRows) -> PlainTerms | None:
    tables = [_table(*pair) for pair in zip(rows.variables, rows.counts, strict=True)]
    if (
        len(rows) < _FEWEST_ROWS * rows.rows_per_patient
        or len(rows) * sum(map(len, tables)) > _MOST_CELLS
    ):
        return None
    pairs = zip(tables, rows.symbols, strict=True)
    return PlainTerms(tables, [table.take(symbols, axis=1) for table, symbols in pairs])


def fit_moments(
    rows: EncodedRows,
    terms: PlainTerms,
    index: int,
    relevant: list[int],
    decisions: Decisions,
    taken: Taken,
) -> Moments | None:
    """Covers the most `relevant` earlier variables, as far as there are rows for."""
    room = min(
        _MOST_TERMS,
        np.count_nonzero(np.bincount(taken.rows)) / _ROWS_A_TERM / rows.rows_per_patient,
    )
    widths = np.cumsum([len(terms.tables[source]) for source in relevant])
    sources = [source for source, width in zip(relevant, widths, strict=True) if width <= room]
    if not sources or not (width := widths[len(sources) - 1]):
        return None
    teams, reaches = _teams(rows.variables[index], rows.counts[index], decisions)
    rates, totals = taken.rates(len(decisions)), np.bincount(taken.nodes, minlength=len(decisions))
    information = sum_by(teams, totals * rates * (1 - rates))
    sizes = np.bincount(teams, totals)
    reaches /= np.sqrt(sum_by(teams, totals * reaches**2) / np.maximum(sizes, 1) + 1e-12)[teams]
    # A team with fewer telling decisions than terms could not meet its goal.
    kept = np.flatnonzero(information >= width)
    if not len(kept):
        return None
    numbers = np.full(len(sizes), _NO_TEAM)
    numbers[kept] = np.arange(len(kept))
    teams = numbers[teams]
    taken = taken.take(teams[taken.nodes] != _NO_TEAM)
    weights = np.zeros((len(rows), len(kept)), np.float32)
    weights[taken.rows, teams[taken.nodes]] = (taken.answers - rates[taken.nodes]) * reaches[
        taken.nodes
    ]
    sums = np.vstack([terms.matrices[source] @ weights for source in sources])
    tables = [terms.tables[source] for source in sources]
    return Moments(
        sources,
        tables,
        teams,
        reaches.astype(np.float32),
        (sums / sizes[kept]).T.astype(np.float32),
    )


def _teams(variable: Variable, counts: Integers, decisions: Decisions) -> tuple[Integers, Floats]:
    """Each node's team and reach."""
    gaps = decisions.contrasts(counts, np.nan_to_num(variable.positions)[:, None])[:, 0]
    members = decisions.sides.any(axis=1)
    on_scale = ~(members & ~variable.ordered).any(axis=1)
    # A node's depth is the number of nodes that hold all its symbols.
    held = members.astype(float)
    depths = (held @ held.T == held.sum(axis=1)).sum(axis=0)
    names = np.where(on_scale, -depths, np.arange(len(decisions)))
    return np.unique(names, return_inverse=True)[1], np.where(on_scale, gaps, 1)


def _table(variable: Variable, counts: Integers) -> Floats:
    shares, on_scale = counts / counts.sum(), variable.ordered
    marked = (~on_scale | (on_scale.sum() <= _FEW_GRADES)) & (shares >= _LEAST_SHARE)
    marked[counts.argmax()] &= bool(on_scale.sum() > _FEW_GRADES)
    commonest = np.argsort(-counts * marked, kind="stable")[: min(marked.sum(), _MOST_LABELS)]
    table = np.eye(variable.size)[commonest]
    if on_scale.sum() > _FEW_GRADES and counts[on_scale].any():
        middle = np.average(variable.positions[on_scale], weights=counts[on_scale])
        table = np.vstack([np.where(on_scale, variable.positions - middle, 0), table])
    return standardise(table, shares)
