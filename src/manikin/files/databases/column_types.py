"""A column's SQL type as plain words, and back. Nothing in a model file is run as SQL."""

from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects import sqlite
from sqlalchemy.types import TypeEngine

from manikin.files.source import StoredColumn

# Subclasses come before their bases.
_KINDS: tuple[type[TypeEngine[Any]], ...] = (
    sa.Boolean,
    sa.SmallInteger,
    sa.BigInteger,
    sa.Integer,
    sa.REAL,
    sa.Float,
    sa.Numeric,
    sa.DateTime,
    sa.Date,
    sa.Time,
    sa.Uuid,
    sa.Text,
    sa.CHAR,
    sa.String,
)
_BY_NAME = {kind.__name__: kind for kind in _KINDS}
_INTEGER_BITS: dict[type, int] = {sa.SmallInteger: 16, sa.Integer: 32, sa.BigInteger: 64}
_UUID = r"(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"


def type_words(declared: TypeEngine[Any]) -> str:
    """Such as "Numeric 10 2". An enum is text, since its labels may be rare values."""
    kind = next((kind for kind in _KINDS if isinstance(declared, kind)), None)
    if kind is None or isinstance(declared, sa.Enum):
        return ""
    names = ("precision", "scale") if kind is sa.Numeric else ("length",)
    sizes = [size for name in names if (size := getattr(declared, name, None)) is not None]
    return " ".join(map(str, [kind.__name__, *sizes]))


def sql_type(stored: StoredColumn, cells: pl.Series) -> TypeEngine[Any]:
    """The type that the input declared if it holds every cell, and otherwise one that does."""
    name, *sizes = stored.native.split() or [""]
    if name in _BY_NAME and all(map(str.isdecimal, sizes)) and len(sizes) <= 2:
        kind, numbers = _BY_NAME[name], [int(size) for size in sizes]
        if kind is sa.DateTime and cells.dtype in (pl.Date, pl.Datetime):
            return _timestamp(cells)
        declared = sa.Uuid(as_uuid=False) if kind is sa.Uuid else _sized(kind, numbers)
        if _holds(declared, cells):
            return declared
    return _natural(cells)


def _sized(kind: type[TypeEngine[Any]], sizes: list[int]) -> TypeEngine[Any]:
    if kind is sa.Float:
        return sa.Double()
    room = 2 if kind is sa.Numeric else kind in (sa.CHAR, sa.String)
    return kind(*sizes[:room])


def _holds(declared: TypeEngine[Any], cells: pl.Series) -> bool:
    cells = cells.drop_nulls()
    if cells.is_empty():
        return True
    if bits := _INTEGER_BITS.get(type(declared)):
        return (
            cells.dtype.is_integer()
            and cells.is_between(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1).all()
        )
    if isinstance(declared, sa.Float):
        return cells.dtype.is_numeric()
    if isinstance(declared, sa.Numeric):
        whole_digits = (declared.precision or 300) - (declared.scale or 0)
        return (
            cells.dtype.is_numeric() and (cells.cast(pl.Float64).abs() < 10.0**whole_digits).all()
        )
    if isinstance(declared, sa.Uuid):
        return cells.dtype == pl.String and cells.str.contains(_UUID).all()
    if isinstance(declared, sa.String):
        return (
            cells.dtype == pl.String and (cells.str.len_chars() <= (declared.length or 2**31)).all()
        )
    return type(_natural(cells)) is type(declared)


def _natural(cells: pl.Series) -> TypeEngine[Any]:
    dtype = cells.dtype
    if dtype.is_integer():
        return sa.BigInteger()
    if isinstance(dtype, pl.Datetime):
        return _timestamp(cells)
    plain: dict[object, TypeEngine[Any]] = {
        pl.Float64: sa.Double(),
        pl.Float32: sa.REAL(),
        pl.Decimal: sa.Numeric(),
        pl.Boolean: sa.Boolean(),
        pl.Date: sa.Date(),
        pl.Time: sa.Time(),
        pl.Duration: sa.Interval(),
    }
    return plain.get(dtype.base_type(), sa.Text())


def _timestamp(cells: pl.Series) -> TypeEngine[Any]:
    whole = cells.dtype == pl.Date or (cells.dt.microsecond() == 0).all()
    spelling = sqlite.DATETIME(truncate_microseconds=whole)  # type: ignore[no-untyped-call]
    zoned = bool(getattr(cells.dtype, "time_zone", None))
    return sa.DateTime(timezone=zoned).with_variant(spelling, "sqlite")
