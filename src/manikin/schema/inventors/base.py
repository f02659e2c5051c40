"""What every inventor can do."""

import msgspec
import polars as pl

from manikin.runtime.arrays import Integers


class Inventor(msgspec.Struct, frozen=True, kw_only=True, tag_field="inventor"):
    """Makes up cells in place of a column that identifies people. It is saved in the model."""

    def invent(self, positions: Integers, seed: int) -> pl.Series:
        """One cell for each output row number. The result depends on nothing but the two."""
        raise NotImplementedError
