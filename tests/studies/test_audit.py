"""Other tools' files, from the command line and from Python."""

import json

import polars as pl
import pytest
from ward import shuffled, ward

import manikin
from manikin.cli.main import main
from manikin.evaluation.runner import run_metrics
from manikin.studies.audit import QUALITY_METRICS

REAL, FRESH, HOLDOUT = (ward(150, seed) for seed in range(3))


@pytest.fixture
def quick(monkeypatch):
    """For tests of how files are lined up, which need only a few metrics."""
    few = [m for m in QUALITY_METRICS if m.name in ("column_distance", "duplicates")]
    monkeypatch.setattr("manikin.studies.audit.measure", lambda tables: run_metrics(few, tables))


@pytest.fixture
def saved(tmp_path):
    def save(name, frame, **options):
        frame.write_csv(tmp_path / f"{name}.csv", **options)
        return str(tmp_path / f"{name}.csv")

    return save


def test_the_exit_status_follows_the_verdict(saved, tmp_path, capsys):
    real, fresh, holdout = (saved(f"t{seed}", ward(2500, seed)) for seed in range(3))
    out = tmp_path / "out"
    assert main(["audit", real, fresh, "--holdout", holdout, "-o", str(out)]) == 0
    assert "Verdict: pass" in capsys.readouterr().out
    assert main(["audit", real, real, "--holdout", holdout, "-o", str(out)]) == 2
    assert json.loads((out / "report.json").read_text())["verdict"] == "pass"
    assert main(["audit", real, real, "--holdout", holdout, "-o", str(out), "--force"]) == 1
    assert json.loads((out / "report.json").read_text())["verdict"] == "fail"
    assert sorted(path.name for path in out.iterdir()) == ["report.html", "report.json"]


def test_without_a_holdout_it_never_passes_and_says_so():
    audit = manikin.audit(REAL.to_pandas(), FRESH)
    assert audit.verdict == "inconclusive"
    assert "There was no holdout" in audit._repr_html_()
    assert audit.findings["detection_auc"].reference is None
    assert audit.findings["column_distance"].reference > 0


OTHER_TOOLS = {
    "reordered": (lambda f: f[f.columns[::-1]], None),
    "re-cased": (lambda f: f.rename(lambda name: f"{name.upper()}."), "another spelling"),
    "1.0 for 1": (lambda f: f.cast({"died": pl.Float64, "age": pl.Float64}), None),
    "a shuffled index": (lambda f: f.with_row_index("Unnamed: 0").sort("age"), "number the rows"),
    "R's names": (lambda f: f.rename({n: f"V{i}" for i, n in enumerate(f.columns, 1)}), "position"),
    "a column short": (lambda f: f.drop("unit"), "only the real table has them"),
}


@pytest.mark.parametrize("case", OTHER_TOOLS)
def test_a_copy_is_seen_however_it_was_saved(case, saved, quick):
    change, note = OTHER_TOOLS[case]
    audit = manikin.audit(saved("real", REAL), saved("other", change(REAL)))
    assert audit.findings["duplicates"].value == 1
    assert "unmatched_columns" not in audit.findings
    assert note in " ".join(audit.summary.notes) if note else audit.summary.notes == ()


def test_a_headerless_real_file_is_matched_by_position(saved, quick):
    audit = manikin.audit(saved("real", REAL, include_header=False), saved("other", REAL))
    assert audit.findings["duplicates"].value == 1


def test_a_column_that_was_not_checked_forbids_a_pass():
    real, fresh, holdout = (ward(2500, seed) for seed in range(3))
    audit = manikin.audit(real, fresh.with_columns(ref=real["days"]), holdout=holdout)
    assert (audit.verdict, audit.summary.worst[0]) == ("inconclusive", "unmatched_columns")
    assert audit.summary.fit_for == ()


def test_the_synthetic_table_may_lack_the_patient_column(quick):
    visits = REAL.with_columns(patient_id=pl.int_range(pl.len()) // 3)
    tables = manikin.audit(visits, FRESH, patient="patient_id").summary.tables
    assert (tables["real"].patients, tables["synthetic"].patients) == (50, 150)


def test_a_mostly_empty_column_is_listed_as_left_out(quick):
    real = REAL.with_columns(weight=pl.when(pl.int_range(pl.len()) == 0).then(70.5))
    left_out = manikin.audit(real, FRESH).summary.variables[-1]
    assert (left_out.name, left_out.left_out) == ("weight", "is mostly empty")


def with_patients(frame):
    return frame.with_columns(who=pl.int_range(pl.len()) // 2)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"target": "dead"}, "Did you mean 'died'"),
        ({"time": "days"}, "both --time and --event"),
        ({"time": "sex", "event": "died"}, "no lengths of time"),
        ({"purpose": "fun"}, "purpose"),
        ({"synthetic": pl.DataFrame({"foo": [1] * 9})}, "none of the real table's columns"),
        ({"synthetic": FRESH[:3]}, "under 5 patients"),
        ({"synthetic": FRESH.drop("died"), "target": "died"}, "lacks died"),
        ({"holdout": HOLDOUT.drop("age")}, "holdout lacks age"),
        ({"holdout": pl.concat([HOLDOUT, REAL[:30]])}, "repeats rows"),
        (
            {"real": with_patients(REAL), "holdout": with_patients(HOLDOUT), "patient": "who"},
            "shares patients' keys",
        ),
    ],
)
def test_bad_input_is_refused(arguments, message, quick):
    with pytest.raises(manikin.ManikinError, match=message):
        manikin.audit(**{"real": REAL, "synthetic": FRESH, **arguments})


def test_a_holdout_may_match_by_chance(quick):
    few = ["sex", "smoker", "unit"]
    assert (
        manikin.audit(REAL[few], FRESH[few], holdout=HOLDOUT[few]).findings["duplicates"].reference
        > 0.9
    )


def test_a_release_is_never_replaced_by_an_audit(saved, tmp_path):
    (tmp_path / "out" / "release").mkdir(parents=True)
    files = saved("real", REAL), saved("other", shuffled(FRESH))
    assert main(["audit", *files, "-o", str(tmp_path / "out"), "--force"]) == 2
    assert (tmp_path / "out" / "release").is_dir()
