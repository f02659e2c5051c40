"""References are fair, order does not matter, and awkward tables get a status and a reason."""

import numpy as np
import polars as pl
import pytest
from ward import NAMES, RULES, compare, finding, findings, table, ward

from manikin.evaluation.comparison import Roles
from manikin.evaluation.runner import Metric, run_metrics
from manikin.evaluation.sampling import shuffled_rows


def visits(patients, seed):
    """Each patient has three rows that are nearly alike."""
    once = ward(patients, seed).with_row_index("patient", offset=seed * 10_000)
    return pl.concat([once.with_columns(pl.col("days") + visit) for visit in range(3)])


@pytest.mark.parametrize("make, schema", [(ward, {}), (visits, {"patient": "patient"})])
def test_no_finding_depends_on_row_order(make, schema, monkeypatch):
    monkeypatch.setattr("manikin.evaluation.samples.MOST_ROWS", 150)
    frames = make(200, 1), make(240, 2), make(70, 3)
    reordered = [frame.sample(fraction=1, shuffle=True, seed=5) for frame in frames]
    first, second = (findings(compare(*f, rules=RULES, **schema)) for f in (frames, reordered))
    assert first == second
    assert all(found.status == "measured" for found in first.values() if "rare" not in found.name)
    assert "150 of the" in first["kolmogorov_smirnov"].basis


def test_a_subsample_parts_identical_rows():
    halves = table(pl.DataFrame({"sex": ["f"] * 500 + ["m"] * 500}))
    assert 35 < (shuffled_rows(halves, 0)[:100] < 500).sum() < 65


def test_a_subsample_keeps_patients_whole():
    rows = table(visits(50, 1), patient="patient")
    assert set(np.bincount(rows.patients[shuffled_rows(rows, 0)[:60]])) == {0, 3}


@pytest.mark.parametrize("sizes", [(800, 800, 160), (800, 150, 800), (800, 3000, 0)])
def test_fresh_real_rows_score_like_the_reference_at_any_sizes(sizes):
    names = "column_distance", "pair_distance", "kolmogorov_smirnov", "jensen_shannon"
    runs = [
        findings(compare(*(ward(n, 3 * run + i) for i, n in enumerate(sizes) if n)), *names)
        for run in range(20)
    ]
    for name in names:
        value, reference = np.mean([(r[name].value, r[name].reference) for r in runs], axis=0)
        assert value == pytest.approx(reference, rel=0.2)
    for name in names[:2]:
        covered = [r[name].interval[0] <= r[name].reference <= r[name].interval[1] for r in runs]
        assert sum(covered) >= 18


@pytest.mark.parametrize("name, truth", [("detection_auc", 0.5), ("train_on_synthetic", 0)])
def test_intervals_hold_the_truth_though_patients_repeat(name, truth):
    intervals = [
        finding(name, *(visits(120, 3 * run + i) for i in range(3)), patient="patient").interval
        for run in range(20)
    ]
    assert sum(low <= truth <= high for low, high in intervals) >= 17
    assert np.median(np.ptp(intervals, axis=1)) < 0.3


def test_a_copy_does_not_flatter_the_detector():
    real = ward(600, 1)
    found = finding("detection_auc", real, real, ward(600, 2))
    assert found.value == found.reference == pytest.approx(0.5, abs=0.07)


REAL = ward(120, 1)
AWKWARD = {
    "twenty rows": (ward(20, 1), ward(20, 2), ward(5, 3)),
    "an exact copy": (REAL, REAL, ward(120, 3)),
    "a constant column": [f.with_columns(age=50, sex=pl.lit("f")) for f in (REAL, ward(120, 2))],
    "a constant outcome": [f.with_columns(died=0) for f in (REAL, ward(120, 2))],
    "one row repeated": (REAL, REAL[[0] * 120]),
    "nothing but constants": (REAL[[0] * 120], REAL[[0] * 120]),
    "an unseen category": (REAL, ward(120, 2).with_columns(unit=pl.lit("Z"), died=7)),
    "emptied columns": (REAL, ward(120, 2).with_columns(age=None, sex=None, died=None)),
    "words among numbers": (REAL, ward(120, 2).with_columns(days=pl.lit("many"))),
    "a wild number": (REAL, ward(120, 2).with_columns(pl.col("weight") * 1e200)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", AWKWARD)
def test_an_awkward_table_gets_a_status_and_a_reason(case):
    found = findings(compare(*AWKWARD[case], rules=RULES))
    assert list(found) == NAMES
    assert [name for name in NAMES if found[name].status == "failed"] == []
    for one in found.values():
        assert one.reason and one.reading
        assert np.isfinite(one.value) if one.status == "measured" else one.value is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("column", ["age", "unit"])
def test_a_single_column_is_enough(column):
    found = findings(compare(REAL[[column]], ward(120, 2)[[column]], roles=Roles(target=column)))
    assert [name for name in NAMES if found[name].status == "failed"] == []
    assert found["column_distance"].status == "measured"
    assert found["pair_distance"].reason == "There is only one column to compare."


def test_a_metric_that_breaks_is_reported_without_its_message():
    def measure(comparison):
        raise ValueError("Mrs Example")

    (found,) = run_metrics([Metric("x", "X", "fidelity", "", measure)], compare(REAL, REAL))
    assert (found.status, found.reason) == ("failed", "It broke with ValueError.")
