"""Times of day and elapsed times, as fractions of a day."""

import re
from typing import ClassVar

import polars as pl

from manikin.schema.kinds.date import Temporal, to_days

_PARTS = r"(?i)^\s*(\d{1,3}:|\d{1,2}?[.h]?)([0-5]\d)(?::?([0-5]\d(?:\.\d+)?))?\s*(?:([ap])m)?\s*$"
_HOURS = re.compile("^%(-?)H")


class Time(Temporal, frozen=True, kw_only=True, tag="time"):
    scale: ClassVar[str] = "clock"

    def parse(self, cells: pl.Series) -> pl.Series:
        hours, minutes, seconds = (
            pl.col(group).str.strip_chars_end(":.hH").cast(pl.Float64, strict=False)
            for group in "123"
        )
        afternoon = pl.col("4").str.to_lowercase() == "p"
        hours = (hours % 12 + 12 * afternoon.cast(pl.Int8)).fill_null(hours)
        total = ((hours * 60 + minutes) * 60 + seconds.fill_null(0)) * 1_000_000
        parts = cells.str.extract_groups(_PARTS).struct.unnest()
        return to_days(parts.select(total.round().cast(pl.Int64)).to_series())

    def format(self, numbers: pl.Series) -> pl.Series:
        moments = self._moments(numbers)
        start = _HOURS.match(self.spelling)
        if start is None:
            return self._spell(moments, self.spelling)
        # Hours are counted apart, so that an elapsed time may pass 24.
        hours = (moments.cast(pl.Int64) // 3_600_000_000).cast(pl.String)
        rest = self._spell(moments, self.spelling[start.end() :])
        return hours.str.zfill(1 if start[1] else 2) + rest
