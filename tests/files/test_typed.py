"""Parquet and frames: the stored types come back, and nothing is lost to them."""

import datetime as dt
import io
import subprocess
import sys
from decimal import Decimal

import msgspec
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from manikin.files.frames import from_frame, to_frame
from manikin.files.source import Storage
from manikin.runtime.errors import ManikinError
from manikin.schema.dataset import TableSchema
from manikin.schema.kinds import Category

STAMPS = [dt.datetime(2024, 1, 31, 9, 30), dt.datetime(2024, 7, 1, 0, 0, 1), None]
CASES = {
    "small": (pl.Series([-3, 7, None], dtype=pl.Int8), ["-3", "7"]),
    "huge": (pl.Series([2**64 - 1, 0, None], dtype=pl.UInt64), [str(2**64 - 1), "0"]),
    "float": (pl.Series([1e-7, 1e22, None]), ["0.0000001", "1" + "0" * 22]),
    "single": (pl.Series([70.1, 2.0, None], dtype=pl.Float32), ["70.1", "2"]),
    "money": (pl.Series([Decimal("1.50"), Decimal("-20.05"), None]), ["1.50", "-20.05"]),
    "flag": (pl.Series([True, False, None]), ["true", "false"]),
    "code": (pl.Series(["007", "12", None]), ["007", "12"]),
    "digits": (pl.Series(["7", "12", None]), ["7", "12"]),
    "day": (pl.Series(STAMPS).dt.date(), ["2024-01-31", "2024-07-01"]),
    "midnight": (pl.Series(STAMPS).dt.truncate("1d"), ["2024-01-31", "2024-07-01"]),
    "stamp": (
        pl.Series(STAMPS).dt.cast_time_unit("ns"),
        ["2024-01-31 09:30:00", "2024-07-01 00:00:01"],
    ),
    "zoned": (
        pl.Series(STAMPS).dt.replace_time_zone("Europe/London"),
        ["2024-01-31 09:30:00+00:00", "2024-07-01 00:00:01+01:00"],
    ),
    "clock": (
        pl.Series([dt.time(9, 30), dt.time(1, 2, 3, 500000), None]),
        ["09:30:00.000", "01:02:03.500"],
    ),
    "wait": (pl.Series([dt.timedelta(hours=1), dt.timedelta(seconds=1.5), None]), ["3600", "1.5"]),
    "ward": (pl.Series(["a", "NA", None], dtype=pl.Categorical), ["a", "NA"]),
    "stage": (pl.Series(["II", "I", None], dtype=pl.Enum(["I", "II", "III"])), ["II", "I"]),
}
TYPED = pl.DataFrame({name: cells for name, (cells, _) in CASES.items()})


def back(source, text=None):
    schema = TableSchema(columns=dict.fromkeys(source.frame.columns, Category()))
    stored = msgspec.json.decode(msgspec.json.encode(source.storage), type=Storage)
    return to_frame(source.frame if text is None else pl.DataFrame(text), stored, schema)


def parquet(frame):
    output = io.BytesIO()
    frame.write_parquet(output)
    return output.getvalue()


def test_typed_cells_have_one_plain_spelling():
    source = from_frame(TYPED)
    assert source.frame.to_dict(as_series=False) == {n: [*t, None] for n, (_, t) in CASES.items()}
    declared = [source.hints[name].declared for name in ("small", "midnight", "zoned", "clock")]
    assert declared == ["number", "date", "timestamp", "time"]
    assert from_frame(pl.DataFrame({"x": [float("nan"), -0.0]})).frame["x"].to_list() == [None, "0"]


def test_a_polars_frame_comes_back_the_same():
    assert_frame_equal(back(from_frame(TYPED)), TYPED, check_exact=True)


def test_parquet_comes_back_the_same_with_its_structs(read, write):
    frame = TYPED.with_columns(home=pl.struct("ward", place=pl.struct("small")))
    source = read(parquet(frame), "table.parquet")
    assert source.frame.columns[-2:] == ["home.ward", "home.place.small"]
    first = write(source).read_bytes()
    assert_frame_equal(pl.read_parquet(first), frame, check_exact=True)
    assert write(source).read_bytes() == first


