"""Grows the trees with LightGBM, for as long as they help with patients set aside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from manikin.generators.boosted.calibration import sigmoid
from manikin.generators.boosted.forest import MAX_LEAVES, Forest, compile_forest
from manikin.runtime.arrays import Flags, Floats, Integers

_CHECK_EVERY = 3
_PATIENCE = 9
_LEAST_GAIN = 0.2  # in the summed loss of the rows aside, for each tree that is kept
_KEEP_RATE = 8  # a decision is always kept if its answer had under 1 - 1/8 of a chance
_MOST_KEPT = 400_000

_PARAMETERS = {
    "objective": "binary",
    "num_leaves": MAX_LEAVES,
    "lambda_l2": 1,
    "max_delta_step": 4,
    "min_data_in_bin": 1,
    "max_bin": 256,
    "feature_pre_filter": False,
    "enable_bundle": False,
    "is_enable_sparse": False,
    "use_missing": False,
    "force_row_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbosity": -1,
}


@dataclass(frozen=True)
class Lesson:
    """Decisions for the trees to learn."""

    features: Floats  # decisions by features
    answers: Flags
    log_odds: Floats
    aside: Flags


def choose_telling(
    answers: Flags, log_odds: Floats, random: np.random.Generator
) -> tuple[Integers, Floats]:
    """Keeps a decision more often the more it surprises, and corrects its log-odds for that.

    This is local case-control sampling (Fithian and Hastie, 2014).
    """
    chances = sigmoid(log_odds).clip(1e-4, 1 - 1e-4)
    surprises = np.abs(answers - chances)
    most = min(20_000 + len(answers) / 4, _MOST_KEPT)
    too_many = np.minimum(_KEEP_RATE * surprises, 1).sum() > most
    rate = most / surprises.sum() if too_many else _KEEP_RATE
    if_yes, if_no = np.minimum(rate * (1 - chances), 1), np.minimum(rate * chances, 1)
    kept = np.flatnonzero(
        random.random(len(answers), np.float32) < np.where(answers, if_yes, if_no)
    )
    return kept, log_odds[kept] + np.log(if_yes[kept] / if_no[kept])


def boost(
    lesson: Lesson, sizes: Sequence[int], rounds: int, settings: Mapping[str, float]
) -> Forest:
    import lightgbm

    parameters = {**_PARAMETERS, **settings}
    # Features are whole numbers already. A grid of them all spares LightGBM a search for bins.
    grid = np.arange(max(sizes), dtype=np.float32)[:, None] % np.array(sizes, np.float32)
    bins = lightgbm.Dataset(grid, params=parameters)
    learning, checking = (
        lightgbm.Dataset(
            lesson.features[part],
            lesson.answers[part],
            reference=bins,
            init_score=lesson.log_odds[part],
            params=parameters,
        )
        for part in (~lesson.aside, lesson.aside)
    )
    booster = lightgbm.Booster(parameters, learning).add_valid(checking, "aside")
    signs = np.where(lesson.answers[lesson.aside], -1, 1)
    least, best = np.logaddexp(0, signs * lesson.log_odds[lesson.aside]).mean(), 0
    for grown in range(1, rounds + 1):
        exhausted = booster.update()
        if exhausted or grown % _CHECK_EVERY == 0:
            loss = booster.eval_valid()[0][2]
            if loss < least - _LEAST_GAIN / len(signs) * (grown - best):
                least, best = loss, grown
            if exhausted or grown - best >= min(_PATIENCE, best + _CHECK_EVERY):
                break
    trees = booster.dump_model(best)["tree_info"] if best else []
    return compile_forest([tree["tree_structure"] for tree in trees], sizes)
