"""What the earlier rows of each sequence have been, kept up step by step."""

from collections.abc import Mapping
from functools import partial

import msgspec
import numpy as np

from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.schema.values import Values
from manikin.synthesis.linked.facts import Facts, Levels, Source, places_in
from manikin.synthesis.linked.stage import Wish

# How a label stands to those before it.
NOVELTIES = ("as last", "seen", "new")
_AS_LAST, _SEEN, _NEW = range(3)

MOST_LEVELS = 128
_SHARES = 24  # labels of a column whose share of the earlier moments may be shown
_OTHER = "(other)"


def last_name(column: str) -> str:
    return f"(last) {column}"


def expected_name(column: str) -> str:
    return f"(expected) {column}"


def novelty_name(column: str) -> str:
    return f"(novelty) {column}"


class Pace(msgspec.Struct, frozen=True):
    """A column that moves with the clock, like an age, or with each row, like a visit's number."""

    clock: str | None  # a fact, or None for the rows
    rate: float
    limits: tuple[float, float] | None = None  # of the protected range, at which it stops


class Memory(msgspec.Struct, frozen=True):
    """What is remembered."""

    numeric: list[str] = []
    vocabularies: dict[str, Levels] = {}  # the common labels of other columns
    recurring: list[str] = []  # those whose novelty is drawn first
    test: str | None = None  # one whose novelty counts within a moment
    paces: dict[str, Pace] = {}

    def __bool__(self) -> bool:
        return bool(self.numeric or self.vocabularies)


class _Numbers:
    def __init__(self, size: int) -> None:
        self.last, self.first, self.start, self.step = np.full((4, size), np.nan)
        self.total, self.moved, self.count, self.empty, self.was_empty = np.zeros((5, size))

    def push(self, groups: Integers, numbers: Floats, clock: Floats) -> None:
        empty = np.isnan(numbers)
        self.empty[groups] += empty
        self.was_empty[groups] = empty
        groups, numbers, clock = groups[~empty], numbers[~empty], clock[~empty]
        new = self.count[groups] == 0
        self.first[groups[new]], self.start[groups[new]] = numbers[new], clock[new]
        # Cube roots, so that one high value of a skewed test does not rule the mean.
        roots = np.cbrt(numbers)
        self.step[groups] = roots - np.cbrt(self.last[groups])
        self.moved[groups] += np.where(new, 0, np.abs(self.step[groups]))
        self.total[groups] += roots
        self.count[groups] += 1
        self.last[groups] = numbers

    def sources(self, name: str) -> dict[str, Source]:
        return {
            last_name(name): self.last.take,
            f"(mean) {name}": lambda at: _ratio(self.total[at], self.count[at]),
            f"(usual step) {name}": lambda at: _ratio(self.moved[at], self.count[at] - 1),
            f"(last step) {name}": self.step.take,
            f"(above the mean) {name}": lambda at: (
                np.cbrt(self.last[at]) - _ratio(self.total[at], self.count[at])
            ),
            f"(was empty) {name}": self.was_empty.take,
            f"(empty share) {name}": lambda at: _ratio(
                self.empty[at], self.empty[at] + self.count[at]
            ),
        }


class _Labels:
    def __init__(self, size: int, vocabulary: Levels, by_moment: bool) -> None:
        self.vocabulary, self.by_moment = vocabulary, by_moment
        self.last, self.opener = np.full((2, size), len(vocabulary))
        self.novelty = np.full(size, _NEW)
        self.counts = np.zeros((min(len(vocabulary), _SHARES), size), np.float32)
        self.seen = np.zeros((size, len(vocabulary) + 1), bool)

    def places(self, values: Values) -> Integers:
        return places_in(values, self.vocabulary) % (len(self.vocabulary) + 1)

    def novelties(self, groups: Integers, places: Integers) -> Integers:
        again = np.where(places == self.last[groups], _AS_LAST, _SEEN)
        return np.where(self.seen[groups, places], again, _NEW)

    def by_level(self, groups: Integers) -> Integers:
        """Rows by levels: the novelty that each would have."""
        novelties = np.where(self.seen[groups], np.int8(_SEEN), np.int8(_NEW))
        rows, last = np.arange(len(groups)), self.last[groups]
        novelties[rows, last] = self.novelties(groups, last)
        return novelties

    def push(self, groups: Integers, values: Values, opens: Flags, closes: Flags) -> None:
        places = self.places(values)
        self.novelty[groups] = self.novelties(groups, places)
        self.last[groups], self.opener[groups[opens]] = places, places[opens]
        counted = places < len(self.counts)
        self.counts[places[counted], groups[counted]] += 1
        self.seen[groups, places] = places < len(self.vocabulary)
        if self.by_moment:
            self.seen[groups[closes]] = False

    def labels(self, places: Integers, groups: Integers) -> Values:
        return Values.of_labels(places[groups], (*self.vocabulary, _OTHER))


