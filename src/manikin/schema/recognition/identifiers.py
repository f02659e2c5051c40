"""Recognise record numbers and contact details, by their headers and by their values."""

import re
from collections import Counter

from manikin.schema.inventors.check_digits import as_bytes, nhs_digit
from manikin.schema.kinds import (
    Address,
    AnyReplaced,
    Email,
    Identifier,
    NhsNumber,
    Phone,
    Postcode,
    SocialSecurity,
)
from manikin.schema.kinds.postcode import BRITISH
from manikin.schema.recognition.column import Column
from manikin.schema.recognition.header import CODED, DIAGNOSIS, ID, MEASURE, PLACE, STAFF, WHEN

_NUMBER = r"id|ids|identifier|no|nr|num|number|nbr|key|ref|reference|code|sk|hash|token|pseudonym"
_PERSON = (
    r"patient|pat|pt|subject|subj|participant|person|member|bene|respondent|client|donor|child"
)
PATIENT_KEY = (
    rf"({_PERSON}|individual|resident) ?(\w+ )?({_NUMBER})|person source value|id ({_PERSON})"
    rf"|(mrn|nhs|chi|nhi|ssn|hcn|usubjid|seqn|eid|pid|upi|empi|bsn|cpr|ipp|personnummer|patienten ?(?:nummer|nr|id)"
    rf"|medical record)( ?({_NUMBER}))?"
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
_PHONE_HEADER = (
    r"\w*phone\w*|tel|telefon\w*|mobile|mob|fax|cell|contact (no|num|number)|pager|bleep"
)
_POSTCODE_HEADER = r"post ?code|postal( ?code)?|zip( ?code)?|pcode|plz|eircode"
_ADDRESS_HEADER = r"(address|addr|street|adresse|strasse)( line| name)?"

_FLAG = re.compile(r"[yntf]|yes|no|true|false|[-]?\d(\.0)?|(un)?checked", re.IGNORECASE)
_EMAIL = re.compile(r"\s*[^@\s]+@[^@\s]+\.[^@\s]+\s*")
_TEN_DIGITS = re.compile("999[ -]?999[ -]?9999")
_SSN = re.compile("999-99-9999")
_PHONE = re.compile(
    r"\+\d[\d ().-]{8,18}|\(?0[1237](?:[ ()-]{0,2}\d){9}"
    r"|\(?0[1-9]\d{0,3}\)?(?:[ /-]\d{2,8}){1,4}(?<=.{11})"
    r"|(?:1[ .-]|001-)?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}(?: ?(?:x|ext\.?) ?\d+)?"
)
_ANY_PHONE = re.compile(r"(\D{0,3}9){7,}.*")
_ZIP = re.compile(r"\d{5}-\d{4}|[A-Z]\d[A-Z] ?\d[A-Z]\d")
_STREET = re.compile(
    r"(?:\w+ )?\d+\w?,? .*\b(?:road|rd|street|st|avenue|ave|lane|ln|drive|dr|close|way|court|ct"
    r"|place|pl|crescent|terrace|gardens|grove|boulevard|blvd|square|hill|row|walk|mews|park"
    rf"|highway|apt|suite)\b.*|.+[,\s]{BRITISH.pattern}|.*\b(?-i:[A-Z]{{2}}) \d{{5}}"
    r"|\d+,? (?:rue|avenue|boulevard) .*|[\w-]+(?:stra(?:ss|ß)e|str\.|weg|straat) \d+.*",
    re.IGNORECASE | re.DOTALL,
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


def contact(column: Column) -> AnyReplaced | None:
    """Values of a form that gives them away, or that the header names."""
    header = column.header
    if header.has(_POSTCODE_HEADER) and _is_fine_postcode(column):
        return Postcode(reason="the header names a postcode")
    if any("@" in shape for shape in column.shapes) and column.share(_EMAIL) >= 0.3:
        return Email(reason="email addresses")
    if header.ends(_ADDRESS_HEADER) and not header.has("ip|mac|email|mail") and varies(column):
        return Address(reason="the header names an address")
    if max(map(len, column.shapes)) < 6:
        return None
    return _national_number(column) or _phone_or_place(column)


def _is_fine_postcode(column: Column) -> bool:
    coarse = column.header.has("area|district|region|prefix|outward|known|valid")
    if coarse or column.header.has(MEASURE) or any(".99" in s for s in column.shapes):
        return False
    return any("9" in shape and len(shape) > 3 for shape in column.shapes)


def _national_number(column: Column) -> AnyReplaced | None:
    if column.shape_share(_TEN_DIGITS) >= 0.5:
        digits = [re.sub("[^0-9]", "", cell) for cell in column.answers[:100]]
        text = as_bytes([number for number in digits if len(number) == 10] or ["0" * 10])
        valid = nhs_digit(text[:, :9]) == text[:, 9] - ord("0")
        if column.header.has(r"nhs\w*") or (valid.mean() >= 0.7 and valid.sum() >= 4):
            return NhsNumber(reason="NHS numbers")
    named = column.header.has("ssn|social security") and column.shapes["9" * 9]
    if named or column.shape_share(_SSN) >= 0.5:
        return SocialSecurity(reason="social security numbers")
    return None


def _phone_or_place(column: Column) -> AnyReplaced | None:
    header = column.header
    if column.shape_share(_ANY_PHONE) >= 0.4:
        if header.has(_PHONE_HEADER) and not header.has(f"{MEASURE}|{WHEN}|id"):
            return Phone(reason="the header names a phone number")
        if column.share(_PHONE) >= 0.4 and not header.ends(f"{PATIENT_KEY}|{CODED}"):
            return Phone(reason="phone numbers")
    if all(_WHOLE.fullmatch(shape) for shape in column.shapes):
        return None
    if max(column.share(BRITISH), column.share(_ZIP)) >= 0.6 and not header.has(DIAGNOSIS):
        return Postcode(reason="postcodes")
    return Address(reason="street addresses") if column.share(_STREET) >= 0.4 else None


def varies(column: Column) -> bool:
    """Whether it holds more than the answer to "is there one?"."""
    return column.share(_FLAG) < 1


def named_key(column: Column) -> Identifier | None:
    """A header that says outright that the cells number people, or their records."""
    header, count = column.header, len(column.answers)
    if header.ends(PATIENT_KEY) and not header.has("per|has|of|total"):
        fits = (count > 2 or varies(column)) and not _is_fractional(column)
    elif header.reads(RECORD_KEY):
        numbered = any("9" in shape for shape in column.shapes)
        fits = count > (2 if header.has(_NUMBER) else 4) and (numbered or header.has(_NUMBER))
    else:
        fits = header.ends(_OTHER_KEY) and count > 2 and varies(column)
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
    if header.ends(f"{ID}|key|identifier") and column.uniqueness > (
        0.95 if _names_things(column) else 0.7
    ):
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
