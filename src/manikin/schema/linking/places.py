"""Gives each table its treatment, from the relations between them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

import polars as pl

from manikin.runtime.errors import ManikinError, unknown
from manikin.schema.linking.keys import KeyedTable, folded
from manikin.schema.linking.relations import describes_people, find_relations
from manikin.schema.recognition.header import STAFF, Header
from manikin.schema.recognition.identifiers import PATIENT_KEY, RECORD_KEY
from manikin.schema.structure import Keys, Place, Relation, Treatment

_PEOPLE = r"(\w+ )?(patients?|persons?|people|subjects?|participants?|members?|demo\w*)"


@dataclass(frozen=True)
class Links:
    places: dict[str, Place]  # parents first
    patients: dict[str, str]  # the column with the patient's key, of the tables that have one
    loose: dict[str, list[str]] = field(default_factory=dict)  # links that cannot be followed


def link_tables(
    frames: Mapping[str, pl.DataFrame],
    known: Mapping[str, Keys],
    treatments: Mapping[str, Treatment],
    patient: str | None,
) -> Links:
    """`known` and `treatments` are what a database or the user says; the rest is inferred."""
    tables = {
        n: KeyedTable(n, f) for n, f in frames.items() if treatments.get(n) != "left out" and len(f)
    }
    relations = {name: _relations(tables[name], tables, known.get(name, Keys())) for name in tables}
    root, patients = _patient_columns(tables, relations, treatments, patient)
    usable = {name for name in tables if treatments.get(name) != "dictionary"}
    events = _descendants(set(patients) & usable, relations, usable)
    dictionaries = _ancestors(events, relations) - events
    for name, treatment in treatments.items():
        if treatment == "events" and name not in events:
            raise ManikinError(
                f"No relation leads from {name!r} to a patient. Add one in the schema."
            )
    private = {
        n for n in dictionaries if treatments.get(n) != "dictionary" and _is_personal(tables[n])
    }
    kept = events | (dictionaries - private)
    order, followed, loose = _parents_first(kept, events, root, relations, patients)
    places = {}
    for name in order:
        treatment: Treatment = (
            "patients" if name == root else "events" if name in events else "dictionary"
        )
        key = known.get(name, Keys()).key or _key(tables[name], followed)
        reason = "the schema says so" if name in treatments else _REASONS[treatment]
        places[name] = Place(
            treatment=treatment, reason=reason, key=key, relations=tuple(followed[name])
        )
    for name in frames:
        if name not in places:
            places[name] = Place(
                treatment="left out", reason=_why_left_out(name, frames, tables, private)
            )
    return Links(places, {n: column for n, column in patients.items() if n in events}, loose)


_REASONS: dict[Treatment, str] = {
    "patients": "each row is one patient",
    "events": "each row leads to a patient",
    "dictionary": "patients' rows refer to it, and it leads to no patient",
}


def _why_left_out(
    name: str,
    frames: Mapping[str, pl.DataFrame],
    tables: Mapping[str, KeyedTable],
    private: set[str],
) -> str:
    if name in private:
        return "it describes people or their homes"
    if name in tables:
        return "no relation to the patients was found"
    return "the schema says so" if len(frames[name]) else "it has no rows"


def _relations(table: KeyedTable, tables: Mapping[str, KeyedTable], known: Keys) -> list[Relation]:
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
    found = find_relations(table, list(tables.values()))
    return given + [
        relation
        for relation in found
        if not set(relation.columns) <= taken and not (given and relation.columns == known.key)
    ]


def _check_columns(table: KeyedTable, columns: tuple[str, ...]) -> None:
    for column in columns:
        if column not in table.frame.columns:
            raise unknown(f"column, in the table {table.name!r},", column, table.frame.columns)


def _patient_columns(
    tables: Mapping[str, KeyedTable],
    relations: Mapping[str, list[Relation]],
    treatments: Mapping[str, Treatment],
    patient: str | None,
) -> tuple[str | None, dict[str, str]]:
    """The table with one row a patient, if any, and each table's column for the patient."""
    chosen = [name for name, treatment in treatments.items() if treatment == "patients"]
    if len(chosen) > 1:
        raise ManikinError(
            f'Both {chosen[0]!r} and {chosen[1]!r} are "patients". Make one "events".'
        )
    referred = {
        (r.parent, r.keys[0]) for found in relations.values() for r in found if len(r.keys) == 1
    }
    pointing = {
        (name, r.columns[0]) for name in tables for r in relations[name] if len(r.keys) == 1
    }
    options = [
        (table, column)
        for table in tables.values()
        for column in table.frame.columns
        if (table.name, column) not in pointing
        and treatments.get(table.name) != "dictionary"
        and (
            folded(column) == folded(patient)
            if patient
            else _may_name_patients(table, column, referred)
        )
        and table.name in (chosen or tables)
    ]
    if not options and patient:
        options = [
            (tables[r.parent], r.keys[0])
            for found in relations.values()
            for r in found
            if r.columns == (patient,)
        ]
    if not options:
        if patient:
            raise unknown("column", patient, {c for t in tables.values() for c in t.frame.columns})
        raise ManikinError(
            "No column was found that tells whose each row is. Name it with --patient."
        )

    def rank(option: tuple[KeyedTable, str]) -> tuple[object, ...]:
        table, column = option
        header, is_parent = Header.of(column), (table.name, column) in referred
        people = is_parent and Header.of(table.name).reads(_PEOPLE)
        below = _descendants({table.name}, relations, set(tables))
        return (
            people or header.ends(PATIENT_KEY),
            is_parent,
            describes_people(table),
            len(below),
            table.uniqueness(column),
        )

    table, column = max(options, key=rank)
    if column in table.candidates and (
        (table.name, column) in referred or table.uniqueness(column) == 1
    ):
        leading = {
            name: min(columns, key=lambda other: folded(other) != folded(column))
            for name in tables
            if (
                columns := [
                    r.columns[0]
                    for r in relations[name]
                    if (r.parent, r.keys) == (table.name, (column,))
                ]
            )
        }
        return table.name, leading | {table.name: column}
    shared = {
        n: c for n, t in tables.items() for c in t.frame.columns if folded(c) == folded(column)
    }
    return None, shared


