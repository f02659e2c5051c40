"""From one table as it was read to its kinds, its patients and its rules."""

from dataclasses import replace

from manikin.files.source import Source
from manikin.runtime.errors import unknown
from manikin.schema.dataset import Table
from manikin.schema.inference import infer_schema
from manikin.schema.rules.check import doubts
from manikin.schema.rules.discovery import discover_rules
from manikin.schema.toml import SchemaFile

_OFTEN_BLANK = 0.2


def settle_table(
    source: Source, given: SchemaFile, patient: str | None, strict: bool
) -> tuple[Table, list[str]]:
    """The table, and doubts about the user's rules."""
    for name in given.columns:
        if name not in source.frame.columns:
            raise unknown("column, as the schema has it,", name, source.frame.columns)
    inferred = infer_schema(
        source.frame, source.hints, given=given.columns, patient=patient, strict=strict
    )
    table = Table(source.frame, inferred)
    notes = [doubt for rule in given.rules for doubt in doubts(rule, table)]
    found = discover_rules(table) if given.find_rules else ()
    rules = tuple({rule.holds: rule for rule in (*given.rules, *found)}.values())
    return table.with_rules(rules), notes


def carry_keys_down(source: Source, patient: str | None) -> Source:
    """Merged cells give a patient's key on their first row alone."""
    if patient is None or patient not in source.frame.columns:
        return source
    keys = source.frame[patient]
    if keys.null_count() < _OFTEN_BLANK * len(keys) or keys[0] is None:
        return source
    note = f"{patient} is often blank, so such a row was taken for the patient above it."
    frame = source.frame.with_columns(keys.forward_fill())
    return replace(source, frame=frame, notes=(*source.notes, note))
