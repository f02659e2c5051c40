"""How each column of a table becomes variables, and what the rules allow each of them."""

from collections.abc import Mapping
from functools import cached_property

import msgspec
import numpy as np

from manikin.encoding.alphabet import Alphabet
from manikin.encoding.constraints import Constraint
from manikin.encoding.links import Link
from manikin.encoding.lookups import Lookup
from manikin.encoding.variables import SymbolSets, Variable, as_sets, only, overlap
from manikin.encoding.windows import Range, Window
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.schema.values import Values

UNLINKED = 0


class ColumnCodec(msgspec.Struct, frozen=True, dict=True):
    """A column is one variable, its value. With links, which one it follows is drawn first."""

    name: str
    alphabet: Alphabet
    ordered_labels: bool
    permitted: Flags
    constraints: list[Constraint]
    lookup: Lookup | None
    links: list[Link]
    checks: list[str]  # rules that end at this column, and that symbols alone cannot keep
    follows_calendar: bool  # whether a check makes it an earlier date's weekday or month
    window: Window | None = None

    @cached_property
    def link_starts(self) -> Integers:
        """The first symbol of each link, then the size of the link variable."""
        return np.cumsum([UNLINKED + 1, *(link.size for link in self.links)])

    def variables(self) -> list[Variable]:
        value = self.alphabet.variable(self.ordered_labels)
        if not self.links:
            return [value]
        offsets = [
            link.offsets.variable().positions if link.offsets else [np.nan] for link in self.links
        ]
        return [Variable(np.concatenate([[np.nan], *offsets])), value]

    def open_range(self, values: Mapping[str, Values], rows: int) -> Range | None:
        return self.window.range(values, self.alphabet, rows) if self.window else None

    def allowed_values(
        self, symbols: Mapping[str, Integers], rows: int, open_range: Range | None = None
    ) -> SymbolSets | None:
        """Given the earlier columns' symbols, among which -1 restricts nothing."""
        if not (self.constraints or self.links or open_range) and self.permitted.all():
            return None
        allowed = np.repeat(as_sets(self.permitted[None]), rows, axis=0)
        if self.window and open_range:
            within = self.window.symbols(open_range, self.alphabet, linked=bool(self.links))
            allowed &= as_sets(within)
        for constraint, sets in zip(self.constraints, self._constraint_sets, strict=True):
            allowed &= sets.take(symbols[constraint.source], axis=0)
        return allowed

    def allowed_unlinked(self, allowed: SymbolSets, bases: list[Floats]) -> SymbolSets:
        """A row that passes over a link that always holds can have only an exempt number."""
        bound = np.zeros(len(allowed), bool)
        for link, base in zip(self.links, bases, strict=True):
            bound |= link.always & np.isfinite(base)
        return np.where(bound[:, None], allowed & self._unbound_set, allowed)

    def allowed_links(
        self, allowed: SymbolSets, bases: list[Floats], open_range: Range | None = None
    ) -> SymbolSets:
        options = np.zeros((len(allowed), self.link_starts[-1]), bool)
        options[:, UNLINKED] = self.allowed_unlinked(allowed, bases).any(axis=1)
        for link, base, start in zip(self.links, bases, self.link_starts, strict=False):
            if link.always or link.offsets:
                possible = np.isfinite(base) & overlap(allowed, self._bin_set)
            else:
                possible = self.accepts(base, allowed)
            options[:, start : start + link.size] = possible[:, None]
            if open_range and not (link.always and not link.offsets):
                options[:, start : start + link.size] &= open_range.meets(*link.reach(base))
        return as_sets(options)

    def accepts(self, numbers: Floats, allowed: SymbolSets) -> Flags:
        bins = only(self.alphabet.bins_of(numbers), self.alphabet.size)
        return self.alphabet.covers(numbers) & overlap(allowed, bins)

    @cached_property
    def _constraint_sets(self) -> list[SymbolSets]:
        anything = np.ones((1, self.alphabet.size), bool)
        return [as_sets(np.vstack([one.permitted, anything])) for one in self.constraints]

    @cached_property
    def _unbound_set(self) -> SymbolSets:
        free = np.arange(self.alphabet.size) < self.alphabet.first_bin
        for link in (one for one in self.links if one.exempt):
            free[self.alphabet.bins_of(np.array(link.exempt))] = True
        return as_sets(free[None])

    @cached_property
    def _bin_set(self) -> SymbolSets:
        return as_sets(np.arange(self.alphabet.size)[None] >= self.alphabet.first_bin)
