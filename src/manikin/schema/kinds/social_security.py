"""US social security numbers. Invented ones are 9xx-0x to 9xx-4x, which nobody is ever issued."""

from manikin.schema.inventors.base import Inventor
from manikin.schema.inventors.patterned import DIGITS, fill, patterned
from manikin.schema.inventors.real import Real
from manikin.schema.kinds.base import Replaced


class SocialSecurity(Replaced, frozen=True, kw_only=True, tag="ssn"):
    def _imitate(self, real: Real) -> Inventor:
        gap = real.separator
        return patterned(real, fill(f"9##{gap}gn{gap}n###", g=DIGITS[:5], n=DIGITS[1:]))
