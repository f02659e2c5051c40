"""Finds the column that tells whose each row is."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from manikin.runtime.errors import ManikinError, unknown
from manikin.schema.linking.ancestry import Relations, descendants
from manikin.schema.linking.keys import KeyedTable, folded
from manikin.schema.linking.topics import (
    describes_people,
    is_called_people,
    lists_staff,
    names_patients,
)
from manikin.schema.recognition.header import Header
from manikin.schema.recognition.identifiers import RECORD_KEY
from manikin.schema.structure import Treatment


@dataclass(frozen=True)
class PatientKey:
    table: KeyedTable
    column: str
    is_root: bool  # whether the table has one row a patient
    is_guess: bool  # whether neither the user nor a name says that these are the patients

    def columns(self, tables: Mapping[str, KeyedTable], relations: Relations) -> dict[str, str]:
        """The column with this key, of each table that has one."""
        own = folded(self.column)
        if not self.is_root:
            return {n: c for n, t in tables.items() for c in t.frame.columns if folded(c) == own}
        found, goal = {}, (self.table.name, (self.column,))
        for name in tables:
            if leading := [r.columns[0] for r in relations[name] if (r.parent, r.keys) == goal]:
                found[name] = min(leading, key=lambda column: folded(column) != own)
        return found | {self.table.name: self.column}


def find_patient_key(
    tables: Mapping[str, KeyedTable],
    relations: Relations,
    treatments: Mapping[str, Treatment],
    patient: str | None,
) -> PatientKey:
    chosen = [name for name, treatment in treatments.items() if treatment == "patients"]
    if len(chosen) > 1:
        raise ManikinError(
            f'Both {chosen[0]!r} and {chosen[1]!r} are "patients". Make one "events".'
        )
    among = [t for n, t in tables.items() if treatments.get(n) != "dictionary"]
    among = [table for table in among if table.name in (chosen or tables)]
    referred = {(r.parent, *r.keys) for found in relations.values() for r in found}

    def rank(option: tuple[KeyedTable, str]) -> tuple[object, ...]:
        table, column = option
        is_parent = (table.name, column) in referred
        return (
            not lists_staff(table.name),
            (is_parent and is_called_people(table)) or names_patients(column),
            is_parent,
            describes_people(table),
            len(descendants({table.name}, relations, set(tables))),
            table.uniqueness(column),
        )

    if patient:
        table, column = max(_named(patient, among, tables, relations), key=rank)
    else:
        table, column = max(_likely(among, relations, referred), key=rank)
    if not (patient or chosen):
        column = _person_behind(table, column, relations)
    is_unique = (table.name, column) in referred or table.uniqueness(column) == 1
    is_root = column in table.candidates and is_unique
    if is_root and not chosen and _has_only_some(table, column, among):
        is_root = False
    is_sure = patient or chosen or names_patients(column) or is_called_people(table)
    return PatientKey(table, column, is_root, not is_sure)


def _own_columns(table: KeyedTable, relations: Relations) -> list[str]:
    pointing = {relation.columns for relation in relations[table.name]}
    return [column for column in table.frame.columns if (column,) not in pointing]


def _named(
    patient: str, among: list[KeyedTable], tables: Mapping[str, KeyedTable], relations: Relations
) -> list[tuple[KeyedTable, str]]:
    """The columns of that name, or else the keys to which they refer."""
    wanted = folded(patient)
    options = [(t, c) for t in among for c in _own_columns(t, relations) if folded(c) == wanted]
    options = options or [
        (tables[relation.parent], relation.keys[0])
        for found in relations.values()
        for relation in found
        if [*map(folded, relation.columns)] == [wanted]
    ]
    if not options:
        raise unknown("column", patient, {c for t in tables.values() for c in t.frame.columns})
    return options


def _likely(
    among: list[KeyedTable], relations: Relations, referred: set[tuple[str, ...]]
) -> list[tuple[KeyedTable, str]]:
    def is_likely(table: KeyedTable, column: str) -> bool:
        if names_patients(column) or Header.of(column).reads(RECORD_KEY):
            return True
        are_people = describes_people(table) or is_called_people(table)
        return (table.name, column) in referred and are_people and not lists_staff(table.name)

    options = [(t, c) for t in among for c in _own_columns(t, relations) if is_likely(t, c)]
    if not options:
        raise ManikinError(
            "No column was found that tells whose each row is. Name it with --patient."
        )
    return options


def _has_only_some(table: KeyedTable, column: str, tables: list[KeyedTable]) -> bool:
    """A list of deaths has one row a patient too, and would make orphans of all who live."""
    if is_called_people(table) or not names_patients(column):
        return False
    alike = [t.loose(c) for t in tables for c in t.frame.columns if folded(c) == folded(column)]
    share = len(table.loose(column)) / pl.concat(alike).n_unique()
    return share <= (0.5 if describes_people(table) else 0.9)


def _person_behind(table: KeyedTable, column: str, relations: Relations) -> str:
    """A table called `patient` may have a row for each stay, and the person's key beside it."""
    if names_patients(column):
        return column
    for name in filter(names_patients, _own_columns(table, relations)):
        cells = table.frame[name]
        # A blank, or a stand-in such as 999 999 9999, would make many patients one.
        is_filled = cells.null_count() <= 0.01 * len(cells)
        is_spread = (cells.unique_counts() <= max(0.05 * len(cells), 5)).all()
        if is_filled and is_spread and 0.1 < table.uniqueness(name) < 0.98:
            return name
    return column
