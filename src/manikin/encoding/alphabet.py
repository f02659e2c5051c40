"""A column's symbols, and the protected values that each stands for.

A symbol has one or more pieces: labels, spikes or stretches. The labels come first.
"""

from collections.abc import Callable
from functools import cached_property

import msgspec
import numpy as np

from manikin.encoding.binning import Bins
from manikin.encoding.rhythm import Rhythm
from manikin.encoding.variables import Symbols, Variable
from manikin.privacy.small_counts import blur_counts
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.schema.values import NO_LABEL, Values

NO_PIECE = -1
_MOST_LABEL_SYMBOLS = 200
_MOST_MARK_SYMBOLS = 48
_FEWEST_BINS = 10
_TOWERING = 6
_RHYTHM_TRIES = 40


class Alphabet(msgspec.Struct, frozen=True, dict=True):
    levels: tuple[str | None, ...]
    edges: Floats
    rhythms: list[Rhythm]
    # One entry a piece:
    symbols: Integers
    counts: Integers
    lows: Floats
    steps: Floats
    points: Floats

    @cached_property
    def size(self) -> int:
        return int(self.symbols.max()) + 1

    @cached_property
    def first_bin(self) -> int:
        return int(self.symbols[: len(self.levels)].max(initial=-1)) + 1

    @cached_property
    def highs(self) -> Floats:
        return self.lows + (self.points - 1) * self.steps

    @cached_property
    def shares(self) -> Floats:
        return np.bincount(self.symbols, self.counts) / self.counts.sum()

    @cached_property
    def towers(self) -> Integers:
        """Spikes at either end that dwarf their surroundings, such as a zero that means "none"."""
        bins = np.arange(self.first_bin, self.size)
        if len(bins) < _FEWEST_BINS:
            return bins[:0]
        found = []
        for end, beside in (bins[0], bins[1:3]), (bins[-1], bins[-3:-1]):
            pieces, near = np.flatnonzero(self.symbols == end), np.isin(self.symbols, beside)
            if len(pieces) == 1 and self.points[pieces[0]] == 1:
                usual = self.counts[near].sum() / self.points[near].sum()
                if self.counts[pieces[0]] > _TOWERING * max(usual, 1):
                    found.append(pieces[0])
        return np.array(found, int)

    @cached_property
    def landmarks(self) -> Floats:
        """Numbers with a bin of their own that dwarf those on both sides, such as a day 0."""
        count = len(self.levels)
        bins, points = self.symbols[count:] - self.first_bin, self.points[count:]
        counts, (lows, highs) = np.bincount(bins, self.counts[count:]), self.bin_ranges
        densities = np.pad(counts / np.bincount(bins, points), 1)
        beside = np.maximum(densities[:-2], densities[2:])
        return lows[(lows == highs) & (counts > _TOWERING * np.maximum(beside, 1))]

    @cached_property
    def bin_ranges(self) -> tuple[Floats, Floats]:
        """The least and the greatest number that each bin can give."""
        count = len(self.levels)
        starts = np.searchsorted(self.symbols[count:], np.arange(self.first_bin, self.size))
        lows, highs = self.lows[count:], self.highs[count:]
        return np.minimum.reduceat(lows, starts), np.maximum.reduceat(highs, starts)

    @property
    def empty_piece(self) -> int:
        return self.levels.index(None) if None in self.levels else NO_PIECE

    @property
    def is_exact(self) -> bool:
        """Whether every symbol stands for just one value."""
        return len(self.symbols) == self.size and not (self.points > 1).any()

    @property
    def has_numbers(self) -> bool:
        return self.size > self.first_bin

    def variable(self, ordered_labels: bool = False) -> Variable:
        middles = (self.lows + self.highs) / 2
        if ordered_labels:
            middles = np.where([level is None for level in self.levels], np.nan, self.symbols)
        totals = np.bincount(self.symbols, self.counts)
        return Variable(np.bincount(self.symbols, middles * self.counts) / totals)

    def covers(self, numbers: Floats) -> Flags:
        """Whether each number lies within the protected range."""
        slack = np.nanmin(self.steps) / 100
        return (numbers >= np.nanmin(self.lows) - slack) & (
            numbers <= np.nanmax(self.highs) + slack
        )

    def bins_of(self, numbers: Floats) -> Integers:
        nudged = numbers + np.nanmin(self.steps) / 100
        return self.first_bin + np.searchsorted(self.edges, nudged, side="right")

    def encode(self, values: Values) -> Integers:
        """Symbols for protected values, and -1 for a cell that was forgotten."""
        symbols = np.append(self.symbols[: len(self.levels)], -1)[values.labels]
        if self.has_numbers:
            measured = ~np.isnan(values.numbers)
            symbols[measured] = self.bins_of(values.numbers[measured])
        return symbols

    def pieces_of(self, values: Values) -> Integers:
        """Each cell's label or spike, or else the first piece of its bin."""
        pieces = values.labels.astype(np.int64)
        if self.has_numbers:
            measured = ~np.isnan(values.numbers)
            numbers, (order, _, _) = values.numbers[measured], self._choices
            firsts = order[np.searchsorted(self.symbols[order], self.bins_of(numbers))]
            by_low = np.argsort(self.lows)[: len(self.lows) - len(self.levels)]
            near = by_low[np.searchsorted(self.lows[by_low], numbers).clip(max=len(by_low) - 1)]
            is_spike = (self.lows[near] == numbers) & (self.points[near] == 1)
            pieces[measured] = np.where(is_spike, near, firsts)
        return pieces

    def choose_pieces(self, symbols: Symbols, random: np.random.Generator) -> Integers:
        order, ladder, sole = self._choices
        pieces = sole[symbols]
        several = np.flatnonzero(pieces == NO_PIECE)
        several = random.permutation(several)
        several = several[np.argsort(symbols[several], kind="stable")]
        # A symbol's rows are spread evenly over its pieces, which adds no noise to their shares.
        owners = symbols[several]
        sizes = np.bincount(owners)
        ranks = np.arange(len(several)) - (np.cumsum(sizes) - sizes)[owners]
        spots = owners + (ranks + random.random(len(sizes))[owners]) / sizes[owners]
        pieces[several] = order[
            np.searchsorted(ladder, spots, side="right").clip(max=len(order) - 1)
        ]
        return pieces

    def draw(
        self, pieces: Integers, snap: Callable[[Floats], Floats], random: np.random.Generator
    ) -> Values:
        if not self.has_numbers:
            return Values.of_labels(pieces, self.levels)
        numbers = self.lows[pieces]
        rows = stretched = np.flatnonzero(self.points[pieces] > 1)
        for _ in range(_RHYTHM_TRIES):
            these = pieces[rows]
            ticks = np.floor(random.random(len(rows)) * self.points[these])
            numbers[rows] = self.lows[these] + ticks * self.steps[these]
            rows = rows[~self.in_rhythm(numbers[rows], self.steps[these], random)]
            if not len(rows):
                break
        numbers[stretched] = snap(numbers[stretched])
        return Values(numbers, np.where(pieces < len(self.levels), pieces, NO_LABEL), self.levels)

    def in_rhythm(
        self, numbers: Floats, steps: Floats, random: np.random.Generator | None
    ) -> Flags:
        kept = np.ones(len(numbers), bool)
        for rhythm in self.rhythms:
            kept &= rhythm.keeps(numbers, steps, random)
        return kept

    @cached_property
    def _choices(self) -> tuple[Integers, Floats, Integers]:
        """Pieces by symbol, each one's top on a ladder with a rung a symbol, and sole pieces."""
        order = np.argsort(self.symbols, kind="stable")
        owners, counts = self.symbols[order], self.counts[order]
        totals = np.bincount(owners, counts)
        within = np.cumsum(counts) - (np.cumsum(totals) - totals)[owners]
        firsts = order[np.searchsorted(owners, np.arange(self.size))]
        sole = np.where(np.bincount(owners) == 1, firsts, NO_PIECE)
        return order, owners + within / totals[owners], sole


