"""Check the kinds that a user gave against the cells, and fill in what they left out."""

import polars as pl
from msgspec.structs import replace

from manikin.runtime.errors import ManikinError
from manikin.schema.hints import Hint
from manikin.schema.kinds import AnyKind, Date, Grade, Number, Time
from manikin.schema.kinds.base import Measured
from manikin.schema.recognition import dates, numbers
from manikin.schema.recognition.column import Column
from manikin.schema.scales import ranks


def complete(kind: AnyKind, column: Column) -> AnyKind:
    if isinstance(kind, Grade):
        _check_order(kind, column)
    if not isinstance(kind, Number | Date | Time):
        return kind
    try:
        spelt = _with_spelling(kind, column)
        waits = isinstance(spelt, Date) and not spelt.spelling
        fits = spelt is not None and (waits or _reads_most(spelt, column))
    except pl.exceptions.PolarsError:
        raise ManikinError(
            f"The format or zone of column {column.cells.name!r} is not valid. A format looks like"
            ' "%d/%m/%Y %H:%M", and a zone like "Europe/London".'
        ) from None
    if spelt is None or not fits:
        raise ManikinError(
            f"Most cells of column {column.cells.name!r} cannot be read as the {kind.name} that the"
            ' schema describes. Correct its fields, or leave only kind = "category".'
        )
    return spelt


def _with_spelling(kind: Number | Date | Time, column: Column) -> Number | Date | Time | None:
    if not column.answers:
        return kind if isinstance(kind, Number) else replace(kind, spelling=kind.spelling or "%F")
    found: Number | Date | Time | None
    if isinstance(kind, Number):
        if kind.decimal_mark == ",":
            column = Column(column.cells, Hint(decimal_mark=","))
        found = kind if kind.decimals is not None else numbers.spell_number(column)
    elif kind.spelling and kind.precision:
        found = kind
    elif isinstance(kind, Date):
        found = (
            dates.complete_date(kind, column)
            if kind.spelling
            else dates.spell_date(column, insist=True)
        )
    else:
        found = (
            dates.complete_time(kind, column)
            if kind.spelling
            else dates.spell_time(column, insist=True)
        )
    if found is None or (isinstance(found, Date) and not found.spelling):
        return found
    reason = "" if kind.reason == dates.AMBIGUOUS else kind.reason
    return replace(found, marks=kind.marks or found.marks, bounds=kind.bounds, reason=reason)


def _reads_most(kind: Measured, column: Column) -> bool:
    cells = pl.Series(column.answers, dtype=pl.String)
    read = kind.parse(cells)
    kind.format(read.head(1))  # a format that can be read but not written is found now
    if isinstance(kind, Date) and len(cells):
        # With day and month swapped, about two dates in five would still be read.
        return read.count() >= 0.6 * len(cells)
    return read.count() >= 0.3 * len(cells)


def _check_order(kind: Grade, column: Column) -> None:
    if not kind.order and len(column.answers) > 2 and len(ranks(column.answers)) < 2:
        raise ManikinError(
            f"The labels of column {column.cells.name!r} do not tell their order. List them in the"
            ' schema, lowest first: order = ["first label", "second label"].'
        )
