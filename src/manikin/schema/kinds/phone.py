"""Phone numbers. Invented ones are from the ranges kept for fiction."""

import re

from manikin.schema.inventors.base import Inventor
from manikin.schema.inventors.patterned import DIGITS, Form, fill, patterned
from manikin.schema.inventors.real import Real, usual
from manikin.schema.kinds.base import Replaced

# Ofcom's numbers for drama, without the leading 0. Each range has a thousand.
_MOBILE = "7700900"
_CITIES = (113, 114, 115, 116, 117, 118, 121, 131, 141, 151, 161)
_LANDLINES = ("1632960", "2079460", *(f"{city}4960" for city in _CITIES), "1914980", "2920180")
_NATIONAL = 10  # digits after the country's prefix, in Britain and North America alike
_PREFIX = re.compile(r"^(?:\+|00)(?:[17]|2[07]|3[0-469]|4[013-9]|[5689]\d|\d{3})|^0|^1(?=\d{10})|")


class Phone(Replaced, frozen=True, kw_only=True, tag="phone"):
    def _imitate(self, real: Real) -> Inventor:
        parts = [_split(cell) for cell in real.examples]
        prefix, layout = usual(
            (part[:2] for part in parts if len(part[2]) >= 6), ("0", "##### ######")
        )
        lead, length = prefix.lstrip("+"), layout.count("#") - len(prefix.lstrip("+"))
        if length == _NATIONAL and lead in ("0", "44", "0044", "440"):
            mobile = usual((national.startswith("7") for *_, national in parts), True)
            ranges = [_MOBILE, *_LANDLINES] if mobile else [*_LANDLINES, _MOBILE]
            numbers = [fill(start + "###") for start in ranges]
        elif length == _NATIONAL and lead in ("", "1", "001"):
            numbers = [fill("ab#55501##", a=DIGITS[2:], b="02345678")]
        else:
            numbers = [fill("000" + "#" * (length - 3))]  # no country gives these out
        cells = lead + real.distinct.str.replace_all(r"\D", "").str.tail(length)
        return patterned(real, *(_lay_out((*lead, *form), layout) for form in numbers), cells=cells)


def _split(cell: str) -> tuple[str, str, str]:
    """The country's prefix, the layout with # for each digit, and the national number."""
    cell = re.sub(r"^[^\d+(]+|[\s,;]*[^\d\s()+./-].*", "", cell, flags=re.DOTALL)
    digits = re.sub(r"[^\d+]", "", cell)
    prefix = next(_PREFIX.finditer(digits))[0]
    if "(0)" in cell and prefix != "0":
        prefix += "0"
    return prefix, re.sub(r"\d", "#", cell), digits[len(prefix) :]


def _lay_out(digits: Form, layout: str) -> Form:
    remaining = iter(digits)
    return tuple(next(remaining) if character == "#" else character for character in layout)
