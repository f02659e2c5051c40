"""Gives each table its treatment, from the relations between them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from manikin.runtime.errors import ManikinError
from manikin.schema.linking.ancestry import Relations, ancestors, descendants, parents_first
from manikin.schema.linking.keys import KeyedTable
from manikin.schema.linking.patients import PatientKey, find_patient_key
from manikin.schema.linking.relations import all_relations, link_by_values, turned_round
from manikin.schema.linking.topics import is_personal, is_plainly_lookup
from manikin.schema.recognition.header import Header
from manikin.schema.structure import Keys, Place, Relation, Treatment

_REASONS: dict[Treatment, str] = {
    "patients": "each row is one patient",
    "events": "each row leads to a patient",
    "dictionary": "patients' rows refer to it, and it leads to no patient",
}
_GIVEN = "the schema says so"
_FEWEST_PATIENTS = 20  # a shorter table is not taken for theirs


@dataclass(frozen=True)
class Links:
    places: dict[str, Place]  # parents first
    patients: dict[str, str]  # the column with the patient's key, of the tables that have one
    loose: dict[str, list[str]] = field(default_factory=dict)  # links that cannot be followed
    doubtful: tuple[str, ...] = ()  # dictionaries that may be the patients themselves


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
    relations = {n: all_relations(tables[n], tables, known.get(n, Keys())) for n in tables}
    key = find_patient_key(tables, relations, treatments, patient)
    usable = {name for name in tables if treatments.get(name) != "dictionary"}
    _mend_relations(
        tables, relations, key, {n for n in usable if not known.get(n, Keys()).complete}
    )
    root, patients = key.table.name if key.is_root else None, key.columns(tables, relations)
    events = descendants(set(patients) & usable, relations, usable)
    for name in (n for n in treatments if treatments[n] == "events" and n not in events):
        raise ManikinError(f"No relation leads from {name!r} to a patient. Add one in the schema.")
    private = {
        n for n in (ancestors(events, relations) - events) & usable if is_personal(tables[n])
    }
    shareable = {name: [] if name in private else found for name, found in relations.items()}
    kept = ancestors(events, shareable) - private
    order, followed, loose = parents_first(kept, events, root, relations, patients)
    places = {}
    for name in order:
        treatment: Treatment = (
            "patients" if name == root else "events" if name in events else "dictionary"
        )
        own = (key.column,) if name == root else _key(tables[name], followed)
        places[name] = Place(
            treatment=treatment,
            reason=_GIVEN if name in treatments else _REASONS[treatment],
            key=known.get(name, Keys()).key or own,
            relations=tuple(followed[name]),
        )
    for name in (name for name in frames if name not in places):
        reason = _why_left_out(name, frames, tables, private)
        places[name] = Place(treatment="left out", reason=reason)
    above = {relation.parent for relation in followed[key.table.name] if key.is_guess}
    doubtful = tuple(n for n in sorted((above - events) & usable) if _may_be_patients(tables[n]))
    return Links(places, {n: c for n, c in patients.items() if n in events}, loose, doubtful)


def _mend_relations(
    tables: Mapping[str, KeyedTable],
    relations: dict[str, list[Relation]],
    key: PatientKey,
    open_to_change: set[str],
) -> None:
    """Corrects the inferred relations, now that the patients are known."""

    def events() -> set[str]:
        return descendants(set(key.columns(tables, relations)), relations, set(tables))

    if key.is_root:
        for name in open_to_change - ancestors(events(), relations):
            relations[name] += link_by_values(tables[name], key.table, key.column)
    else:
        sibling = key.table.name, (key.column,)
        for name in open_to_change:
            relations[name] = [r for r in relations[name] if (r.parent, r.keys) != sibling]
    for name in sorted(events() & open_to_change):
        for relation in list(relations[name]):
            parent = tables[relation.parent]
            is_free = parent.name in open_to_change - events()
            if is_free and (turned := turned_round(tables[name], relation, parent)):
                relations[name].remove(relation)
                relations[parent.name].append(turned)


def _may_be_patients(table: KeyedTable) -> bool:
    return len(table.frame) >= _FEWEST_PATIENTS and not is_plainly_lookup(table)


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
    return _GIVEN if len(frames[name]) else "it has no rows"


def _key(table: KeyedTable, followed: Relations) -> tuple[str, ...]:
    """The key that children use, or else a column that is plainly the rows' own number."""
    used = [r.keys for found in followed.values() for r in found if r.parent == table.name]
    foreign = {column for relation in followed[table.name] for column in relation.columns}
    own = [
        (name,) for name in table.candidates if name not in foreign and _numbers_rows(table, name)
    ]
    return next(iter(used + own), ())


def _numbers_rows(table: KeyedTable, column: str) -> bool:
    return table.is_named_in(column) or Header.of(column).ends("id")
