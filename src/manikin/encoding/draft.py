"""New rows in the making. Each column is decoded as it is drawn, so later ones can keep to it."""

from collections.abc import Generator, Mapping, Sequence

import numpy as np

from manikin.encoding.codec import UNLINKED, ColumnCodec
from manikin.encoding.given import Given, granted
from manikin.encoding.variables import Symbols, SymbolSets, as_sets, draw_symbols, only, overlap
from manikin.encoding.windows import Range
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.schema.kinds.base import Kind, Measured
from manikin.schema.rules.check import breaks
from manikin.schema.rules.evaluation import Evaluator
from manikin.schema.rules.syntax import columns_in, parse
from manikin.schema.values import NO_LABEL, Values

_TRIES = 12  # draws within a bin, before a row that breaks a rule is given up
_WASTE = 0.25  # the share of lost rows at which it pays to stop carrying them

# Says what is allowed for the next variable, and is sent the generator's choice.
_Steps = Generator[SymbolSets | None, Symbols, None]


class Draft:
    """The Canvas that generators fill. `conditions` are what each row must meet, by last column."""

    def __init__(
        self,
        codecs: Sequence[ColumnCodec],
        kinds: Mapping[str, Kind],
        conditions: Mapping[str, Sequence[str]],
        rows: int,
        wanted: int,
        random: np.random.Generator,
        given: Given | None = None,
    ) -> None:
        self._given = given = given or Given(np.zeros((0, rows), np.uint8))
        self._kinds, self._conditions, self._random = kinds, conditions, random
        self.wanted, self.representative = wanted, not conditions
        self._codecs = {codec.name: codec for codec in codecs}
        unfilled = np.zeros((sum(1 + bool(codec.links) for codec in codecs), rows), np.uint8)
        self.symbols = np.vstack([given.context, unfilled])
        self.origins: Integers = np.arange(rows)
        self._filled = len(given.context)
        self._column_symbols = dict(given.symbols)
        self._values = dict(given.values)
        self._good = np.ones(rows, bool)
        self._steps = self._walk()
        self._allowed = next(self._steps)

    def __len__(self) -> int:
        return len(self._good)

    def allowed(self) -> SymbolSets | None:
        return self._allowed

    def put(self, symbols: Symbols) -> None:
        self._allowed = self._steps.send(symbols)

    def finished(self) -> dict[str, Values]:
        """The rows that keep every rule and condition."""
        # The paused walk refers back to the draft, which would keep its arrays in memory.
        self._steps.close()
        self._drop_lost_rows()
        return self._values

    def _walk(self) -> _Steps:
        for codec in self._codecs.values():
            open_range = codec.open_range(self._values, len(self))
            allowed = codec.allowed_values(self._column_symbols, len(self), open_range)
            if codec.name in self._given.wishes:
                allowed = granted(allowed, self._given.wishes[codec.name][self.origins])
            if codec.follows_calendar:
                allowed = self._by_calendar(codec, allowed)
            linked = np.broadcast_to(np.nan, len(self))
            if codec.links:
                assert allowed is not None
                bases = [
                    link.bases(self._evaluator(), self._measured(codec)) for link in codec.links
                ]
                options = codec.allowed_links(allowed, bases, open_range)
                links = self._accept((yield options), options, np.ones(codec.link_starts[-1]))
                linked = self._follow_links(codec, links, bases, allowed, open_range)
                settled = only(codec.alphabet.bins_of(linked), codec.alphabet.size)
                free = codec.allowed_unlinked(allowed, bases)
                allowed = np.where((links == UNLINKED)[:, None], free, settled)
            symbols = self._accept((yield allowed), allowed, codec.alphabet.shares)
            self._column_symbols[codec.name] = symbols
            self._values[codec.name] = self._decode(codec, symbols, linked)
            for condition in self._conditions.get(codec.name, ()):
                self._good &= self._evaluator().truth(parse(condition)) == 1
            if np.count_nonzero(self._good) < (1 - _WASTE) * len(self):
                self._drop_lost_rows()
        yield None

    def _by_calendar(self, codec: ColumnCodec, allowed: SymbolSets | None) -> SymbolSets:
        """Tries each symbol in every row, since no bin of dates tells its weekday."""
        rows, unlinked = np.arange(len(self)), np.full(len(self), np.nan)
        tried = (np.full(len(self), symbol, np.uint8) for symbol in range(codec.alphabet.size))
        broken = [
            self._breaks(codec, rows, self._draw(codec, one, rows, unlinked)) for one in tried
        ]
        kept = as_sets(~np.array(broken).T)
        return kept if allowed is None else kept & allowed

    def _accept(self, symbols: Symbols, allowed: SymbolSets | None, shares: Floats) -> Symbols:
        if allowed is not None:
            wrong = np.flatnonzero(~overlap(allowed, only(symbols, len(shares))))
            symbols = symbols.copy()
            symbols[wrong] = draw_symbols(shares, allowed[wrong], len(wrong), self._random)
            self._good[wrong] &= allowed[wrong].any(axis=1)
        self.symbols[self._filled] = symbols
        self._filled += 1
        return symbols

    def _follow_links(
        self,
        codec: ColumnCodec,
        links: Symbols,
        bases: list[Floats],
        allowed: SymbolSets,
        open_range: Range | None,
    ) -> Floats:
        numbers, kind = np.full(len(self), np.nan), self._measured(codec)
        for link, base, start in zip(codec.links, bases, codec.link_starts, strict=False):
            rows = np.flatnonzero((links >= start) & (links < start + link.size))
            rows = rows[self._good[rows]] if open_range else rows
            numbers[rows] = base[rows]
            for attempt in range(_TRIES if link.offsets and len(rows) else 0):
                assert link.offsets
                symbols = links[rows] - start
                if attempt > _TRIES // 2:
                    # Its own bin may hold nothing but a weekend, so the next ones are tried too.
                    moves = self._random.integers(-2, 3, len(rows))
                    symbols = (symbols + moves).clip(0, link.size - 1)
                pieces = link.offsets.choose_pieces(symbols, self._random)
                offsets = link.offsets.draw(pieces, np.asarray, self._random).numbers
                drawn = link.apply(base[rows], offsets)
                if open_range and attempt >= _TRIES // 4:
                    least, most = (
                        end[np.arange(len(rows)), symbols] for end in link.reach(base[rows])
                    )
                    drawn = open_range.take(rows).pull_in(drawn, least, most, self._random)
                drawn = numbers[rows] = kind.snap(drawn)
                random = self._random if attempt < _TRIES // 2 else None
                fine = codec.alphabet.in_rhythm(drawn, np.array(kind.step), random)
                fine |= np.isin(drawn, codec.alphabet.lows[codec.alphabet.points == 1])
                fine &= codec.accepts(drawn, allowed[rows])
                rows = rows[~fine | self._breaks(codec, rows, _as_values(codec, drawn))]
                if not len(rows):
                    break
            if link.offsets:
                self._good[rows] = False
        self._good &= np.isnan(numbers) | codec.accepts(numbers, allowed)
        return numbers

    def _decode(self, codec: ColumnCodec, symbols: Symbols, linked: Floats) -> Values:
        rows = np.arange(len(self))
        cells = self._draw(codec, symbols, rows, linked)
        if codec.window:
            # Drawing again changes neither a lost row nor a number that a link has settled.
            fixed = np.flatnonzero(~np.isnan(linked) | ~self._good)
            self._good[fixed] &= ~self._breaks(codec, fixed, cells.take(fixed))
            rows = np.delete(rows, fixed)
        for _ in range(_TRIES if codec.checks else 0):
            rows = rows[self._breaks(codec, rows, cells.take(rows))]
            if not len(rows):
                break
            fresh = self._draw(codec, symbols[rows], rows, linked[rows])
            cells.labels[rows] = fresh.labels
            if codec.alphabet.has_numbers:
                cells.numbers[rows] = fresh.numbers
        if codec.checks and len(rows):
            self._good[rows] &= ~self._breaks(codec, rows, cells.take(rows))
        return cells

    def _draw(self, codec: ColumnCodec, symbols: Symbols, rows: Integers, linked: Floats) -> Values:
        alphabet = codec.alphabet
        pieces = alphabet.choose_pieces(symbols, self._random)
        if codec.lookup:
            source = codec.lookup.source
            if source in self._given.pieces:
                keys = self._given.pieces[source][self.origins[rows]]
            else:
                keys = self._codecs[source].alphabet.pieces_of(self._values[source].take(rows))
            pieces, settled = codec.lookup.apply(keys, pieces, alphabet)
            # A stretch gives its middle, so that equal keys have equal results.
            middles = alphabet.lows + alphabet.points // 2 * alphabet.steps
            linked = np.where(settled & (alphabet.points[pieces] > 1), middles[pieces], np.nan)
        kind = self._kinds[codec.name]
        cells = alphabet.draw(
            pieces, kind.snap if isinstance(kind, Measured) else np.asarray, self._random
        )
        if alphabet.has_numbers and (codec.links or codec.lookup):
            np.copyto(cells.numbers, linked, where=~np.isnan(linked))
        return cells

    def _breaks(self, codec: ColumnCodec, rows: Integers, cells: Values) -> Flags:
        broken = np.zeros(len(rows), bool)
        for check in codec.checks if len(rows) else ():
            others = set(columns_in(parse(check))) - {codec.name}
            values = {name: self._values[name].take(rows) for name in others}
            broken |= breaks(check, values | {codec.name: cells}, self._kinds)
        return broken

    def _drop_lost_rows(self) -> None:
        rows = np.flatnonzero(self._good)
        self.symbols, self._good = self.symbols.take(rows, axis=1), self._good[rows]
        self.origins = self.origins[rows]
        self._column_symbols = {name: kept[rows] for name, kept in self._column_symbols.items()}
        self._values = {name: cells.take(rows) for name, cells in self._values.items()}

    def _evaluator(self) -> Evaluator:
        return Evaluator(self._values, self._kinds)

    def _measured(self, codec: ColumnCodec) -> Measured:
        kind = self._kinds[codec.name]
        assert isinstance(kind, Measured)
        return kind


def _as_values(codec: ColumnCodec, numbers: Floats) -> Values:
    return Values(numbers, np.full(len(numbers), NO_LABEL), codec.alphabet.levels)
