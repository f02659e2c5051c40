import numpy as np
import polars as pl

from manikin.encoding.learning import learn_encoding
from manikin.schema.dataset import Table, TableSchema
from manikin.schema.kinds import Category, Number


def alphabets(real_people):
    frame = pl.DataFrame(
        {
            "cause": ["rare", *["common"] * 199],
            "grade": [4, *np.arange(199) % 2],
            "age": [150, *np.arange(199) % 90],
        }
    ).cast(pl.String)
    kinds = {"cause": Category(), "grade": Number(decimals=0), "age": Number(decimals=0)}
    encoding = learn_encoding(Table(frame, TableSchema(columns=kinds)), 1, real_people=real_people)
    return {codec.name: codec.alphabet for codec in encoding.codecs}


def test_rows_that_describe_nobody_keep_rare_labels_and_extremes():
    kept = alphabets(real_people=False)
    assert kept["cause"].levels == ("common", "rare")
    assert kept["grade"].lows.tolist() == [0, 1, 4]
    assert (kept["age"].lows.min(), kept["age"].highs.max()) == (0, 150)


def test_real_people_lose_them():
    kept = alphabets(real_people=True)
    assert kept["cause"].levels == ("common",)
    assert kept["grade"].highs.max() == 1
    assert kept["age"].highs.max() < 90
