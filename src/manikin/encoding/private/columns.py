"""Each column's alphabet, bought from the budget, and the real rows in its symbols."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from msgspec.structs import replace

from manikin.encoding.alphabet import Alphabet
from manikin.encoding.private.grouping import group_in_order, pool_the_rare
from manikin.encoding.private.histogram import Cell, Refiner, count_in, first_cells
from manikin.encoding.private.rarer_labels import Counts, with_rarer_labels
from manikin.encoding.private.smoothing import smoothed
from manikin.encoding.private.spelling import public_kind
from manikin.encoding.variables import Symbols
from manikin.privacy import noise
from manikin.privacy.accountant import Accountant, sigma_for
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Floats, Integers
from manikin.runtime.progress import track
from manikin.schema.dataset import FILLED
from manikin.schema.kinds import AnyKind, Grade
from manikin.schema.kinds.base import Labelled, Measured

OTHER = "(other)"
SEARCHES_A_COLUMN = 2  # for its labels, and for its spikes or rarer labels

_VOTE = 0.15  # prices, as multiples of one histogram's
_RARER_LABELS = 1
# Kept back for the generator, for each column. Less where its labels or range must be found:
_MODEL, _MODEL_IF_OPEN = 5, 3
_PRESENT = 4  # standard deviations of noise, from which a column is taken to have empty cells
_WORTH_A_LABEL = 0.01  # of the patients, from which those with rare labels are called OTHER
_NO_BINS = np.zeros(0, int)


@dataclass(frozen=True)
class Margin:
    """A column's noisy counts by symbol."""

    counts: Floats
    variances: Floats


@dataclass(frozen=True)
class PrivateColumn:
    kind: AnyKind
    alphabet: Alphabet
    margin: Margin
    symbols: Symbols  # the one field that is not public


def histogram_price(kinds: dict[str, AnyKind], rho: float) -> float:
    """The price of one histogram. What a column turns out not to need goes to the generator."""
    usual = 0.0
    for kind in kinds.values():
        if isinstance(kind, Measured):
            usual += 2 + _MODEL if kind.bounds else 3.5 + _MODEL_IF_OPEN
        elif isinstance(kind, Labelled) and not kind.levels:
            usual += 1 + _RARER_LABELS + _MODEL_IF_OPEN
        else:
            usual += 1 + _MODEL
    return rho / usual


