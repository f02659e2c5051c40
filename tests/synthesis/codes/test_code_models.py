import zipfile
from functools import cache

import coded
import numpy as np
import pandas as pd
import polars as pl
import pytest
from coded import CAUSE, EFFECT, MATERNITY

import manikin
from manikin.runtime.errors import ManikinError

ROWS = coded.patients(1500)


@cache
def model_of(shape):
    return manikin.fit(coded.SHAPES[shape](ROWS), seed=1)


def has(people, code):
    return people["codes"].list.contains(code)


@pytest.mark.parametrize("shape", coded.SHAPES)
def test_the_default_keeps_the_shape_and_what_was_planted(shape, tmp_path):
    real = coded.SHAPES[shape](ROWS)
    model_of(shape).save(tmp_path / "model")
    model = manikin.load(tmp_path / "model")
    made = model.sample(3000, seed=2)
    assert model.generator.name == "code-chain"
    assert made.schema == real.schema
    assert made.equals(model_of(shape).sample(3000, seed=2))
    real, made = coded.codes_of(real), coded.codes_of(made)
    assert made["patient_id"].n_unique() == len(made) == 3000
    assert not made["patient_id"].is_in(real["patient_id"].implode()).any()
    lengths = made["codes"].list.len()
    assert (lengths.min(), lengths.max()) == (1, coded.SLOTS)
    assert (made["codes"].list.n_unique() == lengths).all()
    assert max(abs(has(made, c).mean() - has(real, c).mean()) for c in coded.CODES) < 0.025
    assert not has(made, MATERNITY).filter(made["sex"] == "M").any()
    assert has(made, EFFECT).filter(has(made, CAUSE)).mean() > 0.7
    assert np.corrcoef(made["age"], lengths)[0, 1] > 0.1
    if shape != "wide":
        assert (made["codes"].list.first() == CAUSE).filter(has(made, CAUSE)).mean() > 0.8


@pytest.mark.parametrize("shape", coded.SHAPES)
@pytest.mark.parametrize("method", ["independent", "medgan", "medwgan", "corgan", "vae"])
def test_other_methods_take_each_shape(method, shape, tmp_path, recwarn):
    real = coded.SHAPES[shape](ROWS[:300])
    options = {} if method == "independent" else {"steps": 3, "batch": 16}
    manikin.fit(real, method=method, options=options, seed=1).save(tmp_path / "model")
    made = manikin.load(tmp_path / "model").sample(1000, seed=1)
    assert made.schema == real.schema
    lengths = coded.codes_of(made)["codes"].list.len()
    assert len(lengths) == 1000
    assert lengths.mean() == pytest.approx(4.1, abs=0.8)
    assert shape == "wide" or lengths.min() == 1


def test_a_method_for_tables_takes_a_narrow_matrix_as_a_table_and_refuses_a_very_wide_one():
    made = manikin.fit(coded.numbered(ROWS[:200]), method="cart", seed=1)
    assert made.body.codecs[-1].name in made.schema.columns
    assert len(made.body.codecs) == 11
    broad = coded.wide(ROWS[:200], codes=[*coded.CODES, *map(str, range(500, 700))])
    with pytest.raises(ManikinError, match="cart learns one column at a time"):
        manikin.fit(broad, method="cart")


def with_extra(rows, holders):
    """`holders` has the patients who get each further code, as their first."""
    return [
        (sex, age, [*(code for code, who in holders.items() if row in who), *codes][: coded.SLOTS])
        for row, (sex, age, codes) in enumerate(rows)
    ]


def stored(model, folder):
    model.save(folder / "model")
    with zipfile.ZipFile(folder / "model") as archive:
        return archive.read("manifest.json").decode()


@pytest.mark.parametrize("shape", ["numbered", "long"])
@pytest.mark.parametrize("method", [None, "independent"])
def test_a_rare_code_in_a_list_falls_back_to_its_parent_or_goes(shape, method, tmp_path):
    holders = {"042.1": range(3), "042.2": range(3, 6), "777.7": range(6, 10), "888.8": range(5)}
    frame = coded.SHAPES[shape](with_extra(ROWS[:400], holders))
    model = manikin.fit(frame.cast({pl.String: pl.Categorical}), method=method, seed=1)
    made = set(coded.codes_of(model.sample(4000, seed=1))["codes"].explode())
    assert made - set(coded.CODES) == {"042", "888.8"}
    assert not any(f'"{code}"' in stored(model, tmp_path) for code in ("042.1", "777.7", "777"))
    assert "broader code" in " ".join(model.protections())


