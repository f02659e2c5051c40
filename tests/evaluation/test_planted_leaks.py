from functools import partial

import numpy as np
import polars as pl
import pytest
from auditing import measured, planted, population, privacy, ticks
from leaks import LEAKS, copy, fresh_rows, hidden, outliers
from ward import table

from manikin.evaluation.comparison import Comparison, Roles
from manikin.evaluation.disclosure.copies import same_people
from manikin.evaluation.policy import load_policy
from manikin.evaluation.splits import settle_privacy, split_count, split_patients
from manikin.evaluation.verdict import judge
from manikin.schema.dataset import Table


@pytest.mark.parametrize("leak", LEAKS)
@pytest.mark.parametrize("held", [1000, 200])
def test_a_planted_leak_fails(leak, held):
    assert privacy(planted(LEAKS[leak], held=held))[0] == "fail"


@pytest.mark.parametrize(("make", "held"), [(population, 2000), (population, 600), (ticks, 2000)])
def test_fresh_rows_pass(make, held):
    verdict, findings = privacy(planted(fresh_rows, make, rows=2000, held=held))
    assert verdict == "pass"
    for finding in findings.values():
        assert finding.interval[0] <= finding.value <= finding.interval[1], finding.name
        assert None not in (finding.reference, finding.baseline), finding.name


def test_every_check_that_reads_rows_sees_a_copy():
    _, findings = privacy(planted(copy))
    assert [name for name, f in findings.items() if f.outcome == "pass"] == ["identifiers"]
    assert findings["membership_cosine"].value > 0.95
    assert findings["repu"].value > 2 * findings["repu"].reference


def test_the_share_of_hidden_copies_is_measured():
    findings = measured(planted(hidden), "copies", "near_copies")
    assert findings["copies"].value == pytest.approx(0.02, abs=0.002)
    assert findings["near_copies"].value == pytest.approx(0.02, abs=0.004)


@pytest.mark.parametrize(("share", "outcome"), [(0.0002, "inconclusive"), (0.001, "fail")])
def test_a_few_copied_outliers_in_a_large_table_never_pass(share, outcome):
    comparison = planted(partial(outliers, share=share), rows=5000)
    _, findings = privacy(comparison, "copies", "certain_copies")
    assert (findings["copies"].outcome, findings["certain_copies"].outcome) == ("pass", outcome)


def test_patients_listed_twice_in_a_register_are_no_leak():
    register = table(population(9000, 0)).take(np.random.default_rng(0).permutation(9012) % 9000)
    comparison = Comparison(*map(register.take, np.arange(9012).reshape(3, -1)), Roles(), 0)
    assert set(comparison.real.frame.rows()) & set(comparison.synthetic.frame.rows())
    assert privacy(comparison, "certain_copies")[1]["certain_copies"].outcome == "pass"


@pytest.mark.parametrize("seed", range(3))
def test_derived_columns_do_not_make_a_coincidence_look_like_a_copy(seed):
    def measures(rows, seed):
        height, weight = pl.col("height") / 100, pl.col("weight").round()
        frame = population(rows, seed).select("age", "sex", weight, height=pl.col("systolic") + 70)
        derived = {"bmi": weight / height**2, "surface": (weight * height).sqrt() * 9}
        return frame.with_columns(**{name: x.round(1) for name, x in derived.items()})

    _, findings = privacy(
        planted(fresh_rows, measures, 5000, 5000, seed), "copies", "certain_copies"
    )
    assert findings["copies"].details[0].rows[-1][1] > 0.005
    assert findings["copies"].outcome == findings["certain_copies"].outcome == "pass"


def test_hidden_copies_are_found_through_noise():
    def leak(train, fresh, random):
        return hidden(LEAKS["noise"](train, fresh, np.random.default_rng(11)), fresh, random, 0.03)

    _, findings = privacy(planted(leak), "copies", "near_copies")
    assert findings["copies"].value < 0.005
    assert findings["near_copies"].outcome == "fail"


def test_the_advice_names_the_columns_of_copied_outliers():
    _, findings = privacy(planted(outliers, rows=2000), "copies")
    assert "rare or extreme values of" in findings["copies"].remedy
    assert "ferritin" in findings["copies"].remedy
    assert "like the rest" in privacy(planted(hidden), "copies")[1]["copies"].remedy


@pytest.mark.parametrize("make", [population, ticks])
def test_without_a_holdout_a_copy_fails_and_nothing_passes(make):
    assert privacy(planted(copy, make, held=0))[0] == "fail"
    verdict, findings = privacy(planted(fresh_rows, make, held=0))
    assert verdict == "inconclusive"
    assert "--holdout" in findings["linkability"].reason