@pytest.mark.parametrize(
    ("name", "late", "dtype"),
    [
        ("small", "300", pl.Int64),
        ("small", "1.5", pl.Float64),
        ("small", "<0.5", pl.String),
        ("small", "0012", pl.String),
        ("small", "123456789012345678901", pl.String),
        ("single", "16777217", pl.Float64),
        ("money", "1.005", pl.Float64),
        ("stamp", "2500-01-01 00:00:00", pl.Datetime("us")),
        ("day", "unknown", pl.String),
        ("stage", "IV", pl.Categorical),
    ],
)
def test_a_late_value_widens_the_type(name, late, dtype, read, write):
    source = read(parquet(TYPED.select(name)), "table.parquet")
    written = pl.read_parquet(write(source, rows=[*source.frame.rows(), (late,)]))
    assert written.dtypes == [dtype]
    assert from_frame(written).frame[name][-1] == late


def pandas_frame():
    return pd.DataFrame(
        {
            "age": pd.array([34, 50, 61], dtype="int8"),
            "count": pd.array([1, None, 3], dtype="Int32"),
            "hb": [7.5, float("nan"), 9.0],
            "alive": [True, False, True],
            "smokes": pd.array([True, None, False], dtype="boolean"),
            "note": ["a", None, "NA"],
            "kept": pd.Series(["x", None, "y"], dtype=object),
            "day": [dt.date(2024, 1, 31), None, dt.date(2020, 2, 29)],
            "seen": pd.to_datetime(STAMPS).as_unit("s"),
            "zoned": pd.to_datetime(STAMPS).tz_localize("Europe/Paris"),
            "wait": pd.to_timedelta([1, None, 90], unit="min"),
            "stage": pd.Categorical(["low", None, "high"], ["low", "mid", "high"], ordered=True),
            "arm": pd.Categorical([2, 1, 2]),
        }
    ).set_index(pd.Index([11, 12, 13], name="patient"))


def test_a_pandas_frame_comes_back_the_same():
    source = from_frame(pandas_frame())
    assert source.frame.row(1)[:4] == ("12", "50", None, None)
    assert (source.hints["stage"].declared, source.hints["stage"].levels[1]) == ("grade", "mid")
    pd.testing.assert_frame_equal(back(source), pandas_frame())


def test_pandas_columns_that_are_numbered_stay_so():
    frame = pd.DataFrame([[1.5, 2], [3.5, 4]])
    pd.testing.assert_frame_equal(back(from_frame(frame)), frame)


def test_pandas_needs_no_pyarrow():
    script = f"import sys; sys.modules['pyarrow'] = None; exec(open({__file__!r}).read())\n"
    script += "test_a_pandas_frame_comes_back_the_same(); print('same')"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"same"


def test_pandas_types_widen_too():
    source = from_frame(pandas_frame()[["age", "alive"]].reset_index(drop=True))
    result = back(source, {"age": ["300", "1"], "alive": ["true", None]})
    assert result["age"].tolist() == [300, 1]
    assert result["alive"].isna().tolist() == [False, True]


def test_objects_of_several_types_are_text():
    source = from_frame(pd.DataFrame({"crp": [1.5, "<0.5", float("nan"), 3]}))
    assert source.frame["crp"].to_list() == ["1.5", "<0.5", None, "3"]


@pytest.mark.parametrize("library", ["polars", "pandas"])
def test_only_the_kept_levels_stay_in_storage(library):
    frame = pl.DataFrame({"dx": ["flu", "kuru"]}, {"dx": pl.Enum(["flu", "kuru"])})
    storage = from_frame(frame if library == "polars" else frame.to_pandas()).storage
    assert storage.keeping({"dx": ["flu"]}).columns["dx"].levels == ("flu",)
    assert b"kuru" in msgspec.json.encode(storage)
    assert b"kuru" not in msgspec.json.encode(storage.keeping({}))


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        ([1, 2], "Cannot read a list"),
        (pl.DataFrame(), "empty"),
        (pl.DataFrame({"a": []}), "no rows"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "'a' is used more than once"),
        (pl.DataFrame({"scan": [b"\xff\xfe"]}), "'scan' holds binary data"),
    ],
)
def test_a_bad_frame_is_refused(frame, words):
    with pytest.raises(ManikinError, match=words):
        from_frame(frame)


def test_bad_parquet_is_refused(refusal):
    assert "cut short" in refusal(parquet(TYPED)[:-20], "table.parquet")
    assert "plain text" in refusal("age\n1\n", "table.parquet")
    assert "Rename it to .parquet" in refusal(parquet(TYPED), "table.csv")
