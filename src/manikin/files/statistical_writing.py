"""Write SPSS, Stata and SAS transport files, with their labels. The rows are held in memory."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl
import pyreadstat

from manikin.files.casting import LARGEST_EXACT, Caster, cast_cells, casters
from manikin.files.source import FileFormat, Storage, StoredColumn
from manikin.files.statistical import DESCRIPTIONS
from manikin.runtime.errors import ManikinError
from manikin.schema.dataset import TableSchema

_LONGEST_NAME = {"sav": 64, "dta": 32, "xpt": 32}
_LONGEST_LABEL = {"sav": 255, "dta": 80, "xpt": 256}
_FORBIDDEN = {"sav": r"[^\w.@#$]|\.$", "dta": r"[^A-Za-z0-9_]", "xpt": r"[^A-Za-z0-9_]"}
_RESERVED = {
    "sav": r"(?i)all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with",
    "dta": r"_all|_b|byte|_coef|_cons|double|float|if|in|int|long|_n|_N|_pi|_pred|_rc|_skip"
    r"|str(L|\d*)|using|with",
    "xpt": r"_N_|_ERROR_|_NUMERIC_|_CHARACTER_|_ALL_",
}
_LARGEST_STATA_LONG = 2_147_483_620
_HEADER_BYTES = 640
# The time of writing stands in the header. A fixed one makes the same rows give the same bytes.
_STAMPS = {
    "sav": (rb"\d\d [A-Z][a-z]{2} \d\d\d\d:\d\d:\d\d", b"01 Jan 0000:00:00"),
    "dta": (rb"[ \d]\d [A-Z][a-z]{2} \d{4} \d\d:\d\d", b"01 Jan 2000 00:00"),
    "xpt": (rb"\d\d[A-Z]{3}\d\d:\d\d:\d\d:\d\d", b"01JAN00:00:00:00"),
}


def write_statistical(
    chunks: Iterable[pl.DataFrame],
    path: Path,
    storage: Storage,
    schema: TableSchema,
    target: FileFormat,
) -> None:
    text, by_name = pl.concat(chunks), casters(storage, schema, target)
    names = _legal_names(text.columns, storage, target)
    stored = {new: storage.columns.get(old, StoredColumn()) for old, new in names.items()}
    frame = pl.DataFrame(
        [_typed(text[old], by_name[old], target).alias(new) for old, new in names.items()]
    )
    labels = [
        (stored[new].label or old * (old != new))[: _LONGEST_LABEL[target]] or None
        for old, new in names.items()
    ]
    options = _options(frame, stored, labels, target)
    if storage.format == target:
        options["variable_format"] = {
            cells.name: stored[cells.name].native
            for cells in frame
            if stored[cells.name].native and cells.dtype != pl.String
        }
    writer = getattr(pyreadstat, "write_xport" if target == "xpt" else f"write_{target}")
    if path.suffix.lower() == ".zsav":
        options["compress"] = True
    try:
        writer(frame, path, column_labels=labels, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError):
        raise ManikinError(
            f"This table cannot be written as {DESCRIPTIONS[target]}. "
            "Write .csv or .parquet instead."
        ) from None
    with path.open("r+b") as file:
        header = re.sub(*_STAMPS[target], file.read(_HEADER_BYTES))
        file.seek(0)
        file.write(header)


def _legal_names(names: list[str], storage: Storage, target: FileFormat) -> dict[str, str]:
    """A name that the format forbids is mended, and goes whole into the column's label."""
    legal: dict[str, str] = {}
    taken: set[str] = set()
    for name in names:
        stem = re.sub(_FORBIDDEN[target], "_", name)
        starts_well = stem[0].isalpha() or stem[0] == ("@" if target == "sav" else "_")
        if not starts_well or re.fullmatch(_RESERVED[target], stem):
            stem = f"v_{stem}"
        # The writer names Stata's value labels after their column, with a number added.
        labelled = target == "dta" and storage.columns.get(name, StoredColumn()).value_labels
        longest = _LONGEST_NAME[target] - (len(str(len(names))) if labelled else 0)
        count, chosen = 1, _cut(stem, longest)
        while chosen.lower() in taken:
            count += 1
            chosen = f"{_cut(stem, longest - 6)}_{count}"
        legal[name] = chosen
        taken.add(chosen.lower())
    return legal


