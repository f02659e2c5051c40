"""What every method in the registry must do."""

import numpy as np
import polars as pl
import pytest
from brief import SAVABLE, SEEDED, briefly
from clinic import clinic

import manikin
from manikin.encoding.variables import EncodedRows, Variable
from manikin.generators.registry import make_generator
from manikin.runtime.errors import ManikinError

every_method = pytest.mark.parametrize("method", SAVABLE)


class PlainCanvas:
    def __init__(self, context, variables):
        self.wanted, self.representative, self.filled = len(context), False, 1
        self.symbols = np.zeros((variables, len(context)), np.uint8)
        self.symbols[0], self.origins = context, np.arange(len(context))

    def __len__(self):
        return self.wanted

    def allowed(self):
        return None

    def put(self, symbols):
        self.symbols[self.filled] = symbols
        self.filled += 1


@every_method
def test_it_keeps_columns_types_and_margins(method):
    real = clinic()
    rows = manikin.fit(real, method=method, options=briefly(method), seed=1).sample(seed=1)
    assert rows.schema == real.schema and len(rows) == len(real)
    assert (rows["sex"] == "F").mean() == pytest.approx((real["sex"] == "F").mean(), abs=0.05)
    assert rows["age"].mean() == pytest.approx(real["age"].mean(), abs=2.5)
    assert rows.join(real, on=["height", "weight", "admitted"]).height < 15


@every_method
def test_the_same_seed_gives_the_same_bytes_and_a_loaded_model_the_same_rows(method, tmp_path):
    for name in "ab":
        model = manikin.fit(clinic(1200), method=method, options=briefly(method), seed=3)
        model.save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert manikin.load(tmp_path / "a").sample(seed=1).equals(model.sample(seed=1))
    assert not model.sample(seed=2).equals(model.sample(seed=1))


@every_method
@pytest.mark.parametrize("rows", [1, 4, 20])
def test_it_takes_a_tiny_table_without_copying_it(method, rows):
    real = clinic(rows).with_columns(constant=pl.lit("same"), nothing=pl.lit(None, pl.String))
    drawn = manikin.fit(real, method=method, options=briefly(method), seed=1).sample(50, seed=1)
    assert drawn.shape == (50, real.width)
    assert drawn.join(real, on=["weight", "ward"]).is_empty()


@pytest.mark.parametrize("method", SEEDED)
def test_it_draws_only_what_follows_the_context(method):
    random = np.random.default_rng(0)
    context = random.integers(0, 2, 2000)
    symbols = np.array([context, context ^ (random.random(2000) < 0.1)], np.uint8)
    rows = EncodedRows([Variable(np.full(2, np.nan))] * 2, symbols, [None, None], None, context=1)
    canvas = PlainCanvas(np.ones(2000), 2)
    make_generator(method, briefly(method, 30)).fit(rows, 1).fill(canvas, random)
    assert canvas.filled == 2 and canvas.symbols[0].all()
    expected = 0.5 if method in ("independent", "structural") else 0.9
    assert canvas.symbols[1].mean() == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize(
    ("method", "options", "cause"),
    [
        ("bosted", {}, "Did you mean 'boosted'"),
        ("boosted", {"tree": "3"}, "Did you mean 'trees'"),
        ("boosted", {"trees": "many"}, "Expected `int`"),
        ("cart", {"leaf_patients": "1"}, ">= 5"),
    ],
)
def test_a_wrong_method_or_option_names_the_cause(method, options, cause):
    with pytest.raises(ManikinError, match=cause):
        make_generator(method, options)