def test_a_copy_of_common_rows_is_seen_with_one_column_changed():
    comparison = planted(LEAKS["column"], lambda rows, seed: ticks(rows, seed, columns=7))
    assert privacy(comparison, "repeated_table")[1]["repeated_table"].outcome == "fail"


def test_capitals_and_noise_on_a_code_hide_no_copy():
    def leak(train, fresh, random):
        noisy = (pl.col("died").cast(pl.Float64) + random.normal(0, 0.05, len(train))).cast(str)
        frame = train.frame.with_columns(noisy, pl.col("sex").str.to_uppercase())
        return Table(frame, train.schema)

    assert measured(planted(leak), "copies")["copies"].value > 0.9


def test_rows_entered_twice_hide_no_leak():
    def twice(rows, seed):
        return pl.concat([population(rows // 2, seed)] * 2)

    assert privacy(planted(hidden, twice), "copies")[1]["copies"].outcome == "fail"


def test_a_row_entered_twice_stays_on_one_side_of_a_split():
    twice = table(pl.concat([population(200, 0)] * 2))
    train, holdout = split_patients(twice, same_people(twice), np.random.default_rng(0))
    assert len(set(train.frame.rows()) & set(holdout.frame.rows())) <= 2
    assert same_people(table(ticks(400, 0))).tolist() == list(range(400))


def visits(rows, seed):
    """Five alike rows a patient."""
    patients = population(rows // 5, seed).with_row_index("patient", offset=seed * 10_000)
    drift = np.random.default_rng(seed).integers(0, 3, rows)
    return pl.concat([patients] * 5).with_columns(pl.col("days") + drift)


def test_the_patient_is_the_unit():
    by_patient = planted(fresh_rows, visits, patient="patient")
    by_row = planted(fresh_rows, lambda *given: visits(*given).drop("patient"))
    widths = [
        np.ptp(measured(comparison, "membership_distance")["membership_distance"].interval)
        for comparison in (by_patient, by_row)
    ]
    assert widths[0] == pytest.approx(widths[1] * 5**0.5, rel=0.1)
    # One row in fifty is some row of nearly a tenth of the patients.
    findings = measured(planted(hidden, visits, patient="patient"), "copies", "near_copies")
    assert findings["near_copies"].value == pytest.approx(0.096, abs=0.015)


def test_a_pattern_of_the_population_is_no_leak():
    def banded(rows, seed):
        return population(rows, seed).with_columns(heavy=pl.col("sex").replace({"male": "yes"}))

    _, findings = privacy(planted(fresh_rows, banded, roles=Roles(sensitive=("heavy",))))
    for name in "attribute_closest", "attribute_model":
        assert findings[name].value > 0.9 > findings[name].baseline
        assert findings[name].outcome == "pass"


def test_a_rare_secret_that_leaks_fails():
    def infected(rows, seed):
        status = np.random.default_rng([seed, 2]).random(rows) < 0.03
        return population(rows, seed).with_columns(hiv=np.where(status, "yes", "no"))

    comparison = planted(copy, infected, roles=Roles(sensitive=("hiv",)))
    assert privacy(comparison, "attribute_closest")[1]["attribute_closest"].outcome == "fail"


def test_the_order_of_rows_does_not_matter():
    comparison = planted(hidden, rows=300, held=300)
    tables = comparison.real, comparison.synthetic, comparison.holdout
    reversed_ = Comparison(*(Table(t.frame.reverse(), t.schema) for t in tables), Roles(), 0)
    assert measured(comparison) == measured(reversed_)


@pytest.mark.parametrize(("leak", "verdict"), [(fresh_rows, "pass"), (hidden, "fail")])
def test_repeated_splits_settle_three_hundred_patients(leak, verdict):
    patients, random = planted(copy, rows=300).real, np.random.default_rng(0)

    def make(numbers):
        splits = []
        for number in numbers:
            train, holdout = split_patients(patients, np.arange(300), random)
            fresh = Table(population(len(train), 100 + number).cast(pl.String), train.schema)
            splits.append(Comparison(train, leak(train, fresh, random), holdout, Roles(), 0))
        return splits

    splits = make(range(split_count(patients, np.arange(300))))
    assert privacy(splits[0])[0] != "pass"
    findings, _ = settle_privacy(splits, make, load_policy())
    assert judge(findings, load_policy(), "analysis", splits[0]).privacy == verdict
