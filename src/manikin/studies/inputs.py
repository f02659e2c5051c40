"""From what the user hands over to a dataset: read it, infer its kinds and find its rules."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec import structs

from manikin.files.frames import from_frame
from manikin.files.reading import read_table
from manikin.files.source import Source, Storage
from manikin.runtime.errors import unknown
from manikin.schema.dataset import LONE_TABLE, Dataset, Table, TableSchema
from manikin.schema.inference import infer_schema
from manikin.schema.rules.check import doubts
from manikin.schema.rules.discovery import discover_rules
from manikin.schema.toml import SchemaFile, read_schema

_OFTEN_BLANK = 0.2


@dataclass(frozen=True)
class Input:
    dataset: Dataset
    storages: Mapping[str, Storage]  # by table
    path: Path | None
    notes: tuple[str, ...]
    files: tuple[Path, ...]  # all that were read, and so must not be written over

    @property
    def storage(self) -> Storage:
        """That of a lone table."""
        return self.storages[LONE_TABLE]


def files_read(data: Any, reading: Mapping[str, Any]) -> tuple[Path, ...]:
    """The files that `open_input(data, **reading)` reads."""
    given = data, reading.get("schema"), reading.get("dictionary")
    return tuple(Path(one) for one in given if isinstance(one, str | PathLike))


def read_source(
    data: Any,
    *,
    sheet: str | None = None,
    dictionary: str | PathLike[str] | None = None,
    encoding: str | None = None,
) -> Source:
    """`data` is a path, or a Polars or pandas frame."""
    if not isinstance(data, str | PathLike):
        return from_frame(data)
    beside = None if dictionary is None else Path(dictionary)
    return read_table(Path(data), sheet=sheet, dictionary=beside, encoding=encoding)


def open_input(
    data: Any,
    *,
    schema: str | PathLike[str] | TableSchema | None = None,
    patient: str | None = None,
    sheet: str | None = None,
    dictionary: str | PathLike[str] | None = None,
    encoding: str | None = None,
    strict: bool = True,
) -> Input:
    """Without `strict`, a column that needs the user's word is listed instead of refused."""
    given = _given_schema(schema)
    source = read_source(data, sheet=sheet, dictionary=dictionary, encoding=encoding)
    for name in given.columns:
        if name not in source.frame.columns:
            raise unknown("column, as the schema has it,", name, source.frame.columns)
    patient = patient or given.patient
    if patient in source.frame.columns:
        source = _carry_keys_down(source, str(patient))
    inferred = infer_schema(
        source.frame, source.hints, given=given.columns, patient=patient, strict=strict
    )
    table = Table(source.frame, inferred)
    notes = [doubt for rule in given.rules for doubt in doubts(rule, table)]
    found = discover_rules(table) if given.find_rules else ()
    rules = tuple({rule.holds: rule for rule in (*given.rules, *found)}.values())
    table = table.with_rules(rules)
    path = Path(data) if isinstance(data, str | PathLike) else None
    return Input(
        Dataset({LONE_TABLE: table}),
        {LONE_TABLE: source.storage},
        path,
        (*source.notes, *notes),
        files_read(data, {"schema": schema, "dictionary": dictionary}),
    )


def _carry_keys_down(source: Source, patient: str) -> Source:
    """Merged cells give a patient's key on their first row alone."""
    keys = source.frame[patient]
    if keys.null_count() < _OFTEN_BLANK * len(keys) or keys[0] is None:
        return source
    note = f"{patient} is often blank, so such a row was taken for the patient above it."
    frame = source.frame.with_columns(keys.forward_fill())
    return replace(source, frame=frame, notes=(*source.notes, note))


def _given_schema(schema: str | PathLike[str] | TableSchema | None) -> SchemaFile:
    if isinstance(schema, TableSchema):
        return SchemaFile(find_rules=False, public=False, **structs.asdict(schema))
    return SchemaFile() if schema is None else read_schema(Path(schema))
