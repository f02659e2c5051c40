"""Cuts postcodes down to areas where many people live."""

import re

from manikin.deid.profiles import Profile

# Three-digit ZIP areas of 20,000 people or fewer, from the US health department's guidance on
# de-identification (2000 census).
_SMALL_AREAS = [
    "036",
    "059",
    "063",
    "102",
    "203",
    "556",
    "692",
    "790",
    "821",
    "823",
    "830",
    "831",
    "878",
    "879",
    "884",
    "890",
    "893",
]
_ZIP = re.compile(r"(\d{3,5})(?:\.0|[- ]?\d{4})?")
_BRITISH = re.compile(r"(([A-Z]{1,2})\d[A-Z\d]??) *(?:\d[A-Z]{2})?")


def coarse_postcode(postcode: str, profile: Profile) -> str | None:
    """None for one of any other country, whose parts may be small."""
    text = postcode.strip().upper()
    if found := _ZIP.fullmatch(text):
        area = found[1].zfill(5)[:3]  # a spreadsheet drops leading zeros
        return "000" if area in _SMALL_AREAS else area
    found = _BRITISH.fullmatch(text)
    if found is None or profile.postcodes == "none":
        return None
    return found[1] if profile.postcodes == "district" else found[2]
