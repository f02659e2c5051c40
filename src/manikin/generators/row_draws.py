"""Draws symbols from chances that differ by row, within what the rules allow."""

import msgspec
import numpy as np

from manikin.encoding.variables import Canvas, EncodedRows, Symbols, SymbolSets, as_flags
from manikin.generators.boosted.pairs import Grouping
from manikin.runtime.arrays import Floats, Integers

_SCALING_ROWS, _FEWEST_SCALED = 5000, 500
_SCALING_ROUNDS = 20
_FLOOR = 1e-12  # gives a chance to allowed symbols where none of them has any


def draw_by_row(
    chances: Floats, allowed: SymbolSets | None, random: np.random.Generator
) -> Symbols:
    """`chances` is rows by symbols, and its rows need not add up to 1."""
    sums = np.cumsum(_masked(chances, allowed), axis=1)
    spots = random.random((len(sums), 1)) * sums[:, -1:]
    return np.minimum((sums <= spots).sum(axis=1), sums.shape[1] - 1).astype(np.uint8)


def cells_of(groupings: list[Grouping], symbols: Symbols) -> Integers:
    """Each row's place in a flat table by all these groupings."""
    cells = np.zeros(symbols.shape[1], np.int64)
    for grouping in groupings:
        cells = cells * grouping.size + grouping.groups[symbols[grouping.source]]
    return cells


def scaling_rows(rows: EncodedRows) -> Integers:
    return np.arange(0, len(rows), -(-len(rows) // _SCALING_ROWS))


class Margin(msgspec.Struct, frozen=True):
    """Brings out a variable's real shares, which rules that bar some symbols would bend."""

    shares: Floats
    scales: Floats  # by symbol: the factors that do so among the real rows

    @classmethod
    def learn(cls, rows: EncodedRows, index: int, chances: Floats) -> "Margin":
        """`chances` are those of the `scaling_rows`."""
        allowed, shares = rows.allowed[index], rows.counts[index] / len(rows)
        if allowed is None:
            return cls(shares, np.ones(len(shares)))
        return cls(shares, _scales(_masked(chances, allowed[scaling_rows(rows)]), shares))

    def draw(self, chances: Floats, canvas: Canvas, random: np.random.Generator) -> Symbols:
        """Rows enough that stand for all patients get factors of their own."""
        chances, scales = _masked(chances, canvas.allowed()), self.scales
        if canvas.representative and len(canvas) >= _FEWEST_SCALED:
            scales = _scales(chances[:_SCALING_ROWS], self.shares)
        return draw_by_row(chances * scales, canvas.allowed(), random)


def _scales(chances: Floats, shares: Floats) -> Floats:
    scales = np.ones(len(shares))
    for _ in range(_SCALING_ROUNDS):
        expected = scales * (1 / (chances @ scales + _FLOOR**2) @ chances) / len(chances)
        scales = (scales * shares / (expected + _FLOOR)).clip(1e-4, 1e4)
    return scales


def _masked(chances: Floats, allowed: SymbolSets | None) -> Floats:
    chances = chances + _FLOOR
    return chances if allowed is None else chances * as_flags(allowed, chances.shape[1])
