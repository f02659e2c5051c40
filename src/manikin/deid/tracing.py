"""Works out whose every row, note and image is, and learns what identifies each patient."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePath

import polars as pl

from manikin.deid.file_names import is_telling, patients_named
from manikin.deid.headings import released_headings
from manikin.deid.intake import Item
from manikin.deid.key import plain_number
from manikin.deid.patients import Patients
from manikin.deid.tables.owners import learn_identifiers, trace_owners
from manikin.deid.tables.sheets import Sheet, Wishes
from manikin.deid.text.rules import stated_record_number
from manikin.runtime.errors import ManikinError
from manikin.runtime.extras import require


def lay_out(item: Item, wishes: Wishes) -> None:
    """Gives a table or records their labelled sheets."""
    if item.source is not None:
        item.sheets[""] = Sheet.of(item.source.frame, item.source.hints, wishes)
    if item.records is not None:
        once, repeated = item.records.frames()
        item.sheets = {name: Sheet.of(frame, {}, wishes) for name, frame in repeated.items()}
        if once.width:
            item.sheets[""] = Sheet.of(once, {}, wishes)


def trace(items: Sequence[Item], wishes: Wishes, patients: Patients) -> None:
    tabled = [item for item in items if "" in item.sheets]
    stems = Counter(item.own_names[0] for item in tabled)
    names = (i.own_names[0] if stems[i.own_names[0]] == 1 else i.origin for i in tabled)
    sheets = {name: item.sheets[""] for name, item in zip(names, tabled, strict=True)}
    trace_owners(sheets, wishes.patient, patients)
    for sheet in sheets.values():
        learn_identifiers(sheet, patients)
    by_folder: dict[PurePath, set[str]] = defaultdict(set)
    for item in items:
        if item.form == "image" and (patient := _header_patient(item, patients)):
            item.patient = patient
            for folder in item.relative.parents:
                by_folder[folder].add(patient)
    for item in items:
        text = item.text.data.decode() if item.text else ""
        clue = item.patient or _patient_of(item, text, by_folder, patients)
        item.patient = clue or f"file {item.relative.as_posix()}"
        _own_every_row(item, clue, patients)


def clean_headings(item: Item, patients: Patients) -> dict[str, str]:
    """Done once everyone is known. Gives the new name of each of a table's columns."""
    if item.records is not None:
        item.records.keys = released_headings(item.records.keys, patients)
    if item.source is None:
        return {}
    names = released_headings(item.sheets[""].labels, patients)
    item.sheets[""].rename(names)
    return names


def _header_patient(item: Item, patients: Patients) -> str | None:
    """A scanner may have its own numbers, so the name is tried too."""
    cleaning = require("manikin.deid.images.cleaning", extra="imaging", needed_for="An image")
    try:
        number, known = cleaning.header_identifiers(item.content())
    except ManikinError:  # it is withheld when it is cleaned
        return None
    name = next((one.value for one in known if one.sort == "name"), "")
    patient = patients.numbered(number) if number else None
    if patient is None and (namesake := next(patients.named(name.title()), None)):
        births = {one for one in known if one.sort == "date"}
        patient = (
            namesake if not number or births & set(patients.identity(namesake).known) else None
        )
    if patient := patient or (number and plain_number(number)) or None:
        patients.learn(patient, known)
        patients.call(patient, name)
        patients.by_number.setdefault(plain_number(number or patient), patient)
    return patient


def _patient_of(
    item: Item, text: str, by_folder: dict[PurePath, set[str]], patients: Patients
) -> str | None:
    folders = item.relative.parent.parts
    for name in (*item.own_names, *reversed(folders)):
        if patient := next(patients_named(name, patients), None):
            return patient
    if patient := _text_patient(text, patients):
        return patient
    if folders and is_telling(folders[-1], patients) and item.form in ("note", "image"):
        neighbours = by_folder.get(item.relative.parent, ())
        return (
            next(iter(neighbours))
            if len(neighbours) == 1
            else f"folder {item.relative.parent.as_posix()}"
        )
    return None


def _text_patient(text: str, patients: Patients) -> str | None:
    if (stated := stated_record_number(text)) and (patient := patients.numbered(stated)):
        return patient
    return next(iter(patients.mentioned(text)), stated and plain_number(stated))


def _own_every_row(item: Item, clue: str | None, patients: Patients) -> None:
    """A row with no key is its file's patient's, or whom its text names, or a patient alone."""
    main = item.sheets.get("")
    count = item.records.count if item.records else len(main.frame) if main else 0
    owners = main.owners if main else pl.repeat(None, count, dtype=pl.String, eager=True)
    traced = not owners.has_nulls()
    owners = owners.fill_null(clue) if clue else owners
    for name in main.columns_with("text") if main else ():
        assert main is not None
        rows = (owners.is_null() & main.frame[name].is_not_null()).arg_true()
        found = [_text_patient(text, patients) for text in main.frame[name].gather(rows)]
        owners = owners.clone().scatter(rows, pl.Series(found, dtype=pl.String))
    alone = f"row of {item.origin} " + pl.int_range(count, eager=True).cast(pl.String)
    owners = owners.fill_null(alone)
    for name, sheet in item.sheets.items():
        sheet.owners = owners.gather(item.records.rows(name)) if name and item.records else owners
        if name or not traced:
            learn_identifiers(sheet, patients)
