import numpy as np
import polars as pl
import pytest
from clinic import clinic, rules_of


@pytest.fixture(scope="module")
def found():
    return rules_of(clinic())


@pytest.mark.parametrize(
    "rule",
    [
        "bmi == 10000 * weight / height ** 2",
        "total == ward + drugs",
        'band == band(age, "child", 18, "adult", 65, "older")',
        "determines(unit, floor)",
        "admitted <= discharged",
        'if sex == "M" then pregnant != "yes"',
        "if age < 16 then empty(smoker)",
        "if age >= 16 then filled(smoker)",
    ],
)
def test_each_sort_of_rule_is_found(found, rule):
    assert rule in found


def test_a_short_stay_is_not_taken_for_a_formula(found):
    assert [rule for rule in found if "discharged" in rule] == ["admitted <= discharged"]


def test_a_few_typing_errors_do_not_hide_a_rule():
    frame = clinic(2000)
    slip = pl.int_range(pl.len()).is_in([3, 500, 1200])
    frame = frame.with_columns(
        total=pl.when(slip).then(pl.col("total") * 10).otherwise("total").round(2),
        discharged=pl.when(slip)
        .then(pl.col("discharged").dt.offset_by("-1y"))
        .otherwise("discharged"),
        pregnant=pl.when(slip).then(pl.lit("yes")).otherwise("pregnant"),
    )
    wanted = (
        "total == ward + drugs",
        "admitted <= discharged",
        'if sex == "M" then pregnant != "yes"',
    )
    assert set(wanted) <= set(rules_of(frame))


def test_a_real_minority_is_not_ruled_out():
    random = np.random.default_rng(0)
    cancer = np.repeat(["breast", "lung"], 2000)
    sex = np.where(cancer == "breast", "F", random.choice(["F", "M"], 4000))
    sex[:8] = "M"
    assert rules_of(pl.DataFrame({"sex": sex, "cancer": cancer})) == []


@pytest.mark.parametrize("rows", [20, 60, 400])
@pytest.mark.parametrize("seed", range(4))
def test_unrelated_columns_give_no_rule(rows, seed):
    random = np.random.default_rng(seed)
    columns = {f"score{i}": random.normal(50 + 9 * i, 10, rows).round() for i in range(8)}
    columns |= {f"answer{i}": random.choice(list("abc"), rows, p=[0.7, 0.2, 0.1]) for i in range(8)}
    assert rules_of(pl.DataFrame(columns)) == []


def test_one_patients_many_rows_are_not_proof():
    patients = np.repeat(np.arange(8), 100)
    frame = pl.DataFrame(
        {
            "patient_id": patients + 5000,
            "sex": np.where(patients < 4, "F", "M"),
            "blood": np.where(patients < 2, "A", "O"),
        }
    )
    assert rules_of(frame, patient="patient_id") == []


def test_a_mean_and_an_age_are_found():
    random = np.random.default_rng(0)
    first, second = (2 * random.normal(60, 8, 800).round() for _ in range(2))
    born, seen = random.integers(-9000, 9000, 800), random.integers(18_000, 19_500, 800)
    frame = pl.DataFrame(
        {
            "first": first,
            "second": second,
            "mean": (first + second) / 2,
            "born": pl.Series(born).cast(pl.Date),
            "seen": pl.Series(seen).cast(pl.Date),
            "age": (seen - born) // 365.25,
        }
    )
    wanted = {"mean == (first + second) / 2", "age == years(born, seen)"}
    assert wanted <= set(rules_of(frame))


def test_related_columns_that_barely_overlap_are_kept_in_order():
    random = np.random.default_rng(0)
    diastolic = random.normal(78, 10, 1000).round()
    systolic = diastolic + random.integers(25, 70, 1000)
    frame = pl.DataFrame({"systolic": systolic, "diastolic": diastolic})
    assert rules_of(frame) in (["diastolic <= systolic"], ["diastolic < systolic"])