def _cut(name: str, size: int) -> str:
    return name.encode()[:size].decode(errors="ignore").rstrip(".")


def _typed(cells: pl.Series, caster: Caster, target: FileFormat) -> pl.Series:
    """These formats have floats, text, and dates and times without a zone."""
    tagged = cells.str.contains(r"^\.[a-z]$")
    if target == "dta" and tagged.any():
        numbers = cast_cells(cells, caster)
        if numbers.dtype.is_numeric() and numbers.count() + tagged.sum() == cells.count():
            both = zip(numbers.cast(pl.Float64), cells, strict=True)
            values = [cell and cell[1] if number is None else number for number, cell in both]
            return pl.Series(values, dtype=pl.Object)
    typed = caster.best(cells)
    dtype = typed.dtype
    if dtype.is_numeric() or dtype == pl.Boolean:
        numbers = (typed.cast(pl.String) if dtype == pl.Float32 else typed).cast(pl.Float64)
        if dtype.is_integer() and (numbers.abs() >= LARGEST_EXACT).any():
            return cells.fill_null("")
        is_long = not dtype.is_float() and not dtype.is_decimal() and not numbers.has_nulls()
        fits = target == "dta" and is_long and (numbers.abs() <= _LARGEST_STATA_LONG).all()
        return numbers.cast(pl.Int32) if fits else numbers
    if dtype in (pl.Date, pl.Time) or (isinstance(dtype, pl.Datetime) and not dtype.time_zone):
        return typed
    return cells.fill_null("")


def _options(
    frame: pl.DataFrame, stored: dict[str, StoredColumn], labels: list[str | None], target: str
) -> dict[str, Any]:
    if target == "xpt":
        # Regulators ask for version 5, so it is used wherever the table fits it.
        texts = (cells.str.len_bytes().max() for cells in frame if cells.dtype == pl.String)
        fits = (
            all(len(name) <= 8 for name in frame.columns)
            and all(len((label or "").encode()) <= 40 for label in labels)
            and all(isinstance(size, int) and size <= 200 for size in texts)
        )
        return {"file_format_version": 5 if fits else 8}
    value_labels = {
        cells.name: labelled
        for cells in frame
        if (labelled := _value_labels(cells, stored[cells.name], target))
    }
    if target == "dta":
        tags = {
            cells.name: sorted({value for value in cells.to_list() if isinstance(value, str)})
            for cells in frame
            if cells.dtype == pl.Object
        }
        return {"variable_value_labels": value_labels, "missing_user_values": tags}
    return {
        "variable_value_labels": value_labels,
        "variable_measure": {name: s.measure for name, s in stored.items() if s.measure},
        "missing_ranges": {
            cells.name: missing
            for cells in frame
            if (missing := _missing(cells, stored[cells.name].missing))
        },
    }


def _value_labels(cells: pl.Series, stored: StoredColumn, target: str) -> dict[Any, str]:
    if cells.dtype == pl.String:
        return stored.value_labels if target == "sav" else {}
    if cells.dtype.is_temporal():
        return {}
    labels: dict[Any, str] = {}
    for code, text in stored.value_labels.items():
        if re.fullmatch(r"-?\d+(\.\d+)?" if target == "sav" else r"-?\d{1,9}", code):
            labels[float(code) if target == "sav" else int(code)] = text
        elif cells.dtype == pl.Object and code[1:] in cells.to_list():
            labels[code[1:]] = text
    return labels


def _missing(cells: pl.Series, codes: tuple[str, ...]) -> list[Any]:
    """SPSS allows three values, or a range and one value."""
    if cells.dtype == pl.String:
        return [code for code in codes if len(code.encode()) <= 8][:3]
    numbers = pl.Series(codes, dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls().sort()
    if len(numbers) <= 3 or not cells.dtype.is_numeric():
        return numbers.head(3).to_list()
    # The range must take in no ordinary value.
    ordinary = cells.filter(~cells.is_in(numbers.to_list()))
    low_is_lone = ordinary.is_between(numbers[0], numbers[1]).any()
    lone, rest = (numbers[0], numbers[1:]) if low_is_lone else (numbers[-1], numbers[:-1])
    return [{"lo": rest[0], "hi": rest[-1]}, lone]
