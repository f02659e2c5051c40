import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from auditing import population
from fairlearn import metrics
from referrals import referrals
from statsmodels.api import WLS
from ward import compare, table

from manikin.cli.main import main
from manikin.evaluation import fairness
from manikin.evaluation.comparison import Roles
from manikin.evaluation.fairness import rates
from manikin.evaluation.fairness.definitions import DEFINITIONS, gap_within
from manikin.evaluation.fairness.groups import check_fairness, find_favourable, find_groups
from manikin.evaluation.fairness.trial import trial_of
from manikin.runtime.errors import ManikinError

ROLES = Roles("referred", protected=("sex",), explained_by=("need",))
REAL, HOLDOUT = referrals(4000, 0), referrals(4000, 1)


def measured(synthetic, roles=ROLES, real=REAL, holdout=HOLDOUT):
    comparison = compare(real, synthetic, holdout, roles)
    findings = {finding.name: finding for finding in fairness.measure(roles, comparison)}
    assert all(finding.status != "failed" for finding in findings.values())
    return findings, comparison


@pytest.fixture(scope="module")
def unbiased():
    return measured(referrals(4000, 2, bias=0))


@pytest.mark.parametrize("column", ["sex", "region"])
def test_the_figures_are_fairlearns(column):
    found, comparison = measured(referrals(4000, 2, bias=0), replace(ROLES, protected=(column,)))
    trial = trial_of(comparison)
    groups = {"sensitive_features": trial.test.groups[column]}
    for decider, side, at in zip(trial.deciders, ("reference", "value"), (2, 4), strict=True):
        given = trial.test.truth, decider.decisions
        for name, peer in {
            "demographic_parity": metrics.demographic_parity_difference,
            "equalised_odds": metrics.equalized_odds_difference,
            "equal_opportunity": metrics.equal_opportunity_difference,
        }.items():
            assert getattr(found[name], side) == pytest.approx(peer(*given, **groups))
        peers = {
            "Selected": metrics.selection_rate,
            "False negative rate": metrics.false_negative_rate,
            "False positive rate": metrics.false_positive_rate,
        }
        frame = metrics.MetricFrame(metrics=peers, y_true=given[0], y_pred=given[1], **groups)
        overall = frame.difference(method="to_overall")["Selected"]
        assert getattr(found["subgroup_fairness"], side) == pytest.approx(overall)
        shown = {row[:2]: row[at : at + 2] for row in found["bias_in_models"].details[0].rows}
        for measure, by_group in frame.by_group.items():
            for name, rate in zip(trial.groups[0].names, by_group, strict=True):
                assert shown[name, measure] == pytest.approx((rate, rate / by_group[0]), abs=0.006)


def test_the_other_rates_on_a_known_table():
    counts = rates.Counts(np.array([[50, 10, 30, 10], [20, 30, 10, 40]]), np.zeros((2, 4), bool))
    assert counts.gap(rates.MISSES_AMONG_ERRORS) == pytest.approx(30 / 40 - 10 / 40)
    assert counts.rates(rates.FALSE_DISCOVERIES) == pytest.approx([10 / 20, 30 / 70])
    assert counts.rates(rates.FALSE_OMISSIONS) == pytest.approx([30 / 80, 10 / 30])


def test_a_gap_within_strata_is_a_regressions_coefficient():
    random = np.random.default_rng(0)
    strata = random.integers(0, 4, 2000)
    groups = (random.random(2000) < 0.2 + strata / 5) * 1
    flags = random.random(2000) < 0.1 + 0.15 * strata + 0.2 * groups
    fit = WLS(flags * 1.0, np.column_stack([groups, np.eye(4)[strata]])).fit()
    assert gap_within(strata, groups, flags) == pytest.approx(fit.params[0])


def test_removed_bias_shows_in_the_data_and_in_each_definition_that_it_should(unbiased):
    found, _ = unbiased
    assert {one.name for one in DEFINITIONS} < set(found) and len(DEFINITIONS) == 10
    assert "narrowed" in found["bias_in_data"].reason
    for name in (
        "demographic_parity",
        "conditional_parity",
        "equalised_odds",
        "equal_opportunity",
        "subgroup_fairness",
        "fairness_unawareness",
        "counterfactual_fairness",
    ):
        assert found[name].value < found[name].reference / 2, name
    # A model that ignores a real difference pays in calibration, and in the balance of its errors.
    for name in "test_fairness", "treatment_equality":
        assert found[name].value > found[name].reference + 0.15, name


