"""Whether a classifier can tell synthetic rows from real ones, and by which columns.

With a holdout, the real side is the holdout: rows that a generator copied would otherwise
confuse the classifier, and flatter the generator.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from manikin.evaluation.boosting import train_trees
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.finding import Finding, NotApplicable
from manikin.evaluation.models import fit_logistic
from manikin.evaluation.runner import Metric
from manikin.evaluation.samples import Sample, sample_of
from manikin.evaluation.uncertainty import Z, area_under_curve, around
from manikin.evaluation.wording import detail, listed
from manikin.runtime.arrays import Flags, Floats

_FOLDS = 3
_LEAST_PATIENTS = 12
_LISTED_COLUMNS = 10

# Given a sample for its columns, rows to fit, their classes, and rows to score: the scores,
# and each column's part in them.
Detector = Callable[[Sample, Floats, Flags, Floats], tuple[Floats, Floats]]


def _by_column(like: Sample, parts: Floats) -> Floats:
    return np.bincount(like.owners, parts).astype(float)


def _trees(like: Sample, rows: Floats, fake: Flags, test: Floats) -> tuple[Floats, Floats]:
    booster = train_trees(like, rows, fake, objective="binary")
    scores = np.asarray(booster.predict(test, num_threads=1))
    return scores, booster.feature_importance("gain").astype(float)


def _logistic(like: Sample, rows: Floats, fake: Flags, test: Floats) -> tuple[Floats, Floats]:
    weights = fit_logistic(rows, fake, penalty=1.0)[0][1:]
    return test @ weights, _by_column(like, weights**2 * rows.var(axis=0))


def _svm(like: Sample, rows: Floats, fake: Flags, test: Floats) -> tuple[Floats, Floats]:
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.svm import SVC

    variance = rows.var(axis=0)
    kernel = partial(rbf_kernel, gamma=1 / max(float(variance.sum()), 1e-9))
    machine = SVC(kernel="precomputed", class_weight="balanced").fit(kernel(rows), fake)
    support = rows[machine.support_]
    pulls = kernel(test, support) * machine.dual_coef_
    scores = pulls.sum(axis=1)
    slopes = pulls @ support - scores[:, None] * test
    return scores, _by_column(like, np.square(slopes).mean(axis=0) * variance)


def _cross_validate(detector: Detector, real: Sample, other: Sample) -> tuple[float, Floats]:
    rows = np.vstack([t.features if detector is _trees else t.points for t in (real, other)])
    fake = np.repeat([False, True], [len(real), len(other)])
    # An exact copy is shuffled like its original, so twin rows fall in the same fold.
    folds = np.concatenate([real.patients, other.patients]) % _FOLDS
    areas, parts = [], np.zeros(len(real.columns))
    for fold in range(_FOLDS):
        test = folds == fold
        scores, part = detector(real, rows[~test], fake[~test], rows[test])
        areas.append(area_under_curve(fake[test], scores))
        parts += part
    return float(np.mean(areas)), parts / (parts.sum() or 1)


def _interval(area: float, first: int, second: int) -> tuple[float, float]:
    """Hanley and McNeil's, with twice the variance: each row both trains and is tested."""
    near = min(max(area, 1 - area), 1 - 1 / (first + second))
    half = (first + second) / 2 - 1
    variance = near * (1 - near) * (1 + half * ((1 - near) / (2 - near) + near / (1 + near)))
    return around(area, Z * np.sqrt(2 * variance / (first * second)), 0, 1)


def detect(detector: Detector, most_rows: int, comparison: Comparison) -> Finding:
    holdout = comparison.holdout
    real = sample_of(comparison, comparison.real if holdout is None else holdout, most_rows)
    size = most_rows if holdout is None else min(most_rows, len(comparison.real))
    synthetic = sample_of(comparison, comparison.synthetic, size)
    if min(real.patient_count, synthetic.patient_count) < _LEAST_PATIENTS:
        raise NotApplicable(f"It needs at least {_LEAST_PATIENTS} patients in each table.")
    area, parts = _cross_validate(detector, real, synthetic)
    reference = None
    if holdout is not None:
        control = sample_of(comparison, comparison.real, len(synthetic))
        reference = _cross_validate(detector, real, control)[0]

    interval = _interval(area, real.patient_count, synthetic.patient_count)
    order = np.argsort(-parts, kind="stable")[:_LISTED_COLUMNS]
    rows = [(real.columns[i].name, parts[i]) for i in order if parts[i] and interval[0] > 0.5]
    reason = "A program trained to spot synthetic rows does not clearly beat guessing."
    if rows:
        leading = [name for name, part in rows[:3] if part >= rows[0][1] / 4]
        reason = (
            f"Shown one real and one synthetic row, a program picks the synthetic one {area:.0%}"
            f" of the time (50% is guessing). It relies most on {listed(leading)}."
        )
    side = "real" if holdout is None else "holdout"
    return Finding(
        value=area,
        interval=interval,
        reference=reference,
        baseline=0.5,
        reason=reason,
        basis=f"{len(synthetic):,} synthetic rows against {len(real):,} {side} rows.",
        details=(detail("Columns that give it away", ("Column", "Share of the evidence"), rows),),
    )


def _metric(name: str, title: str, detector: Detector, rows: int, columns: int) -> Metric:
    reading = "How often a classifier tells a synthetic row from a real one (AUC): 0.5 is guessing."
    measure = partial(detect, detector, rows)
    return Metric(name, title, "fidelity", reading, measure, True, columns=columns)


METRICS = (
    _metric("detection_auc", "Detection by boosted trees", _trees, 10_000, 250),
    _metric("detection_logistic", "Detection by logistic regression", _logistic, 3_000, 100),
    _metric("detection_svm", "Detection by a support-vector machine", _svm, 1_000, 100),
)