def build_alphabet(values: Values, bins: Bins | None, random: np.random.Generator) -> Alphabet:
    """From protected labels and bins. With neither, the column can only be empty."""
    levels = values.levels
    counts: Integers = np.bincount(values.labels + 1, minlength=len(levels) + 1)[1:]
    if not levels and bins is None:
        levels, counts = (None,), np.ones(1, int)
    symbols = _label_symbols(levels, counts, _MOST_MARK_SYMBOLS if bins else _MOST_LABEL_SYMBOLS)
    counts = blur_counts(np.concatenate([counts, bins.counts]) if bins else counts, random)
    blank, ones = np.full(len(levels), np.nan), np.ones(len(levels))
    if bins is None:
        return Alphabet(levels, np.empty(0), [], symbols, counts, blank, blank, ones)
    return Alphabet(
        levels,
        bins.edges,
        bins.rhythms,
        np.concatenate([symbols, bins.bins + symbols.max(initial=-1) + 1]),
        counts,
        np.concatenate([blank, bins.lows]),
        np.concatenate([blank, bins.steps]),
        np.concatenate([ones, bins.points]),
    )


def _label_symbols(levels: tuple[str | None, ...], counts: Integers, most: int) -> Integers:
    """A symbol a level. Past the limit, rarer levels share one with their neighbours in order."""
    if len(levels) <= most:
        return np.arange(len(levels))
    alone = np.array([level is None for level in levels])
    alone[np.argsort(-counts, kind="stable")[: most * 2 // 3]] = True
    rest = np.where(alone, 0, counts)
    groups = (np.cumsum(rest) - rest) * (most - alone.sum()) // rest.sum()
    leaders = np.where(alone, np.arange(len(levels)), -1)
    _, firsts, inverse = np.unique(groups[~alone], return_index=True, return_inverse=True)
    leaders[~alone] = np.flatnonzero(~alone)[firsts][inverse]
    return np.unique(leaders, return_inverse=True)[1]
