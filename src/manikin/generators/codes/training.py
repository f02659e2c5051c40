"""Trains a network for as long as that helps it to predict patients whom it does not learn from."""

from collections.abc import Callable

import numpy as np
from msgspec import structs

from manikin.generators.codes.network import Network, Pass, Questions
from manikin.runtime.arrays import Floats, Integers
from manikin.runtime.progress import track

# Given the numbers of some choices, the questions and the right answers.
Lesson = Callable[[Integers], tuple[Questions, Integers]]

BATCH = 1024
_CHECKED_SHARE, _MOST_CHECKED = 0.1, 12_000
_FEWEST_STEPS = 40
_RATES = {"embedding": 0.06, "inner": 0.005, "output": 0.025, "bias": 0.1, "ties": 0.25}
_DAMPING = {"embedding": 1, "inner": 0.1, "output": 3, "bias": 1, "ties": 2}
_AVERAGE_EVERY = 16


def train(
    network: Network, lesson: Lesson, owners: Integers, passes: int, random: np.random.Generator
) -> Network:
    """`owners` has the patient of each choice. The result is the mean over the best pass."""
    share = min(_CHECKED_SHARE, _MOST_CHECKED / len(owners))
    is_checked = (random.random(owners.max() + 1) < share)[owners]
    checked, taught = np.flatnonzero(is_checked), np.flatnonzero(~is_checked)
    if not len(checked) or not len(taught):
        return network
    exam = np.array_split(checked, len(checked) // BATCH + 1)
    learner = _Learner(_blend(network, network, 1))
    steps = min(max(len(taught) // BATCH, _FEWEST_STEPS), len(taught))
    lowest, failures = sum(_surprise(network, *lesson(part)) for part in exam), 0
    patience = 1 if steps == _FEWEST_STEPS else 0  # a short exam is a noisy one
    for _ in track(range(passes), "Learning the codes", passes):
        mean = network
        for step, batch in enumerate(np.array_split(random.permutation(taught), steps)):
            learner.learn(*lesson(batch))
            if (step + 1) % _AVERAGE_EVERY == 0 or step == steps - 1:
                mean = _blend(mean, learner.network, 1 / (step // _AVERAGE_EVERY + 1))
        loss = sum(_surprise(mean, *lesson(part)) for part in exam)
        if loss < lowest:
            network, lowest, failures = mean, loss, 0
        elif (failures := failures + 1) > patience:
            break
    return network


def _surprise(network: Network, asked: Questions, answers: Integers) -> float:
    stages = Pass(network, asked).marked(answers)
    return -sum(float(np.log(stage.chances[right]).sum()) for stage, right in stages)


def _blend(old: Network, new: Network, share: float) -> Network:
    parts = {n: getattr(old, n) * (1 - share) + getattr(new, n) * share for n in _RATES}
    return structs.replace(new, **parts)


class _Learner:
    """Adagrad with one sum a row. Its damping keeps the steps of a rare feature small."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self._sums = {
            name: np.full(len(getattr(network, name)), damping, np.float32)
            for name, damping in _DAMPING.items()
        }

    def learn(self, asked: Questions, answers: Integers) -> None:
        network, seen = self.network, Pass(self.network, asked)
        slope, stages = np.zeros_like(seen.state), list(seen.marked(answers))
        by_tie = np.zeros_like(network.ties)
        for stage, right in stages:
            errors = stage.chances
            errors[right] -= 1
            np.add.at(by_tie, stage.ties, errors.ravel()[stage.cells])
            slope[stage.rows] += errors @ network.output[stage.units]
            self._step("output", stage.units, errors.T @ seen.state[stage.rows])
            self._step("bias", stage.units, errors.sum(axis=0))
        self._step("ties", slice(None), by_tie)
        inner_slope = slope * (seen.second > 0)
        slope += inner_slope @ network.inner.T
        slope *= seen.first > 0
        self._step("inner", slice(None), seen.first.T @ inner_slope)
        by_feature = asked.features.T.tocsr()
        used = np.flatnonzero(np.diff(by_feature.indptr))
        self._step("embedding", used, by_feature[used] @ slope)

    def _step(self, name: str, rows: Integers | slice, slope: Floats) -> None:
        weights, sums = getattr(self.network, name), self._sums[name]
        if weights.ndim == 1:
            weights, slope = weights[:, None], slope[:, None]
        sums[rows] += np.einsum("ij,ij->i", slope, slope) / slope.shape[1]
        slope *= (_RATES[name] / np.sqrt(sums[rows]))[:, None]
        weights[rows] -= slope
