"""What is known of some rows before they are drawn. Real and new rows get it from the same code."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from manikin.runtime.arrays import Floats, Integers
from manikin.schema.values import NO_LABEL, Values

Fact: TypeAlias = Floats | Values
Source: TypeAlias = Callable[[Integers], Fact]  # gives a fact for some rows
Levels: TypeAlias = tuple[str | None, ...]
# A generator always sees a core fact, sees the most telling of the background, and no hidden one.
Role: TypeAlias = Literal["core", "background", "hidden"]

NO_ROW = -1


@dataclass(frozen=True)
class _Layer:
    sources: Mapping[str, Source]
    rows: Integers
    role: Role


@dataclass(frozen=True)
class Facts:
    """Named columns, each worked out only when it is asked for."""

    size: int
    layers: tuple[_Layer, ...] = ()

    def __len__(self) -> int:
        return self.size

    def __contains__(self, name: str) -> bool:
        return any(name in layer.sources for layer in self.layers)

    def __or__(self, other: "Facts") -> "Facts":
        return Facts(self.size, self.layers + other.layers)

    def names(self, role: Role) -> list[str]:
        return [name for layer in self.layers if layer.role == role for name in layer.sources]

    def get(self, name: str) -> Fact:
        for layer in reversed(self.layers):
            if name in layer.sources:
                return layer.sources[name](layer.rows)
        raise KeyError(name)

    def without_background(self) -> "Facts":
        layers = (
            replace(one, role="hidden") if one.role == "background" else one for one in self.layers
        )
        return Facts(self.size, tuple(layers))

    def numbers(self, name: str) -> Floats:
        return numbers_in(self.get(name))

    def take(self, rows: Integers) -> "Facts":
        layers = (_Layer(one.sources, one.rows[rows], one.role) for one in self.layers)
        return Facts(len(rows), tuple(layers))

    def adding(self, facts: Mapping[str, Fact], role: Role = "core") -> "Facts":
        sources = {name: partial(_take, fact) for name, fact in facts.items()}
        return self.reading(sources, np.arange(self.size), role)

    def reading(self, sources: Mapping[str, Source], rows: Integers, role: Role) -> "Facts":
        return Facts(self.size, (*self.layers, _Layer(sources, rows, role)))


def _take(fact: Fact, rows: Integers) -> Fact:
    return fact.take(rows)


def numbers_in(fact: Fact) -> Floats:
    return fact.numbers if isinstance(fact, Values) else fact


def as_values(fact: Fact) -> Values:
    if isinstance(fact, Values):
        return fact
    return Values(fact.astype(float), np.where(np.isnan(fact), 0, NO_LABEL), (None,))


def pick(values: Values, rows: Integers) -> Values:
    """Like `take`, with an empty cell for NO_ROW."""
    found = np.flatnonzero(rows != NO_ROW)
    if len(found) == len(rows):
        return values.take(rows)
    return assemble([(found, values.take(rows[found]))], len(rows))


def follow(rows: Integers, onward: Integers) -> Integers:
    """`onward[rows]`, where NO_ROW stays so."""
    return np.append(onward, NO_ROW)[rows]


def assemble(parts: Sequence[tuple[Integers, Values]], size: int) -> Values:
    """One column from cells and the rows that they go to. Other rows are empty."""
    vocabularies = dict.fromkeys(cells.levels for _, cells in parts)
    levels = tuple(dict.fromkeys([*(one for some in vocabularies for one in some), None]))
    numbers, labels = np.full(size, np.nan), np.full(size, levels.index(None), np.int32)
    for rows, cells in parts:
        numbers[rows], labels[rows] = cells.numbers, places_in(cells, levels)
    return Values(numbers, labels, levels)


def concatenate(parts: Iterable[Fact]) -> Fact:
    facts = list(parts)
    if not any(isinstance(fact, Values) for fact in facts):
        return np.concatenate([numbers_in(fact) for fact in facts])
    stops = np.cumsum([len(fact) for fact in facts])
    rows = (np.arange(stop - len(fact), stop) for fact, stop in zip(facts, stops, strict=True))
    return assemble(list(zip(rows, map(as_values, facts), strict=True)), stops[-1])


def places_in(values: Values, levels: Levels) -> Integers:
    """Each cell's position among other levels, and NO_LABEL for a number or any other label."""
    return _translation(values.levels, levels)[values.labels]


def _translation(old: Levels, new: Levels) -> Integers:
    if old == new:
        return np.append(np.arange(len(old), dtype=np.int32), np.int32(NO_LABEL))
    place = {level: position for position, level in enumerate(new)}
    return np.array([*(place.get(level, NO_LABEL) for level in old), NO_LABEL], np.int32)


def ranks_within(groups: Integers) -> Integers:
    """0, 1, 2... along each run of equal numbers."""
    rows = np.arange(len(groups))
    return rows - np.maximum.accumulate(np.where(np.diff(groups, prepend=-1) != 0, rows, 0))


def rows_by_number(numbers: Integers) -> list[Integers]:
    """The rows that have 0, those that have 1, and so on."""
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])
