"""Work out each column's kind from its cells and its header."""

from collections.abc import Mapping
from dataclasses import replace as with_fields

import polars as pl
from msgspec.structs import replace

from manikin.runtime.errors import ManikinError, unknown
from manikin.runtime.parallel import parallel_map
from manikin.schema.dataset import TableSchema
from manikin.schema.hints import Hint
from manikin.schema.kinds import AnyKind, Category, Code, Date, Grade, Identifier, Number, Time
from manikin.schema.kinds.base import Replaced
from manikin.schema.recognition.choice import choose_kind, identifying
from manikin.schema.recognition.column import Column
from manikin.schema.recognition.given import complete
from manikin.schema.recognition.patient import find_patient

_ROWS_WORTH_THREADS = 50_000
_ROWS_STUDIED = 50_000


def infer_schema(
    frame: pl.DataFrame,
    hints: Mapping[str, Hint] | None = None,
    *,
    given: Mapping[str, AnyKind] | None = None,
    patient: str | None = None,
    strict: bool = True,
) -> TableSchema:
    """The kinds and the patient column. Those in `given` are the user's, and are only checked.

    Dates whose day and month cannot be told apart are refused, unless `strict` is off: then their
    kind has an empty format for the user to fill in.
    """
    hints, given = hints or {}, given or {}
    for name in [*given, *([] if patient is None else [patient])]:
        if name not in frame.columns:
            raise unknown("column", name, frame.columns)
    columns = {cells.name: Column(cells, hints.get(cells.name, Hint())) for cells in frame}

    def settle(name: str) -> AnyKind:
        return complete(given[name], columns[name]) if name in given else choose_kind(columns[name])

    each = parallel_map if frame.height > _ROWS_WORTH_THREADS else map
    kinds = dict(zip(columns, each(settle, columns), strict=True))
    if patient is None:
        # A column that the user says is to be learned is not a key.
        free = [name for name in columns if name not in given or isinstance(kinds[name], Replaced)]
        patient = find_patient({name: columns[name] for name in free}, kinds)
    if patient is not None:
        kinds[patient] = _as_key(columns[patient], kinds[patient])
        for name, column in columns.items():
            by_patient = with_fields(column, keys=frame[patient])
            kinds[name] = _recount(by_patient, kinds[name], given.get(name))
    if strict:
        _refuse_ambiguous(kinds)
    return TableSchema(columns=kinds, patient=patient)


def _as_key(column: Column, kind: AnyKind) -> AnyKind:
    name = column.cells.name
    if not len(column.filled):
        raise ManikinError(f"The patient column {name!r} is empty. Name another, or none.")
    return kind if isinstance(kind, Replaced) else Identifier(reason="it tells whose row it is")


def _recount(column: Column, kind: AnyKind, given: AnyKind | None) -> AnyKind:
    """Look again, counting patients where rows were counted: ten rows may be one person."""
    if isinstance(kind, Number | Date | Time) and not getattr(given, "marks", ()):
        return replace(kind, marks=column.common(kind.marks))
    if given is not None or column.keys is None:
        return kind
    if isinstance(kind, Grade):
        return replace(kind, order=column.common(kind.order))
    if isinstance(kind, Category | Code) and column.cells.head(_ROWS_STUDIED).n_unique() >= 10:
        pairs = pl.DataFrame({"cell": column.cells, "key": column.keys}).head(_ROWS_STUDIED)
        once_each = pairs.unique(maintain_order=True)["cell"].alias(column.cells.name)
        return identifying(Column(once_each, column.hint), kind) or kind
    return kind


def _refuse_ambiguous(kinds: Mapping[str, AnyKind]) -> None:
    for name, kind in kinds.items():
        if isinstance(kind, Date) and not kind.spelling:
            raise ManikinError(
                f"The dates in column {name!r} are ambiguous: day and month could be either way"
                " round. Write a schema with `manikin inspect INPUT -o schema.toml`, set the"
                ' column\'s format, such as "%d/%m/%Y" or "%m/%d/%Y", and pass it with --schema.'
            )