def _may_name_patients(table: KeyedTable, column: str, referred: set[tuple[str, str]]) -> bool:
    header = Header.of(column)
    if header.ends(PATIENT_KEY) or header.reads(RECORD_KEY):
        return True
    is_staff = Header.of(table.name).has(rf"({STAFF})s?")
    return (table.name, column) in referred and describes_people(table) and not is_staff


def _descendants(
    start: set[str], relations: Mapping[str, list[Relation]], among: set[str]
) -> set[str]:
    found = set(start)
    while more := {n for n in among - found if any(r.parent in found for r in relations[n])}:
        found |= more
    return found


def _ancestors(start: set[str], relations: Mapping[str, list[Relation]]) -> set[str]:
    found = set(start)
    while more := {r.parent for name in found for r in relations[name]} - found:
        found |= more
    return found


def _is_personal(table: KeyedTable) -> bool:
    """Staff have a dictionary; a list of patients' addresses or relatives is none."""
    if Header.of(table.name).has(r"locations?|address(es)?|households?|kin|contacts?"):
        return True
    return any(Header.of(name).ends(PATIENT_KEY) for name in table.frame.columns)


def _parents_first(
    kept: set[str],
    events: set[str],
    root: str | None,
    relations: Mapping[str, list[Relation]],
    patients: Mapping[str, str],
) -> tuple[list[str], dict[str, list[Relation]], dict[str, list[str]]]:
    """Also the relations that can be followed in that order, and the columns of the others."""
    followed: dict[str, list[Relation]] = {name: [] for name in relations if name in kept}
    loose: dict[str, list[str]] = {}
    # Tables nearer to the patients choose first, so that a cycle is cut at its far end.
    for name in sorted(followed, key=lambda name: (name not in patients, name not in events)):
        for relation in sorted(relations[name], key=lambda relation: relation.parent != root):
            parent = relation.parent
            other_person = parent == root and relation.columns != (patients.get(name),)
            upwards = parent in events and (name == root or name not in events)
            if (
                parent not in kept
                or other_person
                or upwards
                or name in _ancestors({parent}, followed)
            ):
                loose.setdefault(name, []).extend(relation.columns)
            else:
                followed[name].append(relation)
    graph = {name: [relation.parent for relation in found] for name, found in followed.items()}
    in_use = {n: {patients.get(n), *(c for r in followed[n] for c in r.columns)} for n in loose}
    loose = {name: [c for c in columns if c not in in_use[name]] for name, columns in loose.items()}
    return list(TopologicalSorter(graph).static_order()), followed, loose


def _key(table: KeyedTable, followed: Mapping[str, list[Relation]]) -> tuple[str, ...]:
    """The key that children use, or else a column that is plainly the rows' own number."""
    used = [r.keys for found in followed.values() for r in found if r.parent == table.name]
    foreign = {column for relation in followed[table.name] for column in relation.columns}
    own = [
        (name,) for name in table.candidates if name not in foreign and _numbers_rows(table, name)
    ]
    return next(iter(used + own), ())


def _numbers_rows(table: KeyedTable, column: str) -> bool:
    return table.is_named_in(column) or Header.of(column).ends("id")
