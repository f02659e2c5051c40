"""Linked tables."""

import zipfile
from datetime import date, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from hospital import hospital
from msgspec.structs import replace

import manikin


def larger_hospital():
    """With deaths, drugs that follow the diagnoses, staff, and keys that are empty or wrong."""
    random, tables = np.random.default_rng(1), hospital(400)
    stays = tables["stays"]
    ill = random.random(len(stays)) < 0.4
    other = random.choice(["asthma", "fracture", "stroke"], len(stays))
    tables["diagnoses"] = stays.select("stay_id", diagnosis=np.where(ill, "epilepsy", other))
    drugs = stays.select(
        "patient_id",
        stay_id=pl.when(pl.Series(random.random(len(stays)) < 0.8)).then("stay_id"),
        given="admitted",
        drug=np.where(ill, "lamotrigine", random.choice(["aspirin", "codeine"], len(stays))),
        staff_id=pl.Series(random.integers(1, 21, len(stays)) + 880_000),
    )
    orphan = drugs.head(1).with_columns(stay_id=pl.lit(7, pl.Int64))
    tables["drugs"] = pl.concat([drugs, drugs, orphan]).sort("patient_id", "given")
    tables["staff"] = pl.DataFrame(
        {
            "staff_id": np.arange(1, 26) + 880_000,
            "staff_name": [f"Zebedee Quill{letter}" for letter in "abcdefghijklmnopqrstuvwxy"],
            "role": ["doctor", "nurse", "nurse", "pharmacist", "doctor"] * 5,
        }
    )
    last = stays.group_by("patient_id").agg(pl.col("discharged").max()).sort("patient_id")[::3]
    waits = pl.Series([timedelta(int(days)) for days in random.integers(0, 200, len(last))])
    tables["deaths"] = last.select("patient_id", death_date=pl.col("discharged") + waits)
    tables["memos"] = pl.DataFrame({"topic": ["parking", "rota"], "floor": [1, 2]})
    return tables


@cache
def fitted():
    real = larger_hospital()
    model = manikin.fit(real, seed=1)
    return real, model, model.sample(seed=1)


def orphans(child, parent, key):
    return len(child.drop_nulls(key).join(parent, on=key, how="anti"))


def assert_linked(made):
    for child, parent, key in [
        ("stays", "patients", "patient_id"),
        ("deaths", "patients", "patient_id"),
        ("results", "stays", "stay_id"),
        ("results", "tests", "test_id"),
        ("drugs", "stays", ["patient_id", "stay_id"]),
        ("drugs", "staff", "staff_id"),
    ]:
        assert len(made[child]) and made[parent].select(key).is_unique().all()
        assert orphans(made[child], made[parent], key) == 0


def test_every_key_is_new_and_none_is_orphaned():
    real, _, made = fitted()
    assert_linked(made)
    for table, key in ("patients", "patient_id"), ("stays", "stay_id"), ("staff", "staff_id"):
        assert not set(made[table][key]) & set(real[table][key])
    assert all(made[name].columns == real[name].columns for name in made)


def test_batches_join_up():
    _, model, _ = fitted()
    made = replace(model, body=replace(model.body, batch_size=40)).sample(130, seed=1)
    assert len(made["patients"]) == 130
    assert_linked(made)


def test_numbers_of_children_and_empty_keys_match():
    real, _, made = fitted()
    for name in "stays", "results", "drugs", "deaths":
        assert len(made[name]) == pytest.approx(len(real[name]), rel=0.2)
    childless = [orphans(one["patients"], one["stays"], "patient_id") for one in (real, made)]
    assert childless[1] == pytest.approx(childless[0], rel=0.25)
    assert 0.1 < made["drugs"]["stay_id"].is_null().mean() < 0.3


def test_dates_fall_inside_their_parents_and_before_death():
    _, _, made = fitted()
    results = made["results"].join(made["stays"], on="stay_id")
    assert results["taken"].is_between(results["admitted"], results["discharged"]).all()
    for table, column in ("stays", "discharged"), ("drugs", "given"):
        dead = made[table].join(made["deaths"], on="patient_id")
        assert len(dead) > 50 and (dead[column] <= dead["death_date"]).all()


