"""What a user stored in format 1 opens whole in every later release.

The files in 1/ come from invented data. Add to them, and never make one again: if a test here
fails, so will a user's file.
"""

import json
import shutil
import zipfile
from datetime import date
from pathlib import Path
from typing import get_args

import coded
import numpy as np
import openpyxl
import polars as pl
import pytest
from clinic import clinic
from hospital import hospital, write_folder
from seeded_noise import seed_the_noise

import manikin
from manikin.deid.pregan import storage
from manikin.deid.pregan.features import BANDS
from manikin.evaluation.policy import load_policy
from manikin.generators.private.base import PrivateGenerator
from manikin.generators.registry import METHODS
from manikin.runtime.errors import ManikinError
from manikin.studies.runs.keeping import kept
from manikin.synthesis.causal.graph_file import read_graph
from manikin.synthesis.codes.makers import AnyMaker
from manikin.synthesis.model import AnyBody

STORED = Path(__file__).parent / "1"
MODELS = sorted(path for path in STORED.glob("*.model") if path.stem != "pregan")
SAVABLE = [name for name in METHODS if name != "smote"]
MEN = pl.col("sex") == "M"


def sampled(name, rows=2000):
    return manikin.load(STORED / f"{name}.model").sample(rows, seed=1)


def heights():
    return clinic(600).select("sex", "pregnant", "height")


@pytest.mark.parametrize("method", SAVABLE)
def test_every_savable_method_has_a_model_that_keeps_what_it_learned(method):
    model = manikin.load(STORED / f"table-{method}.model")
    rows = model.sample(2000, seed=1)
    assert model.generator.name == method and rows.schema == heights().schema
    assert set(rows.filter(MEN)["pregnant"]) == {"no"}
    assert rows["height"].mean() == pytest.approx(169.5, abs=3)
    together = rows.select(pl.corr("height", MEN)).item()
    assert abs(together) < 0.15 if method in ("independent", "structural") else together > 0.25
    if isinstance(model.generator, PrivateGenerator):
        assert model.ledger.epsilon == 8 and model.ledger.entries


def test_every_body_and_every_maker_of_codes_has_a_model():
    bodies = [manikin.load(path).body for path in MODELS]
    makers = [one.maker for body in bodies for one in getattr(body, "sets", {}).values()]
    assert set(map(type, bodies)) == set(get_args(AnyBody))
    assert set(map(type, makers)) == set(get_args(AnyMaker))


def fields(node, place=()):
    if isinstance(node, dict | list):
        for name, part in node.items() if isinstance(node, dict) else enumerate(node):
            yield (*place, name)
            yield from fields(part, (*place, name))


def stored_fields(path):
    return set(fields(json.loads(zipfile.Path(path, "manifest.json").read_bytes())))


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_no_field_of_a_model_is_lost_on_opening(path, tmp_path):
    """The decoder passes over a field that has been renamed, and a default would hide that."""
    manikin.load(path).save(tmp_path / "again")
    assert stored_fields(path) <= stored_fields(tmp_path / "again")


def test_a_model_keeps_its_formulas():
    rows = sampled("clinic", 500)
    assert rows.columns == ["patient_id", *clinic(1).columns]
    assert (rows["total"] - rows["ward"] - rows["drugs"]).abs().max() < 0.005
    assert rows.select(pl.corr("height", MEN)).item() > 0.5


def test_a_model_invents_identifiers_of_each_kind():
    rows = sampled("kinds", 50)
    patterns = {
        "mrn": r"RX\d{6}",
        "ssn": r"\d{3}-\d\d-\d{4}",
        "nhs_number": r"\d{10}",
        "surname": r"[A-Z].+",
        "email": r".+@.+",
        "phone": r"0\d{4} \d{6}",
        "address": r"\d+ .+",
        "postcode": r"[A-Z]+\d+ \d[A-Z]{2}",
        "seen_at": r"\d\d:\d\d",
    }
    for name, pattern in patterns.items():
        assert rows[name].str.contains(f"^{pattern}$").all(ignore_nulls=False), name
    assert set(rows["icd10"]) == {"I10", "E11.9", "J45.0"}


@pytest.mark.parametrize(
    ("method", "shape"), [("code-chain", "long"), ("vae", "wide"), ("independent", "numbered")]
)
def test_a_model_of_codes_keeps_their_shape_and_shares(method, shape):
    rows = sampled(f"codes-{method}")
    assert rows.columns == coded.SHAPES[shape](coded.patients(1)).columns
    codes = coded.codes_of(rows)["codes"]
    cause, effect = (codes.list.contains(code) for code in (coded.CAUSE, coded.EFFECT))
    assert cause.mean() == pytest.approx(0.14, abs=0.06)
    assert (effect.filter(cause).mean() > 0.3) == (method != "independent")


