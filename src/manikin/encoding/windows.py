"""The range that earlier columns leave open to a number, row by row.

Tables of symbols keep an order only as finely as the bins are cut. A day within a hospital stay
needs the very numbers.
"""

import ast
from collections.abc import Mapping
from typing import NamedTuple

import msgspec
import numpy as np

from manikin.encoding.alphabet import Alphabet
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.schema.rules.syntax import parse
from manikin.schema.values import Values


class Range(NamedTuple):
    lows: Floats
    highs: Floats

    def take(self, rows: Integers) -> "Range":
        return Range(self.lows[rows], self.highs[rows])

    def meets(self, lows: Floats, highs: Floats) -> Flags:
        """Rows by stretches: whether the two have a number in common."""
        left = (self.lows <= self.highs)[:, None]
        return left & (highs >= self.lows[:, None]) & (lows <= self.highs[:, None])

    def pull_in(
        self, numbers: Floats, lows: Floats, highs: Floats, random: np.random.Generator
    ) -> Floats:
        """A number outside is drawn again, where the range overlaps its stretch."""
        lows, highs = np.maximum(lows, self.lows), np.minimum(highs, self.highs)
        outside = (numbers < self.lows) | (numbers > self.highs)
        return np.where(outside, lows + (highs - lows) * random.random(len(numbers)), numbers)


class Window(msgspec.Struct, frozen=True):
    step: float
    # Columns, and whether the number must differ from theirs:
    floors: dict[str, bool]
    ceilings: dict[str, bool]

    def range(self, values: Mapping[str, Values], alphabet: Alphabet, rows: int) -> Range:
        """Within the protected range too, and a hair wider for the rounding of floats."""
        least, most = alphabet.bin_ranges
        lows, highs = np.full(rows, least[0]), np.full(rows, most[-1])
        for name, strict in self.floors.items():
            lows = np.fmax(lows, values[name].numbers + strict * self.step / 2)
        for name, strict in self.ceilings.items():
            highs = np.fmin(highs, values[name].numbers - strict * self.step / 2)
        return Range(lows - self.step / 100, highs + self.step / 100)

    def symbols(self, open_range: Range, alphabet: Alphabet, *, linked: bool) -> Flags:
        """Rows by symbols. A link can land anywhere in a bin, and a draw only on its pieces."""
        lows, highs = alphabet.bin_ranges
        if linked:
            lows, highs = np.append(-np.inf, alphabet.edges), np.append(alphabet.edges, np.inf)
        labels = np.ones((len(open_range.lows), alphabet.first_bin), bool)
        return np.hstack([labels, open_range.meets(lows, highs)])


def plain_order(rule: str) -> tuple[str, str, bool] | None:
    """(lesser, greater, strict), for a rule that is just `a <= b` or its like."""
    match parse(rule):
        case ast.Compare(ast.Name(left), [ast.Lt() | ast.LtE() as sign], [ast.Name(right)]):
            return left, right, isinstance(sign, ast.Lt)
        case ast.Compare(ast.Name(left), [ast.Gt() | ast.GtE() as sign], [ast.Name(right)]):
            return right, left, isinstance(sign, ast.Gt)
    return None
