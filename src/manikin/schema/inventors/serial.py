"""Keys that count upwards, from above the highest real one."""

import re

import polars as pl
from msgspec.structs import replace

from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Integers
from manikin.schema.inventors.base import Inventor
from manikin.schema.inventors.real import Real, round_up, usual
from manikin.schema.inventors.shuffle import draw_from

_KEY = re.compile(r"(.*?)([0-9]{1,17})(\.0|\D*)")
_DENSE = 0.25  # the share of their range that serial keys fill, allowing for gaps


class Serial(Inventor, frozen=True, kw_only=True, tag="serial"):
    bound: int
    width: int
    prefix: str
    suffix: str
    pool: int

    def invent(self, positions: Integers, seed: int) -> pl.Series:
        numbers = pl.Series(draw_from(self.pool, positions, seed) + self.bound + 1)
        return self.prefix + numbers.cast(pl.String).str.zfill(self.width) + self.suffix

    def avoiding(self, cells: pl.Series) -> "Serial":
        """For a model that has gone on to learn from these real cells."""
        numbers = cells.str.extract(r"([0-9]{1,17})(?:\.0)?\D*$").cast(pl.Int64).drop_nulls()
        highest = int(numbers.to_numpy().max(initial=0))
        return self if highest <= self.bound else replace(self, bound=round_up(highest + 1))


def serial(real: Real) -> Serial | None:
    """The inventor for keys such as 1, 2, 3 or P001, P002, or None where they do not count up."""
    keys = [match for cell in dict.fromkeys(real.examples) if (match := _KEY.fullmatch(cell))]
    prefix, suffix = usual(((key[1], key[3]) for key in keys), ("", ""))
    pattern = rf"(?i)^\s*{pl.escape_regex(prefix)}([0-9]{{1,18}}){pl.escape_regex(suffix)}\s*$"
    numbers = real.distinct.str.extract(pattern).drop_nulls().cast(pl.Int64).sort()
    if len(numbers) < max(MIN_PATIENTS, 0.8 * len(real.distinct)):
        return None
    edge = len(numbers) // 20
    if len(numbers) - 2 * edge < _DENSE * (numbers[-1 - edge] - numbers[edge] + 1):
        return None
    # The bound is as coarse as the keys' range, so it tells no one's key.
    unit = max(10, 10 ** (len(str(numbers[-1] - numbers[0])) - 1))
    return Serial(
        bound=(numbers[-1] // unit + 1) * unit,
        width=usual((len(key[2]) for key in keys if key[2].startswith("0")), 1),
        prefix=prefix,
        suffix=suffix,
        pool=real.pool,
    )
