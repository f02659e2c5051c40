import coded
import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import manikin
from manikin.files import parts
from manikin.runtime.errors import ManikinError
from manikin.schema.codes.unpacking import code_sets, unpacked
from manikin.schema.kinds import CodeSet
from manikin.studies.inputs import open_input

ROWS = coded.patients(200)


def sets_in(data, **reading):
    return code_sets(open_input(data, **reading).dataset.table.schema)


def round_trip(data, **reading):
    opened = open_input(data, **reading)
    return unpacked(opened.dataset.table)[list(opened.storage.layout.order)].cast(pl.String)


def flags(names, share=0.1, rows=200):
    names = list(names)
    cells = np.random.default_rng(0).random((rows, len(names))) < share
    return pl.DataFrame(cells.astype(int), names, orient="row")


@pytest.mark.parametrize("shape", coded.SHAPES)
def test_each_shape_is_found_and_comes_back_cell_for_cell(shape):
    frame = coded.SHAPES[shape](ROWS)
    table = open_input(frame).dataset.table
    assert [kind.shape for kind in code_sets(table.schema).values()] == [shape]
    assert table.frame.columns[:3] == ["patient_id", "sex", "age"]
    assert table.frame.shape == (200, 4)
    assert_frame_equal(round_trip(frame), frame.cast(pl.String))


@pytest.mark.parametrize(
    ("absent", "present"), [("0.0", "1.0"), ("False", "True"), ("N", "Y"), (None, "1"), (None, "X")]
)
def test_a_wide_matrix_keeps_its_spelling(absent, present):
    spelt = pl.col("^dx_.*$").replace_strict({0: absent, 1: present}, return_dtype=pl.String)
    frame = coded.wide(ROWS).with_columns(spelt)
    assert len(sets_in(frame)["codes"].columns) == 60
    assert_frame_equal(round_trip(frame), frame.cast(pl.String))


def test_counts_come_back_from_a_wide_matrix_and_from_a_list():
    wide = coded.wide(ROWS).with_columns(pl.col("^dx_.*$") * (pl.col("age") % 4 + 1))
    long = coded.long(ROWS).with_columns(n=pl.col("seq_num") % 3 + 1)
    assert sets_in(long)["icd_code"].count == "n"
    for frame in wide, long:
        assert_frame_equal(round_trip(frame), frame.cast(pl.String))


def test_a_list_in_any_order_with_repeats_is_the_same_list():
    frame = coded.long(ROWS).drop("seq_num")
    frame = pl.concat([frame, frame.head(30)]).sample(fraction=1, shuffle=True, seed=0)
    assert_frame_equal(round_trip(frame), frame.cast(pl.String), check_row_order=False)


def test_sequence_numbers_may_be_floats_with_a_gap_and_start_at_zero():
    frame = coded.long(ROWS).with_columns((pl.col("seq_num") - 1.0).cast(pl.String))
    frame[0, "seq_num"] = None
    kind = sets_in(frame)["icd_code"]
    assert (kind.sequence, kind.first) == ("seq_num", 0)


def test_a_mark_for_no_code_is_no_code():
    frame = coded.numbered(ROWS).fill_null("?")
    assert sets_in(frame)["dx"].absent == "?"
    assert_frame_equal(round_trip(frame), frame.cast(pl.String))


def test_columns_named_by_description_are_codes_but_not_the_age_or_sex():
    names = [f"{first}{second}itis" for first in "abcdefgh" for second in "klmnopqr"]
    frame = flags([*names, "male"]).with_columns(stay=pl.int_range(200) % 9 + 1)
    assert sets_in(frame)["codes"].columns == tuple(names)


def test_a_family_of_measurements_beside_the_codes_is_not_among_them():
    labs = {f"lab_{number}": pl.col("age") + number for number in range(12)}
    assert len(sets_in(coded.wide(ROWS).with_columns(**labs))["codes"].columns) == 60


def one_hot(stem, size):
    picks = np.random.default_rng(size).integers(size, size=200)
    return {f"{stem}_{number}": (picks == number) * 1 for number in range(size)}