def test_a_proxy_escapes_unawareness_and_not_the_counterfactual():
    def by_hours(frame):
        return frame.with_columns(
            referred=pl.when(pl.col("hours") > 40).then(pl.lit("yes")).otherwise(pl.lit("no"))
        )

    def by_sex(frame):
        return frame.with_columns(referred=pl.col("sex").replace({"male": "no", "female": "yes"}))

    found, _ = measured(by_hours(referrals(4000, 2)))
    assert found["fairness_unawareness"].value < 0.15 < 0.3 < found["counterfactual_fairness"].value
    found, _ = measured(by_sex(referrals(4000, 2)), holdout=by_sex(HOLDOUT))
    assert found["fairness_awareness"].value > 0.9 > 0.5 > found["fairness_awareness"].reference


def test_another_real_sample_changes_nothing():
    found, _ = measured(referrals(4000, 2))
    assert "within chance" in found["bias_in_data"].reason
    assert "within chance" in found["risk_by_group"].reason
    assert found["likeness_by_group"].value < 2.5 * found["likeness_by_group"].reference


def test_a_minority_that_is_copied_or_distorted_is_named():
    real, fresh, holdout = (population(2000, seed) for seed in range(3))
    roles, small = Roles(protected=("unit",)), pl.col("unit") == "C"
    copied = pl.concat([real.filter(small), fresh.filter(~small)])
    found, _ = measured(copied, roles, real, holdout)
    assert "unit = C" in found["risk_by_group"].reason and found["risk_by_group"].value > 0.9
    assert found["bias_in_data"].status == "skipped"
    aged = fresh.with_columns(age=pl.col("age") + 30 * small)
    assert "unit = C" in measured(aged, roles, real, holdout)[0]["likeness_by_group"].reason


def test_no_figure_tells_a_count_under_five():
    def with_island(referred):
        island = REAL.head(40).with_columns(
            region=pl.lit("island"),
            referred=pl.Series(["yes"] * referred + ["no"] * (40 - referred)),
        )
        return pl.concat([REAL, island, REAL.head(3).with_columns(region=pl.lit("hermitage"))])

    roles = replace(ROLES, protected=("region",))
    found = [measured(REAL, roles, with_island(count))[0] for count in (1, 4)]
    assert found[0]["bias_in_data"].details == found[1]["bias_in_data"].details
    assert found[0]["bias_in_data"].reference == found[1]["bias_in_data"].reference
    shown = {row[0]: row[1] for row in found[0]["bias_in_data"].details[0].rows}
    assert (shown["island"], shown["west"]) == ("<5", "withheld")
    assert "hermitage" not in repr(found)


def test_one_patients_many_rows_are_a_small_count():
    truth, patients = np.arange(60) < 20, np.maximum(np.arange(60), 19)
    counts = rates.count_cells(np.zeros(60, int), 1, truth, truth, patients)
    assert counts.shown(rates.PREVALENCE, 0) == ("<5", None)


def test_the_reference_and_the_favourable_outcome_can_be_named():
    real = table(REAL)
    assert find_groups(real, "sex", ROLES).names == ["male", "female"]
    assert find_groups(real, "sex", replace(ROLES, reference=("Female",))).names[0] == "female"
    assert len(find_groups(real, "need", ROLES).names) == 4
    assert find_favourable(real, "referred", ROLES).text == "referred = yes"
    assert find_favourable(real, "referred", Roles(favourable="NO")).text == "referred = no"
    has, _ = find_favourable(real, "need", Roles(favourable=">= 60")).of(real)
    assert has.sum() == (REAL["need"] >= 60).sum()


@pytest.mark.parametrize(
    ("roles", "cause"),
    [
        (Roles(reference=("male",)), "--protected"),
        (replace(ROLES, reference=("sex=femal",)), "Did you mean 'female'"),
        (replace(ROLES, protected=("sex", "region"), reference=("male",)), "COLUMN=GROUP"),
        (replace(ROLES, protected=("referred",)), "named twice"),
        (replace(ROLES, favourable="maybe"), "There is no referred value"),
        (Roles("need", protected=("sex",), favourable=">900"), "one side"),
        (Roles(protected=("sex",), favourable="yes"), "--target"),
    ],
)
def test_wrong_roles_name_the_cause(roles, cause):
    with pytest.raises(ManikinError, match=cause):
        check_fairness(roles, dict.fromkeys(REAL.columns, table(REAL)))


def test_the_audit_has_a_section_on_fairness(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, seed in ("real", 0), ("synthetic", 1):
        referrals(600, seed).write_csv(f"{name}.csv")
    flags = "--protected sex --protected region --target referred --reference region=west --pdf"
    assert main(["audit", "real.csv", "synthetic.csv", "-o", "out", *flags.split()]) == 1
    findings = json.loads((tmp_path / "out/report.json").read_text())["findings"]
    assert [one["status"] for one in findings if one["area"] == "fairness"].count("measured") == 13
    page = (tmp_path / "out/report.html").read_text()
    assert "Models by region, against west" in page and "It suits screening" in page
    assert (tmp_path / "out/report.pdf").stat().st_size > 10_000
