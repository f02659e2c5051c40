"""Text becomes typed columns again. A column takes the first type that loses none of its cells."""

from dataclasses import dataclass

import polars as pl

from manikin.files.source import MIXED, Format, Storage, StoredColumn
from manikin.schema.dataset import TableSchema
from manikin.schema.kinds.base import Kind, Measured

LARGEST_EXACT = 10**15  # a float, and so a spreadsheet, keeps fifteen digits
DAY_MICROSECONDS = 86_400_000_000
_ZONE = r"\d:\d\d.*(?:Z|UTC|[-+]\d\d(?::?\d\d)?)$"
_WHOLE = r"^-?(?:0|[1-9][0-9]*)(?:\.0*)?$"
_DECIMAL = r"^-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|inf)$"
_TEXT = pl.String()
_FRAME_LIKE = {"polars", "pandas", "parquet", "database"}


@dataclass(frozen=True)
class Caster:
    """The types that one column may take, best first. The last is always text."""

    types: tuple[pl.DataType, ...]
    kind: Measured | None = None  # reads cells that are spelt the user's way, as 1.234,5
    labels: bool = False  # 1.1 and 1.10 differ

    def narrowed(self, cells: pl.Series) -> "Caster":
        """Without the types that would lose one of these cells."""
        types = tuple(dtype for dtype in self.types if _whole(self.cast(cells, dtype), cells))
        return Caster(types, self.kind, self.labels)

    def best(self, cells: pl.Series) -> pl.Series:
        attempts = (self.cast(cells, dtype) for dtype in self.types)
        return next(typed for typed in attempts if _whole(typed, cells))

    def cast(self, cells: pl.Series, dtype: pl.DataType) -> pl.Series:
        """Null where a cell does not fit."""
        if dtype == pl.String:
            return cells
        if self.kind is None or getattr(dtype, "time_zone", None):
            typed = from_text(cells, dtype)
            if self.labels and dtype.is_float():
                typed = _where(~cells.str.contains(r"\.[0-9]+0$|[eE]"), typed)
            return typed
        typed = _from_numbers(self.kind.parse(cells), dtype, self.kind.step).alias(cells.name)
        if isinstance(dtype, pl.Datetime):
            typed = _where(~cells.str.contains(_ZONE), typed)  # a kind reads the wall clock
        return typed if _whole(typed, cells) else typed.fill_null(from_text(cells, dtype))


def casters(storage: Storage, schema: TableSchema, target: Format) -> dict[str, Caster]:
    # Text that a table with real types held as text stays text. In JSON, dates had no choice.
    keeps_text = storage.format == target or {storage.format, target} <= _FRAME_LIKE
    return {
        name: _caster(storage.columns.get(name), kind, keeps_text)
        for name, kind in schema.columns.items()
    }


def _caster(stored: StoredColumn | None, kind: Kind, keeps_text: bool) -> Caster:
    if stored and stored.type != MIXED and (stored.type != "String" or keeps_text):
        return Caster((*_stored_types(stored), _TEXT))
    if isinstance(kind, Measured):
        return Caster((*_measured_types(kind), _TEXT), kind)
    if kind.name in ("category", "grade"):
        return Caster((pl.Int64(), pl.Float64(), pl.Boolean(), _TEXT), labels=True)
    return Caster((pl.Int64(), _TEXT) if kind.name == "identifier" else (_TEXT,))


def _measured_types(kind: Measured) -> tuple[pl.DataType, ...]:
    if kind.scale == "clock":
        return (pl.Time(),)
    if kind.scale == "instant":
        return (pl.Date(),) if kind.step >= 1 else (pl.Datetime("us"), pl.Datetime("us", "UTC"))
    return (pl.Int64(), pl.Float64()) if kind.step >= 1 else (pl.Float64(),)


def _stored_types(stored: StoredColumn) -> tuple[pl.DataType, ...]:
    """The stored type, then wider ones. It comes from a model file, so only known names count."""
    if stored.type == "Decimal" and stored.digits:
        return pl.Decimal(*stored.digits), pl.Decimal(38, stored.digits[1]), pl.Float64()
    if stored.type == "Datetime":
        return pl.Datetime(stored.unit, stored.zone), pl.Datetime("us", stored.zone)
    if stored.type == "Enum":
        return pl.Enum(stored.levels), pl.Categorical()
    if stored.type == "Duration":
        return pl.Duration(stored.unit), pl.Float64()
    if stored.type in ("Boolean", "Categorical", "Date", "Time"):
        return (getattr(pl, stored.type)(),)
    dtype = getattr(pl, stored.type, None)
    if not (isinstance(dtype, type) and issubclass(dtype, pl.DataType) and dtype.is_numeric()):
        return ()
    wider = (pl.Int64(), pl.Float64()) if dtype.is_integer() else (pl.Float64(), pl.Int64())
    return tuple(dict.fromkeys((dtype(), *wider)))


