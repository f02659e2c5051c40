import json
from functools import cache

import coded
import numpy as np
import polars as pl
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import manikin
from manikin.cli.main import main
from manikin.evaluation import attacks, disclosure
from manikin.evaluation.codes import statistics
from manikin.evaluation.codes.metrics import METRICS
from manikin.evaluation.codes.rare import rare_codes_released
from manikin.evaluation.comparison import Comparison, Roles
from manikin.evaluation.runner import run_metrics
from manikin.runtime.errors import ManikinError
from manikin.schema.codes.shelves import shelved
from manikin.schema.dataset import Table
from manikin.studies.inputs import open_input, read_like

REAL, FRESH, HOLDOUT = (coded.patients(800, seed) for seed in range(3))
CELLS = np.random.default_rng(0).random((2, 60, 9)) < 0.3


def compare(synthetic, real=REAL, shape=coded.numbered, respell=lambda frame: frame):
    table = open_input(shape(real)).dataset.table
    frames = respell(shape(synthetic, 10_000)), shape(HOLDOUT, 20_000)
    others = (Table(read_like(f, table.schema, "table").frame, table.schema) for f in frames)
    return Comparison(table, *others, Roles(), 0)


def measured(metrics, comparison):
    return {finding.name: finding for finding in run_metrics(metrics, comparison)}


def matrix(cells):
    return sparse.csr_array(cells, dtype=np.float32)


def test_the_statistics_equal_their_plain_definitions():
    first, second = CELLS * 1.0
    assert statistics.correlations(matrix(first)) == pytest.approx(
        np.corrcoef(first.T)[np.triu_indices(9, 1)], abs=1e-6
    )
    kernels = [np.exp(-cdist(a, b, "sqeuclidean") / 4) for a, b in [(first,) * 2, (second,) * 2]]
    within = sum(kernel[~np.eye(60, dtype=bool)].mean() for kernel in kernels)
    plain = within - 2 * np.exp(-cdist(first, second, "sqeuclidean") / 4).mean()
    assert statistics.squared_mmd(matrix(first), matrix(second), 4) == pytest.approx(
        plain, abs=1e-6
    )
    centred = first - first.mean(axis=0)
    rest = centred[:, 1:]
    ridge = np.linalg.solve(rest.T @ rest + 20 * np.eye(8), rest.T @ centred[:, 0])
    assert statistics.each_from_the_rest(matrix(first))[:, 0] == pytest.approx(
        [0, *ridge], abs=1e-6
    )


def dealt_again(rows):
    """Every code as often as before, and every list as long, but none with its old company."""
    codes = iter(np.random.default_rng(0).permutation([c for row in rows for c in row[2]]).tolist())
    return [(sex, age, [next(codes) for _ in own]) for sex, age, own in rows]


def renamed(rows, change):
    return [(sex, age, [change(code) for code in codes]) for sex, age, codes in rows]


def crowded(rows):
    return renamed(rows, lambda code: coded.CODES[coded.CODES.index(code) % 30])


@cache
def on_fresh_patients():
    return measured(METRICS, compare(FRESH))


@pytest.mark.parametrize(
    ("name", "damage", "by"),
    [
        ("dimension_wise_probability", crowded, 0.25),
        ("code_mmd", crowded, 0.004),
        ("co_occurrence", dealt_again, 0.008),
        ("dimension_wise_prediction", dealt_again, 0.06),
        ("codes_per_patient", lambda rows: [(s, a, codes[:3]) for s, a, codes in rows], 0.3),
    ],
)
def test_planted_damage_moves_its_metric(name, damage, by):
    fresh = on_fresh_patients()[name]
    assert abs(fresh.value - fresh.reference) < by / 2
    assert measured(METRICS, compare(damage(FRESH)))[name].value > fresh.value + by


