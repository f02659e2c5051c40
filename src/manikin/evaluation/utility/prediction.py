"""Train on synthetic rows, test on real ones."""

from collections.abc import Callable

import numpy as np

from manikin.evaluation.boosting import train_trees
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.finding import Finding, NotApplicable
from manikin.evaluation.runner import Metric
from manikin.evaluation.samples import Sample, sample_of
from manikin.evaluation.uncertainty import HALVES, area_under_curve, around, half_sample_margin
from manikin.evaluation.wording import detail
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Flags, Floats, Integers

_ROWS = 10_000
_MOST_CLASSES = 5
_LEAST_PATIENTS = 20
# Resampling sees the luck of the test rows, and not that of the training rows.
_WIDENING = 1.3


def outcome_rows(sample: Sample, position: int) -> Flags:
    numeric = sample.columns[position].numeric
    return ~np.isnan(sample.numbers[position]) if numeric else ~sample.missing(position)


def r_squared(truth: Floats, predicted: Floats) -> float:
    """Held at -1, so that one wild model does not decide a mean."""
    variance = float(truth.var())
    return max(1 - float(np.square(truth - predicted).mean()) / variance, -1) if variance else 0.0


def train_on_synthetic(comparison: Comparison) -> Finding:
    if (target := comparison.roles.target) is None:
        raise NotApplicable("Name a column to predict with --target.")
    real, synthetic = (
        sample_of(comparison, t, _ROWS) for t in (comparison.real, comparison.synthetic)
    )
    position = real.position(target)
    if len(real.columns) < 2:
        raise NotApplicable("There is no other column to predict it from.")
    if comparison.holdout is None:
        real, test = real.split(len(real) * 2 // 3)
    else:
        test = sample_of(comparison, comparison.holdout, _ROWS)
    size = min(len(real), len(synthetic))
    scores, margin = _contest(real.take(slice(size)), synthetic.take(slice(size)), test, position)
    name = "R²" if real.columns[position].numeric else "AUC"
    basis = f"Each model is trained on {size:,} rows and tested on {len(test):,} real ones."
    if comparison.holdout is None:
        basis += " The generator saw those, so the loss may be understated."
    rows = [("Real rows", scores[0]), ("Synthetic rows", scores[1])]
    return Finding(
        value=scores[0] - scores[1],
        interval=around(scores[0] - scores[1], margin),
        reference=None if comparison.holdout is None else _reference(real, test, position),
        reason=f"A model that predicts {target} for real patients scores {scores[1]:.3f} ({name})"
        f" when trained on synthetic rows, and {scores[0]:.3f} when trained on real ones.",
        basis=basis,
        details=(detail(f"Predicting {target}", ("Trained on", name), rows),),
    )


def _reference(real: Sample, holdout: Sample, position: int) -> float | None:
    """The same contest between real and holdout rows, tested on the rest of the real ones."""
    try:
        train, test = real.split(min(len(holdout), len(real) // 2))
        scores, _ = _contest(train, holdout.take(slice(len(train))), test, position)
    except NotApplicable:
        return None
    return scores[0] - scores[1]


def _contest(
    first: Sample, second: Sample, test: Sample, position: int
) -> tuple[list[float], float]:
    """The scores of models trained on each of two tables, and the margin of their difference."""
    first, second, test = (t.take(outcome_rows(t, position)) for t in (first, second, test))
    if min(first.patient_count, test.patient_count) < _LEAST_PATIENTS:
        raise NotApplicable(
            f"It needs {_LEAST_PATIENTS} patients to train on, and as many to test."
        )
    outcomes, score = _task(test, position)
    truth = outcomes(test)
    predictions = [_predict(train, outcomes(train), test, position) for train in (first, second)]

    def scores(rows: Flags | slice) -> list[float]:
        return [
            float(np.mean([score(y[rows], p[rows]) for y, p in zip(truth, found, strict=True)]))
            for found in predictions
        ]

    folds: Integers = np.unique(test.patients, return_inverse=True)[1] % len(HALVES)
    gaps = np.diff([scores(half[folds]) for half in HALVES[1:]]).ravel()
    return scores(slice(None)), _WIDENING * half_sample_margin(gaps)


def _task(
    test: Sample, position: int
) -> tuple[Callable[[Sample], Floats], Callable[[Floats, Floats], float]]:
    """What to predict, as one number or as one class against the rest, and how to score it."""
    column = test.columns[position]
    if column.numeric and np.ptp(test.numbers[position]):
        return lambda sample: sample.standardised(position)[None], r_squared
    counts = np.bincount(test.labels[position].clip(0), minlength=column.common)[: column.common]
    classes = np.flatnonzero((counts >= MIN_PATIENTS) & (counts <= len(test) - MIN_PATIENTS))
    if column.numeric or not len(classes):
        raise NotApplicable(f"{column.name} hardly varies, so there is nothing to predict.")
    classes = classes[: 1 if len(classes) == 2 else _MOST_CLASSES, None]
    return (
        lambda sample: (sample.labels[position] == classes).astype(float),
        lambda truth, predicted: area_under_curve(truth > 0, predicted),
    )


def _predict(train: Sample, outcomes: Floats, test: Sample, position: int) -> Floats:
    if len(train) < MIN_PATIENTS:
        return np.zeros((len(outcomes), len(test)))
    others = [i for i in range(len(train.columns)) if i != position]
    objective = "regression" if train.columns[position].numeric else "binary"
    train, rows = train.keep(others), test.keep(others).features
    # Small trees: an overfitted model would add its own noise to the comparison.
    settings = {"objective": objective, "num_leaves": 8, "learning_rate": 0.1, "cat_smooth": 100}
    boosters = (train_trees(train, train.features, y, **settings) for y in outcomes)
    return np.array([booster.predict(rows, num_threads=1) for booster in boosters])


METRICS = (
    Metric(
        "train_on_synthetic",
        "Training a model",
        "usefulness",
        "The score (AUC or R²) lost by training on synthetic rows instead of real ones: 0 is none.",
        train_on_synthetic,
        has_own_reference=True,
        columns=250,
    ),
)
