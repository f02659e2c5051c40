"""What was inferred about a table, and why."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from manikin.runtime.atomic import atomic_file, check_output_file
from manikin.runtime.wording import counted
from manikin.schema.codes.unpacking import written_kinds, written_rows
from manikin.schema.dataset import LONE_TABLE, TableSchema
from manikin.schema.structure import ADDED_PATIENT, Place
from manikin.schema.toml import linked_schema_text, schema_text
from manikin.studies.inputs import Input

_WIDEST_NAME = 32


@dataclass(frozen=True, repr=False)
class Inspection:
    schemas: Mapping[str, TableSchema]  # by table
    places: Mapping[str, Place]  # empty for a lone table
    sizes: Mapping[str, tuple[int, int]]  # rows and patients
    notes: tuple[str, ...]
    inputs: tuple[Path, ...]

    @property
    def schema(self) -> TableSchema:
        """That of a lone table."""
        return self.schemas[LONE_TABLE]

    def __repr__(self) -> str:
        lines = self._linked() if self.places else self._table(LONE_TABLE)
        return "\n".join([*lines, *(["", *self.notes] if self.notes else [])])

    def _linked(self) -> list[str]:
        width = max(map(len, self.places))
        lines = ["Tables"]
        for name, place in self.places.items():
            key = f"; its key is {', '.join(place.key)}" if place.key else ""
            lines.append(f"  {name:{width}}  {place.treatment:10}  {place.reason}{key}")
            lines += [
                f"      {', '.join(r.columns)} -> {r.parent}.{', '.join(r.keys)} ({r.reason})"
                for r in place.relations
            ]
        for name in self.schemas:
            size, *rest = self._table(name)
            lines += ["", f"== {name}: {size}", *rest]
        return lines

    def _table(self, name: str) -> list[str]:
        schema, (rows, patients) = self.schemas[name], self.sizes[name]
        columns = {c: kind for c, kind in schema.columns.items() if c != ADDED_PATIENT}
        written = len(written_kinds(schema).keys() - {ADDED_PATIENT})
        lines = [f"{counted(rows, 'row')}, {counted(written, 'column')}"]
        if schema.patient or not self.places:
            lines[0] += f", {counted(patients, 'patient')}"
        if schema.patient in columns:
            lines[0] += f" (told apart by {schema.patient})"
        width = min(max(map(len, columns)), _WIDEST_NAME)
        kind_width = max(len(kind.name) for kind in columns.values())
        lines += ["", "Columns"]
        lines += [f"  {n:{width}}  {k.name:{kind_width}}  {k.reason}" for n, k in columns.items()]
        lines += [
            "",
            "Rules, kept in every synthetic row" if schema.rules else "No rules were found.",
        ]
        for rule in schema.rules:
            lines += [f"  {rule.holds}", *[f"      {rule.reason}"] * bool(rule.reason)]
        return lines

    def save(self, path: str | PathLike[str]) -> None:
        """Write the schema as TOML, to edit and pass back as `schema`."""
        check_output_file(Path(path), force=True, inputs=self.inputs)
        text = (
            linked_schema_text(self.schemas, self.places)
            if self.places
            else schema_text(self.schema)
        )
        with atomic_file(Path(path)) as scratch:
            scratch.write_text(text, encoding="utf-8")


def describe(opened: Input) -> Inspection:
    tables = opened.dataset.tables
    return Inspection(
        {name: table.schema for name, table in tables.items()},
        opened.dataset.places,
        {name: (written_rows(table), table.patient_count) for name, table in tables.items()},
        opened.notes,
        opened.files,
    )