def test_rare_codes_are_counted_but_those_of_under_five_patients_are_never_named():
    extra = {row: f"70{row // 6}.0" for row in range(24)} | dict.fromkeys(range(30, 34), "777.7")
    real = [(s, a, [extra[row]] if row in extra else c) for row, (s, a, c) in enumerate(REAL)]
    comparison = compare([*FRESH[2:], real[0], real[30]], real)
    findings = measured(METRICS, comparison)
    assert findings["rare_code_coverage"].value == 0.25
    assert findings["rare_code_coverage"].details[0].rows == (
        ("dx 701.0",),
        ("dx 702.0",),
        ("dx 703.0",),
    )
    assert "dx 777" not in repr(findings)
    assert rare_codes_released(comparison)["dx"].members == 4 / 800


def test_one_code_more_changes_one_shelf_and_the_order_changes_none():
    more = [(s, a, [*reversed(c[:7]), "999.9"]) for s, a, c in REAL]
    comparison = compare(more, [(s, a, c[:7]) for s, a, c in REAL])
    first, second = (t.frame[:, 3:] for t in shelved([comparison.real, comparison.synthetic]))
    assert ((first.to_numpy() != second.to_numpy()).sum(axis=1) == 1).all()


def privacy(synthetic, **how):
    found = measured((*attacks.METRICS, *disclosure.METRICS), compare(synthetic, **how))
    return {name: finding.value for name, finding in found.items()}


def test_fresh_patients_are_no_leak():
    found = privacy(FRESH)
    assert found["copies"] == found["identifiers"] == 0
    assert found["near_copies"] < 0.01
    assert abs(found["membership_distance"] - 0.5) < 0.06


@pytest.mark.parametrize("shape", coded.SHAPES.values())
def test_the_attacks_see_copied_codes_under_other_ages_and_sexes(shape):
    copied = [(sex, age, real[2]) for (sex, age, _), real in zip(FRESH, REAL, strict=True)]
    found = privacy(copied, shape=shape)
    assert found["membership_distance"] > 0.7
    assert found["membership_agreement"] > 0.7


def test_copies_are_found_when_few_reordered_and_without_their_dots():
    copied = [(sex, age, codes[::-1]) for sex, age, codes in REAL[:80]]
    found = privacy(renamed([*copied, *FRESH[80:]], lambda code: code.replace(".", "")))
    assert found["copies"] > 0.02


def test_another_tools_matrix_may_have_chances_and_other_names():
    def as_chances(frame):
        blurred = frame.with_columns(pl.col("^dx_.*$") * 0.8 + 0.1)
        return blurred.rename(lambda name: name.upper() if name.startswith("dx") else name)

    plain = compare(FRESH, shape=coded.wide).synthetic
    assert compare(FRESH, shape=coded.wide, respell=as_chances).synthetic.frame.equals(plain.frame)
    with pytest.raises(ManikinError, match=r"lacks 'dx_400\.0'"):
        compare(FRESH, shape=coded.wide, respell=lambda frame: frame[:, :3])


def test_synth_releases_a_list_from_the_command_line_with_the_code_metrics(tmp_path):
    real, out = coded.long(coded.patients(4000)), tmp_path / "out"
    real.write_csv(tmp_path / "codes.csv")
    flags = ["-o", str(out), "--seed", "1", "--code-prefix", "3"]
    assert main(["synth", str(tmp_path / "codes.csv"), *flags]) == 0
    made = pl.read_csv(out / "release" / "synthetic.csv")
    assert made.columns == real.columns
    assert made["patient_id"].n_unique() == 4000
    assert set(made["icd_code"]) == set(range(400, 420))
    findings = {f["name"]: f for f in json.loads((out / "report.json").read_text())["findings"]}
    assert not [name for name, finding in findings.items() if finding["status"] == "failed"]
    assert findings["dimension_wise_probability"]["outcome"] == "pass"
    assert findings["code_mmd"]["status"] == "measured"
    assert "The share of patients with each code" in (out / "report.html").read_text()


def test_shadow_models_attack_a_matrix():
    result = manikin.attack(coded.numbered(REAL), method="independent", models=20, rows=100, seed=1)
    assert result.findings["shadow_membership_method"].status == "measured"
