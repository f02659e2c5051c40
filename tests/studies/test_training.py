"""Neural methods as users meet them: continued, interrupted, collapsed and reported."""

import json
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import manikin
from manikin.cli.fit import command as fit_command
from manikin.generators.neural.training import loop
from manikin.runtime.errors import ManikinError
from manikin.runtime.progress import listening
from manikin.studies import training

BRIEF = {"steps": 8, "batch": 32}


def patients(rows=300, smokers=0.2, first=1):
    random = np.random.default_rng(first)
    age = random.integers(20, 80, rows)
    return pl.DataFrame(
        {
            "patient_id": np.arange(first, first + rows),
            "mrn": [f"H{n:04}" for n in random.choice(10_000, rows, replace=False)],
            "age": age,
            "pressure": (90 + age / 2 + random.normal(0, 6, rows)).round(),
            "smoker": np.where(random.random(rows) < smokers, "yes", "no"),
        }
    )


@pytest.fixture(scope="module")
def model():
    options = {"steps": 150, "hidden": 32, "learning_rate": 0.01}
    return manikin.fit(patients(), method="vae", options=options, seed=1)


@pytest.mark.parametrize("method", ["vae", "medwgan", "corgan", "conditional-gan", "transformer"])
def test_a_continued_model_stands_for_old_and_new_patients_and_names_none(method):
    old, new = patients(), patients(smokers=0.8, first=301)
    first = manikin.fit(old, method=method, options=BRIEF, seed=1)
    rows = manikin.fit(new, continue_from=first, seed=1).sample(seed=1)
    assert len(rows) == 600 and (rows["smoker"] == "yes").mean() == pytest.approx(0.5, abs=0.1)
    for name in "patient_id", "mrn":
        assert not set(rows[name]) & {*old[name], *new[name]}


def test_it_starts_from_what_it_had_learned(model):
    continued = manikin.fit(patients(first=301), continue_from=model, options={"steps": 1}, seed=1)
    assert continued.sample(2000, seed=1).select(pl.corr("age", "pressure")).item() > 0.5


def test_a_code_matrix_goes_on_learning():
    def codes(rate):
        cells = np.random.default_rng(0).random((400, 150)) < np.r_[rate, [0.05] * 149]
        return pl.DataFrame(cells * 1, schema=[f"dx_{n}" for n in range(100, 250)])

    first = manikin.fit(codes(0.1), method="medgan", options=BRIEF, seed=1)
    rows = manikin.fit(codes(0.7), continue_from=first, seed=1).sample(seed=1)
    assert hasattr(first.body, "sets") and rows["dx_100"].mean() == pytest.approx(0.4, abs=0.1)


@pytest.mark.parametrize(
    ("new", "arguments", "cause"),
    [
        (patients().drop("age"), {}, "lacks age"),
        (patients(4), {}, "fewer than 5"),
        (patients().with_columns(pl.col("age") * 12), {}, "cells of 'age' lie outside"),
        (patients().with_columns(smoker=pl.lit("former")), {}, "cells of 'smoker'"),
        (patients(), {"options": {"hidden": 8}}, "'hidden' cannot change"),
        (patients(), {"method": "medgan"}, "stays a vae"),
        (patients(), {"epsilon": 1}, "stays a vae"),
        (patients(), {"patient": "mrn"}, "Leave out --patient"),
    ],
)
def test_what_cannot_be_continued_is_refused_with_its_cause(model, new, arguments, cause):
    with pytest.raises(ManikinError, match=cause):
        manikin.fit(new, continue_from=model, seed=1, **arguments)


def test_only_neural_models_continue():
    model = manikin.fit(patients(), method="independent", seed=1)
    with pytest.raises(ManikinError, match="cannot go on learning"):
        manikin.fit(patients(), continue_from=model, seed=1)


def test_the_command_continues_from_a_file_saved_otherwise_and_keeps_the_old_model(model, tmp_path):
    old, new = tmp_path / "old.model", tmp_path / "new.csv"
    model.save(old)
    patients(first=301).rename(str.upper).write_csv(new, separator=";")
    arguments = [str(new), "--continue", str(old), "--set", "steps=2", "--seed", "1", "--force"]
    done = CliRunner().invoke(fit_command, [*arguments, "-o", str(tmp_path / "next.model")])
    assert "Learned from 600 patients" in done.output
    refused = CliRunner().invoke(fit_command, [*arguments, "-o", str(old)])
    assert "would replace an input" in str(refused.exception)


def test_a_run_without_a_seed_resumes_too(tmp_path, monkeypatch):
    monkeypatch.setenv("MANIKIN_CHECKPOINTS", str(tmp_path))
    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    steps = []

    def listen(name, done, total):
        if (name, total) == ("Training", 8):
            steps.append(done)
            if steps == [0, 1, 2]:
                raise InterruptedError

    with listening(listen):
        with pytest.raises(InterruptedError):
            manikin.fit(patients(), method="vae", options=BRIEF)
        manikin.fit(patients(), method="vae", options=BRIEF)
    assert steps == [0, 1, 2, 2, 3, 4, 5, 6, 7] and not list(tmp_path.iterdir())


def test_a_collapsed_run_is_called_so_and_its_curves_are_in_the_report(tmp_path):
    arguments = {"method": "vae", "options": {"steps": 2, "hidden": 8}, "seed": 1}
    with pytest.warns(UserWarning, match="Training collapsed"):
        manikin.fit(patients(), **arguments)
    result = manikin.synthesize(patients(), output=tmp_path, purpose="testing", **arguments)
    assert "Training collapsed" in repr(result)
    findings = json.loads((tmp_path / "report.json").read_text())["findings"]
    (training,) = (finding for finding in findings if finding["name"] == "training")
    assert training["value"] == 1 and training["charts"][0]["steps"] == [1, 2]
    assert "Loss: KL divergence" in (tmp_path / "report.html").read_text()


def test_networks_that_collapse_alike_are_reported_once(model, monkeypatch):
    records = [SimpleNamespace(collapse=why) for why in ("it is flat", "", "it is flat")]
    monkeypatch.setattr(training, "_records", lambda model: records)
    (note,) = training.collapse_notes(model)
    assert "it is flat" in note
