"""Some columns, drawn by a generator given facts. Everything linked is built of these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np

from manikin.encoding.alphabet import Alphabet
from manikin.encoding.codec import ColumnCodec
from manikin.encoding.draft import Draft
from manikin.encoding.given import Given
from manikin.encoding.variables import Symbols, SymbolSets, as_sets
from manikin.generators.registry import AnyFitted
from manikin.runtime.arrays import Flags, Integers
from manikin.schema.kinds import AnyKind
from manikin.schema.values import Values
from manikin.synthesis.linked.facts import Facts, Levels, as_values, assemble, places_in
from manikin.synthesis.linked.hints import Hint

# A first row has no history and a later one has, so each phase has its own fit.
FIRST, LATER, SAME_MOMENT = PHASES = range(3)

_ROUNDS = 5  # of drawing a row again that broke a rule
_PATIENCE = 2
_UNBALANCED = 10**12  # a size of sample at which no generator balances its draws


class Wish(NamedTuple):
    """The labels that each row may have."""

    levels: Levels
    flags: Flags  # rows by those levels, and then any other

    def take(self, rows: Integers) -> "Wish":
        return Wish(self.levels, self.flags[rows])

    def sets(self, alphabet: Alphabet) -> SymbolSets:
        labels = Values.of_labels(np.arange(len(alphabet.levels)), alphabet.levels)
        members = np.zeros((len(self.levels) + 1, alphabet.size), np.float32)
        members[places_in(labels, self.levels), alphabet.symbols[: len(labels)]] = 1
        wanted = self.flags.astype(np.float32) @ members > 0
        return as_sets(wanted | ~wanted.any(axis=1, keepdims=True))


@dataclass(frozen=True)
class Run:
    """One batch of sampling."""

    random: np.random.Generator
    batches: float  # how many like it make the whole sample
    representative: bool  # whether its patients stand for all, and were not chosen


class Drawn(NamedTuple):
    rows: Integers  # those that could keep the rules, rising
    values: dict[str, Values]


class Fit(msgspec.Struct, frozen=True):
    phases: list[int]
    hints: list[Hint]
    fitted: AnyFitted


def context_of(hints: Sequence[Hint], facts: Facts) -> Symbols:
    symbols = [hint.symbols(facts.get(hint.name)) for hint in hints]
    return np.array(symbols, np.uint8).reshape(len(hints), len(facts))


def wished(codecs: Sequence[ColumnCodec], wishes: Mapping[str, Wish]) -> dict[str, SymbolSets]:
    return {one.name: wishes[one.name].sets(one.alphabet) for one in codecs if one.name in wishes}


class Stage(msgspec.Struct, frozen=True):
    kinds: dict[str, AnyKind]  # of the given columns and the drawn
    given: dict[str, Alphabet | None]  # facts that rules and links name
    codecs: list[ColumnCodec]
    fits: list[Fit]

    def draw(
        self,
        facts: Facts,
        run: Run,
        phases: Integers | int = FIRST,
        wishes: Mapping[str, Wish] | None = None,
    ) -> Drawn:
        parts: list[Drawn] = []
        for fit in self.fits:
            chosen = np.isin(np.arange(len(PHASES)), fit.phases)[phases]
            rows = np.flatnonzero(np.broadcast_to(chosen, len(facts)))
            # Totals are known only for first rows: a later step has just the longer histories.
            whole = fit.phases == [FIRST] or not np.any(phases)
            for attempt in range(_ROUNDS):
                if not len(rows):
                    break
                own = {name: wish.take(rows) for name, wish in (wishes or {}).items()}
                kept, values = self._attempt(fit, facts.take(rows), own, run, whole and not attempt)
                parts.append(Drawn(rows[kept], values))
                # Rows that all fail again mostly have no room left at all.
                rows = np.delete(rows, kept) if len(kept) or attempt < _PATIENCE else rows[:0]
        return joined(parts, [codec.name for codec in self.codecs])

    def _attempt(
        self, fit: Fit, facts: Facts, wishes: Mapping[str, Wish], run: Run, whole: bool
    ) -> Drawn:
        wanted = int(len(facts) * run.batches) if whole else _UNBALANCED
        given = self._given(fit, facts, wishes)
        draft = Draft(self.codecs, self.kinds, {}, len(facts), wanted, run.random, given)
        draft.representative = whole and run.representative
        fit.fitted.fill(draft, run.random)
        values = draft.finished()
        return Drawn(draft.origins, {codec.name: values[codec.name] for codec in self.codecs})

    def _given(self, fit: Fit, facts: Facts, wishes: Mapping[str, Wish]) -> Given:
        values = {name: as_values(facts.get(name)) for name in self.given}
        symbols, pieces = {}, {}
        for name, alphabet in self.given.items():
            if alphabet:
                labels = places_in(values[name], alphabet.levels)
                cells = Values(values[name].numbers, labels, alphabet.levels)
                symbols[name], pieces[name] = alphabet.encode(cells), alphabet.pieces_of(cells)
        context = context_of(fit.hints, facts)
        return Given(context, values, symbols, pieces, wished(self.codecs, wishes))


def joined(parts: Sequence[Drawn], names: Sequence[str]) -> Drawn:
    """In the order of their rows."""
    if len(parts) == 1:
        return parts[0]
    rows = np.sort(np.concatenate([np.empty(0, int), *(part.rows for part in parts)]))
    places = [np.searchsorted(rows, part.rows) for part in parts]
    pairs = list(zip(places, parts, strict=True))
    return Drawn(
        rows,
        {
            name: assemble([(at, one.values[name]) for at, one in pairs], len(rows))
            for name in names
        },
    )
