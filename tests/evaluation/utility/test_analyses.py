"""The clinical analyses equal those of other libraries, or of the definition."""

import numpy as np
import polars as pl
import pytest
from scipy import optimize, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from ward import by_column, finding, shuffled, ward

from manikin.evaluation.comparison import Roles
from manikin.evaluation.models import fit_cox, fit_linear, fit_logistic, independent_terms
from manikin.evaluation.uncertainty import area_under_curve, share_interval
from manikin.evaluation.utility.regression import interval_overlap
from manikin.evaluation.utility.survival import survival_at
from manikin.evaluation.utility.transfer import macro_f1

REAL = ward(400, 1)
TERMS = np.column_stack([(REAL["age"] - 60) / 12, REAL["smoker"] == "yes"])
TIMES, DIED = REAL["days"].to_numpy() // 20 * 1.0, REAL["died"].to_numpy() == 1


def errors(information):
    return np.sqrt(np.diag(np.linalg.inv(information)))


def test_linear_regression():
    line = stats.linregress(TERMS[:, 0], TIMES)
    weights, information = fit_linear(TERMS[:, :1], TIMES)
    assert (weights[1], errors(information)[1]) == pytest.approx((line.slope, line.stderr), 1e-4)


def test_logistic_regression():
    model = LogisticRegression(C=1e9, tol=1e-8).fit(TERMS, DIED)
    assert fit_logistic(TERMS, DIED)[0][1:] == pytest.approx(model.coef_[0], 1e-3)
    cells = stats.contingency.crosstab(TERMS[:, 1], DIED).count
    woolf = np.sqrt((1 / cells).sum())
    assert errors(fit_logistic(TERMS[:, 1:], DIED)[1])[1] == pytest.approx(woolf, 1e-2)


def test_cox_regression_with_ties():
    def misfit(weights):
        risk = np.exp(TERMS @ weights)
        return -np.log(risk / ((TIMES[:, None] <= TIMES) @ risk))[DIED].sum()

    weights, information = fit_cox(TERMS, TIMES, DIED)
    assert weights == pytest.approx(optimize.minimize(misfit, [0, 0]).x, 1e-3)
    step = np.array([0.01, 0])
    curvature = (misfit(weights + step) + misfit(weights - step) - 2 * misfit(weights)) / 1e-4
    assert information[0, 0] == pytest.approx(curvature, 1e-2)


def test_constant_and_repeated_terms_are_dropped():
    terms = np.column_stack([TERMS, np.ones(len(TERMS)), TERMS.sum(axis=1), TIMES])
    assert independent_terms(terms).tolist() == [True, True, False, False, True]


def test_kaplan_meier():
    curve = stats.ecdf(stats.CensoredData.right_censored(TIMES, ~DIED)).sf
    moments = np.arange(0, 50, 2.5)
    assert survival_at(moments, TIMES, DIED) == pytest.approx(curve.evaluate(moments))


@pytest.mark.parametrize("spelling", [{0: 1, 1: 2}, {0: "Alive", 1: "Dead"}, {0: "no", 1: "yes"}])
def test_the_event_is_understood_however_it_is_written(spelling):
    frames = REAL, ward(400, 2)
    respelt = [frame.with_columns(pl.col("died").replace_strict(spelling)) for frame in frames]
    assert finding("kaplan_meier", *respelt).value == finding("kaplan_meier", *frames).value


def test_an_event_that_is_not_understood_is_not_guessed():
    unclear = REAL.with_columns(pl.col("died").replace_strict({0: "A", 1: "B"}))
    assert finding("kaplan_meier", unclear, unclear).status == "skipped"


def test_hazard_ratios_recover_the_true_one():
    roles = Roles(time="days", event="died", covariates=("age", "smoker"))
    (chart,) = finding("hazard_ratios", ward(3000, 1), ward(3000, 2), roles=roles).charts
    low, _, high = chart.real[chart.labels.index("smoker: yes")]
    assert low < 0.8 < high < low + 0.25


def test_scores_and_intervals():
    assert area_under_curve(DIED, TIMES) == pytest.approx(roc_auc_score(DIED, TIMES))
    truth, predicted = np.random.default_rng(0).integers(0, [[3], [4]], (2, 200))
    assert macro_f1(truth, predicted) == pytest.approx(f1_score(truth, predicted, average="macro"))
    wilson = stats.binomtest(7, 50).proportion_ci(method="wilson")
    assert share_interval(7 / 50, 50) == pytest.approx(tuple(wilson), 1e-5)
    others = np.array([[0, 1, 2], [1, 3, 5], [3, 4, 5.0]])
    assert interval_overlap(others[[0, 0, 0]], others).tolist() == [1, 0.375, 0]


def test_table_one():
    rows = by_column(finding("table_one", REAL, REAL.with_columns(pl.col("age") + 6)))
    mean, spread = REAL["age"].mean(), REAL["age"].std()
    described = [f"{centre:.3g} ({spread:.3g})" for centre in (mean, mean + 6)]
    assert next(iter(rows.items())) == ("age, mean (SD)", (*described, round(6 / spread, 2)))
    assert rows["sex: male"][0] == f"{(REAL['sex'] == 'male').mean():.1%}"


@pytest.mark.parametrize("target, score", [("systolic", "R²"), ("band", "AUC")])
def test_training_on_synthetic_rows_for_numbers_and_many_classes(target, score):
    band = (pl.col("diastolic").clip(70, 99) // 10).cast(pl.String)
    real, fresh, holdout = (ward(500, seed).with_columns(band=band) for seed in range(3))
    good, bad = (
        finding("train_on_synthetic", real, rows, holdout, roles=Roles(target=target))
        for rows in (fresh, shuffled(fresh))
    )
    assert abs(good.value) < 0.06 and bad.interval[0] > 0.2
    assert score in good.reason
