"""Typed columns become text in one plain spelling: 12.5, 2024-01-31, 2024-01-31 09:30:00."""

import datetime
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import msgspec
import polars as pl

from manikin.files.limits import MAX_NESTING, check_names, check_size, too_deep
from manikin.files.source import MIXED, NESTED, Source, Storage, StoredColumn
from manikin.files.tidying import tidy, tidy_text
from manikin.runtime.errors import ManikinError
from manikin.schema.hints import Declared, Hint

STORED = "its stored type"
NUMBER = Hint("number", STORED, decimal_mark=".")


@dataclass(frozen=True)
class Column:
    cells: pl.Series  # text
    stored: StoredColumn
    hint: Hint

    def storing(self, **changes: Any) -> "Column":
        return replace(self, stored=msgspec.structs.replace(self.stored, **changes))


def gather(columns: Iterable[Column], storage: Storage, notes: Iterable[str] = ()) -> Source:
    by_place = list(columns)
    names = [tidy_text(c.cells.name) or f"column_{place}" for place, c in enumerate(by_place, 1)]
    check_names(names)
    named = dict(zip(names, by_place, strict=True))
    return Source(
        pl.DataFrame([column.cells.alias(name) for name, column in named.items()]),
        msgspec.structs.replace(storage, columns={name: c.stored for name, c in named.items()}),
        {name: column.hint for name, column in named.items() if column.hint != Hint()},
        tuple(notes),
    )


def from_typed(frame: pl.DataFrame) -> Iterator[Column]:
    """Each field of a struct becomes a column, named like address.city."""
    check_size(frame.width)
    for cells in frame:
        yield from _flatten(cells, (cells.name,))


def _flatten(cells: pl.Series, path: tuple[str, ...]) -> Iterator[Column]:
    if len(path) > MAX_NESTING:
        raise too_deep()
    if isinstance(cells.dtype, pl.Struct):
        for field in cells.struct.unnest():
            yield from _flatten(field, (*path, field.name))
    else:
        yield from_series(cells.alias(".".join(path))).storing(path=path if len(path) > 1 else ())


def from_series(cells: pl.Series) -> Column:
    dtype = cells.dtype
    stored = StoredColumn(type=dtype.base_type().__name__)
    if isinstance(dtype, pl.Decimal):
        stored = StoredColumn(type="Decimal", digits=(dtype.precision, dtype.scale))
    if dtype.is_numeric():
        return Column(number_text(cells), stored, NUMBER)
    if dtype.is_temporal():
        return _temporal(cells, stored)
    if dtype.is_nested() or dtype == pl.Object:
        return from_objects(cells.name, cells.to_list())
    try:
        text = tidy(cells.cast(pl.String).to_frame("cells")).to_series().alias(cells.name)
    except pl.exceptions.PolarsError:
        raise _no_text(cells.name) from None
    if isinstance(dtype, pl.Enum):
        levels = tidy_levels(dtype.categories)
        hint = Hint("category", STORED, levels=levels)
        return Column(text, stored, hint).storing(levels=levels)
    if dtype in (pl.Categorical, pl.Boolean):
        return Column(text, stored, Hint("category", STORED))
    return Column(text, StoredColumn(), Hint())


def tidy_levels(levels: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(tidy_text, levels))))


def number_text(numbers: pl.Series) -> pl.Series:
    """Without an exponent or an idle ".0". NaN is an empty cell."""
    if not numbers.dtype.is_float():
        return numbers.cast(pl.String)
    text = numbers.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if len(odd := text.filter(text.str.contains("e|^-0$")).unique()):
        text = text.replace(odd, [_plain_number(cell) for cell in odd])
    return text


def _plain_number(text: str) -> str:
    return f"{Decimal(text) + 0:f}".removesuffix(".0")


def _temporal(cells: pl.Series, stored: StoredColumn) -> Column:
    dtype = cells.dtype
    if isinstance(dtype, pl.Duration):
        seconds = number_text(cells.dt.total_seconds(fractional=True))
        return Column(seconds, stored, NUMBER).storing(unit=dtype.time_unit)
    declared: Declared = "time" if dtype == pl.Time else "date"
    pattern = "%Y-%m-%d" if dtype == pl.Date else "%H:%M:%S" + _fraction(cells)
    if isinstance(dtype, pl.Datetime):
        stored = msgspec.structs.replace(stored, unit=dtype.time_unit, zone=dtype.time_zone)
        # pandas and spreadsheets have no other way to hold a date.
        if (cells.dt.time() == datetime.time()).all():
            pattern = "%Y-%m-%d"
        else:
            declared, pattern = "timestamp", f"%Y-%m-%d {pattern}{'%:z' * bool(dtype.time_zone)}"
    return Column(cells.dt.to_string(pattern), stored, Hint(declared, STORED))


def _fraction(cells: pl.Series) -> str:
    nanoseconds = cells.dt.nanosecond()
    digits = next(d for d in (0, 3, 6, 9) if (nanoseconds % 10 ** (9 - d) == 0).all())
    return f"%.{digits}f" if digits else ""


def from_objects(name: str, values: Sequence[Any]) -> Column:
    """Python values, of one type or of several, such as numbers among marks."""
    types = set(map(type, values)) - {type(None)}
    if len(types) > 1 and float in types:  # pandas fills the gaps in any column with NaN
        values = [None if isinstance(v, float) and math.isnan(v) else v for v in values]
        types = set(map(type, values)) - {type(None)}
    if types == {int, float} and all(abs(value or 0) < 2**53 for value in values):
        types = {float}
    if len(types) < 2 and not types & {list, tuple, dict}:
        try:
            cells = pl.Series(name, values, pl.Float64 if types == {float} else None)
            if cells.dtype != pl.Object and not cells.dtype.is_nested():
                return from_series(cells)
        except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
            pass  # too large a number, or several time zones: each is spelt by itself below
    column = from_series(pl.Series(name, [_spell(name, value) for value in values], pl.String))
    if types & {list, dict}:
        return column.storing(type=NESTED)
    if types & {int, float}:
        return Column(column.cells, StoredColumn(type=MIXED), Hint(decimal_mark="."))
    return column


def _spell(name: str, value: Any) -> str | None:
    value = value.tolist() if hasattr(value, "tolist") else value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, float) and math.isfinite(value):
        return _plain_number(repr(value))
    if isinstance(value, bool | list | tuple | dict):
        _check_depth(value, 1)
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        raise _no_text(name)
    return str(value).encode(errors="replace").decode()


def _check_depth(value: Any, depth: int) -> None:
    if isinstance(value, list | tuple | dict):
        if depth >= MAX_NESTING:
            raise too_deep()
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, depth + 1)


def _no_text(name: str) -> ManikinError:
    return ManikinError(f"The column {name!r} holds binary data. Leave it out.")
