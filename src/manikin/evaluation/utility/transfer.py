"""Each column predicted from the rest: within each table, and from one table to the other."""

from collections.abc import Callable
from functools import partial

import numpy as np

from manikin.evaluation.comparison import Comparison, Roles
from manikin.evaluation.finding import Cell, Finding, NotApplicable
from manikin.evaluation.runner import Metric
from manikin.evaluation.samples import Sample, choose_columns, samples
from manikin.evaluation.utility.prediction import outcome_rows, r_squared
from manikin.evaluation.wording import detail, figure
from manikin.runtime.arrays import Floats, Integers

_FOLDS = 5
_PREDICTED_COLUMNS = 12
_LEAST_ROWS = 20
_LEAST_SCORE = 0.1  # below it, a ratio of scores is a ratio of noise

Predictor = Callable[[Floats], Floats]


def _inputs(sample: Sample, position: int) -> Floats:
    if sample.columns[position].numeric:
        return sample.points[:, sample.owners != position].astype(float)
    return np.delete(sample.coarse, position, axis=0).T.astype(np.float32, order="C")


def _truth(sample: Sample, position: int) -> Floats:
    numeric = sample.columns[position].numeric
    return sample.standardised(position) if numeric else sample.coarse[position].astype(float)


def _fit_folds(sample: Sample, position: int) -> list[Predictor]:
    """A model for each fold, which has not seen that fold. None where the rows are too few."""
    sample = sample.take(outcome_rows(sample, position))
    folds = sample.patients % _FOLDS
    if len(sample) < _LEAST_ROWS or len(np.unique(folds)) < _FOLDS:
        return []
    fit = _fit_line if sample.columns[position].numeric else _fit_tree
    inputs, truth = _inputs(sample, position), _truth(sample, position)
    return [fit(inputs[folds != fold], truth[folds != fold]) for fold in range(_FOLDS)]


def _fit_line(inputs: Floats, truth: Floats) -> Predictor:
    centre, mean = inputs.mean(axis=0), truth.mean()
    inputs = inputs - centre
    weights = np.linalg.solve(inputs.T @ inputs + np.eye(len(centre)), inputs.T @ truth)
    return lambda rows: (rows - centre) @ weights + mean


def _fit_tree(inputs: Floats, truth: Floats) -> Predictor:
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(max_depth=8, min_samples_leaf=5, random_state=0)
    tree.fit(inputs, truth, check_input=False)
    return partial(tree.predict, check_input=False)


def macro_f1(truth: Integers, predicted: Integers) -> float:
    both = np.bincount(np.concatenate([truth, predicted]))
    right = np.bincount(truth[truth == predicted], minlength=len(both))
    return float(np.mean(2 * right[both > 0] / both[both > 0]))


def _score(models: list[Predictor], sample: Sample, position: int) -> float:
    sample = sample.take(outcome_rows(sample, position))
    inputs, truth = _inputs(sample, position), _truth(sample, position)
    predicted = np.empty(len(sample))
    for fold, model in enumerate(models):
        rows = sample.patients % _FOLDS == fold
        predicted[rows] = model(inputs[rows])
    if sample.columns[position].numeric:
        return r_squared(truth, predicted)
    return macro_f1(truth.astype(int), predicted.astype(int))


def _scores(
    real: Sample, synthetic: Sample, roles: Roles, seed: int
) -> dict[str, tuple[float, ...]]:
    """Trained and tested on: real, real; synthetic, real; real, synthetic; synthetic, synthetic."""
    varied = [
        i for i, codes in enumerate(real.coarse) if np.bincount(codes).max() < 0.98 * len(real)
    ]
    chosen = choose_columns([real.columns[i] for i in varied], _PREDICTED_COLUMNS, roles, seed)
    scores = {}
    for position in (varied[i] for i in chosen if len(real.columns) > 1):
        models = [_fit_folds(table, position) for table in (real, synthetic)]
        if all(models):
            found = (_score(m, table, position) for table in (real, synthetic) for m in models)
            scores[real.columns[position].name] = tuple(found)
    return scores


def _usable_scores(comparison: Comparison) -> tuple[dict[str, tuple[float, ...]], str]:
    real, synthetic = samples(comparison)
    scores = comparison.once(_scores, real, synthetic, comparison.roles, comparison.seed)
    if not any(found[0] >= _LEAST_SCORE for found in scores.values()):
        raise NotApplicable("There are too few rows, or no column can be predicted from the rest.")
    basis = (
        f"{len(scores)} of the columns are predicted." if len(scores) < len(real.columns) else ""
    )
    return scores, basis


def same_dataset_ratio(comparison: Comparison) -> Finding:
    scores, basis = _usable_scores(comparison)
    # A ratio is left out where the real score is near 0, and held down where the synthetic is.
    ratios = {n: s[0] / max(s[3], _LEAST_SCORE) for n, s in scores.items() if s[0] >= _LEAST_SCORE}
    names = sorted(scores, key=lambda name: -abs(np.log(ratios.get(name, 1))))
    worst = next(name for name in names if name in ratios)
    rows = [(name, scores[name][0], scores[name][3], ratios.get(name)) for name in names]
    return Finding(
        value=float(np.mean(list(ratios.values()))),
        reason=f"The ratio is furthest from 1 for {worst} ({figure(ratios[worst])}).",
        basis=basis,
        details=(detail("Macro-F1 or R²", ("Column", "Real", "Synthetic", "Ratio"), rows),),
    )


def cross_dataset_validation(comparison: Comparison) -> Finding:
    scores, basis = _usable_scores(comparison)
    lost = {name: (s[0] - s[1] + s[3] - s[2]) / 2 for name, s in scores.items()}
    names = sorted(lost, key=lambda name: -lost[name])
    header = "Real to real", "Synthetic to real", "Real to synthetic", "Synthetic to synthetic"
    rows: list[tuple[Cell, ...]] = [(name, *scores[name]) for name in names]
    return Finding(
        value=float(np.mean(list(lost.values()))),
        reason=f"Most is lost in predicting {names[0]} ({figure(lost[names[0]])}).",
        basis=basis,
        details=(detail("Macro-F1 or R², trained to tested", ("Column", *header), rows),),
    )


_metric = partial(Metric, area="usefulness", sizing="paired", rows=1_500, columns=50)

METRICS = (
    _metric(
        "same_dataset_ratio",
        "Same-dataset ratio",
        reading="How predictable real columns are, over how predictable synthetic ones are: 1 is"
        " alike, and higher means that relations were weakened.",
        measure=same_dataset_ratio,
    ),
    _metric(
        "cross_dataset_validation",
        "Cross-dataset validation",
        reading="The score lost when a model is trained on one table and tested on the other, both"
        " ways: 0 is none.",
        measure=cross_dataset_validation,
    ),
)
