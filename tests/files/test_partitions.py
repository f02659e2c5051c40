import polars as pl
import pytest
from clinic import clinic

import manikin
from manikin.studies.inputs import open_input


@pytest.fixture
def folder(tmp_path):
    rows = clinic(600).with_row_index("patient_id", 1)
    for year in (2023, 2024):
        (tmp_path / "in" / f"year={year}").mkdir(parents=True)
        rows.write_parquet(tmp_path / "in" / f"year={year}" / "part-0.parquet")
    (tmp_path / "in" / "_SUCCESS").touch()
    return tmp_path / "in"


def test_a_large_table_is_sampled_by_whole_patients(folder, monkeypatch):
    cells = open_input(folder).dataset.table.frame.shape
    assert cells[0] == 1200
    monkeypatch.setattr("manikin.files.partitions.MOST_CELLS", cells[0] * cells[1] // 4)
    monkeypatch.setattr("manikin.files.partitions._ROWS_STUDIED", 100)
    opened = open_input(folder)
    years = opened.dataset.table.frame.group_by("patient_id").agg(pl.col("year").n_unique())
    assert 90 < len(years) < 210 and set(years["year"]) == {2}
    assert "25.0% of its patients" in opened.notes[0]
    with pytest.raises(manikin.ManikinError, match="sample"):
        manikin.fit(folder, epsilon=1)


def test_shards_have_unique_keys_and_replace_all_earlier_ones(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("manikin.files.parquet.SHARD_ROWS", 100)
    monkeypatch.setattr("manikin.synthesis.table_model.CHUNK_ROWS", 100)
    model, out = manikin.fit(folder / "year=2023", method="independent", seed=1), tmp_path / "out"
    model.write(out, 500, seed=1)
    model.write(out, 250, seed=1)
    assert [path.name for path in sorted(out.iterdir())] == [
        f"part-0000{n}.parquet" for n in range(3)
    ]
    assert pl.read_parquet(out / "*.parquet")["patient_id"].n_unique() == 250


def test_a_read_me_may_stand_beside_the_partitions(folder):
    (folder / "README.txt").write_text("An extract")
    assert len(open_input(folder).dataset.table) == 1200


def test_linked_tables_of_which_two_have_the_same_columns(tmp_path):
    patients = clinic(60).with_row_index("patient_id", 1)
    for name in ("diagnoses", "procedures"):
        codes = pl.DataFrame({"patient_id": [*range(1, 61)] * 2, "code": ["A", "B"] * 60})
        codes.write_parquet(tmp_path / f"{name}.parquet")
    patients.write_parquet(tmp_path / "patients.parquet")
    assert len(open_input(tmp_path).dataset.tables) == 3
