"""Turns rules on one or two columns into tables of the symbols that may go together."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import combinations

import msgspec
import numpy as np

from manikin.encoding.alphabet import Alphabet
from manikin.runtime.arrays import Flags, Integers
from manikin.schema.kinds.base import Kind, Measured
from manikin.schema.rules.check import breaks
from manikin.schema.rules.evaluation import read_literal
from manikin.schema.rules.forms import thresholds, valued_columns
from manikin.schema.values import NO_LABEL, Values


class Constraint(msgspec.Struct, frozen=True):
    source: str
    permitted: Flags  # the source's symbols by the constrained column's


def cuts_for(expressions: Iterable[str], kinds: Mapping[str, Kind]) -> dict[str, list[float]]:
    """Where each column's bins must start, so that no bin is only partly allowed."""
    cuts: dict[str, set[float]] = {name: set() for name in kinds}
    for expression in expressions:
        for name, constant, above in thresholds(expression):
            if isinstance(kind := kinds[name], Measured):
                number = read_literal(constant, kind) if isinstance(constant, str) else constant
                ticks = number / kind.step
                cut = np.floor(ticks + 1e-6) + 1 if above else np.ceil(ticks - 1e-6)
                cuts[name].update(kind.snap(np.array([cut] * np.isfinite(cut).item()) * kind.step))
    return {name: sorted(found) for name, found in cuts.items()}


@dataclass
class Network:
    """The constraints between columns, each held by the later of its two."""

    alphabets: Mapping[str, Alphabet]  # in the order of drawing
    kinds: Mapping[str, Kind]
    alone: dict[str, Flags] = field(default_factory=dict)
    pairs: dict[str, dict[str, Flags]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._place = {name: place for place, name in enumerate(self.alphabets)}
        for name, alphabet in self.alphabets.items():
            self.alone[name], self.pairs[name] = np.ones(alphabet.size, bool), {}

    def add_rule(self, expression: str, names: list[str]) -> bool:
        """Allows what holds at any corner of the symbols. Returns whether that settles the rule."""
        corners = [_corners(self.alphabets[name]) for name in names]
        grid = np.indices([len(owners) for owners, _ in corners]).reshape(len(names), -1)
        values = {name: corners[i][1].take(grid[i]) for i, name in enumerate(names)}
        broken = breaks(expression, values, self.kinds)
        shape = [self.alphabets[name].size for name in names]
        cells = tuple(owners[rows] for (owners, _), rows in zip(corners, grid, strict=True))
        places = np.ravel_multi_index(cells, shape)
        permitted = np.zeros(np.prod(shape), bool)
        permitted[places[~broken]] = True
        if len(names) == 1:
            self.alone[names[0]] &= permitted
        else:
            self.add(names[0], names[1], permitted.reshape(shape))
        by_number = any(self.alphabets[name].has_numbers for name in valued_columns(expression))
        return not by_number and not permitted[places[broken]].any()

    def add(self, first: str, second: str, permitted: Flags) -> None:
        if self._place[first] > self._place[second]:
            first, second, permitted = second, first, permitted.T
        if not permitted[self.alone[first]][:, self.alone[second]].all():
            self.pairs[second][first] = permitted & self.pairs[second].get(first, True)

    def look_ahead(self) -> None:
        """Forbids earlier symbols, alone or in twos, that would leave a later column no choice."""
        for name in reversed(list(self.alphabets)):
            options = {a: (table & self.alone[name]) for a, table in self.pairs[name].items()}
            for source, table in options.items():
                self.alone[source] &= table.any(axis=1)
            for first, second in combinations(options, 2):
                ways = options[first].astype(np.float32) @ options[second].T.astype(np.float32)
                self.add(first, second, ways > 0)

    def constraints(self, name: str) -> list[Constraint]:
        return [Constraint(source, table) for source, table in self.pairs[name].items()]


def _corners(alphabet: Alphabet) -> tuple[Integers, Values]:
    """Every label, and the least and greatest number of every bin, with their symbols."""
    count, bins = len(alphabet.levels), np.arange(alphabet.first_bin, alphabet.size)
    numbers = np.concatenate([np.full(count, np.nan), *alphabet.bin_ranges])
    labels = np.concatenate([np.arange(count), np.full(2 * len(bins), NO_LABEL)])
    owners = np.concatenate([alphabet.symbols[:count], bins, bins])
    return owners, Values(numbers, labels, alphabet.levels)