@dataclass(frozen=True)
class ColumnBuyer:
    accountant: Accountant
    rho: float

    def buy(
        self, frame: pl.DataFrame, kinds: Mapping[str, AnyKind], declared: Mapping[str, AnyKind]
    ) -> dict[str, PrivateColumn]:
        """`frame` has one row a patient. `declared` has the kinds as a public schema gives them."""
        columns, labelled, counts = {}, {}, {}
        for name in track(kinds, "Private bins", len(kinds)):
            cells = frame[name]
            kind, numbers = self._read(cells, kinds[name], declared.get(name))
            if isinstance(kind, Measured):
                columns[name] = self._numbers(cells, numbers, kind, kinds[name])
            elif isinstance(kind, Labelled):
                listed = tuple(dict.fromkeys(kind.levels or getattr(kind, "order", ())))
                labelled[name] = kind
                counts[name] = self._count(cells, listed, _NO_BINS, not kind.levels)[0]
            else:
                cells = pl.Series([None, FILLED]).gather(cells.is_not_null().cast(pl.UInt8))
                filled = self._count(cells, (FILLED,), _NO_BINS, is_open=False)[0]
                columns[name] = self._column(kind, cells, numbers, filled, [])
        open_ = {name: counts[name] for name, kind in labelled.items() if not kind.levels}
        price = _RARER_LABELS * len(open_) * self.rho
        counts |= with_rarer_labels(frame, open_, self.accountant, price)
        for name, kind in labelled.items():
            columns[name] = self._labels(frame[name], kind, kinds[name], counts[name])
        return {name: columns[name] for name in kinds}

    def _read(
        self, cells: pl.Series, read_as: AnyKind, declared: AnyKind | None
    ) -> tuple[AnyKind, Floats]:
        numbers = np.full(len(cells), np.nan)
        if isinstance(read_as, Measured):
            # An inferred mark, such as 999, is read as the number that it looks like.
            marks = declared.marks if isinstance(declared, Measured) else ()
            numbers = replace(read_as, marks=marks).read(cells).numbers
        return public_kind(read_as, declared, cells, numbers, self._ballot), numbers

    def _ballot(self, votes: Integers) -> int:
        rho = _VOTE * self.rho
        lean = np.rint(sigma_for(rho) * np.log1p(np.arange(len(votes)))).astype(int)
        return self.accountant.vote(votes - lean, rho, "Decimals and date formats")

    def _count(
        self, cells: pl.Series, listed: tuple[str, ...], bins: Integers, is_open: bool
    ) -> tuple[Counts, Floats]:
        """One histogram of the labels, the empty cells and the bins, since a cell is just one."""
        rho = self.rho
        found = dict(cells.drop_nulls().rename("cell").value_counts().rows())
        known = np.array([cells.null_count(), *(found.pop(one, 0) for one in listed), *bins])
        if is_open:
            noisy, more = self.accountant.discover(known, found, rho, "Labels and ranges")
        else:
            noisy, more = self.accountant.measure(known, rho, "Known labels"), {}
        counts: Counts = dict(zip(listed, noisy[1:].tolist(), strict=False))
        counts.update(more.items())
        if noisy[0] >= _PRESENT * sigma_for(rho) + MIN_PATIENTS:
            counts[None] = noisy[0]
        return counts, noisy[1 + len(listed) :]

    def _labels(
        self, cells: pl.Series, kind: AnyKind, read_as: AnyKind, counts: Counts
    ) -> PrivateColumn:
        assert isinstance(kind, Labelled)
        rho, is_open = self.rho, not kind.levels
        rest = self.accountant.patients - sum(counts.values())
        doubt = 2.5 * sigma_for(rho) * np.sqrt(len(counts) + 1)
        if is_open and rest > max(_WORTH_A_LABEL * self.accountant.patients, doubt):
            counts[OTHER] = counts.get(OTHER, 0) + rest
            cells = cells.set(~cells.is_in(list(filter(None, counts))).fill_null(True), OTHER)
        if isinstance(kind, Grade) and isinstance(read_as, Grade) and not kind.order:
            # The order is the file's or its dictionary's. Only the labels in it must be paid for.
            kind = replace(kind, order=tuple(one for one in read_as.order if one in counts))
        counts = _evened(counts, sigma_for(rho))
        levels = [*kind.arrange(list(filter(None, counts))), *[None] * (None in counts)]
        in_order = {level: counts[level] for level in levels}
        return self._column(kind, cells, np.full(len(cells), np.nan), in_order, [])

    def _numbers(
        self, cells: pl.Series, numbers: Floats, kind: AnyKind, read_as: AnyKind
    ) -> PrivateColumn:
        assert isinstance(kind, Measured) and isinstance(read_as, Measured)
        limits, measured = read_as.limits(cells.name), ~np.isnan(numbers)
        ticks = np.rint(numbers / kind.step)
        refiner = Refiner(self.accountant, self.rho, limits is not None, kind.scale)
        first = refiner.opening(first_cells(kind.scale, kind.step, limits))
        bins = count_in(first, ticks[measured])
        counts, noisy = self._count(cells.filter(~measured), kind.marks, bins, is_open=True)
        refined = smoothed(refiner.refine(first, noisy, ticks[measured]), refiner.sigma)
        return self._column(kind, cells, ticks, counts, refined)

    def _column(
        self,
        kind: AnyKind,
        cells: pl.Series,
        ticks: Floats,
        labels: Counts,
        bins: list[Cell],
    ) -> PrivateColumn:
        labels = labels or ({} if bins else {None: 1.0})
        sigma, patients = sigma_for(self.rho), self.accountant.patients
        counts = _summing_to(np.array([*labels.values(), *(c.count for c in bins)]), patients)
        named, by_bin = counts[: len(labels) - (None in labels)], counts[len(labels) :]
        if isinstance(kind, Labelled) and kind.ordered:
            symbols = group_in_order(named, sigma, len(named))
        else:
            symbols = pool_the_rare(named, sigma)
        symbols = np.append(symbols, np.full(int(None in labels), symbols.max(initial=-1) + 1))
        bin_of = group_in_order(by_bin, sigma, sum(cell.width for cell in bins))
        symbols = np.concatenate([symbols, bin_of + symbols.max(initial=-1) + 1])
        alphabet = _alphabet(kind, tuple(labels), bins, symbols, counts)
        looks = [1] * len(labels) + [cell.looks for cell in bins]
        margin = Margin(np.bincount(symbols, counts) * 1.0, np.bincount(symbols, looks) * sigma**2)
        return PrivateColumn(kind, alphabet, margin, _encode(alphabet, cells, ticks, bins))