ORDINARY = {
    "three diagnoses": coded.numbered(ROWS)[:, :6],
    "a few flags": flags(f"history_{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"),
    "a dense questionnaire": flags((f"q{number}" for number in range(60)), share=0.45),
    "a survey that most people skip": pl.DataFrame(
        {f"item{n}": [*[None] * 150, *[n % 2, n % 2 + 1] * 25] for n in range(120)}
    ),
    "categories spelt out": pl.DataFrame(one_hot("ward", 40) | one_hot("job", 30)),
    "repeated measurements": pl.DataFrame({f"sbp{n}": np.arange(200) % 70 + 100 for n in range(9)}),
    "postcodes": pl.DataFrame(
        {f"postcode{n}": [f"LS{row % 20 + 1} {n}AB" for row in range(200)] for n in range(1, 6)}
    ),
    "visits with diagnoses": coded.numbered(ROWS).with_columns(
        patient_id="P" + (pl.int_range(200) // 4).cast(pl.String), sex=pl.lit("F")
    ),
    "codes with dates": coded.long(ROWS).with_columns(day=pl.int_range(pl.len()) % 300),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_table_is_left_as_it_is(name):
    table = open_input(ORDINARY[name]).dataset.table
    assert not code_sets(table.schema)
    assert table.frame.shape == ORDINARY[name].shape


@pytest.mark.parametrize(
    ("system", "prefix", "code", "cut"),
    [
        ("icd9", 3, "25001", "250"),
        ("icd9", 3, "250.01", "250"),
        ("icd9", 4, "250.01", "250.0"),
        ("icd9", 3, "38.9", "38"),
        ("icd9", 3, "E8120", "E812"),
        ("icd9", 3, "V5861", "V58"),
        ("icd10", 3, "E11.9", "E11"),
        ("icd10", 3, "E119", "E11"),
        ("icd9 procedure", 3, "36.07", "36.0"),
        ("atc", 4, "C10AA05", "C10A"),
    ],
)
def test_a_prefix_cuts_as_the_classification_does(system, prefix, code, cut):
    kind = CodeSet(shape="wide", system=system, prefix=prefix, columns=("a",))
    assert kind.cut(code) == cut


@pytest.mark.parametrize("shape", coded.SHAPES)
def test_a_prefix_merges_each_patients_codes(shape):
    cut = round_trip(coded.SHAPES[shape](ROWS), code_prefix=3)
    if shape == "wide":
        assert cut.columns[3:] == [f"dx_{number}" for number in range(400, 420)]
        cut = cut.with_columns(pl.col("^dx_.*$").cast(int))
    found = [sorted(codes) for codes in coded.codes_of(cut)["codes"]]
    assert found == [sorted({code[:3] for code in row[2]}) for row in ROWS]


def test_a_prefix_with_nothing_to_cut_is_refused():
    with pytest.raises(ManikinError, match="nothing to cut"):
        open_input(ORDINARY["three diagnoses"], code_prefix=3)


def test_the_schema_file_shows_a_set_which_can_be_changed_or_removed(tmp_path):
    frame, path = coded.numbered(ROWS), tmp_path / "schema.toml"
    inspection = manikin.inspect(frame)
    assert "8 columns, dx01 to dx08" in repr(inspection)
    inspection.save(path)
    text = path.read_text()
    assert not any(code in text for code in coded.CODES)
    path.write_text(text.replace('shape = "numbered"', 'shape = "numbered"\nprefix = 3'))
    assert round_trip(frame, schema=path)["dx01"].str.len_chars().max() == 3
    path.write_text(text[: text.index("[columns.dx]")])
    assert not sets_in(frame, schema=path)
    path.write_text(text.replace('"dx08"', '"dx09"'))
    with pytest.raises(ManikinError, match="dx09"):
        open_input(frame, schema=path)


def test_a_schema_can_declare_a_set_that_is_too_small_to_be_found(tmp_path):
    path, frame = tmp_path / "schema.toml", ORDINARY["three diagnoses"]
    path.write_text(
        '[columns.dx]\nkind = "codes"\nshape = "numbered"\ncolumns = ["dx01", "dx02", "dx03"]'
    )
    assert list(sets_in(frame, schema=path)) == ["dx"]


def test_a_cell_that_is_no_count_is_refused_without_its_value(tmp_path):
    frame, path = coded.wide(ROWS).cast(pl.String), tmp_path / "schema.toml"
    manikin.inspect(frame).save(path)
    frame[4, "dx_400.1"] = "Smith"
    with pytest.raises(ManikinError, match=r"Row 5 of 'dx_400\.1'") as caught:
        open_input(frame, schema=path)
    assert "Smith" not in str(caught.value)


def test_a_column_with_a_role_stands_on_its_own():
    table = open_input(coded.wide(ROWS), named=["dx_400.1"]).dataset.table
    assert "dx_400.1" in table.frame
    assert len(table.schema.columns["codes"].columns) == 59


BROAD = coded.wide(ROWS, codes=[*coded.CODES, *map(str, range(500, 560))]).with_columns(
    remark=pl.Series(["seen; then\nsent home", *["admitted"] * 9] * 20)
)


def saved(kind, folder):
    if kind == "pandas":
        return pd.DataFrame(BROAD.to_dict(as_series=False)).set_index("patient_id")
    if kind == "polars":
        return BROAD
    path = folder / f"matrix.{kind}"
    if kind == "parquet":
        BROAD.write_parquet(path)
    else:
        text = BROAD.write_csv(separator=";", line_terminator="\r\n")
        path.write_text(f"Discharges\r\n\r\n{text}", newline="")
    return path


@pytest.mark.parametrize("kind", ["csv", "parquet", "polars", "pandas"])
def test_reading_in_parts_gives_what_reading_whole_does(kind, tmp_path, monkeypatch):
    data = saved(kind, tmp_path)
    whole = open_input(data)
    monkeypatch.setattr(parts, "PART_CELLS", 6000)
    monkeypatch.setattr(
        "manikin.studies.inputs.read_source", lambda *_, **__: pytest.fail("Read whole.")
    )
    found = open_input(data)
    assert_frame_equal(found.dataset.table.frame, whole.dataset.table.frame)
    assert found.dataset.table.schema == whole.dataset.table.schema
    assert found.storage == whole.storage


def test_a_fault_in_a_late_part_is_told_with_its_line_in_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_CELLS", 6000)
    lines, path = BROAD.drop("remark").write_csv().splitlines(), tmp_path / "matrix.csv"
    lines[180] += ",1"
    path.write_text("\n".join(lines))
    with pytest.raises(ManikinError, match="Line 181"):
        open_input(path)
