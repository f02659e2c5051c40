"""Finds the patient of every row, so that one patient has one identity in all tables."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain

import polars as pl

from manikin.deid.key import plain_number
from manikin.deid.patients import TELLING_LENGTH, Patients
from manikin.deid.spans import Known
from manikin.deid.tables.dates import days_of
from manikin.deid.tables.labels import SOMEONE_ELSE, Label, is_own_name, is_vocabulary
from manikin.deid.tables.sheets import Sheet, header_words, mapped
from manikin.runtime.errors import ManikinError
from manikin.schema.linking.places import link_tables
from manikin.schema.linking.tracing import trace_patients
from manikin.schema.recognition.header import Header
from manikin.schema.recognition.identifiers import PATIENT_KEY, RECORD_KEY

_PERSONAL = ("NHS number", "social security number", "UK national number")


def trace_owners(sheets: Mapping[str, Sheet], patient: str | None, patients: Patients) -> None:
    """Sets each sheet's `owners`. A row that leads to nobody is left null."""
    linked = _linked(sheets, patient) if len(sheets) > 1 else {}
    _label_alike(list(sheets.values()))
    by_header: dict[str, dict[str, str]] = {}
    # The table that lists most of a patient's numbers ties them together, so it goes first.
    for name, sheet in sorted(sheets.items(), key=lambda item: -len(_personal_numbers(item[1]))):
        personal = _personal_numbers(sheet)
        key = _key_of(sheet, personal, patients)
        sheet.owners = _nobody(sheet)
        # Which number is the main one must not depend on what other tables are in the folder.
        main = sheet.frame[personal[0]] if len(personal) > 1 and patient is None else None
        # The links follow one kind of number, and a table may go by another.
        for keys in (main, linked.get(name), sheet.frame[key] if key else None, _row_names(sheet)):
            if keys is not None and sheet.owners.has_nulls():
                theirs = by_header.get(header_words(keys.name), {})
                found = mapped(keys, partial(_patient, theirs=theirs, patients=patients))
                sheet.owners = sheet.owners.fill_null(found)
        for column in dict.fromkeys([*filter(None, [key]), *personal]):
            pairs = pl.DataFrame([sheet.frame[column].alias("n"), sheet.owners.alias("patient")])
            numbers = {
                plain_number(n): owner
                for n, owner in pairs.drop_nulls().unique(maintain_order=True).rows()
            }
            by_header[header_words(column)] = numbers | by_header.get(header_words(column), {})
            patients.by_number = numbers | patients.by_number
        _call_by_name(sheet, patients)
    for sheet in sheets.values():
        _borrow_owners(sheet, sheets.values())
        for name in _copies(sheet, patients):
            sheet.pseudonymise(name, "it repeats the patients' numbers")


def _nobody(sheet: Sheet) -> pl.Series:
    return pl.repeat(None, len(sheet.frame), dtype=pl.String, eager=True)


def _borrow_owners(sheet: Sheet, others: Collection[Sheet]) -> None:
    """Through a number, such as a visit's, that belongs to one patient in another table."""
    for name in sheet.columns_with("pseudonym") if sheet.owners.has_nulls() else ():
        if sheet.labels[name].what != "other unique number" or Header.of(name).reads("ids?"):
            continue
        for other in others:
            for column in (c for c in other.labels if header_words(c) == header_words(name)):
                pairs = pl.DataFrame({"number": other.frame[column], "patient": other.owners})
                pairs = pairs.drop_nulls().unique().unique("number", keep="none")
                found = sheet.frame[name].replace_strict(
                    pairs["number"], pairs["patient"], default=None, return_dtype=pl.String
                )
                sheet.owners = sheet.owners.fill_null(found)


def _key_of(sheet: Sheet, personal: Sequence[str], patients: Patients) -> str | None:
    return sheet.key or next(chain(personal, _copies(sheet, patients)), None)


def _patient(cell: str, theirs: Mapping[str, str], patients: Patients) -> str:
    number = plain_number(cell)
    elsewhere = patients.by_number.get(number) if len(number) >= TELLING_LENGTH else None
    namesake = patients.called(cell) if not re.search(r"\d", cell) else None
    return theirs.get(number) or elsewhere or namesake or number