def test_one_patient_listed_five_times_makes_no_code_common():
    frame = coded.numbered(with_extra(ROWS[:400], {"777.7": [7]})).drop("patient_id")
    made = manikin.fit(pl.concat([frame, *[frame[7]] * 5]), seed=1).sample(4000, seed=1)
    assert not (made["dx01"] == "777.7").any()


def test_rare_columns_share_one_rate_and_tell_nothing_of_who_had_them():
    rare = [str(code) for code in range(700, 710)]

    def sample(first):
        holders = {rare[first + n]: range(4 * n, 4 * n + 4) for n in range(5)}
        frame = coded.wide(with_extra(ROWS[:400], holders), codes=[*coded.CODES, *rare])
        return manikin.fit(frame, seed=1).sample(8000, seed=1)

    counts = sample(0).select(f"dx_{code}" for code in rare).sum().row(0)
    assert max(counts) - min(counts) <= 1
    assert sum(counts) == pytest.approx(8000 * 20 / 400, rel=0.35)
    assert sample(0).equals(sample(5))


@pytest.mark.parametrize("method", [None, "independent"])
def test_a_count_that_few_reach_is_lowered(method):
    frame = coded.wide(ROWS[:600]).with_columns(pl.col("^dx_.*$") * (pl.col("age") // 30 + 1))
    frame[0, "dx_400.0"] = 97
    made = manikin.fit(frame, method=method, seed=1).sample(3000, seed=1)
    counts = made.select("^dx_.*$").to_numpy()
    assert set(np.unique(counts)) == {0, 1, 2, 3}
    if method is None:
        assert np.corrcoef(made["age"], counts.max(axis=1))[0, 1] > 0.6


def test_a_later_set_follows_an_earlier_one():
    frame = coded.numbered(ROWS)
    treated = pl.when(pl.col("dx01") == CAUSE).then(pl.lit("99.99"))
    other = (pl.int_range(pl.len()) % 12 + 30).cast(pl.String) + ".11"
    later = {f"proc{n}": pl.lit(None, pl.String) for n in range(2, 6)}
    model = manikin.fit(frame.with_columns(proc1=treated.otherwise(other), **later), seed=1)
    made = model.sample(seed=1)
    assert list(model.body.sets) == ["dx", "proc"]
    assert (made["proc1"] == "99.99").filter(made["dx01"] == CAUSE).mean() > 0.7


def test_pandas_gives_pandas_with_its_types_and_index():
    frame = pd.DataFrame(coded.wide(ROWS[:300]).to_dict(as_series=False)).set_index("patient_id")
    frame = frame.astype(
        {"dx_400.0": bool, "dx_400.1": "uint8"} | dict.fromkeys(frame.columns[4:], bool)
    )
    made = manikin.fit(frame, seed=1).sample(seed=1)
    assert made.index.name == "patient_id"
    assert made.dtypes.equals(frame.dtypes)
    assert made.iloc[:, 2:].sum(axis=1).mean() == pytest.approx(4.1, abs=0.5)


@pytest.mark.parametrize(
    ("shape", "where"),
    [
        ("wide", [f"dx_{CAUSE}=1", f"dx_{EFFECT}=0", "sex=M"]),
        ("numbered", [f"dx={CAUSE}", f"dx!={EFFECT}", "sex=M"]),
        ("long", [f"icd_code={CAUSE}", f"icd_code!={EFFECT}", "sex=M"]),
    ],
)
def test_where_chooses_by_codes_and_by_other_columns(shape, where):
    made = coded.codes_of(model_of(shape).sample(40, seed=1, where=where))
    assert made["patient_id"].n_unique() == 40
    assert (has(made, CAUSE) & ~has(made, EFFECT) & (made["sex"] == "M")).all()


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"where": "dx=999.9"}, "5 patients have"),
        ({"where": f"dx02={CAUSE}"}, "as in dx=CODE"),
        ({"balance": "dx"}, "Draw each group with where"),
    ],
)
def test_a_request_that_codes_cannot_meet_is_refused(asked, message):
    with pytest.raises(ManikinError, match=message):
        model_of("numbered").sample(10, **asked)


@pytest.mark.parametrize("shape", coded.SHAPES)
def test_a_table_whose_codes_are_all_rare_gives_none_of_them(shape, tmp_path):
    path, rows = tmp_path / "schema.toml", [("F", 50, [code]) for code in coded.CODES[:4]]
    manikin.inspect(coded.SHAPES[shape](ROWS[:200])).save(path)
    made = manikin.fit(coded.SHAPES[shape](rows), schema=path, seed=1).sample(20, seed=1)
    assert len(made) == 20
    assert not coded.codes_of(made)["codes"].explode().count()