def from_text(cells: pl.Series, dtype: pl.DataType) -> pl.Series:
    """From the plain spelling, with null for a cell that does not fit."""
    if dtype.is_numeric():
        return _number_from_text(cells, dtype)
    if dtype == pl.Boolean:
        truths = {"true": True, "false": False}
        return cells.str.to_lowercase().replace_strict(truths, default=None, return_dtype=dtype)
    if dtype == pl.Date:
        return cells.str.to_date("%Y-%m-%d", strict=False)
    if dtype == pl.Time:
        return cells.str.to_time("%H:%M:%S%.f", strict=False)
    if isinstance(dtype, pl.Datetime):
        return _instant_from_text(cells, dtype)
    if isinstance(dtype, pl.Duration):
        microseconds = (cells.cast(pl.Float64, strict=False) * 1e6).round()
        return microseconds.cast(pl.Int64, strict=False).cast(pl.Duration("us")).cast(dtype)
    return cells.cast(dtype, strict=False)


def _number_from_text(cells: pl.Series, dtype: pl.DataType) -> pl.Series:
    if dtype.is_integer():
        digits = _where(cells.str.contains(_WHOLE), cells)
        if digits.str.contains(".", literal=True).any():
            digits = digits.str.replace(r"\.0*$", "")
        return digits.cast(dtype, strict=False)
    typed = _where(cells.str.contains(_DECIMAL), cells).cast(dtype, strict=False)
    if isinstance(dtype, pl.Decimal):
        return _where(~cells.str.contains(rf"\.[0-9]{{{dtype.scale}}}0*[1-9]"), typed)
    # Past this, a float gives a neighbour for a whole number, such as an identifier.
    exact = 2**53 if dtype == pl.Float64 else 2**24 if dtype == pl.Float32 else 2**11
    large = (typed.abs() >= exact).fill_null(False)
    if not large.any():
        return typed
    wholes = cells.cast(pl.Int128, strict=False)
    padded = cells.str.ends_with("00") & (dtype == pl.Float64)  # 1e22, written out
    same = wholes.is_null() | padded | (typed.cast(pl.Int128, strict=False) == wholes)
    return _where(~large | (same & (typed.is_finite() | cells.str.ends_with("inf"))), typed)


def _instant_from_text(cells: pl.Series, dtype: pl.Datetime) -> pl.Series:
    zone = dtype.time_zone
    pattern = "%Y-%m-%d %H:%M:%S%.f" + "%#z" * bool(zone)
    spaced = cells.str.replace("T", " ", literal=True)
    typed = spaced.str.to_datetime(pattern, time_unit="us", time_zone=zone, strict=False)
    if not _whole(typed, cells):
        days = cells.str.to_date("%Y-%m-%d", strict=False).cast(pl.Datetime("us"))
        local = days.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        typed = typed.fill_null(local)
    if dtype.time_unit == "ns":  # they span only the years 1678 to 2261
        typed = _where(typed.dt.year().is_between(1678, 2261), typed)
    return typed.dt.cast_time_unit(dtype.time_unit)


def _from_numbers(numbers: pl.Series, dtype: pl.DataType, step: float) -> pl.Series:
    if dtype.is_numeric():
        exact = numbers.abs() < LARGEST_EXACT
        fits = exact & (numbers == numbers.floor()) if dtype.is_integer() else exact
        return _where(fits, numbers).cast(dtype)
    if dtype == pl.Date:
        return numbers.floor().cast(pl.Int32).cast(dtype)
    tick = max(1, round(step * DAY_MICROSECONDS))
    microseconds = (numbers * (DAY_MICROSECONDS / tick)).round().cast(pl.Int64) * tick
    if dtype == pl.Time:
        return (_where(microseconds < DAY_MICROSECONDS, microseconds) * 1000).cast(dtype)
    return microseconds.cast(dtype)


def _where(wanted: pl.Series, cells: pl.Series) -> pl.Series:
    return pl.select(pl.when(wanted).then(cells)).to_series().alias(cells.name)


def _whole(typed: pl.Series, cells: pl.Series) -> bool:
    return typed.null_count() == cells.null_count()


def cast_frame(
    frame: pl.DataFrame, storage: Storage, schema: TableSchema, target: Format
) -> pl.DataFrame:
    by_name = casters(storage, schema, target)
    # A wide matrix comes as Enums, and is text only one column at a time.
    return pl.DataFrame([by_name[cells.name].best(cells.cast(_TEXT)) for cells in frame])


def cast_cells(cells: pl.Series, caster: Caster) -> pl.Series:
    """For formats that type each cell: in the type that most cells fit, with null for the rest."""
    attempts = []
    for dtype in caster.types[:-1]:
        attempts.append(caster.cast(cells, dtype))
        if _whole(attempts[-1], cells):
            break
    return min(attempts, key=pl.Series.null_count, default=cells)


def settled(by_name: dict[str, Caster], first: pl.DataFrame) -> dict[str, Caster]:
    """Labels are all numbers or all text, as the first rows suggest. Marks may stand anywhere."""
    return {
        name: caster.narrowed(first[name]) if caster.labels else caster
        for name, caster in by_name.items()
    }
