"""Find the codes for "unknown", such as 999 and -9, that stand among measurements."""

import numpy as np
import polars as pl

from manikin.runtime.arrays import Floats
from manikin.schema.kinds.number import Number
from manikin.schema.recognition.column import Column

_STAND_INS = np.array(
    [sign * int(digit * n) for digit in "6789" for n in range(2, 11) for sign in (1, -1)]
    + [10**n - back for n in range(2, 8) for back in (2, 3, 4)]
    + [float("9" * n + "." + "9" * places) for n in range(2, 6) for places in (1, 2)]
    + [*range(-9, 0), 7, 8, 9, -98, -998]
)


def find_marks(column: Column, kind: Number, numbers: pl.Series) -> tuple[str, ...]:
    codes = _stand_ins(numbers.drop_nulls().to_numpy())
    if column.hint.marks:
        codes += kind.parse(pl.Series(column.hint.marks)).drop_nulls().to_list()
    if not codes:
        return ()
    return column.common(sorted(column.filled.filter(numbers.is_in(codes)).unique()))


def _stand_ins(numbers: Floats) -> list[float]:
    """The usual codes, where they lie well clear of the measurements."""
    sample = np.sort(numbers[:: max(1, len(numbers) // 5000)])
    edge = len(sample) // 200
    if not np.isin([numbers.min(), numbers.max(), sample[edge], sample[~edge]], _STAND_INS).any():
        return []
    rest = sample[~np.isin(sample, _STAND_INS)]
    if len(np.unique(rest)) < 2:
        return []
    edge = len(rest) // 500
    low, high = rest[edge], rest[~edge]
    outside = np.unique(numbers[(numbers < low) | (numbers > high)])
    suspects = outside[np.isin(outside, _STAND_INS)]
    gap = max(2.0, 0.1 * (high - low))
    above = _beyond(suspects[suspects > high], high, gap)
    if 9 not in above:
        above = [code for code in above if code > 9]  # 7 and 8 are codes only beside 9
    below = suspects[suspects < min(low, 0)]
    if low >= 0 and len(np.unique(rest)) > 10 and (outside < 0).sum() == len(below) <= 4:
        gap = min(gap, low + 0.5)  # a count or a size is never negative, however near zero
    return above + [-code for code in _beyond(-below[::-1], -low, gap)]


def _beyond(rising: Floats, edge: float, gap: float) -> list[float]:
    for place, code in enumerate(rising):
        if code - edge > gap:
            return list(rising[place:].tolist())
        edge = code
    return []
