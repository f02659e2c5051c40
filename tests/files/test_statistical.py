import datetime as dt

import msgspec
import pandas as pd
import polars as pl
import pyreadstat
import pytest

from manikin.files.reading import read_table

FRAME = pl.DataFrame(
    {
        "dx": [1.0, 2.0, 3.0, 1.0],
        "age": [34.5, 999.0, None, 61.0],
        "code": ["007", "", "B", "NA"],
        "day": [dt.date(2024, 1, 31), None, dt.date(1950, 2, 1), dt.date(2000, 1, 1)],
        "seen": [dt.datetime(2024, 1, 31, 9, 30)] * 4,
        "at": [dt.time(9, 30)] * 4,
    }
)
LABELS = {"dx": {1: "Asthma", 2: "Gout", 3: "Kuru"}, "age": {999: "Refused"}}
WRITERS = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport}


@pytest.fixture
def saved(tmp_path):
    def save(ending, frame=FRAME, **options):
        WRITERS[ending](frame, path := tmp_path / f"table.{ending}", **options)
        return path

    return save


@pytest.mark.parametrize("ending", WRITERS)
def test_cells_types_and_labels_come_back(ending, saved, write):
    source = read_table(saved(ending, column_labels={"dx": "Main diagnosis"}))
    assert source.frame.row(0) == (
        "1",
        "34.5",
        "007",
        "2024-01-31",
        "2024-01-31 09:30:00",
        "09:30:00",
    )
    assert source.frame["code"].to_list() == ["007", None, "B", "NA"]
    assert source.hints["dx"].label == "Main diagnosis"
    path = write(source)
    again = read_table(path)
    assert again.frame.equals(source.frame)
    assert again.hints == source.hints
    reader = getattr(pyreadstat, f"read_{ending}".replace("xpt", "xport"))
    assert reader(path)[1].creation_time == dt.datetime(2000, 1, 1)


@pytest.mark.parametrize("ending", ["sav", "dta"])
def test_value_labels_make_a_category_and_only_kept_ones_are_written(ending, saved, write):
    source = read_table(saved(ending, variable_value_labels=LABELS))
    assert (source.hints["dx"].declared, source.hints["dx"].levels) == ("category", ("1", "2", "3"))
    assert source.hints["age"].declared == "number"
    storage = source.storage.keeping({"dx": ["1", "2"]})
    assert b"Kuru" not in msgspec.json.encode(storage)
    path = write(type(source)(source.frame, storage))
    _, about = getattr(pyreadstat, f"read_{ending}")(path)
    assert about.variable_value_labels == {"dx": {1: "Asthma", 2: "Gout"}}


def test_spss_missing_values_are_marks_and_stay_declared(saved, write):
    frame = pl.DataFrame({"age": [0.0, 34.0, 97.0, 98.0, 9999.0]})
    source = read_table(saved("sav", frame, missing_ranges={"age": [{"lo": 97, "hi": 9999}, 0]}))
    assert set(source.hints["age"].marks) == {"0", "97", "98", "9999"}
    assert pyreadstat.read_sav(write(source))[0]["age"].dropna().tolist() == [34]


def test_stata_keeps_its_sorts_of_missing(saved, write):
    frame = pd.DataFrame({"age": [34.5, "a", None, 50.0]})
    options = {"missing_user_values": {"age": ["a"]}, "variable_value_labels": {"age": {"a": "No"}}}
    source = read_table(saved("dta", frame, **options))
    assert source.frame["age"].to_list() == ["34.5", ".a", None, "50"]
    assert source.hints["age"].marks == (".a",)
    assert read_table(write(source)).storage == source.storage


def test_single_precision_has_no_noise(tmp_path):
    pd.DataFrame({"kg": [70.1]}, dtype="float32").to_stata(tmp_path / "a.dta", write_index=False)
    assert read_table(tmp_path / "a.dta").frame.item() == "70.1"


@pytest.mark.parametrize("ending", WRITERS)
def test_values_that_outgrow_their_column_are_kept(ending, saved, write):
    source = read_table(saved(ending, FRAME.select("dx", "age", "code")))
    rows = [("12345678901234567", "<0.5", "é" * 300), ("3000000000", "1", "x")]
    assert read_table(write(source, rows=rows)).frame.rows() == rows


def test_names_that_the_format_forbids_move_to_the_label(read, write):
    again = read_table(write(read("blood group,blood-group,2nd,if\nA,B,1,2\nA,B,3,4\n"), ".dta"))
    assert again.frame.columns == ["blood_group", "blood_group_2", "v_2nd", "v_if"]
    assert again.hints["blood_group_2"].label == "blood-group"


def test_a_long_name_with_value_labels_fits_stata(saved, write):
    name = "how_satisfied_are_you_with_your_health"
    path = saved("sav", pl.DataFrame({name: [1.0]}), variable_value_labels={name: {1: "Very"}})
    _, about = pyreadstat.read_dta(write(read_table(path), ".dta"))
    assert about.variable_value_labels == {name[:31]: {1: "Very"}}


@pytest.mark.parametrize("ending", WRITERS)
def test_a_file_cut_short_is_refused(ending, saved, refusal):
    content = saved(ending, pl.concat([FRAME] * 50)).read_bytes()
    assert "cut short" in refusal(content[:-1001], f"cut.{ending}")