def _personal_numbers(sheet: Sheet) -> list[str]:
    headers = {name: Header.of(name) for name in sheet.labels}
    found = [
        name
        for name, label in sheet.labels.items()
        if (label.what in _PERSONAL or headers[name].ends(PATIENT_KEY))
        and label.sort == "number"
        and not headers[name].has(SOMEONE_ELSE)
    ]
    own = [n for n in sheet.columns_with("pseudonym") if headers[n].reads(RECORD_KEY)]
    # The fullest first, and a patient's number before that of one of their visits.
    found.sort(key=lambda name: (sheet.frame[name].null_count(), sheet.frame[name].n_unique()))
    # Columns such as mrn_1 and mrn_2 hold different patients, and must not tie them together.
    alike = [headers[name] for name in found]
    return [name for at, name in enumerate(found) if alike.index(alike[at]) == at] or own[:1]


def _row_names(sheet: Sheet) -> pl.Series:
    """The patient's whole name, from however many columns hold its parts."""
    names = [name for name, kind in sheet.kinds.items() if is_own_name(Header.of(name), kind)]
    if not names:
        return _nobody(sheet)
    whole = pl.concat_str(pl.selectors.by_name(names), separator=" ", ignore_nulls=True)
    return sheet.frame.select(whole.replace("", None).alias("")).to_series()


def _linked(sheets: Mapping[str, Sheet], patient: str | None) -> dict[str, pl.Series]:
    """Follows the keys between tables, and has both ends of each replaced alike."""
    frames = {name: sheet.frame for name, sheet in sheets.items()}
    try:
        links = link_tables(frames, {}, {}, patient)
        traced = trace_patients(frames, links, mend=False)
    except ManikinError:  # tables need not hang together
        return {}
    for name, place in links.places.items():
        for relation in place.relations:
            ends = [(sheets[name], column) for column in relation.columns]
            ends += [(sheets[relation.parent], column) for column in relation.keys]
            _label_link(ends, to_patients=relation.parent in traced.patients)
    for name, column in links.patients.items():
        sheets[name].key = column
    root = next(iter(links.patients.values()), "")
    return {
        name: traced.frames[name][column].alias(links.patients.get(name, root))
        for name, column in traced.patients.items()
    }


def _label_link(ends: Sequence[tuple[Sheet, str]], to_patients: bool) -> None:
    """The parent's columns come last. The titles of codes describe nobody, and stay as they are."""
    parent, key = ends[-1]
    if not to_patients and is_vocabulary(Header.of(key), parent.kinds[key]):
        for name in parent.columns_with("screen", "text"):
            parent.labels[name] = Label("keep", reason="it describes codes, and no patient")
    elif to_patients or any(sheet.labels[name].action == "pseudonym" for sheet, name in ends):
        for sheet, name in ends:
            sheet.pseudonymise(name, "it links tables")


def _copies(sheet: Sheet, patients: Patients) -> Iterator[str]:
    """Under whatever header, a column of the patients' numbers is one."""
    for name in sheet.columns_with("screen", "pseudonym"):
        cells = sheet.frame[name].drop_nulls().head(20)
        theirs = sum(
            len(cell) >= TELLING_LENGTH and bool(patients.numbered(cell)) for cell in cells
        )
        if 2 * theirs > len(cells):
            yield name


def _label_alike(sheets: Sequence[Sheet]) -> None:
    """A small table may not show that a column holds record numbers, where a larger one does."""
    keys = {header_words(name) for sheet in sheets for name in sheet.columns_with("pseudonym")}
    for sheet in sheets:
        for name in sheet.labels:
            if header_words(name) in keys or name == sheet.key:
                sheet.pseudonymise(name, "it holds record numbers")


def learn_identifiers(sheet: Sheet, patients: Patients) -> None:
    """So that they can be looked for in the patient's notes and images."""
    owners = sheet.owners.alias("patient")
    for name, label in sheet.labels.items():
        if label.sort is None:
            continue
        cells = sheet.frame[name]
        if label.sort == "date":
            cells = days_of(cells, sheet.kinds[name]).floor().cast(pl.Date).cast(pl.String)
        pairs = pl.DataFrame([owners, cells.alias("value")]).drop_nulls()
        for patient, value in pairs.unique(maintain_order=True).iter_rows():
            patients.learn(patient, [Known(label.sort, value)])
    _call_by_name(sheet, patients)


def _call_by_name(sheet: Sheet, patients: Patients) -> None:
    names = pl.DataFrame({"patient": sheet.owners, "name": _row_names(sheet)})
    for patient, name in names.drop_nulls().unique().iter_rows():
        patients.call(patient, name)
