"""Postcodes. Invented British ones begin with ZZ, which the NHS keeps for places that are none."""

import re

from manikin.schema.inventors.base import Inventor
from manikin.schema.inventors.patterned import DIGITS, Form, fill, patterned
from manikin.schema.inventors.real import Real, usual
from manikin.schema.kinds.base import Replaced
from manikin.schema.kinds.identifier import imitate_shape

BRITISH = re.compile(r"[A-Z]{1,2}\d[A-Z\d]? *\d[A-Z]{2}", re.IGNORECASE)
_UNIT_LETTERS = "ABDEFGHJLNPQRSTUWXYZ"


class Postcode(Replaced, frozen=True, kw_only=True, tag="postcode"):
    def _imitate(self, real: Real) -> Inventor:
        british = list(filter(BRITISH.fullmatch, real.examples))
        if 2 * len(british) < len(real.examples):
            return imitate_shape(real)
        form = british_form(usual((" " * (" " in cell) for cell in british), " "))
        lower = usual(map(str.islower, british), False)
        return patterned(real, tuple(map(str.lower, form)) if lower else form)


def british_form(gap: str) -> Form:
    return fill(f"ZZn#{gap}#uu", n=DIGITS[1:], u=_UNIT_LETTERS)
