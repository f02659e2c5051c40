import numpy as np
import polars as pl
import pytest

import manikin
from manikin import ManikinError
from manikin.cli.main import main


@pytest.fixture
def template(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "note.txt").write_text(text, encoding=encoding, newline="")
        return tmp_path / "note.txt"

    return write


@pytest.fixture(scope="module")
def real():
    random = np.random.default_rng(1)
    return pl.DataFrame(
        {
            "name": [f"Quilliam{i} Vantongeren" for i in range(300)],
            "age": random.integers(20, 90, 300),
            "smoker": pl.Series(["yes", "no", None]).gather(random.integers(3, size=300)),
        }
    )


@pytest.fixture(scope="module")
def model(real):
    return manikin.fit(real, method="independent", seed=1)


def pathway(notes):
    return manikin.build_cohort("bowel-cancer", rows=40, seed=1, notes=notes).data


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_a_note_says_what_its_row_says(model, template, encoding, end):
    text = (
        "Âge {age}, {{ smoker }}, {smoker | ?}\n{#if smoker = 'no'}\nfine\n{#else}\nask\n{#end}\n"
    )
    rows = model.sample(200, seed=1, notes=template(text.replace("\n", end), encoding))
    assert rows.drop("note").equals(model.sample(200, seed=1)) and rows["smoker"].has_nulls()
    for age, smoker, note in rows["age", "smoker", "note"].rows():
        advice = "fine" if smoker == "no" else "ask"
        assert note == f"Âge {age}, {smoker or 'not recorded'}, {smoker or '?'}\n{advice}"


def test_wording_varies_and_is_the_same_in_a_file(model, template, tmp_path):
    notes = template("{#either}a{#or}b{#or}c{#end}")
    model.save(tmp_path / "model")
    flags = ["--notes", str(notes), "--seed", "1", "-o", str(tmp_path / "out.csv")]
    assert main(["sample", str(tmp_path / "model"), *flags]) == 0
    written = pl.read_csv(tmp_path / "out.csv")["note"]
    assert set(written) == set("abc") and written.equals(model.sample(seed=1, notes=notes)["note"])


def test_synth_writes_notes_from_synthetic_fields_alone(real, template, tmp_path):
    real.write_csv(tmp_path / "real.csv")
    result = manikin.synthesize(
        tmp_path / "real.csv",
        tmp_path / "out",
        method="independent",
        seed=1,
        notes=template("{name} is {age}."),
    )
    rows = pl.read_csv(result.file)
    assert rows["note"].equals(rows["name"] + " is " + rows["age"].cast(str) + ".")
    assert not rows["note"].str.contains_any(real["name"].to_list()).any()


def test_a_visits_note_reaches_its_patient(template):
    tables = pathway(template("{state} in {patients.stage}"))
    assert "note" not in tables["patients"]
    for name in ("events", "treatments"):
        rows = tables[name].join(tables["patients"], "patient_id")
        assert rows["note"].equals(rows["state"] + " in " + rows["stage"])


def test_a_patients_note_lists_their_visits(template):
    tables = pathway(template("{age}:{#each treatments} {state}{#end}"))
    for key, age, note in tables["patients"]["patient_id", "age", "note"].rows():
        own = tables["treatments"].filter(patient_id=key)["state"]
        assert note == " ".join([f"{age}:", *own])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("one\n{agee}", "line 2: .*Did you mean 'age'"),
        ("{age.__class__}", "no column"),
        ("{{ ''.__class__.__mro__ }}", "no column"),
        ("{% include 'note.txt' %}", "no column"),
        ("{#include note.txt}", "Cannot read these braces"),
        ("{#if open('note.txt')}x{#end}", "Cannot read the rule"),
        ("{#if age > 3}x", "never ends"),
        ("x{#end}", "Cannot read these braces"),
        ("{age", "Cannot read these braces"),
        ("{#either}" * 11, "nest more than 10"),
        ("x" * 20_001, "20,000 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_a_template_can_do_nothing_else(model, template, tmp_path, text, said):
    with pytest.raises(ManikinError, match=said):
        model.write(tmp_path / "out.csv", notes=template(text))
    assert not (tmp_path / "out.csv").exists()


def test_synth_refuses_a_wrong_column_before_it_fits(real, template, monkeypatch):
    monkeypatch.setattr("manikin.studies.synth.fit_model", lambda *_: pytest.fail("it fitted"))
    with pytest.raises(ManikinError, match=r"line 1.*'age'"):
        manikin.synthesize(real, seed=1, notes=template("{agee}"))
    with pytest.raises(pytest.fail.Exception):
        linked = pathway(None)
        manikin.synthesize(linked, seed=1, notes=template("{age}{#each treatments}{state}{#end}"))
