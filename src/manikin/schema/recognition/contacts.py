"""Recognise contact details and national numbers, by their forms and their headers."""

import re

from manikin.schema.inventors.check_digits import as_bytes, nhs_digit
from manikin.schema.kinds import (
    Address,
    AnyReplaced,
    Email,
    NhsNumber,
    Phone,
    Postcode,
    SocialSecurity,
)
from manikin.schema.kinds.postcode import BRITISH
from manikin.schema.recognition.column import Column
from manikin.schema.recognition.header import CODED, DIAGNOSIS, MEASURE, WHEN
from manikin.schema.recognition.identifiers import PATIENT_KEY

_PHONE_HEADER = (
    r"\w*phone\w*|tel|telefon\w*|mobile|mob|fax|cell|contact (no|num|number)|pager|bleep"
)
_POSTCODE_HEADER = r"post ?code|postal( ?code)?|zip( ?code)?|pcode|plz|eircode"
_ADDRESS_HEADER = r"(address|addr|street|adresse|strasse)( line| name)?"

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


def contact(column: Column) -> AnyReplaced | None:
    """Values of a form that gives them away, or that the header names."""
    header = column.header
    if header.has(_POSTCODE_HEADER) and _is_fine_postcode(column):
        return Postcode(reason="the header names a postcode")
    if any("@" in shape for shape in column.shapes) and column.share(_EMAIL) >= 0.3:
        return Email(reason="email addresses")
    if header.ends(_ADDRESS_HEADER) and not header.has("ip|mac|email|mail") and column.varies:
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
    if all(shape.replace(".", "").isdigit() for shape in column.shapes):
        return None
    # Without its space, S72 0XA could be a broken hip.
    coded = header.has(DIAGNOSIS) and not any(" " in shape for shape in column.shapes)
    if max(column.share(BRITISH), column.share(_ZIP)) >= 0.6 and not coded:
        return Postcode(reason="postcodes")
    return Address(reason="street addresses") if column.share(_STREET) >= 0.4 else None
