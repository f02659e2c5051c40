"""Whose decision would be another, if they or someone like them were of another group."""

from dataclasses import replace

import numpy as np

from manikin.evaluation.attacks.search import nearest
from manikin.evaluation.fairness.groups import NO_GROUP
from manikin.evaluation.fairness.trial import Trial
from manikin.evaluation.samples import Sample
from manikin.runtime.arrays import Floats, Integers
from manikin.runtime.randomness import stream

_MOST_ASKED = 4000  # patients whose nearest counterpart is sought


def relabelled(trial: Trial, column: str, seed: int) -> list[Floats]:
    """For each model, 1 where a row's decision turns when only its protected value changes."""
    return _turned(trial, {trial.test.sample.position(column): _counterparts(trial, column, seed)})


def counterfactual(trial: Trial, column: str, seed: int) -> list[Floats]:
    """The same, when the other columns move too: each to the same rank in the other group."""
    sample, groups = trial.test.sample, trial.test.groups[column]
    donors, random = _counterparts(trial, column, seed), stream(seed, "counterfactual")
    moved = {sample.position(column): donors}
    for position, one in enumerate(sample.columns):
        if one.name in trial.test.groups:
            continue
        sources = moved[position] = np.arange(len(sample))
        for group in np.unique(groups[groups != NO_GROUP]):
            own = random.permutation(np.flatnonzero(groups == group))
            others = random.permutation(np.flatnonzero(groups == groups[donors[own[0]]]))
            sources[own] = _couple(sample, position, own, others)
    return _turned(trial, moved)


def unlike_neighbours(trial: Trial, column: str, seed: int) -> list[Floats]:
    """For each model, 1 where the likest patient of the other group gets another decision."""
    sample, groups = trial.test.sample, trial.test.groups[column]
    unseen = {*trial.test.groups, trial.favourable.column}
    kept = [i for i, one in enumerate(sample.columns) if one.name not in unseen]
    points = sample.keep(kept).points if kept else np.zeros((len(sample), 1), np.float32)
    neighbours = np.full(len(sample), -1)
    for side in groups == 0, groups > 0:
        asked, pool = np.flatnonzero(side[:_MOST_ASKED]), np.flatnonzero(~side & (groups >= 0))
        if len(asked) and len(pool):
            neighbours[asked] = pool[nearest(points[asked], [points[pool]], 1)[1][:, 0]]
    found = (decider.decisions for decider in trial.deciders)
    return [np.where(neighbours < 0, np.nan, one != one[neighbours]) for one in found]


def _counterparts(trial: Trial, column: str, seed: int) -> Integers:
    """A random row of the reference group, and for its own rows one of the largest other."""
    groups, random = trial.test.groups[column], stream(seed, "counterparts")
    largest = 1 + np.bincount(groups[groups > 0] - 1, minlength=1).argmax()
    donors = np.arange(len(groups))
    for rows, pool in (groups == 0, groups == largest), (groups > 0, groups == 0):
        if pool.any():
            donors[rows] = random.choice(np.flatnonzero(pool), rows.sum())
    return donors


def _couple(sample: Sample, position: int, own: Integers, others: Integers) -> Integers:
    """For each of `own`, a row with the cell that it would have among the `others`.

    As many as can keep their label, or their having a number. Numbers keep their rank.
    """
    labels, numbers = sample.labels[position], sample.numbers[position]
    others = others[np.lexsort((numbers[others], labels[others]))]
    others = others[((np.arange(len(own)) + 0.5) * len(others) / len(own)).astype(int)]
    sources, free = np.full(len(own), -1), np.ones(len(own), bool)
    for label in np.intersect1d(labels[own], labels[others]):
        ours, theirs = (np.flatnonzero(labels[rows] == label) for rows in (own, others))
        ours = ours[: len(theirs)]
        theirs = theirs[((np.arange(len(ours)) + 0.5) * len(theirs) / len(ours)).astype(int)]
        sources[ours[np.argsort(numbers[own[ours]], kind="stable")]] = others[theirs]
        free[theirs] = False
    sources[sources < 0] = others[free]
    return sources


def _turned(trial: Trial, moved: dict[int, Integers]) -> list[Floats]:
    """`moved` gives, for the columns at some positions, the rows whose cells they take."""
    sample = trial.test.sample
    changed = replace(sample, numbers=sample.numbers.copy(), labels=sample.labels.copy())
    for position, sources in moved.items():
        for cells in changed.numbers, changed.labels:
            cells[position] = cells[position, sources]
    turned = ((one.score(changed) > one.threshold) != one.decisions for one in trial.deciders)
    return [flags.astype(float) for flags in turned]
