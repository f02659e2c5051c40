"""Finds each row's patient, and reports the keys that repeat or lead nowhere."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from manikin.runtime.errors import ManikinError
from manikin.runtime.wording import counted
from manikin.schema.linking.keys import loosely, without_idle_decimals
from manikin.schema.linking.places import Links
from manikin.schema.structure import ADDED_PATIENT, Place, Relation, key_text


@dataclass
class Traced:
    frames: dict[str, pl.DataFrame] = field(default_factory=dict)
    patients: dict[str, str] = field(default_factory=dict)  # each table's column for the patient
    notes: list[str] = field(default_factory=list)


def trace_patients(
    frames: Mapping[str, pl.DataFrame], links: Links, *, mend: bool = True
) -> Traced:
    """With `mend`, rows that belong to no known patient, or repeat one, are set aside."""
    traced = Traced()
    for name, place in links.places.items():
        if place.treatment == "left out" or name not in frames:
            continue
        frame = _with_plain_keys(frames[name], place, links.patients.get(name))
        frame = _spelt_as_parents(frame, place, links, traced.frames)
        if loose := links.loose.get(name) if mend else None:
            frame = frame.with_columns(pl.lit(None, pl.String).alias(column) for column in loose)
            traced.notes.append(
                f"{name}: left empty, as their links cannot be kept: {', '.join(loose)}."
            )
        traced.notes += _faults(name, frame, place, traced.frames)
        if place.treatment != "dictionary":
            column = traced.patients[name] = links.patients.get(name, ADDED_PATIENT)
            frame = _spelt_as_siblings(frame, column, traced)
            frame = frame.with_columns(_patient_of(frame, column, place, traced).alias(column))
            frame = _known_only(name, frame, place, traced, links) if mend else frame
        traced.frames[name] = frame
    return traced


def _with_plain_keys(frame: pl.DataFrame, place: Place, patient: str | None) -> pl.DataFrame:
    names = {patient, *place.key, *(column for r in place.relations for column in r.columns)}
    return frame.with_columns(
        without_idle_decimals(cells) for cells in frame if cells.name in names
    )


def _spelt_as_parents(
    frame: pl.DataFrame, place: Place, links: Links, parents: Mapping[str, pl.DataFrame]
) -> pl.DataFrame:
    for relation in (one for one in place.relations if one.parent in parents):
        # As codes, 0389 and 389 are different diseases.
        are_codes = links.places[relation.parent].treatment == "dictionary"
        for column, key in zip(relation.columns, relation.keys, strict=True):
            cells = _respelt(frame[column], parents[relation.parent][key], are_codes)
            frame = frame.with_columns(cells)
    return frame


def _spelt_as_siblings(frame: pl.DataFrame, column: str, traced: Traced) -> pl.DataFrame:
    """Tables that only share the patient's column have no parent to go by."""
    earlier = [
        rows[traced.patients[n]].unique()
        for n, rows in traced.frames.items()
        if n in traced.patients
    ]
    if column not in frame or not earlier:
        return frame
    return frame.with_columns(_respelt(frame[column], pl.concat(earlier), are_codes=False))


def _respelt(cells: pl.Series, keys: pl.Series, are_codes: bool) -> pl.Series:
    """A cell that names no parent takes the spelling of the only key that is like it."""
    lost = cells.filter(~cells.is_in(keys.implode())).unique()
    if lost.is_empty():
        return cells
    keys = keys.drop_nulls().unique()
    ours, theirs = (one.str.to_lowercase() if are_codes else loosely(one) for one in (lost, keys))
    only = theirs.is_unique()
    found = ours.replace_strict(
        theirs.filter(only), keys.filter(only), default=None, return_dtype=pl.String
    )
    return cells.replace(lost, found.fill_null(lost))


def orphans(frame: pl.DataFrame, relation: Relation, parent: pl.DataFrame) -> pl.Series:
    """Whether each row names a parent that is not there."""
    there = key_text(parent, relation.keys).implode()
    return key_text(frame, relation.columns).is_in(there).not_().fill_null(False)


def _faults(
    name: str, frame: pl.DataFrame, place: Place, parents: Mapping[str, pl.DataFrame]
) -> list[str]:
    notes = []
    if place.key:
        keys = key_text(frame, place.key).drop_nulls()
        if repeats := len(keys) - keys.n_unique():
            notes.append(
                f"{name}: a key ({', '.join(place.key)}) is repeated in {counted(repeats, 'row')}."
            )
    for relation in place.relations:
        if relation.parent in parents and (
            count := orphans(frame, relation, parents[relation.parent]).sum()
        ):
            notes.append(
                f"{name}: {counted(int(count), 'orphan')}, whose {', '.join(relation.columns)} is"
                f" not in {relation.parent}."
            )
    return notes


def _patient_of(frame: pl.DataFrame, column: str, place: Place, traced: Traced) -> pl.Series:
    """A row's own word for it, or else its parent's."""
    keys = (
        frame[column]
        if column in frame
        else pl.repeat(None, len(frame), dtype=pl.String, eager=True)
    )
    for relation in place.relations:
        if relation.parent in traced.patients and keys.has_nulls():
            parent = traced.frames[relation.parent]
            theirs = key_text(parent, relation.keys)
            first = theirs.is_first_distinct() & theirs.is_not_null()
            owners = parent[traced.patients[relation.parent]].filter(first)
            found = key_text(frame, relation.columns).replace_strict(
                theirs.filter(first), owners, default=None, return_dtype=pl.String
            )
            keys = keys.fill_null(found)
    return keys


def _known_only(
    name: str, frame: pl.DataFrame, place: Place, traced: Traced, links: Links
) -> pl.DataFrame:
    keys = frame[traced.patients[name]]
    kept = keys.is_not_null()
    if place.treatment == "patients":
        kept &= keys.is_first_distinct()
    for root in (n for n in traced.frames if links.places[n].treatment == "patients"):
        kept &= keys.is_in(traced.frames[root][traced.patients[root]].implode())
    if not kept.any():
        raise ManikinError(
            f"No row of {name!r} leads to a patient. Correct its keys, or set its treatment to "
            '"left out" in the schema.'
        )
    if lost := len(frame) - kept.sum():
        why = (
            "repeating a patient or having no key"
            if place.treatment == "patients"
            else "leading to no patient"
        )
        traced.notes.append(f"{name}: left out {counted(int(lost), 'row')} for {why}.")
    return frame.filter(kept)
