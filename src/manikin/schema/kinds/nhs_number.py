"""NHS numbers. Invented ones begin with 999, the range kept for testing."""

import polars as pl

from manikin.schema.inventors.base import Inventor
from manikin.schema.inventors.patterned import DIGITS, fill, patterned
from manikin.schema.inventors.real import Real
from manikin.schema.kinds.base import Replaced


class NhsNumber(Replaced, frozen=True, kw_only=True, tag="nhs number"):
    def _imitate(self, real: Real) -> Inventor:
        gap = real.separator
        # A ninth digit of 9 may be written for any other, so such a number rules out all nine.
        digits = real.distinct.str.replace_all(r"\D", "")
        stems = digits.filter(digits.str.contains(r"^999\d{5}9")).str.head(8)
        cells = pl.concat([digits, *(stems + digit for digit in DIGITS[:9])])
        form = fill(f"999{gap}###{gap}##n", n=DIGITS[:9])
        return patterned(real, form, check="nhs", cells=cells)
