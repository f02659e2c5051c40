"""File and folder names: what they say of the patient, and what may stay of them."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from manikin.deid.patients import TELLING_LENGTH, Patients, numbers_in
from manikin.deid.text.dates import MONTH
from manikin.deid.text.lexicon import NAMED, load_lexicon

_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[^\W\d_][^\W\dA-Z_]*|\d+")
_PERSON = re.compile(r"(?i)(?:patient|pat|pt|p|subject|sub|case|id|mrn)?[\W_]*(\d+)(?:[\W_].*)?")
_TABLE = re.compile(r"(chart|lab|input|output|note|microbiology|drg|icu)(events|items|codes|stays)")
# Usual in file names, though the lexicon takes them for names or does not know them.
_USUAL = """ct mr mri us xr cr dx pet ecg ekg echo dicom img im phi head chest lab labs letters
note notes text table data scan scans card test train visit visits person sample full free main raw
letter admissions icu meds obs drg patient patients subject case report reports no not non pre post
diagnoses icd omop fhir clinic ward blood bloods study series record records burned in of and d"""


def is_harmless(word: str, patients: Patients) -> bool:
    word, lexicon = word.lower(), load_lexicon()
    if word in patients.name_words or re.fullmatch(MONTH, word):
        return False
    plain = len(word) > 2 and lexicon.is_ordinary(word) and not lexicon.has(word, NAMED)
    return plain or word in _USUAL.split() or bool(_TABLE.fullmatch(word))


def is_telling(name: str, patients: Patients) -> bool:
    return not all(is_harmless(word, patients) for word in _WORD.findall(name))


def patients_named(name: str, patients: Patients) -> Iterator[str]:
    """By a long number or a full name, or by a short number that is plainly a patient's."""
    plainly = _PERSON.fullmatch(name)
    long = (n for n in numbers_in(name) if len(n) >= TELLING_LENGTH or not n.isdigit())
    numbers = [name, *long, *([plainly[1]] if plainly else [])]
    yield from filter(None, map(patients.numbered, numbers))
    yield from patients.named(" ".join(word.title() for word in _WORD.findall(name)))


def released_name(name: str, patients: Patients) -> str:
    """The harmless words stay. A patient becomes their pseudonym, and the rest a keyed code."""
    if not is_telling(name, patients):
        return name
    key, words = patients.key, _WORD.findall(name)
    if patients.numbered(name):
        return key.pseudonym(name)
    patient = [key.pseudonym(found) for found in patients_named(name, patients)][:1]
    kept = [word for word in words if is_harmless(word, patients)][:6]
    return "_".join([*patient, *kept, key.digest("file name", name)[:4].hex()])


def released_path(folder: PurePath, stem: str, patients: Patients) -> PurePath:
    return PurePath(*(released_name(part, patients) for part in (*folder.parts, stem)))
