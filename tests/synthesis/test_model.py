import json
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from clinic import clinic

import manikin
from manikin.runtime.errors import ManikinError
from manikin.synthesis import archive, table_model


@pytest.fixture(scope="module")
def model():
    return manikin.fit(clinic(), seed=1)


def rewritten(model, path, change):
    model.save(path)
    with zipfile.ZipFile(path) as saved:
        members = {name: saved.read(name) for name in saved.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as saved:
        for name, content in (members | change(members)).items():
            saved.writestr(name, content)
    return path


def test_pandas_in_gives_pandas_out():
    rows = manikin.fit(clinic(300).to_pandas(), seed=1).sample(7)
    assert isinstance(rows, pd.DataFrame) and rows.shape == (7, 15)


def test_planted_values_reach_neither_model_nor_output(tmp_path):
    real = clinic(600).with_row_index("mrn", 73_100_000).with_columns(pl.col("mrn") * 7)
    real[0, "unit"], real[1, "drugs"] = "Zzyzx clinic", 8765432.25
    model = manikin.fit(real, seed=1)
    model.save(tmp_path / "model")
    model.write(tmp_path / "rows.csv", 5000, seed=1)
    with zipfile.ZipFile(tmp_path / "model") as saved:
        everything = (
            b"".join(map(saved.read, saved.namelist())) + (tmp_path / "rows.csv").read_bytes()
        )
    numbers = [8765432.25, *real["mrn"]]
    forms = [b"Zzyzx", *(b"%d" % n for n in numbers), *(np.float64(n).tobytes() for n in numbers)]
    assert [form for form in forms if form in everything] == []


def test_chunks_are_streamed_and_their_identifiers_unique(monkeypatch, tmp_path):
    monkeypatch.setattr(table_model, "CHUNK_ROWS", 100)
    model = manikin.fit(clinic(300).select("age").with_row_index("patient_id", 1), seed=1)
    chunks = model.body.chunks(10**9, 1, [{}])
    assert len(next(chunks)) == 100
    chunks.close()
    model.write(tmp_path / "rows.csv", 1050, seed=1)
    rows = pl.read_csv(tmp_path / "rows.csv")
    assert rows["patient_id"].n_unique() == 1050 and rows["patient_id"].min() > 300


def test_a_newer_model_is_refused(model, tmp_path):
    def newer(members):
        return {"manifest.json": json.dumps(json.loads(members["manifest.json"]) | {"version": 99})}

    with pytest.raises(ManikinError, match="newer"):
        manikin.load(rewritten(model, tmp_path / "model", newer))


@pytest.mark.parametrize(
    "change",
    [
        lambda members: {"arrays.bin": members["arrays.bin"][:100]},
        lambda members: {"manifest.json": members["manifest.json"][:-9]},
        lambda members: {"manifest.json": members["manifest.json"].replace(b"<f8", b"|O")},
    ],
)
def test_a_damaged_model_is_refused(model, tmp_path, change):
    with pytest.raises(ManikinError, match="damaged"):
        manikin.load(rewritten(model, tmp_path / "model", change))


def test_a_model_that_unpacks_too_large_is_refused(model, tmp_path, monkeypatch):
    path = rewritten(model, tmp_path / "model", lambda _: {"arrays.bin": bytes(10**7)})
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 10**6)
    with pytest.raises(ManikinError, match="more than the limit"):
        manikin.load(path)


@pytest.mark.parametrize(
    ("where", "test"),
    [
        (["sex=F", "age=40..45"], (pl.col("sex") == "F") & pl.col("age").is_between(40, 45)),
        (["bmi>33"], pl.col("bmi") > 33),
        (["smoker="], pl.col("smoker").is_null()),
        (["floor!=east"], pl.col("floor") != "east"),
        (["discharged=2021-01-01.."], pl.col("discharged") >= pl.date(2021, 1, 1)),
        (
            {"floor": ["east", "west"], "age": (None, 20)},
            (pl.col("floor") != "north") & (pl.col("age") <= 20),
        ),
    ],
)
def test_where_gives_exactly_the_rows_asked_for(model, where, test):
    assert model.sample(300, seed=1, where=where).filter(test).height == 300


def test_where_on_a_late_column_shifts_the_earlier_ones(model):
    assert model.sample(500, seed=1, where="weight>90")["age"].mean() > clinic()["age"].mean() + 8


def test_a_group_of_half_a_percent_keeps_its_own_statistics():
    random = np.random.default_rng(0)
    renal = random.permutation(["dialysis"] * 20 + ["normal"] * 3980)
    level = (np.where(renal == "dialysis", 650, 80) * random.lognormal(0, 0.2, 4000)).round()
    for real in (
        pl.DataFrame({"renal": renal, "level": level}),
        pl.DataFrame({"level": level, "renal": renal}),
    ):
        rows = manikin.fit(real, seed=1).sample(200, seed=1, where={"renal": "dialysis"})
        assert 450 < rows["level"].median() < 800


def test_balance_evens_out_and_shuffles_the_classes(model):
    rows = model.sample(1000, seed=1, balance="pregnant")
    assert rows["pregnant"].value_counts()["count"].to_list() == [500, 500]
    assert rows.head(50)["pregnant"].n_unique() == 2


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"where": "sexx=F"}, "Did you mean 'sex'"),
        ({"where": "sex=X"}, "Choose from F, M"),
        ({"where": "age"}, "COLUMN=VALUE"),
        ({"where": "age=old"}, "scale of 'age'"),
        ({"where": ["age=10", "band=older"]}, "Widen one"),
        ({"balance": "weight"}, "not a column of 2 to"),
    ],
)
def test_an_impossible_request_names_the_cause(model, asked, cause):
    with pytest.raises(ManikinError, match=cause):
        model.sample(10, **asked)
