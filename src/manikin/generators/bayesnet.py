"""A Bayesian network: a table of chances for each variable, by a few earlier ones.

Each further parent refines the table before it, and a cell of under five patients refines nothing.
"""

import heapq
from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np

from manikin.encoding.variables import Canvas, EncodedRows, Symbols
from manikin.generators.base import Fitted, Generator
from manikin.generators.boosted.pairs import Grouping, group_symbols
from manikin.generators.row_draws import Margin, cells_of, scaling_rows
from manikin.privacy.small_counts import MIN_PATIENTS, count_patients
from manikin.runtime.arrays import Floats, Integers, sum_by
from manikin.runtime.parallel import parallel_map
from manikin.runtime.progress import track

_MOST_CELLS = 200_000
_SHORTLIST = 10  # candidates for the parents after the first
_SMOOTHINGS = (5, 25, 125)  # patients' worth of weight for the coarser table
_LEAST_GAIN = 3  # in log-likelihood, each row judged without itself


class Node(msgspec.Struct, frozen=True):
    parents: list[Grouping]
    own: Grouping
    table: Floats  # the parents' groups, flattened, by its own
    within: Floats  # by symbol: its share of its group

    def chances(self, symbols: Symbols) -> Floats:
        cells = cells_of(self.parents, symbols)
        return (self.table[cells][:, self.own.groups] * self.within).astype(float)


class FittedBayesnet(Fitted, frozen=True, tag="bayesnet"):
    nodes: list[Node]
    margins: list[Margin]

    def fill(self, canvas: Canvas, random: np.random.Generator) -> None:
        for node, margin in zip(self.nodes, self.margins, strict=True):
            canvas.put(margin.draw(node.chances(canvas.symbols), canvas, random))


class Bayesnet(Generator, frozen=True, kw_only=True, tag="bayesnet"):
    parents: Annotated[int, msgspec.Meta(ge=1, le=8)] = 3

    def fit(self, rows: EncodedRows, seed: int) -> FittedBayesnet:
        groupings = [group_symbols(rows, index) for index in range(len(rows.variables))]
        learned = parallel_map(lambda i: _learn(rows, groupings, i, self.parents), rows.targets)
        nodes, some = (
            list(track(learned, "Fitting", len(rows.targets))),
            rows.symbols[:, scaling_rows(rows)],
        )
        pairs = zip(rows.targets, nodes, strict=True)
        return FittedBayesnet(
            nodes, [Margin.learn(rows, i, node.chances(some)) for i, node in pairs]
        )


@dataclass(frozen=True)
class _Trial:
    """A table with one more parent. It is judged on each row as if that row were left out."""

    parent: Grouping
    cells: Integers  # by row
    smoothing: float
    chances: Floats  # by row, of its own group
    fit: float


def _learn(rows: EncodedRows, groupings: list[Grouping], index: int, most: int) -> Node:
    own = groupings[index]
    answers = own.groups[rows.symbols[index]].astype(np.int64)
    totals = np.bincount(answers, minlength=own.size) + 1e-3
    table = totals[None] / totals.sum()
    cells: Integers = np.zeros(len(rows), np.int64)
    chances = np.maximum(totals[answers] - 1, 0.5) / len(rows)
    parents: list[Grouping] = []
    candidates = groupings[:index]
    while len(parents) < most:
        fitting = (one for one in candidates if table.size * one.size <= _MOST_CELLS)
        tried = (_try(rows, parent, cells, answers, chances) for parent in fitting)
        trials = heapq.nlargest(_SHORTLIST + 1, tried, key=lambda trial: trial.fit)
        if (
            not trials
            or trials[0].fit < np.log(chances).sum() + _LEAST_GAIN * rows.rows_per_patient
        ):
            break
        best, candidates = trials[0], [trial.parent for trial in trials[1:]]
        table = _refined(np.repeat(table, best.parent.size, axis=0), best, answers, rows.patients)
        cells, chances = best.cells, best.chances
        parents.append(best.parent)
    counts = rows.counts[index] + 1e-3
    return Node(
        parents, own, table.astype(np.float32), counts / sum_by(own.groups, counts)[own.groups]
    )


def _try(
    rows: EncodedRows, parent: Grouping, cells: Integers, answers: Integers, coarser: Floats
) -> _Trial:
    cells = cells * parent.size + parent.groups[rows.symbols[parent.source]]
    joint = cells * (int(answers.max()) + 1) + answers
    alike, peers = (np.bincount(codes)[codes] - 1 for codes in (joint, cells))
    trials = []
    for patients in _SMOOTHINGS:
        smoothing = patients * rows.rows_per_patient
        chances = (alike + smoothing * coarser) / (peers + smoothing)
        chances = np.where(peers >= MIN_PATIENTS, chances, coarser)
        trials.append(_Trial(parent, cells, smoothing, chances, float(np.log(chances).sum())))
    return max(trials, key=lambda trial: trial.fit)


def _refined(
    coarser: Floats, trial: _Trial, answers: Integers, patients: Integers | None
) -> Floats:
    joint = trial.cells * coarser.shape[1] + answers
    counts = np.bincount(joint, minlength=coarser.size).reshape(coarser.shape)
    counts[count_patients(trial.cells, len(counts), patients) < MIN_PATIENTS] = 0
    weights = counts + trial.smoothing * coarser
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
