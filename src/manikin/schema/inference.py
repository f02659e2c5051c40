"""Work out each column's kind from its cells and its header."""

from collections.abc import Mapping

import polars as pl
from msgspec.structs import replace

from manikin.runtime.errors import ManikinError
from manikin.schema.dataset import TableSchema
from manikin.schema.hints import Hint
from manikin.schema.kinds import AnyKind, Category, Date
from manikin.schema.recognition import dates, labels, numbers
from manikin.schema.recognition.column import Column


def infer_schema(
    frame: pl.DataFrame,
    hints: Mapping[str, Hint] | None = None,
    *,
    given: Mapping[str, AnyKind] | None = None,
    patient: str | None = None,
    strict: bool = True,
) -> TableSchema:
    """The kinds and the patient column. Those in `given` are the user's, and are only checked."""
    columns = {
        cells.name: (given or {}).get(cells.name)
        or _infer(Column(cells, (hints or {}).get(cells.name, Hint())))
        for cells in frame
    }
    for name, kind in columns.items():
        if strict and isinstance(kind, Date) and not kind.spelling:
            raise ManikinError(f"In column {name!r} {kind.reason}.")
    return TableSchema(columns=columns, patient=patient)


def _infer(column: Column) -> AnyKind:
    if len(column.counts) <= 2 or not column.answers:
        return Category()
    kind = (
        dates.spell_date(column)
        or dates.spell_time(column)
        or labels.code_system(column)
        or labels.plain_code(column)
    )
    if kind:
        return kind
    if numbers.looks_numeric(column) and (number := numbers.spell_number(column)):
        return replace(number, reason="numbers")
    return labels.grade(column) or Category()