def test_a_linked_model_keeps_its_keys_dates_and_relations():
    tables = sampled("linked-boosted", 300)
    assert {n: t.schema for n, t in tables.items()} == {n: t.schema for n, t in hospital().items()}
    rows = tables["results"]
    for parent, key in (("stays", "stay_id"), ("patients", "patient_id"), ("tests", "test_id")):
        rows = rows.join(tables[parent], on=key)
    assert len(rows) == len(tables["results"]) > 600
    assert (rows["admitted"] < rows["discharged"]).all()
    assert rows.filter(label="Sodium")["value"].median() == pytest.approx(140, abs=2)


def test_a_schema_gives_rules_that_so_few_rows_could_not_show():
    [schema] = manikin.inspect(clinic(6), schema=STORED / "schema-table.toml").schemas.values()
    assert len(schema.rules) == 11 and schema.rules[0].holds == "total == ward + drugs"
    assert schema.columns["weight"].decimals == 1


def test_a_linked_schema_gives_treatments_relations_and_rules():
    found = manikin.inspect(hospital(6), schema=STORED / "schema-linked.toml")
    assert found.places["tests"].treatment == "dictionary"
    assert {one.parent for one in found.places["results"].relations} == {"stays", "tests"}
    assert [rule.holds for rule in found.schemas["stays"].rules] == ["admitted < discharged"]


def test_a_schema_of_codes_gathers_their_columns():
    rows = coded.numbered(coded.patients(6))
    [schema] = manikin.inspect(rows, schema=STORED / "schema-codes.toml").schemas.values()
    assert list(schema.columns["dx"].columns) == rows.columns[3:]


def test_a_public_schema_bounds_a_private_fit(monkeypatch):
    seed_the_noise(monkeypatch)
    giants = heights().with_columns(pl.col("height") + 25)
    model = manikin.fit(
        giants, method="mst", epsilon=8, schema=STORED / "schema-public.toml", seed=1
    )
    rows = model.sample(500, seed=1)
    assert 190 < rows["height"].max() <= 200 and set(rows.filter(MEN)["pregnant"]) == {"no"}


def test_a_policy_changes_its_own_limits_and_inherits_the_rest():
    policy = load_policy(STORED / "policy.toml")
    own = policy.limits["attribute_model"]
    assert (own.limit, own.sensitive, policy.shadow.limit) == (0.07, 0.03, 0.55)
    assert policy.limits["singling_out"] == load_policy("public").limits["singling_out"]


def test_a_graph_says_what_an_intervention_moves():
    graph = read_graph(STORED / "graph.toml")
    assert graph.tiers == (("sex",), ("pregnant", "height"))
    assert (graph.required, graph.forbidden) == ((("sex", "height"),), (("pregnant", "height"),))
    options = {"graph": STORED / "graph.toml"}
    model = manikin.fit(heights(), method="causal", options=options, seed=1)
    assert model.sample(500, seed=1, do={"sex": "M"})["height"].mean() > 173


def test_a_profile_gives_the_same_cohort_from_toml_and_from_a_workbook():
    rows, twin = (
        manikin.build_cohort(STORED / name, rows=400, seed=1).data
        for name in ("profile.toml", "profile.xlsx")
    )
    assert rows.equals(twin) and set(rows.filter(severity="mild")["admitted"]) == {"no"}
    assert dict(rows["diagnosis"].value_counts().rows()) == pytest.approx(
        {"type A": 180, "type B": 180, "other": 40}, abs=1
    )


def test_a_pathway_takes_the_step_that_its_condition_names():
    tables = manikin.build_cohort(STORED / "pathway.toml", rows=100, seed=1).data
    rows = tables["treatments"].join(tables["patients"], on="patient_id")
    assert set(tables["events"]["date"].dt.year()) == {2015}
    assert set(rows.select(pl.col("age") < 70, "state").rows()) == {
        (True, "surgery"),
        (False, "palliation"),
    }


def test_a_note_template_writes_each_rows_values():
    model = manikin.load(STORED / "table-cart.model")
    for sex, _, height, note in model.sample(20, seed=1, notes=STORED / "note.txt").rows():
        assert note.strip().endswith(f": a {'woman' if sex == 'F' else 'man'} of {height} cm.")


