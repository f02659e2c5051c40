"""Recognise record numbers, by their headers and by their values."""

import re
from collections import Counter

from manikin.schema.kinds import (
    Identifier,
)
from manikin.schema.recognition.column import Column
from manikin.schema.recognition.header import CODED, DIAGNOSIS, ID, MEASURE, PLACE, STAFF, WHEN

_NUMBER = r"id|ids|identifier|no|nr|num|number|nbr|key|ref|reference|code|sk|hash|token|pseudonym"
_PERSON = (
    r"patient|pat|pt|subject|subj|participant|person|member|bene|respondent|client|donor|child"
)
PATIENT_KEY = (
    rf"({_PERSON}|individual|resident) ?(\w+ )?({_NUMBER})|person source value|id ({_PERSON})"
    r"|(mrn|nhs|chi|nhi|ssn|hcn|usubjid|seqn|eid|pid|upi|empi|bsn|cpr|ipp|personnummer"
    rf"|patienten ?(nummer|nr|id)|medical record)( ?({_NUMBER}))?"
    r"|(hospital|hosp|unit|chart|casenote|case note|social security) ?(no|num|number|nbr)"
)
RECORD_KEY = rf"id|ids|({_PERSON}|case)|(record|study|case|pseudo|anon|unique|user) ?({_NUMBER})"
_OTHER_KEY = (
    r"(encounter|enc|visit|hadm|adm|admission|\w*stay|episode|spell|occurrence|claim|account|row"
    r"|sample|specimen|order|event|family|household|mother|device|location|visit detail) ?(id|key)"
    rf"|(uu|gu|u|cg)id|urn|(passport|accession|npi|gmc|nino|iban|barcode|serial|ip)( ?({_NUMBER}))?"
    rf"|({STAFF}) ?({_NUMBER})"
    r"|(insurance|policy|licen[cs]e|card|account|medicare) (id|no|num|number)"
    r"|user ?name|login|initials|url"
)
_WHOLE = re.compile(r"9+(\.9)?")
_TOKEN = re.compile(
    r"(?=(.*9){3})(?=.*[A-Za-z]|(.*9){7})[\w/:#{}.-]+"
    r"|(?=(.*9){6})[A-Z9]+( [A-Z9]+)+"
)
_MEASUREMENT = re.compile(r"-?9*\.9+([eE][-+]?9+)?|9+(\.9+)?[-/]9+(\.9+)?|9[9.]*[a-zA-Z/]{1,6}")
_FILE = re.compile(
    r".*\.(dat|dcm|txt|csv|pdf|docx?|jpe?g|png|tiff?|nii|gz|edf|wav|xml|bam|svs)", re.I
)
_OPAQUE = re.compile(r"[0-9a-fA-F-]{16,}|(https?://|www\.)\S+|\d{1,3}(\.\d{1,3}){3}")


def named_key(column: Column) -> Identifier | None:
    """A header that says outright that the cells number people, or their records."""
    header, count = column.header, len(column.answers)
    if header.ends(PATIENT_KEY) and not header.has("per|has|of|total"):
        fits = (count > 2 or column.varies) and not _is_fractional(column)
    elif header.reads(RECORD_KEY):
        numbered = any("9" in shape for shape in column.shapes)
        fits = count > (2 if header.has(_NUMBER) else 4) and (numbered or header.has(_NUMBER))
    else:
        fits = header.ends(_OTHER_KEY) and count > 2 and column.varies
        fits = fits and not (header.has("location|event|visit") and _are_few(column))
    return Identifier(reason="the header names a record number") if fits else None


def _are_few(column: Column) -> bool:
    return len(column.answers) <= 30 and column.uniqueness < 0.5


def _is_fractional(column: Column) -> bool:
    return column.shape_share(_MEASUREMENT) > 0.5 and not _are_whole(column)


def unnamed_key(column: Column) -> Identifier | None:
    """Values that behave like record numbers, under a header that does not say so."""
    header, count = column.header, len(column.answers)
    if count < 5 or _is_fractional(column):
        return None
    if max(map(len, column.shapes)) > 6 and column.share(_OPAQUE) >= 0.8:
        return Identifier(reason="long keys that mean nothing")
    if column.shape_share(_FILE) >= 0.8:
        return Identifier(reason="file names, which often hold a name or a number")
    alone = column.uniqueness > 0.9 and count >= 10
    least = 0.95 if _names_things(column) else 0.7
    if header.ends(f"{ID}|key|identifier") and column.uniqueness > least:
        return Identifier(reason="the header names a key, and it seldom repeats")
    if _are_whole(column):
        return _whole_key(column, alone)
    if column.shape_share(_TOKEN) < 0.8 or (_names_things(column) and not alone):
        return None
    long = min(shape.count("9") for shape in column.shapes) >= 6
    if alone or long or (count >= 10 and _are_alike(column)):
        return Identifier(reason="letters and digits in the form of record numbers")
    return None


def _names_things(column: Column) -> bool:
    header = column.header
    things = rf"{DIAGNOSIS}|{PLACE}|concept|type|\w*item\w*|drug|test|lsoa|msoa|snp|gene|variant"
    return header.has(things) or (header.ends(CODED) and not header.ends(ID))


def _are_whole(column: Column) -> bool:
    if column.shape_share(_WHOLE) < 0.9:
        return False
    return not any("." in cell and not cell.endswith(".0") for cell in column.answers)


def _are_alike(column: Column) -> bool:
    """One layout throughout, as a numbering scheme has and a vocabulary has not."""
    layouts = Counter(
        re.sub("[A-Za-z]", "a", re.sub("9+", "9", s)) for s in column.shapes.elements()
    )
    return layouts.most_common(1)[0][1] >= 0.8 * layouts.total()


def _whole_key(column: Column, alone: bool) -> Identifier | None:
    header = column.header
    if header.has(f"{MEASURE}|{WHEN}") or _names_things(column):
        return None
    digits = [cell.removesuffix(".0") for cell in column.answers]
    digits = [cell for cell in digits if cell.isascii() and cell.isdigit()]
    width, count = Counter(map(len, digits)).most_common(1)[0] if digits else (0, 0)
    if sum(cell.endswith("0") for cell in digits) >= len(digits) / 2:
        return None  # rounded, so measured
    if count >= 0.97 * len(digits) and width >= (6 if alone or len(digits) >= 20 else 7):
        return Identifier(reason="long numbers, all of one length")
    if alone and count == len(digits) and any(cell.startswith("0") for cell in digits):
        return Identifier(reason="numbers with leading zeros that seldom repeat")
    if sum(len(cell) >= 10 for cell in digits) > len(digits) / 2:
        return Identifier(reason="numbers too long to be measurements")
    if alone and header.ends(_NUMBER) and (column.uniqueness == 1 or count == len(digits)):
        return Identifier(reason="the header names a number, and it seldom repeats")
    if column.uniqueness == 1 and len(digits) >= 15 and _never_meet(column, digits):
        return Identifier(reason="whole numbers that never repeat, though measurements would")
    return None


def _never_meet(column: Column, digits: list[str]) -> bool:
    numbers = sorted(map(int, digits))
    rows, span = len(column.filled), numbers[-1] - numbers[0] + 1
    expected_repeats = rows * (rows - 1) / (2 * span)
    are_years = numbers[0] >= 1700 and numbers[-1] <= 2100
    return expected_repeats >= 7 and not are_years and len(column.distinct) == rows
