import json

import polars as pl
import pytest
from profiles import write_profile, write_ratings

import manikin
from manikin import ManikinError
from manikin.cli.main import main
from manikin.cohort import augmentation
from manikin.cohort.augmentation import Augmenter
from manikin.cohort.base import BaseCohort
from manikin.evaluation.consistency import run_trials
from manikin.generators.registry import make_generator
from manikin.report.cohort.chapters import growth_chapter

QUICK = {"method": "independent", "rows": 300, "sizes": (), "rebalance": 'admitted = "yes"'}


def by_name(findings):
    return {finding.name: finding for finding in findings}


def base_of(name, rows=200, seed=1):
    profile = manikin.open_profile(name)
    return profile, BaseCohort.of(profile).dataset(rows, seed).table.frame


def test_the_command_runs_uveitis_and_invents_no_rating(tmp_path):
    flags = ["--method", "cart", "--rows", "600", "--sizes", "100,200", "-o", str(tmp_path)]
    assert main(["protocol", "uveitis", *flags]) == 0
    found = {f["name"]: f for f in json.loads((tmp_path / "report.json").read_bytes())["findings"]}
    for step in ("base", "rebalancing", "generated"):
        assert (found[step]["status"], found[step]["value"]) == ("skipped", None)
        assert (tmp_path / f"review/{step}.html").is_file()
    rows = pl.read_csv(tmp_path / "release/synthetic.csv")
    assert (len(rows), rows["etiology"].n_unique()) == (600, 16)
    assert found["totals_gap"]["value"] < 0.035 and found["accuracy"]["reference"] == 0.8
    assert 0.5 < found["fresh_accuracy"]["value"] < found["best_accuracy"]["value"] < 0.95
    assert "not done" in (tmp_path / "release/data-card.md").read_text(encoding="utf-8")
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<svg") == 3


def test_ratings_shape_the_base_set_and_stale_ones_are_refused(tmp_path):
    built = manikin.build_cohort("template", seed=0).data
    marks = dict.fromkeys(range(1, 31), "poor") | dict.fromkeys(range(31, 41), "good")
    write_ratings(tmp_path, built, "one", marks)
    result = manikin.run_protocol("template", ratings=tmp_path, **QUICK)
    assert result.frames["base"].equals(built[30:].cast(str))
    assert by_name(result.findings)["base_good_or_excellent"].value == 0.25
    assert by_name(result.findings)["generated"].status == "skipped"
    with pytest.raises(ManikinError, match="rates rows that this run did not make"):
        manikin.run_protocol("template", ratings=tmp_path, seed=1, **QUICK)


def test_rebalancing_evens_the_classes_and_their_shares_come_back():
    profile, base = base_of("template")
    augmenter = Augmenter(profile, make_generator("cart"), 'admitted = "yes"', base, 1)
    added = augmenter.candidates()
    assert (len(added), set(added["admitted"])) == (120, {"yes"})
    drawn, raked = augmenter.runs(added)(0, 1000)
    assert (drawn["admitted"] == "yes").mean() > 0.4
    assert (raked["admitted"] == "yes").mean() == pytest.approx(0.2, abs=0.02)


def test_medwgan_goes_on_learning_from_the_base_set(monkeypatch):
    pytest.importorskip("torch")
    profile, base = base_of("template")
    learned, real = [], augmentation.continue_model

    def watched(model, dataset, *rest):
        learned.append((model.rows, len(dataset.table)))
        return real(model, dataset, *rest)

    monkeypatch.setattr(augmentation, "continue_model", watched)
    generator = make_generator("medwgan", {"steps": 8, "batch": 32})
    augmenter = Augmenter(profile, generator, 'admitted = "yes"', base, 1)
    drawn = augmenter.runs(augmenter.candidates())(0, 1000).drawn
    assert learned == [(320, 200)]
    assert (drawn["admitted"] == "yes").mean() == pytest.approx(0.2, abs=0.1)


def test_the_checks_fail_on_planted_damage():
    profile, base = base_of("template")
    damaged = base.filter(pl.col("diagnosis") != "other").with_columns(admitted=pl.lit("yes"))
    for rows, outcome in ((base, "pass"), (damaged, "fail")):
        findings = growth_chapter(profile, base, rows, rows, "").findings
        assert [finding.outcome for finding in findings if finding.outcome] == [outcome] * 3


def test_copied_rows_flatter_accuracy_and_fresh_patients_show_it(tmp_path):
    """No feature says anything of the diagnosis, so nothing can beat guessing."""
    features = "\n".join(f"n{i} = {{ low = 0, high = 99 }}" for i in range(5))
    path = write_profile(tmp_path, features, ["\n".join(f'n{i} = "50 ± 15"' for i in range(5))])
    (profile, few), fresh = base_of(path, 30), base_of(path, 1000, 2)[1]
    (trial,) = run_trials([pl.concat([few] * 10)], fresh, profile, 1)
    assert trial.copies == 1 and len(trial.own) == 6
    assert trial.own["Random forest"] == 1 and max(trial.fresh.values()) < 0.75
