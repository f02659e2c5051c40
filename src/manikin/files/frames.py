"""Polars and pandas frames, in and out. Neither way needs pyarrow."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from manikin.files.canonical import (
    STORED,
    Column,
    from_objects,
    from_series,
    from_typed,
    gather,
    tidy_levels,
)
from manikin.files.casting import Caster, cast_frame
from manikin.files.limits import check_cells, check_size
from manikin.files.nesting import nest
from manikin.files.source import Source, Storage, StoredColumn
from manikin.runtime.errors import ManikinError
from manikin.schema.dataset import TableSchema
from manikin.schema.hints import Hint

_CATEGORY, _ORDERED = "category", "ordered category"


def from_frame(frame: Any) -> Source:
    pandas = sys.modules.get("pandas")
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        source = gather(from_typed(frame.lazy().collect()), Storage(format="polars"))
    elif pandas and isinstance(frame, pandas.DataFrame):
        source = gather(_pandas_columns(frame), Storage(format="pandas"))
    else:
        raise ManikinError(
            f"Cannot read a {type(frame).__name__}. Give a path, or a Polars or pandas DataFrame."
        )
    check_cells(source.frame)
    return source


def to_frame(frame: pl.DataFrame, storage: Storage, schema: TableSchema) -> Any:
    """A pandas frame for pandas input, and otherwise a Polars frame."""
    if storage.format != "pandas":
        return nest(cast_frame(frame, storage, schema, "polars"), storage)
    import pandas

    stored = {name: storage.columns.get(name, StoredColumn()) for name in frame.columns}
    typed = cast_frame(frame, storage, schema, "pandas")
    result = pandas.DataFrame({c.name: _to_pandas(c, frame[c.name], stored[c.name]) for c in typed})
    result.columns = [int(name) if column.numbered else name for name, column in stored.items()]
    index = [name for name, column in stored.items() if column.index]
    return result.set_index(index) if index else result


def _pandas_columns(frame: Any) -> Iterator[Column]:
    """An index with a name is data, and one without is row numbers."""
    check_size(frame.shape[1])
    for level, name in enumerate(frame.index.names):
        if name is not None and name not in frame.columns:
            values = frame.index.get_level_values(level).to_series()
            yield _from_pandas(str(name), values).storing(index=True)
    for name, values in frame.items():
        parts = name if isinstance(name, tuple) else (name,)
        column = _from_pandas(".".join(filter(None, map(str, parts))), values)
        yield column.storing(numbered=type(name) is int)


def _from_pandas(name: str, values: Any) -> Column:
    dtype = values.dtype
    if dtype == _CATEGORY:
        return _from_categories(name, values)
    if zone := getattr(dtype, "tz", None):
        instants = _from_numpy(name, values.dt.tz_convert("UTC").dt.tz_localize(None).to_numpy())
        # Polars knows zones by name, and not as a bare offset.
        named = getattr(zone, "key", None) or getattr(zone, "zone", None) or "UTC"
        column = from_series(instants.dt.replace_time_zone("UTC").dt.convert_time_zone(named))
    elif type(dtype).__module__.startswith("numpy") and dtype.kind in "biufMm":
        column = from_series(_from_numpy(name, values.to_numpy()))
    elif str(dtype) == "Float32":
        column = from_series(pl.Series(name, values.to_numpy("float32", na_value=float("nan"))))
    else:
        column = from_objects(name, values.astype(object).where(values.notna(), None).tolist())
    return column.storing(native=str(dtype))


def _from_numpy(name: str, array: Any) -> pl.Series:
    in_seconds = array.dtype.name.endswith("[s]")  # Polars has nothing coarser than milliseconds
    return pl.Series(name, array.astype(f"{array.dtype.kind}8[ms]") if in_seconds else array)


def _from_categories(name: str, values: Any) -> Column:
    categories = _from_pandas(name, values.cat.categories.to_series())
    codes = pl.Series(values.cat.codes.to_numpy()).cast(pl.Int64).replace(-1, None)
    levels, ordered = tidy_levels(categories.cells), values.cat.ordered
    hint = Hint("grade" if ordered else "category", STORED, levels=levels)
    column = replace(categories, cells=categories.cells.gather(codes), hint=hint)
    return column.storing(native=_ORDERED if ordered else _CATEGORY, levels=levels)


def _to_pandas(typed: pl.Series, text: pl.Series, stored: StoredColumn) -> Any:
    import pandas

    if stored.native in (_CATEGORY, _ORDERED):
        text = text.cast(pl.String)
        levels = pl.concat([pl.Series(stored.levels, dtype=pl.String), text.drop_nulls()])
        levels = levels.unique(maintain_order=True)
        categories = _plain_pandas(_typed_like(levels, typed))
        codes = text.cast(pl.Enum(levels)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
        return pandas.Categorical.from_codes(codes, categories, ordered=stored.native == _ORDERED)
    values = _plain_pandas(typed)
    if stored.native == "object":
        return pandas.Series(typed.to_list(), dtype=object)
    try:
        restored = values.astype(stored.native)
        # A narrow type wraps around in silence, and a plain bool or int has no empty cell.
        return restored if restored.astype(values.dtype).equals(values) else values
    except (TypeError, ValueError, OverflowError):
        return values


def _typed_like(levels: pl.Series, typed: pl.Series) -> pl.Series:
    cast = Caster((typed.dtype, pl.String())).best(levels)
    return cast if cast.n_unique() == len(levels) else levels


def _plain_pandas(typed: pl.Series) -> Any:
    import pandas

    dtype = typed.dtype
    if typed.has_nulls() and (dtype.is_integer() or dtype == pl.Boolean):
        return pandas.Series(pandas.array(typed.to_list()))
    if dtype.is_integer() or dtype.is_float() or dtype in (pl.Boolean, pl.Duration, pl.Datetime):
        values = pandas.Series(typed.to_numpy(writable=True))
        zone = getattr(dtype, "time_zone", None)
        return values.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else values
    return pandas.Series(typed.to_list())
