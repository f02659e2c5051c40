import numpy as np
import polars as pl
import pytest
from clinic import clinic, synthetic, table_of

import manikin
from manikin.runtime.errors import ManikinError


def test_a_row_listed_many_times_is_still_one_patient():
    real = clinic(600)
    real[0, "unit"], real[0, "drugs"] = "Zzyzx clinic", 98765.25
    rows = synthetic(pl.concat([real, *[real.head(1)] * 7]), 5000)
    assert "Zzyzx clinic" not in rows["unit"] and rows["drugs"].max() < 2000


def test_rows_that_repeat_by_chance_are_different_patients():
    codes = np.repeat(np.arange(80), 6)
    real = pl.DataFrame(
        {"drug": [f"drug {i}" for i in codes], "group": [f"g{i % 9}" for i in codes]}
    )
    assert synthetic(real, 5000)["drug"].n_unique() == 80


def test_a_key_on_each_patients_first_row_alone_covers_their_other_rows():
    keys = [f"P{row // 4:04}" if row % 4 == 0 else None for row in range(400)]
    assert (
        table_of(clinic(400).with_columns(key=pl.Series(keys)), patient="key").patient_count == 100
    )


def test_a_key_that_repeats_is_preferred_to_one_that_does_not():
    real = clinic(400).with_columns(
        mrn=pl.Series(7_000_000 + 13 * np.arange(400)),
        patient_id=pl.Series(np.arange(400) // 4 + 9000),
    )
    assert table_of(real).schema.patient == "patient_id"


def test_the_types_of_a_released_frame_list_no_rare_category():
    real = clinic(60).select("age", "sex").to_pandas()
    real["sex"] = real["sex"].where(real.index > 0, "Zzyzx").astype("category")
    assert set(manikin.synthesize(real, seed=1).withheld["sex"].cat.categories) == {"F", "M"}


def test_python_does_not_write_over_its_input(tmp_path):
    path = tmp_path / "real.csv"
    clinic(60).write_csv(path)
    model = manikin.fit(path)
    for write in model.write, model.save, manikin.inspect(path).save:
        with pytest.raises(ManikinError, match="replace an input"):
            write(path)
