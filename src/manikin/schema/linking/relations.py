"""Finds foreign keys, from the columns' names and from how far their values are contained."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from manikin.runtime.errors import ManikinError, unknown
from manikin.schema.linking.keys import KeyedTable, folded
from manikin.schema.linking.topics import describes_people, lists_homes, lists_staff, names_patients
from manikin.schema.recognition.header import Header
from manikin.schema.recognition.identifiers import RECORD_KEY
from manikin.schema.structure import Keys, Relation, key_text

# Every table numbers its own rows under such a name, so sharing it means nothing.
_ROW_NUMBER = r"row ?(id|no|num|number)?|index|idx|x|unnamed|column|seq|line( no)?"
_BARE_KEY = ("id", "key", "code", "uuid", "guid", "pk", "no", "nr", "number", "")
_FEWEST_VALUES = 20  # from which a pattern among keys is no accident
_LONG_KEY = 8  # characters, from which values do not agree by chance


@dataclass(frozen=True)
class _Match:
    parent: KeyedTable
    key: str
    named: bool  # whether the column is called after the parent
    share: float  # of the column's distinct values that the parent has

    @property
    def rank(self) -> tuple[object, ...]:
        parent = self.parent
        return (
            self.named,
            round(self.share, 1) if self.share < 0.85 else 1,
            parent.uniqueness(self.key) > 0.99,
            describes_people(parent),
            len(parent.distinct(self.key)),
        )


def all_relations(
    table: KeyedTable, tables: Mapping[str, KeyedTable], known: Keys
) -> list[Relation]:
    given = [relation for relation in known.relations if relation.parent in tables]
    for relation in given:
        for owner, columns in ((table, relation.columns), (tables[relation.parent], relation.keys)):
            _check_columns(owner, columns)
        if not relation.columns or len(relation.columns) != len(relation.keys):
            raise ManikinError(
                f"A relation of {table.name!r} needs as many columns as keys. Correct it."
            )
    _check_columns(table, known.key)
    if known.complete:
        return given
    # A database seldom declares all of its relations.
    taken = {column for relation in given for column in relation.columns}
    found = _found(table, list(tables.values()))
    return given + [
        relation
        for relation in found
        if not set(relation.columns) <= taken and not (given and relation.columns == known.key)
    ]


def _check_columns(table: KeyedTable, columns: tuple[str, ...]) -> None:
    for column in columns:
        if column not in table.frame.columns:
            raise unknown(f"column, in the table {table.name!r},", column, table.frame.columns)


def link_by_values(child: KeyedTable, root: KeyedTable, key: str) -> list[Relation]:
    """One extract may call the patient subject_id, and another patient_no."""
    for column in child.may_hold_keys:
        if (
            (names_patients(column) or Header.of(column).reads(RECORD_KEY))
            and len(child.distinct(column)) >= _FEWEST_VALUES
            and not _is_own_number(child, column, root, key)
            and (share := _share_within(child, (column,), root, (key,))) >= 0.9
        ):
            return [_relation(column, root, key, share)]
    return []


def turned_round(child: KeyedTable, relation: Relation, parent: KeyedTable) -> Relation | None:
    """A row that only one patient's row refers to is that patient's, and in no dictionary."""
    keys = key_text(child.frame, relation.columns).drop_nulls()
    if len(keys) < _FEWEST_VALUES or keys.n_unique() < 0.99 * len(keys) or lists_homes(parent):
        return None
    reason = f"each of its rows belongs to one of {child.name}"
    return Relation(columns=relation.keys, parent=child.name, keys=relation.columns, reason=reason)


def _found(child: KeyedTable, tables: Sequence[KeyedTable]) -> list[Relation]:
    others = [table for table in tables if table is not child]
    found = [one for name in child.may_hold_keys if (one := _best(child, name, tables))]
    # A bare "id" is the table's own, if another column says whose the row is.
    if others_too := [one for one in found if folded(one.columns[0]) not in _BARE_KEY]:
        found = [
            one for one in found if one in others_too or one.columns[0] not in child.candidates
        ]
    linked = {one.parent for one in found}
    return found + [r for t in others if t.name not in linked for r in _composite(child, t, found)]


def _best(child: KeyedTable, column: str, tables: Sequence[KeyedTable]) -> Relation | None:
    if Header.of(column).reads(_ROW_NUMBER) or child.distinct(column).is_empty():
        return None
    matches = [match for table in tables for match in _matches(child, column, table)]
    # Of tables that are alike in every way, the first is the parent of the rest.
    best = max(matches, key=lambda match: match.rank, default=None)
    if best is None or (best.parent is child and best.key == column):
        return None
    return _relation(column, best.parent, best.key, best.share)


def _relation(column: str, parent: KeyedTable, key: str, share: float) -> Relation:
    amount = "all" if share == 1 else "most" if share > 0.5 else "some"
    reason = f"{parent.name} has {amount} of its values"
    return Relation(columns=(column,), parent=parent.name, keys=(key,), reason=reason)


def _matches(child: KeyedTable, column: str, parent: KeyedTable) -> Iterator[_Match]:
    for key in parent.candidates:
        if Header.of(key).reads(_ROW_NUMBER):
            continue
        ours, theirs = folded(column), folded(key)
        spelt_out = [f"{noun}{theirs}" for noun in parent.nouns] + list(parent.nouns)
        if theirs in _BARE_KEY and ours != theirs:
            alike = named = ours.endswith(tuple(spelt_out))
        else:
            alike = ours == theirs or (ours.endswith(theirs) and parent.sounds_like_key(key))
            named = alike and parent.is_named_in(key)
        if not (
            alike or (parent is not child and _are_long(child, column) and _are_long(parent, key))
        ):
            continue
        share = _share_within(child, (column,), parent, (key,))
        least = 0 if named else 0.5 if alike and parent.sounds_like_key(key) else 0.9
        if share > least and not _is_own_number(child, column, parent, key):
            yield _Match(parent, key, named, share)


def _is_own_number(child: KeyedTable, column: str, parent: KeyedTable, key: str) -> bool:
    """Where every table counts its rows as `id`, the shorter one's are all among the longer's."""
    if folded(column) not in _BARE_KEY or column not in child.candidates:
        return False
    is_as_long = 0.8 < len(child.distinct(column)) / len(parent.distinct(key)) < 1.1
    is_counter = child.counts_rows(column) and parent.counts_rows(key)
    return parent is not child and (lists_staff(child.name) or (is_counter and not is_as_long))


def _are_long(table: KeyedTable, column: str) -> bool:
    head = table.frame[column].head(100).drop_nulls()
    return (
        len(head) > 0
        and head.str.contains(rf"^\S{{{_LONG_KEY},}}$").all()
        and head.str.contains("[0-9]").all()
    )


def _share_within(
    child: KeyedTable, columns: tuple[str, ...], parent: KeyedTable, keys: tuple[str, ...]
) -> float:
    values = child.loose(*columns)
    return int(values.is_in(parent.loose(*keys).implode()).sum()) / max(len(values), 1)


def _composite(child: KeyedTable, parent: KeyedTable, found: list[Relation]) -> list[Relation]:
    """Such as a patient and the number of their visit."""
    names = {folded(name): name for name in child.may_hold_keys}
    shared = [
        n
        for n in parent.frame.columns
        if folded(n) in names and not Header.of(n).reads(_ROW_NUMBER)
    ]
    # Columns that all lead to other tables make siblings, and no parent.
    leading = {folded(column) for relation in found for column in relation.columns}
    for keys in parent.composite_keys(shared):
        columns = tuple(names[folded(key)] for key in keys)
        own = [key for key in keys if folded(key) not in leading]
        if not own or _share_within(child, columns, parent, keys) < 0.9:
            continue
        # Two lists that are both numbered within a stay agree by chance.
        if child.uniqueness(*columns) >= 0.99 and not any(map(parent.is_named_in, own)):
            continue
        reason = f"together they name one row of {parent.name}"
        return [Relation(columns=columns, parent=parent.name, keys=keys, reason=reason)]
    return []
