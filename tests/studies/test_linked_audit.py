import numpy as np
import polars as pl
import pytest
from hospital import hospital, write_folder

import manikin
from manikin.cli.main import main

REAL, FRESH, HELD = (hospital(500, seed, 1000 * (seed + 1)) for seed in range(3))


def audit(**changes):
    return manikin.audit(REAL, FRESH | changes, holdout=HELD)


@pytest.fixture(scope="module")
def fresh():
    return audit()


def shuffled(frame, name):
    return frame.with_columns(pl.col(name).shuffle(1))


def test_other_real_patients_raise_no_alarm(fresh):
    assert fresh.verdict != "fail"
    assert not [finding.name for finding in fresh.findings.values() if finding.status == "failed"]
    assert fresh.findings["orphans"].value == fresh.findings["date_order"].value == 0
    assert "results: value" in [variable.name for variable in fresh.summary.variables]
    assert fresh.findings["trajectories"].charts


def test_real_histories_under_new_keys_fail():
    renumbered = {
        name: frame.with_columns(pl.col("^(patient|stay)_id$") + 7_000_000)
        for name, frame in REAL.items()
    }
    result = manikin.audit(REAL, renumbered, holdout=HELD)
    assert result.verdict == "fail" and result.findings["membership_distance"].value > 0.9


def test_real_keys_in_a_child_table_fail():
    keys = {
        name: FRESH[name].with_columns(pl.col("stay_id") - 50_000) for name in ("stays", "results")
    }
    finding = audit(**keys).findings["identifiers"]
    assert finding.outcome == "fail" and "stay_id" in finding.reason


def test_orphans_and_dates_outside_the_stay_fail():
    results = shuffled(FRESH["results"], "taken")
    found = audit(stays=FRESH["stays"][100:], results=results).findings
    lost = results["stay_id"].is_in(FRESH["stays"]["stay_id"][:100].implode()).mean()
    assert found["orphans"].value == pytest.approx(lost) and found["orphans"].outcome == "fail"
    assert found["date_order"].value > 0.3 and found["date_order"].outcome == "fail"


def test_damage_to_histories_is_seen(fresh):
    results = FRESH["results"].with_columns(pl.col("value").shuffle(1).over("test_id"))
    found = audit(results=pl.concat([results, results.filter(test_id=502)])).findings
    for name in ("children_per_parent", "gaps", "transitions", "autocorrelation"):
        assert found[name].value > 2 * fresh.findings[name].value, name
    pair, gap, *_ = found["associations_across"].details[0].rows[0]
    assert "diabetes" in pair and gap > 0.3


def test_a_trend_that_is_lost_is_seen():
    def visits(seed, slope):
        random, day = np.random.default_rng(seed), np.tile(np.arange(5) * 30, 200)
        weight = (70 + slope * day + random.normal(0, 3, 1000)).round(1)
        keys = np.repeat(np.arange(200), 5) + 1000 * seed
        return pl.DataFrame({"patient_id": keys, "day": day, "weight": weight})

    kept, lost = (manikin.audit(visits(1, 0.1), visits(2, slope)) for slope in (0.1, 0))
    assert kept.findings["trajectories"].value < 0.1 < 0.8 < lost.findings["trajectories"].value


def test_a_table_that_the_real_data_lacks_forbids_a_pass():
    found = audit(notes=pl.DataFrame({"text": ["anything"]})).findings
    assert "notes" in found["unmatched_columns"].reason


def test_synth_releases_a_folder_like_the_input(tmp_path):
    tables = hospital(100) | {"wards": pl.DataFrame({"ward": ["Planted"], "beds": [20]})}
    folder, out = write_folder(tables, tmp_path / "in"), tmp_path / "out"
    assert main(["synth", str(folder), "-o", str(out), "--seed", "1", "--method", "cart"]) in (0, 1)
    (data,) = (path for path in out.iterdir() if path.is_dir())
    names = {"patients.csv", "stays.csv", "results.csv", "tests.csv", "data-card.md"}
    assert {path.name for path in data.iterdir()} == names
    assert pl.read_csv(data / "results.csv").columns == tables["results"].columns
    assert "wards" in (data / "data-card.md").read_text()


def with_doctors(tables, first_key, names):
    keys = pl.int_range(pl.len()) % len(names) + first_key
    doctors = pl.DataFrame({"name": names}).select("name", doctor_id=keys)
    return tables | {"stays": tables["stays"].with_columns(doctor_id=keys), "doctors": doctors}


def test_staff_must_be_replaced_and_their_new_keys_are_no_unlikeness():
    names = [
        f"{given} {family}"
        for given in ("Ann", "Bo", "Cy")
        for family in ("Oka", "Lin", "Mar", "Tha")
    ]
    real = with_doctors(REAL, 7000, names)
    replaced = manikin.audit(real, with_doctors(FRESH, 8000, [f"{name}son" for name in names]))
    assert replaced.verdict != "fail"
    copied = manikin.audit(real, with_doctors(FRESH, 8000, names)).findings["identifiers"]
    assert copied.outcome == "fail" and "doctors" in copied.reason


def test_the_parts_of_a_lone_table_are_named_for_a_reader():
    real, fresh, held = (tables["stays"] for tables in (REAL, FRESH, HELD))
    findings = manikin.audit(real, fresh, holdout=held, patient="patient_id").findings.values()
    details = (detail for finding in findings for detail in finding.details)
    parts = {row[0] for one in details if one.title.startswith("Each part") for row in one.rows}
    assert parts == {"single rows", "whole patients"}