def test_ratings_still_fit_their_table_and_drop_or_correct_its_rows():
    merged = manikin.merge_ratings(STORED / "rated.csv", STORED / "ratings.json")
    assert merged.data["age"].to_list() == [34, 61, 58]


def test_a_study_runs_in_the_folder_of_its_earlier_results(tmp_path):
    copy = shutil.copytree(STORED, tmp_path / "copy")
    step = copy / "study-results" / "rows"
    key = json.loads((step / "step.json").read_bytes())["key"]
    assert set(kept(step, key).files) == {"log.txt", "rows.csv"}
    (step / "rows.csv").write_text("edited")
    [outcome] = manikin.run_study(copy / "study.toml").outcomes
    assert outcome.state == "done" and pl.read_csv(step / "rows.csv").shape == (5, 3)


def test_a_fhir_mapping_exports_every_row(tmp_path):
    tables = hospital(40)
    folder = write_folder(tables, tmp_path / "tables")
    counts = manikin.export_fhir(folder, tmp_path / "fhir", mapping=STORED / "fhir.toml")
    names = {"Patient": "patients", "Encounter": "stays", "Observation": "results"}
    assert counts == {resource: (len(tables[name]), 0) for resource, name in names.items()}
    assert "mmol/L" in (tmp_path / "fhir" / "Observation.ndjson").read_text()


def test_a_key_gives_the_same_pseudonyms_shifts_and_surrogates():
    real = pl.DataFrame(
        {
            "mrn": ["7301452", "7301877", "7302219"],
            "admitted": date(2020, 3, 15),
            "note": ["Mr Alan Baker, MRN 7301452, was seen on 15/03/2020.", "Well.", "Well."],
        }
    )
    rows = manikin.deidentify(real, key_file=STORED / "test-key.txt", patient="mrn").data
    assert rows.select("mrn", "admitted").rows() == [
        ("ZJNXREU5TCHS", date(2019, 9, 22)),
        ("ZYSGJZ2NDC4D", date(2019, 5, 31)),
        ("Z2HQ5DASBGUO", date(2019, 5, 22)),
    ]
    assert rows["note"][0] == "Mr Elijah Hollander, MRN ZJNXREU5TCHS, was seen on 22/09/2019."


def test_a_pregan_model_gives_the_same_scores():
    """Its weights are untrained and repeat, which keeps the file small."""
    generator = storage.load_generator(STORED / "pregan.model")
    text = generator.text_logits(np.arange(8).reshape(1, 4, 2))
    image = generator.image_logits(np.ones((1, 8, 8, BANDS), np.float32))
    assert text[0] == pytest.approx([-2.068, -2.215, -2.032, -2.036], abs=0.005)
    assert image[0, 2] == pytest.approx([-2.098, -2.112, -2.253, -2.382], abs=0.005)


READERS = {
    "schema-table.toml": lambda path: manikin.inspect(clinic(6), schema=path),
    "policy.toml": load_policy,
    "graph.toml": read_graph,
    "profile.toml": manikin.open_profile,
    "pathway.toml": manikin.open_profile,
    "ratings.json": lambda path: manikin.merge_ratings(STORED / "rated.csv", path),
    "study.toml": manikin.run_study,
    "fhir.toml": lambda path: manikin.export_fhir(clinic(6), path.parent / "out", mapping=path),
}


@pytest.mark.parametrize("name", READERS)
def test_a_newer_file_is_refused(name, tmp_path):
    text = (STORED / name).read_text("utf-8")
    newer = text.replace("version = 1", "version = 99").replace('"version": 1', '"version": 99')
    (tmp_path / name).write_text(newer, "utf-8")
    with pytest.raises(ManikinError, match="Upgrade Manikin"):
        READERS[name](tmp_path / name)


def test_a_newer_workbook_is_refused(tmp_path):
    book = openpyxl.load_workbook(STORED / "profile.xlsx")
    [row] = [row for sheet in book for row in sheet.rows if row[0].value == "version"]
    row[1].value = 99
    book.save(tmp_path / "profile.xlsx")
    with pytest.raises(ManikinError, match="Upgrade Manikin"):
        manikin.open_profile(tmp_path / "profile.xlsx")


def test_a_newer_pregan_model_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(storage, "VERSION", 99)
        storage.save_generator(storage.load_generator(STORED / "pregan.model"), tmp_path / "model")
    with pytest.raises(ManikinError, match="Upgrade Manikin"):
        storage.load_generator(tmp_path / "model")
