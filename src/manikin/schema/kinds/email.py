"""Email addresses. Invented ones are at example.org, which can never receive mail."""

from manikin.schema.inventors.base import Inventor
from manikin.schema.inventors.patterned import patterned
from manikin.schema.inventors.real import Real, usual
from manikin.schema.inventors.words import form_of, outline
from manikin.schema.kinds.base import Replaced


class Email(Replaced, frozen=True, kw_only=True, tag="email"):
    def _imitate(self, real: Real) -> Inventor:
        addresses = [cell for cell in real.examples if "@" in cell and " " not in cell]
        parts = usual((outline(cell.partition("@")[0]) for cell in addresses), ("aa",))
        if not {"Aa", "AA", "aa"} & set(parts):
            parts = ("aa", *parts)
        domain = "@EXAMPLE.ORG" if usual(map(str.isupper, addresses), False) else "@example.org"
        return patterned(real, (*form_of(parts), *domain))
