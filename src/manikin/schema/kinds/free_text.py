"""Notes and comments. Anything may be written in them, so nothing of them is kept."""

from manikin.schema.inventors.base import Inventor
from manikin.schema.inventors.patterned import patterned
from manikin.schema.inventors.real import Real
from manikin.schema.inventors.words import word
from manikin.schema.kinds.base import Replaced


class FreeText(Replaced, frozen=True, kw_only=True, tag="free text"):
    def _imitate(self, real: Real) -> Inventor:
        return patterned(real, (*"Invented text: ", *word("aa"), " ", *word("aa"), "."))