def test_siblings_and_grandparents_agree():
    _, _, made = fitted()
    both = made["drugs"].join(made["diagnoses"], on="stay_id")
    assert ((both["drug"] == "lamotrigine") == (both["diagnosis"] == "epilepsy")).mean() > 0.9
    glucose = made["results"].filter(test_id=501).join(made["stays"], on="stay_id")
    glucose = glucose.join(made["patients"], on="patient_id")
    assert ((glucose["value"] > 7.5) == (glucose["diabetes"] == "yes")).mean() > 0.9


def test_dictionaries_pass_only_the_rows_in_use_and_no_name(tmp_path):
    _, model, made = fitted()
    assert set(made["tests"]["label"]) == {"Glucose", "Sodium", "Urea"}
    assert set(made["staff"]["staff_id"]) == set(made["drugs"]["staff_id"])
    assert "memos" not in made and "memos" in model.protections()[-1]
    model.save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        stored = archive.read("manifest.json")
    assert not any(text in stored for text in (b"Quill", b"Never ordered", b'"880001"', b"parking"))
    assert manikin.load(tmp_path / "model").sample(seed=1)["drugs"].equals(made["drugs"])


def test_a_composite_key_counts_within_its_patient(tmp_path):
    random = np.random.default_rng(0)
    counts = random.integers(1, 5, 120)
    visits = pl.DataFrame(
        {
            "mrn": np.repeat(np.arange(120) + 5000, counts),
            "visit_no": np.concatenate([np.arange(count) + 1 for count in counts]),
            "clinic": random.choice(["eye", "ear"], counts.sum()),
        }
    )
    notes = pl.concat([visits, visits]).select(
        "mrn", "visit_no", score=pl.Series(random.integers(0, 9, 2 * len(visits)))
    )
    (tmp_path / "schema.toml").write_text(
        '[tables.visits]\nkey = ["mrn", "visit_no"]\n[tables.scores]\nrelations = '
        '[{ columns = ["mrn", "visit_no"], parent = "visits", keys = ["mrn", "visit_no"] }]\n'
    )
    real = {"visits": visits, "scores": notes}
    made = manikin.fit(real, schema=tmp_path / "schema.toml", patient="mrn", seed=1).sample(seed=1)
    assert made["visits"]["mrn"].n_unique() == 120
    assert (
        made["visits"]
        .select(pl.col("visit_no") == pl.col("mrn").cum_count().over("mrn"))
        .min()
        .item()
    )
    assert len(made["scores"]) == 2 * len(made["visits"])
    assert orphans(made["scores"], made["visits"], ["mrn", "visit_no"]) == 0


def test_a_child_of_two_parents_gets_both_from_its_own_patient():
    random, tables = np.random.default_rng(2), hospital(200)
    stays, keys = tables["stays"], tables["patients"]["patient_id"]
    plans = pl.DataFrame(
        {
            "plan_id": np.arange(400) + 900_000,
            "patient_id": np.repeat(keys, 2),
            "opened": [date(2014, 1, 1) + timedelta(int(n)) for n in random.integers(0, 300, 400)],
        }
    )
    reviews = stays.join(plans, on="patient_id").sample(fraction=0.7, seed=1)
    reviews = reviews.select("stay_id", "plan_id", reviewed="admitted")
    real = {"patients": tables["patients"], "stays": stays, "plans": plans, "reviews": reviews}
    made = manikin.fit(real, seed=1).sample(seed=1)
    both = made["reviews"].join(made["stays"], on="stay_id").join(made["plans"], on="plan_id")
    assert len(both) == len(made["reviews"]) > 0.7 * len(reviews)
    assert (both["patient_id"] == both["patient_id_right"]).all()
    assert (both["reviewed"] == both["admitted"]).all()


def test_a_table_of_four_patients_is_left_empty():
    tables = hospital(60)
    keys = tables["patients"]["patient_id"].head(4)
    tables["transplants"] = pl.DataFrame({"patient_id": np.repeat(keys, 6), "organ": "lung"})
    model = manikin.fit(tables, seed=1)
    assert model.sample(seed=1)["transplants"].is_empty()
    assert any(said.startswith("transplants: fewer than 5") for said in model.protections())


def test_no_new_key_is_one_that_a_real_orphan_has():
    tables = hospital(200)
    lost = np.arange(50_000, 53_000)
    tables["calls"] = pl.DataFrame(
        {"patient_id": 1000 + lost % 200, "stay_id": lost, "reason": ["advice", "pain"] * 1500}
    )
    made = manikin.fit(tables, method="independent", seed=1).sample(seed=1)
    assert made["stays"]["stay_id"].min() > lost.max()
