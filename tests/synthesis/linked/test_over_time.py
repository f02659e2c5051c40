"""One table with several rows a patient."""

import zipfile
from functools import cache

import numpy as np
import polars as pl
import pytest

import manikin
from manikin.runtime.errors import ManikinError

PATIENTS = 400


def visits():
    """Each patient has a level and a slope of their own. The sicker die sooner."""
    random, rows = np.random.default_rng(0), []
    for patient in range(PATIENTS):
        level, sex, age = random.normal(100, 15), random.choice(["F", "M"]), random.uniform(30, 70)
        futime = int(random.exponential(1500 * np.exp((100 - level) / 20))) + 30
        died, futime = futime < 2000, min(futime, 2000)
        days = np.cumsum([0, *random.integers(150, 220, 20)])
        days, ward, doses = days[days <= futime], random.integers(12), 0
        for number, day in enumerate(days.tolist(), 1):
            ward = ward if random.random() < 0.9 else random.integers(12)
            doses += int(random.integers(0, 9))
            rows.append(
                {
                    "patient_id": f"P{patient:04}",
                    "sex": str(sex),
                    "futime": futime,
                    "day": day,
                    "visit": number,
                    "age": round(age + day / 365.25, 2),
                    "marker": round(level + day / 100 + random.normal(0, 3), 1),
                    "doses": doses,
                    "unit": "ABCDEFGHIJKL"[ward],
                    "died": "yes" if died and number == len(days) else "no",
                }
            )
    return pl.DataFrame(rows)


@cache
def fitted():
    real = visits()
    model = manikin.fit(real, seed=1)
    return real, model, model.sample(seed=1)


def steps(rows, name):
    return rows.select(pl.col(name).diff().over("patient_id"))[name].drop_nulls()


def test_rows_count_patients_and_their_keys_are_new():
    real, model, made = fitted()
    assert made["patient_id"].n_unique() == PATIENTS
    assert not set(made["patient_id"]) & set(real["patient_id"])
    assert model.sample(7, seed=2)["patient_id"].n_unique() == 7
    assert made.schema == real.schema


def test_constants_stay_constant_and_nothing_follows_the_end():
    _, _, made = fitted()
    assert made.n_unique(["patient_id", "sex", "futime"]) == PATIENTS
    assert (made["day"] <= made["futime"]).all()
    last = made.select(pl.col("day") == pl.col("day").max().over("patient_id"))["day"]
    assert (made.filter(~last)["died"] == "no").all()


def test_visits_gaps_and_survival_match():
    real, _, made = fitted()
    assert len(made) == pytest.approx(len(real), rel=0.12)
    assert steps(made, "day").is_between(150, 220).all()
    for day in 300, 1000, 1800:
        dead = [(rows.filter(died="yes")["futime"] < day).sum() for rows in (real, made)]
        assert abs(dead[0] - dead[1]) < 0.08 * PATIENTS


def test_counters_ages_and_totals_keep_their_course():
    _, _, made = fitted()
    assert (steps(made, "visit") == 1).all()
    assert (steps(made, "doses") >= 0).all()
    assert ((steps(made, "age") - steps(made, "day") / 365.25).abs() < 0.05).mean() > 0.9


def test_trend_steps_and_sticky_labels_match():
    real, _, made = fitted()
    ours, theirs = steps(made, "marker"), steps(real, "marker")
    assert ours.mean() == pytest.approx(theirs.mean(), abs=0.6)
    assert ours.std() == pytest.approx(theirs.std(), rel=0.3)
    stays = made.select(pl.col("unit") == pl.col("unit").shift().over("patient_id"))["unit"]
    assert 0.85 < stays.mean() < 0.96


def test_where_chooses_patients_and_refuses_a_column_that_varies():
    _, model, _ = fitted()
    made = model.sample(30, seed=1, where={"sex": "F", "futime": (1000, None)})
    assert made["patient_id"].n_unique() == 30
    assert set(made["sex"]) == {"F"} and made["futime"].min() >= 1000
    with pytest.raises(ManikinError, match="differs between a patient's rows"):
        model.sample(where={"unit": "A"})


def test_a_saved_model_gives_the_same_rows(tmp_path):
    _, model, made = fitted()
    model.save(tmp_path / "model")
    assert manikin.load(tmp_path / "model").sample(seed=1).equals(made)


def long_table():
    random, rows = np.random.default_rng(0), []
    for patient in range(70_000, 70_200):
        pulse, sodium = random.normal(75, 12), random.normal(140, 3)
        rows.append((patient, 0, "record", float(patient)))
        for hour in np.cumsum(random.integers(1, 9, random.integers(3, 12))).tolist():
            beat = float(round(pulse + random.normal(0, 2)))
            rows += [(patient, hour, "pulse", beat), (patient, hour, "monitor", beat)]
            if random.random() < 0.4:
                rows.append((patient, hour, "sodium", round(sodium + random.normal(0, 0.5), 1)))
    return pl.DataFrame(rows, ["patient_id", "hour", "test", "value"], orient="row")


def test_each_test_of_a_long_table_has_its_own_scale_and_history():
    made = manikin.fit(long_table(), seed=1).sample(seed=1)
    pulse, sodium = made.filter(test="pulse"), made.filter(test="sodium")
    assert (pulse["value"] % 1 == 0).all() and pulse["value"].max() < 120 < sodium["value"].min()
    assert steps(pulse, "value").std() < 0.45 * pulse["value"].std()
    pairs = pulse.join(made.filter(test="monitor"), on=["patient_id", "hour"])
    assert len(pairs) > 0.9 * len(pulse)
    assert (pairs["value"] == pairs["value_right"]).mean() > 0.95
    record = made.filter(test="record")
    assert len(record) > 150 and (record["value"] == record["patient_id"]).all()


def test_what_one_patient_repeats_stays_rare(tmp_path):
    real = visits().head(900)
    odd = real.head(1).with_columns(
        patient_id=pl.lit("P9999"), unit=pl.lit("SECRET"), marker=pl.lit(777.7)
    )
    crowd = pl.concat([odd.with_columns(day=pl.lit(day, pl.Int64)) for day in range(80)])
    model = manikin.fit(pl.concat([real, crowd]), seed=1)
    made = model.sample(1500, seed=1)
    assert "SECRET" not in set(made["unit"]) and made["marker"].max() < 200
    assert made["patient_id"].unique_counts().max() <= real["patient_id"].unique_counts().max()
    model.save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        assert b"SECRET" not in archive.read("manifest.json")
        assert np.float64(777.7).tobytes() not in archive.read("arrays.bin")


@pytest.mark.parametrize("method", ["cart", "independent"])
def test_other_methods_keep_the_structure(method):
    made = manikin.fit(visits().head(600), method=method, seed=1).sample(50, seed=1)
    assert made.n_unique(["patient_id", "sex", "futime"]) == 50
    assert (steps(made, "day") > 0).all() and (made["day"] <= made["futime"]).all()


def test_a_file_that_lists_the_latest_first_is_written_so():
    real = visits().head(600).select("patient_id", "day", "marker").reverse()
    assert (steps(manikin.fit(real, seed=1).sample(seed=1), "day") < 0).all()


def test_new_visit_numbers_rise_where_the_real_ones_tell_the_order():
    real = visits().head(600).select("patient_id", "marker")
    numbers = np.sort(np.random.default_rng(0).choice(8 * 10**8, 600, replace=False)) + 10**8
    made = manikin.fit(real.with_columns(encounter_id=numbers), seed=1).sample(seed=1)
    assert (steps(made, "encounter_id") > 0).all() and made["encounter_id"].is_unique().all()
