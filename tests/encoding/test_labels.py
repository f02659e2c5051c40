import numpy as np
import polars as pl
from clinic import synthetic

from manikin.encoding.labels import protect_labels
from manikin.schema.kinds import Category, Code


def protected(kind, counts, patients=None):
    cells = pl.Series([level for level, count in counts.items() for _ in range(count)])
    return protect_labels(kind.read(cells), kind, patients).levels


def test_a_label_needs_five_patients():
    assert protected(Category(), {"a": 5, "b": 4, None: 6}) == ("a", None)
    assert protected(Category(), {"a": 5, "b": 9}, np.array([*range(5), *[5] * 9])) == ("a",)


def test_rare_codes_fall_back_to_a_parent_that_is_common_enough():
    assert protected(Code(system="icd10"), {"E11.1": 3, "E11.2": 3, "E11.9": 8, "Q87.4": 4}) == (
        "E11",
        "E11.9",
    )


def test_hundreds_of_levels_keep_their_shares_and_their_labels():
    codes = np.random.default_rng(0).permutation(np.repeat(np.arange(600), 6 + np.arange(600) % 5))
    real = pl.DataFrame(
        {"drug": [f"drug {i}" for i in codes], "group": [f"g{i % 7}" for i in codes]}
    )
    rows = synthetic(real, 20_000)
    assert rows["drug"].n_unique() > 590
    assert rows.join(real, on=["drug", "group"], how="anti").is_empty()