def _evened(counts: Counts, sigma: float) -> Counts:
    """Of the differences between faint counts, most is noise."""
    faint = {level: count for level, count in counts.items() if count < _PRESENT / 2 * sigma}
    mean = sum(faint.values()) / max(len(faint), 1)
    return counts | {level: mean + (count - mean) / 3 for level, count in faint.items()}


def _summing_to(noisy: Floats, total: int) -> Floats:
    """Positive counts with this sum. A surplus is noise, and is taken evenly from those above 0."""
    ranked = np.sort(noisy)[::-1]
    level = max(((np.cumsum(ranked) - total) / np.arange(1, len(noisy) + 1)).max(), 0)
    counts = np.maximum(noisy - level, 0.1)
    return counts * total / counts.sum()


def _alphabet(
    kind: AnyKind,
    levels: tuple[str | None, ...],
    bins: list[Cell],
    symbols: Integers,
    counts: Floats,
) -> Alphabet:
    blank, step = np.full(len(levels), np.nan), 1.0
    lows: Floats = np.zeros(0)
    if isinstance(kind, Measured):
        # A cell of days that starts within a month must not move to that month's first day.
        step = kind.step
        lows = Measured.snap(kind, np.array([cell.low for cell in bins]) * step)
    return Alphabet(
        levels=levels,
        edges=lows[1:][np.diff(symbols[len(levels) :]) > 0],
        rhythms=[],
        symbols=symbols,
        counts=np.ceil(counts).astype(np.int64),
        lows=np.concatenate([blank, lows]),
        steps=np.concatenate([blank, np.full(len(bins), step)]),
        points=np.array([1.0] * len(levels) + [cell.width for cell in bins]),
    )


def _encode(alphabet: Alphabet, cells: pl.Series, ticks: Floats, bins: list[Cell]) -> Symbols:
    """A cell that the alphabet lacks gets a symbol at random, whatever the other rows hold."""
    places = {level: place for place, level in enumerate(alphabet.levels) if level is not None}
    labelled = cells.replace_strict(places, default=-1, return_dtype=pl.Int64).to_numpy()
    pieces = np.where(cells.is_null().to_numpy(), alphabet.empty_piece, labelled)
    if bins:
        in_bins = len(alphabet.levels) + np.searchsorted([c.low for c in bins[1:]], ticks, "right")
        pieces = np.where(np.isnan(ticks), pieces, in_bins)
    symbols, lost = alphabet.symbols[pieces], np.flatnonzero(pieces < 0)
    symbols[lost] = np.searchsorted(np.cumsum(alphabet.shares)[:-1], noise.uniforms(len(lost)))
    return symbols.astype(np.uint8)
