"""Read SPSS, Stata and SAS files, with their labels. Cells keep their codes."""

import io
import warnings
from dataclasses import replace
from typing import Any

import polars as pl
import pyreadstat

from manikin.files.canonical import Column, from_objects, from_series, gather
from manikin.files.formats import damaged
from manikin.files.limits import check_names, check_size
from manikin.files.source import MIXED, FileFormat, Source, Storage
from manikin.runtime.errors import ManikinError
from manikin.schema.hints import Declared

DESCRIPTIONS = {
    "sav": "an SPSS file",
    "dta": "a Stata file",
    "xpt": "a SAS transport file",
    "sas7bdat": "a SAS file",
}
_XPT_RECORD_BYTES = 80


def read_statistical(data: bytes, found: FileFormat, encoding: str | None) -> Source:
    # It does not say how many rows it has, so only this shows that it was cut short.
    if found == "xpt" and len(data) % _XPT_RECORD_BYTES:
        raise damaged(DESCRIPTIONS[found])
    _, about = _read(data, found, encoding, metadataonly=True)
    check_size(about.number_columns, about.number_rows or 0)
    values, about = _read(data, found, encoding)
    columns = [_column(name, values.pop(name), about) for name in about.column_names]
    return gather(columns, Storage(format=found))


def _read(data: bytes, found: FileFormat, encoding: str | None, **options: bool) -> tuple[Any, Any]:
    reader = getattr(pyreadstat, "read_xport" if found == "xpt" else f"read_{found}")
    options |= {} if found == "xpt" else {"user_missing": True}
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            result = reader(io.BytesIO(data), encoding=encoding, output_format="dict", **options)
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
    ) as error:
        if isinstance(error, UnicodeError) or "encoding" in str(error).lower():
            raise ManikinError(
                "The file's text is in another encoding. Name it, as in --encoding windows-1252."
            ) from None
        raise damaged(DESCRIPTIONS[found]) from None
    if any("duplicated" in str(warning.message) for warning in caught):
        check_names([name.split("_duplicated")[0] for name in result[1].column_names])
    return result


def _column(name: str, values: list[Any], about: Any) -> Column:
    stored_as = about.readstat_variable_types[name]
    tags = about.missing_user_values.get(name, ())
    values = [_tagged(value, tags) for value in values] if tags else values
    column = from_objects(name, values)
    if column.stored.type in ("Float64", MIXED) and stored_as == "float":
        # Single precision arrives widened, as 70.0999984741211.
        short = from_series(column.cells.cast(pl.Float32, strict=False)).cells
        column = replace(column, cells=short.fill_null(column.cells))
    if column.stored.type == "Float64" and not column.cells.str.contains(r"\d\.").any():
        column = column.storing(type="Int64")
    labels = {
        _code(code, stored_as): text
        for code, text in about.variable_value_labels.get(name, {}).items()
    }
    present = column.cells.drop_nulls().unique().sort()
    missing = (
        *(f".{tag}" for tag in tags),
        *_in_ranges(present, about.missing_ranges.get(name, ())),
    )
    label = about.column_names_to_labels.get(name) or ""
    measure = about.variable_measure.get(name, "unknown").replace("unknown", "")
    hint = replace(column.hint, label=label, marks=missing)
    levels = tuple(code for code in labels if code not in missing)
    # Where only some codes have labels, they are the ends of a scale or stand-ins among numbers.
    if len(levels) > 1 and present.is_in([*labels, *missing]).all():
        declared: Declared = "grade" if measure == "ordinal" else "category"
        hint = replace(hint, declared=declared, source="its value labels", levels=levels)
    return replace(column, hint=hint).storing(
        label=label,
        measure=measure,
        native=about.original_variable_types.get(name) or "",
        value_labels=labels,
        missing=missing,
    )


def _tagged(value: Any, tags: list[str]) -> Any:
    """Stata and SAS have missing values of several sorts, which they show as .a or .A."""
    return f".{value}" if value in tags else value


def _code(code: Any, stored_as: str) -> str:
    if isinstance(code, str) and stored_as != "string":
        return f".{code}"
    return from_objects("", [code]).cells[0] or ""


def _in_ranges(present: pl.Series, ranges: list[dict[str, Any]]) -> list[str]:
    """The values in use that SPSS declares to mean "missing"."""
    found: list[str] = []
    for span in ranges:
        low, high = span["lo"], span["hi"]
        if isinstance(low, str):
            found.extend(present.filter(present == low.strip()))
        elif isinstance(low, int | float):
            numbers = present.cast(pl.Float64, strict=False)
            found.extend(present.filter(numbers.is_between(low, high)))
    return found
