"""Street addresses. Invented ones are on streets, and in towns, that do not exist."""

from manikin.schema.inventors.base import Inventor
from manikin.schema.inventors.patterned import DIGITS, patterned
from manikin.schema.inventors.real import Real, usual
from manikin.schema.inventors.words import case_of, word
from manikin.schema.kinds.base import Replaced
from manikin.schema.kinds.postcode import BRITISH, british_form


class Address(Replaced, frozen=True, kw_only=True, tag="address"):
    def _imitate(self, real: Real) -> Inventor:
        cells = real.examples
        case = usual(map(case_of, cells), "Aa")
        street = {"Aa": " Road", "AA": " ROAD", "aa": " road"}[case]
        number = (DIGITS[1:], DIGITS, " ") if usual((c[:1].isdigit() for c in cells), True) else ()
        towns = usual((BRITISH.sub("", cell).strip(", ").count(",") for cell in cells), 0)
        form = (*number, *word(case), *street, *(",", " ", *word(case)) * min(towns, 3))
        if usual((bool(BRITISH.search(cell)) for cell in cells), False):
            form = (*form, *", ", *british_form(" "))
        return patterned(real, form)
