"""Choose a column's kind. The order matters: the first recogniser that is sure decides."""

from msgspec.structs import replace

from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.schema.hints import Hint
from manikin.schema.kinds import (
    AnyKind,
    AnyReplaced,
    Category,
    Code,
    Date,
    FreeText,
    Grade,
    Identifier,
)
from manikin.schema.recognition import contacts, dates, identifiers, labels, numbers, text
from manikin.schema.recognition.column import Column
from manikin.schema.scales import ranks


def choose_kind(column: Column) -> AnyKind:
    if not column.counts:
        return Category(reason="empty")
    if not column.answers:
        return Category(reason="no answers")
    key = identifiers.named_key(column)
    # Digits alone could be a date or a key, and then the header decides.
    if not (key and column.answers[0].isdigit()) and (moment := _moment(column)):
        return moment
    return _personal(column, key) or _declared(column) or _by_values(column)


def identifying(column: Column, kind: AnyKind) -> AnyReplaced | None:
    """Whether labels that passed for a category are so seldom shared that they are none."""
    if not column.answers or (isinstance(kind, Code) and kind.system) or column.hint.levels:
        return None
    return identifiers.unnamed_key(column) or text.name(column) or text.free_text(column)


def _moment(column: Column) -> AnyKind | None:
    if len(column.counts) == 1 or column.hint.declared in ("category", "grade"):
        return None
    kind = dates.spell_date(column) or dates.spell_time(column)
    if isinstance(kind, Date) and not kind.spelling:
        # So few would be withheld whichever way they were read.
        return kind if len(column.filled) >= MIN_PATIENTS else Category(reason="nearly empty")
    return kind and replace(kind, reason="dates" if isinstance(kind, Date) else "times")


def _personal(column: Column, key: Identifier | None) -> AnyReplaced | None:
    found = contacts.contact(column) or key or text.notes(column) or text.name(column)
    label = column.hint.label
    if found is None and 0 < len(label.split()) <= 4:
        # A statistics file may call the column V7, and keep "Patient surname" for its label.
        renamed = Column(column.cells.alias(label), Hint())
        found = _personal(renamed, identifiers.named_key(renamed))
    if found is None and column.hint.declared == "identifier":
        return Identifier(reason=f"{column.hint.source} says so")
    return found


def _declared(column: Column) -> AnyKind | None:
    hint, reason = column.hint, f"{column.hint.source} says so"
    if hint.declared == "free text" and not numbers.looks_numeric(column):
        return FreeText(reason=reason)
    if hint.declared == "grade" and hint.levels:
        told = (
            Grade().arrange(list(hint.levels)) == list(hint.levels) and len(ranks(hint.levels)) > 1
        )
        return Grade(order=() if told else column.common(hint.levels), reason=reason)
    if hint.declared == "category":
        found = (
            labels.code_system(column) or identifiers.unnamed_key(column) or labels.grade(column)
        )
        return found or text.free_text(column) or Category(reason=reason)
    return None


def _by_values(column: Column) -> AnyKind:
    if len(column.counts) == 1:
        return text.free_text(column) or Category(reason="constant")
    code = (
        labels.code_system(column) or identifiers.unnamed_key(column) or labels.plain_code(column)
    )
    if code:
        return code
    if numbers.looks_numeric(column) and (number := numbers.spell_number(column)):
        return replace(number, reason="decimals" if number.decimals else "whole numbers")
    return labels.grade(column) or text.free_text(column) or Category(reason="labels that repeat")
