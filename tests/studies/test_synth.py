import hashlib
import json

import pandas as pd
import polars as pl
import pytest
from auditing import population
from click.testing import CliRunner

import manikin
from manikin.cli import attack, synth
from manikin.synthesis.model import Model

SEED = 8675309
ODD_NAME = "<b>a|b</b> [x](http://y)"


@pytest.fixture(scope="module")
def patients(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "clinic-seven.csv"
    population(4000, 0).rename({"lipase": ODD_NAME}).write_csv(path)
    return path


def run(command, *arguments):
    return CliRunner().invoke(command.command, list(map(str, arguments)), catch_exceptions=False)


def test_a_pass_is_released_with_a_card_that_gives_nothing_away(patients, tmp_path):
    result = run(synth, patients, "-o", tmp_path, "--seed", SEED, "--origin", "A ward's audit")
    assert "Verdict: pass" in result.output
    files = sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*"))
    assert files == ["release/data-card.md", "release/synthetic.csv", "report.html", "report.json"]

    data, card = tmp_path / "release/synthetic.csv", (tmp_path / "release/data-card.md").read_text()
    assert pl.read_csv(data).shape == pl.read_csv(patients).shape
    assert hashlib.sha256(data.read_bytes()).hexdigest() in card
    assert "A ward's audit" in card
    assert r"\<b\>a\|b\</b\> \[x\](http\://y)" in card
    report = (tmp_path / "report.json").read_text()
    for secret in str(SEED), "clinic-seven", hashlib.sha256(patients.read_bytes()).hexdigest():
        assert secret in report
        assert secret not in card
    findings = {finding["name"]: finding for finding in json.loads(report)["findings"]}
    assert findings["released_copies"]["outcome"] == "pass"
    assert f"{findings['membership_distance']['value']:.2f}" not in card


def test_a_leak_in_the_written_file_alone_withholds_it(patients, tmp_path, monkeypatch):
    write = Model.write

    def leaky(model, path, *arguments, **settings):
        write(model, path, *arguments, **settings)
        with path.open("a") as file:
            file.writelines(patients.read_text().splitlines(keepends=True)[1:41])

    monkeypatch.setattr(Model, "write", leaky)
    result = manikin.synthesize(patients, tmp_path, seed=1)
    failed = [finding.name for finding in result.findings.values() if finding.outcome == "fail"]
    assert failed == ["released_copies", "released_certain_copies"]
    assert not (tmp_path / "release").exists()
    assert "Do not share" in (tmp_path / "withheld/data-card.md").read_text()


def test_independent_columns_are_withheld_with_advice(patients):
    result = manikin.synthesize(pl.read_csv(patients), method="independent", seed=1)
    assert result.verdict == "fail"
    assert "--purpose teaching" in repr(result)
    assert isinstance(result.withheld, pl.DataFrame)
    with pytest.raises(manikin.ManikinError, match="withheld"):
        _ = result.data


def test_three_hundred_patients_get_a_verdict_and_pandas_gives_pandas():
    frame = population(300, 0).select("age", "sex", "weight", "smoker", "died").to_pandas()
    result = manikin.synthesize(frame, rows=250, purpose="teaching", seed=1)
    assert result.verdict == "pass"
    assert isinstance(result.data, pd.DataFrame)
    assert result.data.shape == (250, 5)
    assert "random splits" in result.findings["membership_distance"].basis


def test_twenty_rows_get_a_clear_answer_and_nothing_is_overwritten(tmp_path):
    path, out = tmp_path / "few.csv", tmp_path / "out"
    population(20, 0).write_csv(path)
    assert (
        synth.command.main([str(path), "-o", str(out), "--seed", "1"], standalone_mode=False) == 1
    )
    first = (out / "withheld/synthetic.csv").read_bytes()
    with pytest.raises(manikin.ManikinError, match="--force"):
        manikin.synthesize(path, out)
    result = manikin.synthesize(path, out, seed=1, force=True)
    assert "too few patients" in repr(result)
    assert (out / "withheld/synthetic.csv").read_bytes() == first


@pytest.mark.parametrize(
    ("job", "settings", "message"),
    [
        ("synthesize", {"purpose": "ml"}, "--target"),
        ("synthesize", {"purpose": "teach"}, "teaching"),
        ("synthesize", {"policy": "publik"}, "public"),
        ("synthesize", {"sensitive": "dyed"}, "died"),
        ("synthesize", {"rows": 0}, "0 rows"),
        ("attack", {"models": 3}, "20 to"),
        ("attack", {"rows": 10**6}, "--rows"),
        ("attack", {"knowledge": "modl"}, "model"),
    ],
)
def test_bad_settings_leave_nothing(patients, tmp_path, job, settings, message):
    with pytest.raises(manikin.ManikinError, match=message):
        getattr(manikin, job)(patients, tmp_path / "out", **settings)
    assert not list(tmp_path.iterdir())


def test_attack_reports_every_kind_of_attacker(patients, tmp_path):
    flags = "--models", 20, "--rows", 100, "--method", "independent", "--seed", 1
    result = run(attack, patients, "-o", tmp_path, "--knowledge", "data", *flags)
    assert "the saved model too" in result.output
    report = json.loads((tmp_path / "report.json").read_text())
    judged = [finding["name"] for finding in report["findings"] if finding["outcome"]]
    assert judged == ["shadow_membership_data", "shadow_attribute_data"]
    assert "Groundhog, histogram features" in (tmp_path / "report.html").read_text()
