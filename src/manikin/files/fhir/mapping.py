"""Which columns fill which fields of a resource: the user's file, and the rows that it gives."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, TypeAlias

import msgspec
import polars as pl

from manikin.files.source import Source
from manikin.runtime.errors import ManikinError, unknown
from manikin.runtime.toml import read_toml
from manikin.schema.hints import Hint
from manikin.schema.kinds import Date, Number
from manikin.schema.linking.keys import without_idle_decimals
from manikin.schema.recognition import dates, numbers
from manikin.schema.recognition.column import Column

_CODED = ("id", "patient", "encounter", "code", "system", "display", "time")
FIELDS = {
    "Patient": ("id", "gender", "birth", "death"),
    "Encounter": ("id", "patient", "class", "time", "end"),
    "Condition": (*_CODED, "end"),
    "Observation": (*_CODED, "value", "text", "unit"),
    "MedicationRequest": (*_CODED, "end", "text"),
}
_MOMENTS = ("birth", "death", "time", "end")
_KEYS = ("id", "patient", "encounter")
_DAY_SECONDS = 86_400


class Fixed(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    fixed: str


# `table` names a table, and each other entry a column of it or a fixed text.
Entry: TypeAlias = dict[str, str | Fixed]


class MappingFile(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    version: Literal[1] = 1
    Patient: list[Entry] = []
    Encounter: list[Entry] = []
    Condition: list[Entry] = []
    Observation: list[Entry] = []
    MedicationRequest: list[Entry] = []


def read_mapping(path: Path) -> MappingFile:
    return read_toml(path, MappingFile, "FHIR mapping")


def mapped_rows(
    mapping: MappingFile, tables: Mapping[str, Source], zone: str
) -> dict[str, pl.DataFrame]:
    """For each resource, a frame of text with a column for every field."""
    if not mapping.Patient:
        raise ManikinError("The mapping has no [[Patient]]. Add one, with its table and id.")
    return {
        resource: pl.concat([_rows(resource, entry, tables, zone) for entry in entries])
        for resource in FIELDS
        if (entries := getattr(mapping, resource))
    }


def _rows(resource: str, entry: Entry, tables: Mapping[str, Source], zone: str) -> pl.DataFrame:
    for field in entry.keys() - {"table", *FIELDS[resource]}:
        raise unknown(f"field of {resource}", field, FIELDS[resource])
    needed = "id" if resource == "Patient" else "patient"
    if needed not in entry and "encounter" not in entry:
        raise ManikinError(f"Each [[{resource}]] of the mapping needs `{needed}`. Add it.")
    name = str(entry.get("table", next(iter(tables)) if len(tables) == 1 else ""))
    if name not in tables:
        raise unknown(f"table, for {resource},", name, tables)
    source = tables[name]
    return pl.DataFrame(
        {field: _cells(field, entry.get(field), source, zone) for field in FIELDS[resource]}
    )


def _cells(field: str, given: str | Fixed | None, source: Source, zone: str) -> pl.Series:
    if not isinstance(given, str):
        text = given.fixed if given else None
        return pl.repeat(text, len(source.frame), dtype=pl.String, eager=True)
    if given not in source.frame.columns:
        raise unknown(f"column, for `{field}`,", given, source.frame.columns)
    column = Column(source.frame[given], source.hints.get(given, Hint()))
    if field in _KEYS:
        return without_idle_decimals(column.cells)
    if field in _MOMENTS and column.answers:
        return _moments(column, zone, whole_days=field == "birth")
    return _numbers(column) if field == "value" and column.answers else column.cells


def _moments(column: Column, zone: str, whole_days: bool) -> pl.Series:
    """In FHIR a time of day must come with its offset from UTC."""
    kind = dates.spell_date(column)
    if not isinstance(kind, Date) or not kind.spelling:
        raise ManikinError(
            f"The column {column.cells.name!r} does not hold clear dates. Write them as 2024-01-31."
        )
    seconds = (kind.parse(column.cells) * _DAY_SECONDS).round().cast(pl.Int64)
    moments = (seconds * 1000).cast(pl.Datetime("ms"))
    if whole_days or (seconds % _DAY_SECONDS == 0).all():
        return moments.dt.to_string("%Y-%m-%d")
    try:
        local = moments.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
    except pl.exceptions.PolarsError:
        raise ManikinError(f"There is no time zone {zone!r}. Write it as Europe/London.") from None
    # A time that the clocks skipped keeps its day.
    return local.dt.to_string("%Y-%m-%dT%H:%M:%S%:z").fill_null(moments.dt.to_string("%Y-%m-%d"))


def _numbers(column: Column) -> pl.Series:
    """Numbers in their plain spelling, among whatever else the column holds."""
    kind = numbers.spell_number(column)
    if not isinstance(kind, Number):
        return column.cells
    return kind.parse(column.cells).cast(pl.String).fill_null(column.cells)
