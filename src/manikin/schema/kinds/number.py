"""Counts and decimals."""

import polars as pl

from manikin.schema.kinds.base import Measured


class Number(Measured, frozen=True, kw_only=True, tag="number"):
    decimals: int = 0

    @property
    def step(self) -> float:
        return 10.0**-self.decimals

    def parse(self, cells: pl.Series) -> pl.Series:
        return cells.cast(pl.Float64, strict=False).fill_nan(None)

    def format(self, numbers: pl.Series) -> pl.Series:
        return numbers.cast(pl.String if self.decimals else pl.Int64).cast(pl.String)
