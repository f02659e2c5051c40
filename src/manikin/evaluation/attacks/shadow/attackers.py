"""Attackers learn from the first half of the runs, and are scored on the second."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from manikin.evaluation.attacks.shadow.game import Runs
from manikin.evaluation.attacks.shadow.targets import Cast
from manikin.runtime.arrays import Flags, Floats
from manikin.runtime.cluster import spread

KNOWLEDGE = {
    "data": "the data only",
    "method": "the method too",
    "model": "the saved model too",
}
GOALS = ("membership", "attribute")
_TREES = 24


@dataclass(frozen=True)
class Guesses:
    goal: str
    knowledge: str
    attack: str
    group: str
    scores: Floats
    truth: Flags


def all_guesses(runs: Runs, cast: Cast) -> Iterator[Guesses]:
    learning = np.broadcast_to(np.arange(len(runs.present))[:, None] % 2 == 0, runs.present.shape)
    for goal in GOALS:
        # A secret is guessed only for a target who was there to have one.
        truth = runs.present if goal == "membership" else runs.own_secret
        counted = np.ones_like(truth) if goal == "membership" else runs.present
        for knowledge, attack, scores in _attacks(runs, goal, truth, counted & learning):
            for group, targets in cast.groups.items():
                tested = counted & ~learning & targets
                yield Guesses(goal, knowledge, attack, group, scores[tested], truth[tested])


def _attacks(
    runs: Runs, goal: str, truth: Flags, known: Flags
) -> Iterator[tuple[str, str, Floats]]:
    def view(by_secret: Floats) -> Floats:
        own, other = by_secret[:, :, 0], by_secret[:, :, 1]
        return np.maximum(own, other) if goal == "membership" else own - other

    for name, scores in runs.scores.items():
        yield "data", name, view(scores)
    for name, summary in runs.summaries.items():
        yield "method", name, _forests(summary, truth, known)
    yield "method", "Queries about the target", _linear(view(runs.queries), truth, known)
    yield (
        "model",
        "Stored ranges and counts, and more rows",
        _linear(view(runs.from_model), truth, known),
    )


def _forests(summary: Floats, truth: Flags, known: Flags) -> Floats:
    """Groundhog's classifier: a random forest for each target."""
    features = np.clip(summary, -1e30, 1e30)

    def score(target: int) -> Floats:
        from sklearn.ensemble import RandomForestRegressor

        if not (seen := known[:, target]).any():
            return np.zeros(len(truth))
        forest = RandomForestRegressor(_TREES, max_features="sqrt", random_state=target)
        forest.fit(features[seen], truth[seen, target])
        return forest.predict(features) - truth[seen, target].mean()

    return np.column_stack(list(spread(score, range(truth.shape[1]))))


def _linear(features: Floats, truth: Flags, known: Flags) -> Floats:
    """A weighted sum, from what each feature tells of this target and of all targets."""
    weights = known[..., None] / np.maximum(known.sum(axis=0), 1)[:, None]
    centred = features - (features * weights).sum(axis=0)
    scores = np.clip(centred / (np.sqrt((centred**2 * weights).sum(axis=0)) + 1e-6), -3, 3)
    own = (scores * weights * (2 * truth[..., None] - 1)).sum(axis=0)
    noise = 1 / np.sqrt(np.maximum(known.sum(axis=0), 1))[:, None]
    shared = _shrunk(own.mean(axis=0), noise.mean() / np.sqrt(len(own)))
    return (scores * (shared + _shrunk(own - shared, 2 * noise))).sum(axis=2)


def _shrunk(correlations: Floats, by: Floats | float) -> Floats:
    return np.sign(correlations) * np.maximum(np.abs(correlations) - by, 0)