class History:
    def __init__(self, memory: Memory, size: int) -> None:
        self._memory, self._rows, self._moments = memory, np.zeros(size), np.zeros(size)
        self._numbers = {name: _Numbers(size) for name in memory.numeric}
        self._labels = {
            name: _Labels(size, vocabulary, name == memory.test)
            for name, vocabulary in memory.vocabularies.items()
        }
        self._core: dict[str, Source] = {}
        self._background: dict[str, Source] = {}
        for name, numbers in self._numbers.items():
            self._core |= numbers.sources(name)
        for name, labels in self._labels.items():
            self._add_labels(name, labels)

    def _add_labels(self, name: str, labels: _Labels) -> None:
        self._core[last_name(name)] = partial(labels.labels, labels.last)
        if name == self._memory.test:
            self._core[f"(opener) {name}"] = partial(labels.labels, labels.opener)
        elif name in self._memory.recurring:
            self._core[f"(last novelty) {name}"] = lambda at: Values.of_labels(
                labels.novelty[at], NOVELTIES
            )
        few = len(labels.vocabulary) <= 3
        # Of two labels, one's share tells the other's.
        for place in range(few, len(labels.counts)):
            shares = self._core if few or name == self._memory.test else self._background
            shares[f"(share {place}) {name}"] = partial(self._share, labels.counts[place])

    def _share(self, counts: Floats, groups: Integers) -> Floats:
        return _ratio(counts[groups], self._moments[groups])

    def facts(self, groups: Integers, known: Facts) -> Facts:
        """Of the next row of these sequences. They must be read before the next `push`."""
        expected = {}
        for name, pace in self._memory.paces.items():
            numbers, clock = self._numbers[name], self._clock(name, groups, known)
            passed = clock - numbers.start[groups]
            reached = numbers.first[groups] + pace.rate * passed
            expected[expected_name(name)] = reached.clip(*pace.limits) if pace.limits else reached
        facts = Facts(len(groups)).adding(expected, "hidden").reading(self._core, groups, "core")
        return facts.reading(self._background, groups, "background")

    def novelties(self, groups: Integers, values: Mapping[str, Values]) -> dict[str, Values]:
        found = {}
        for name in self._memory.recurring:
            labels = self._labels[name]
            novelties = labels.novelties(groups, labels.places(values[name]))
            found[novelty_name(name)] = Values.of_labels(novelties, NOVELTIES)
        return found

    def possible_novelties(self, groups: Integers) -> dict[str, Wish]:
        wishes = {}
        for name in self._memory.recurring:
            # Any other label is new, but only a full vocabulary has left any out.
            by_level = self._labels[name].by_level(groups)
            by_level = by_level if by_level.shape[1] > MOST_LEVELS else by_level[:, :-1]
            flags = [(by_level == novelty).any(axis=1) for novelty in range(len(NOVELTIES) + 1)]
            wishes[novelty_name(name)] = Wish(NOVELTIES, np.column_stack(flags))
        return wishes

    def wishes(self, groups: Integers, novelties: Mapping[str, Values]) -> dict[str, Wish]:
        """The labels that have the novelty that was drawn."""
        wishes = {}
        for name in self._memory.recurring:
            labels, wanted = self._labels[name], places_in(novelties[novelty_name(name)], NOVELTIES)
            wishes[name] = Wish(labels.vocabulary, labels.by_level(groups) == wanted[:, None])
        return wishes

    def push(
        self,
        groups: Integers,
        values: Mapping[str, Values],
        known: Facts,
        opens: Flags,
        closes: Flags,
    ) -> None:
        """`opens` and `closes` say whether each row is the first and the last of its moment."""
        for name, numbers in self._numbers.items():
            numbers.push(groups, values[name].numbers, self._clock(name, groups, known))
        for name, labels in self._labels.items():
            labels.push(groups, values[name], opens, closes)
        self._rows[groups] += 1
        self._moments[groups] += opens

    def _clock(self, name: str, groups: Integers, known: Facts) -> Floats:
        pace = self._memory.paces.get(name)
        return known.numbers(pace.clock) if pace and pace.clock else self._rows[groups]


def _ratio(totals: Floats, counts: Floats) -> Floats:
    return np.where(counts > 0, totals / np.maximum(counts, 1), np.nan)
