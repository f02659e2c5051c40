"""What was inferred about a table, and why."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from manikin.runtime.atomic import atomic_file, check_output_file
from manikin.schema.dataset import TableSchema
from manikin.schema.toml import schema_text
from manikin.studies.inputs import Input

_WIDEST_NAME = 32


@dataclass(frozen=True, repr=False)
class Inspection:
    schema: TableSchema
    rows: int
    patients: int
    notes: tuple[str, ...]
    inputs: tuple[Path, ...]

    def __repr__(self) -> str:
        columns, rules = self.schema.columns, self.schema.rules
        lines = [f"{self.rows:,} rows, {len(columns):,} columns, {self.patients:,} patients"]
        if self.schema.patient:
            lines[0] += f" (told apart by {self.schema.patient})"
        width = min(max(map(len, columns)), _WIDEST_NAME)
        kind_width = max(len(kind.name) for kind in columns.values())
        lines += ["", "Columns"]
        lines += [f"  {n:{width}}  {k.name:{kind_width}}  {k.reason}" for n, k in columns.items()]
        lines += ["", "Rules, kept in every synthetic row" if rules else "No rules were found."]
        for rule in rules:
            lines += [f"  {rule.holds}", *[f"      {rule.reason}"] * bool(rule.reason)]
        return "\n".join([*lines, *(["", *self.notes] if self.notes else [])])

    def save(self, path: str | PathLike[str]) -> None:
        """Write the schema as TOML, to edit and pass back as `schema`."""
        check_output_file(Path(path), force=True, inputs=self.inputs)
        with atomic_file(Path(path)) as scratch:
            scratch.write_text(schema_text(self.schema), encoding="utf-8")


def describe(opened: Input) -> Inspection:
    table = opened.dataset.table
    return Inspection(table.schema, len(table), table.patient_count, opened.notes, opened.files)
