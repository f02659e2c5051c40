"""People's names."""

from manikin.schema.inventors.base import Inventor
from manikin.schema.inventors.patterned import patterned
from manikin.schema.inventors.real import Real, usual
from manikin.schema.inventors.words import form_of, outline
from manikin.schema.kinds.base import Replaced


class Name(Replaced, frozen=True, kw_only=True, tag="name"):
    def _imitate(self, real: Real) -> Inventor:
        parts = usual(map(outline, real.examples), ("Aa",))
        if not {"Aa", "AA", "aa"} & set(parts):
            parts = ("Aa",)  # initials alone would soon be somebody's
        return patterned(real, form_of(parts))
