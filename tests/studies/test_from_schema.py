import json

import polars as pl
import pytest
from clinic import clinic

import manikin
from manikin.cli.main import main
from manikin.runtime.errors import ManikinError

SCHEMA = """
patient = "mrn"
[columns]
mrn = { kind = "identifier" }
phone = { kind = "phone" }
age = { kind = "number", bounds = [0, 110] }
sex = { kind = "category", levels = ["F", "M", ""] }
pregnant = { kind = "category" }
height = { kind = "number", bounds = [1.2, 2.05] }
weight = { kind = "number", bounds = [30, 180] }
bmi = { kind = "number", decimals = 1 }
admitted = { kind = "date", format = "%d/%m/%Y", bounds = ["01/01/2020", "31/12/2020"] }
packs = { kind = "number" }
[[rules]]
holds = 'if sex == "M" then pregnant == "no"'
[[rules]]
holds = 'bmi == weight / height ** 2'
[[rules]]
holds = 'if age < 16 then empty(packs)'
"""


@pytest.fixture
def schema(tmp_path):
    (tmp_path / "schema.toml").write_text(SCHEMA)
    return tmp_path / "schema.toml"


def test_a_schema_alone_gives_a_release_within_its_bounds_and_rules(schema, tmp_path):
    out = tmp_path / "out"
    assert main(["synth", str(schema), "-o", str(out), "--rows", "3000", "--seed", "1"]) == 0
    rows = pl.read_csv(out / "release/synthetic.csv")
    assert len(rows) == rows["mrn"].n_unique() == 3000
    assert (rows["age"].min(), rows["age"].max()) == (0, 110)
    assert set(rows["sex"]) == {"F", "M", None} and set(rows.filter(sex="M")["pregnant"]) == {"no"}
    assert rows["height"].is_between(1.2, 2.05).all() and rows["height"].n_unique() > 50
    assert ((rows["bmi"] - rows["weight"] / rows["height"] ** 2).abs() < 0.051).all()
    assert rows["admitted"].str.contains(r"^\d\d/\d\d/2020$").all()
    assert rows.filter(pl.col("age") < 16)["packs"].count() == 0 < rows["packs"].count()
    card = (out / "release/data-card.md").read_text()
    assert "Valid (2 of 6" in card and "schema: pregnant and packs" in card
    assert json.loads((out / "report.json").read_text())["verdict"] == "pass"


def test_the_schema_that_inspect_writes_is_enough(tmp_path):
    real = clinic()
    manikin.inspect(real).save(tmp_path / "schema.toml")
    result = manikin.synthesize(tmp_path / "schema.toml", seed=1)
    assert result.data.columns == real.columns and len(result.data) == 1000
    assert "first inferred from real data" in repr(result)


def test_its_model_is_saved_and_never_over_the_schema(schema, tmp_path):
    model = manikin.fit(schema, seed=1)
    model.save(tmp_path / "model")
    assert manikin.load(tmp_path / "model").sample(5, seed=1).equals(model.sample(5, seed=1))
    with pytest.raises(ManikinError, match="replace an input"):
        model.save(schema)


@pytest.mark.parametrize(
    ("text", "settings", "cause"),
    [
        (SCHEMA, {"method": "boosted"}, "only --method structural"),
        (SCHEMA, {"target": "sex"}, "no patients"),
        ("version = 1", {}, "describes no lone table"),
        (SCHEMA.replace("empty(packs)", "empty(pack)"), {}, "Did you mean 'packs'"),
        (SCHEMA.replace("[0, 110]", "[110, 0]"), {}, "lowest first"),
    ],
)
def test_what_a_schema_cannot_give_is_refused(text, settings, cause, schema):
    schema.write_text(text)
    with pytest.raises(ManikinError, match=cause):
        manikin.fit(schema, seed=1, **settings)
