"""The values of a long table. Each test has its own scale, its own history and its own fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from manikin.runtime.arrays import Floats, Integers
from manikin.runtime.parallel import parallel_map
from manikin.schema.kinds import AnyKind, Number
from manikin.schema.values import Values
from manikin.synthesis.linked.chain import Chain, fit_chain
from manikin.synthesis.linked.facts import Facts, places_in, ranks_within, rows_by_number
from manikin.synthesis.linked.hints import common_levels
from manikin.synthesis.linked.history import History
from manikin.synthesis.linked.moments import SINCE_FIRST
from manikin.synthesis.linked.stage import Drawn, Run, joined
from manikin.synthesis.linked.teaching import Guide, Lesson, Teacher

ROWS_OF_ALL_TESTS = 240_000  # that are learned from
_FEWEST_ROWS = 8000  # of one test that are learned from, if it has them
_CANDIDATES, _PARTNERS = 40, 4
_MANY_TESTS, _FEW_ROWS, _FEW_STEPS = 50, 1000, 150
_STUDIED_ROWS = 3000
_REPEATS = 8  # of one test in a moment, that are paired with those of another


@dataclass(frozen=True)
class Skeleton:
    """Rows whose tests and times are known, by parent and then by time."""

    tests: Values
    owners: Integers
    moments: Integers
    facts: Facts

    def split(self, tests: Sequence[str | None]) -> list["_Test"]:
        rows = rows_by_number(np.append(places_in(self.tests, tuple(tests)) + 1, len(tests) + 1))
        return [_Test(self, own) for own in rows[1:-1]]


class _Test:
    """The rows of one test."""

    def __init__(self, skeleton: Skeleton, rows: Integers) -> None:
        self.rows, self.owners, self._skeleton = rows, skeleton.owners[rows], skeleton
        self.ranks, moments = ranks_within(self.owners), skeleton.moments[rows]
        self.keys = moments * _REPEATS + np.minimum(ranks_within(moments), _REPEATS - 1)
        self.numbers = np.full(len(rows), np.nan)

    def nearest(
        self, other: "_Test", rows: Integers | slice = slice(None)
    ) -> tuple[Floats, Floats]:
        """The other test's number at the same moment, or else the latest, or else the next.

        With it comes whether it is of the same moment.
        """
        keys, owners = self.keys[rows], self.owners[rows]
        if not len(other.rows):
            return np.full(len(keys), np.nan), np.zeros(len(keys))
        at = (np.searchsorted(other.keys, keys, side="right") - 1).clip(0)
        at = np.where(other.owners[at] == owners, at, at + 1).clip(max=len(other.rows) - 1)
        numbers = np.where(other.owners[at] == owners, other.numbers[at], np.nan)
        return numbers, (other.keys[at] // _REPEATS == keys // _REPEATS) * 1.0

    def facts(self, partners: Mapping[int, "_Test"]) -> Facts:
        facts = self._skeleton.facts.take(self.rows)
        own = {
            "(results before)": self.ranks * 1.0,
            "(results in all)": np.bincount(self.owners)[self.owners] * 1.0,
        }
        if SINCE_FIRST in facts:
            waits = np.diff(facts.numbers(SINCE_FIRST), prepend=0)
            own["(time since the last result)"] = np.where(self.ranks > 0, waits, np.nan)
        for place, other in partners.items():
            own[_partner_name(place)], own[f"(beside test {place})"] = self.nearest(other)
        return facts.adding(own)


def _partner_name(place: int) -> str:
    return f"(result of test {place})"


class Series(msgspec.Struct, frozen=True):
    test: str | None
    partners: list[int]  # earlier series whose results it is drawn given
    chain: Chain

    def draw(self, test: _Test, facts: Facts, run: Run) -> Drawn:
        history = History(self.chain.memory, test.owners.max() + 1)
        ranks = test.ranks if self.chain.memory else np.zeros_like(test.ranks)
        parts = []
        for rows in rows_by_number(ranks):
            phases = np.minimum(ranks[rows], 1)
            kept, values = self.chain.step(
                history, test.owners[rows], facts.take(rows), phases, run
            )
            parts.append(Drawn(rows[kept], values))
        return joined(parts, [codec.name for codec in self.chain.stage.codecs])


def draw_series(series: Sequence[Series], names: Sequence[str], rows: Skeleton, run: Run) -> Drawn:
    """Only the rows that get values. `names` are the value columns, the main one first."""
    tests, parts = rows.split([one.test for one in series]), []
    for one, test in zip(series, tests, strict=True):
        if len(test.rows):
            kept, values = one.draw(test, test.facts({at: tests[at] for at in one.partners}), run)
            test.numbers[kept] = values[names[0]].numbers
            parts.append(Drawn(test.rows[kept], values))
    return joined(parts, names)


def fit_series(
    teacher: Teacher, rows: Skeleton, values: Mapping[str, Values], patients: Integers, guide: Guide
) -> list[Series]:
    levels = common_levels(rows.tests, patients)
    tests, main = rows.split(levels), next(iter(values.values()))
    for test in tests:
        test.numbers = main.numbers[test.rows]
    most = min(max(ROWS_OF_ALL_TESTS // max(len(tests), 1), _FEWEST_ROWS), teacher.most_rows)

    def fit(place: int) -> Series:
        test, partners = tests[place], _partners(tests[place], tests[: min(place, _CANDIDATES)])
        own = {name: cells.take(test.rows) for name, cells in values.items()}
        facts = test.facts({at: tests[at] for at in partners})
        phases = np.minimum(test.ranks, 1)
        # A laboratory has hundreds of rare tests, whose few rows would show little more.
        if len(tests) > _MANY_TESTS and len(test.rows) < _FEW_ROWS:
            facts, phases = facts.without_background(), phases * (phases.sum() >= _FEW_STEPS)
        lesson = Lesson(own, facts, patients[test.rows], phases)
        kinds = {name: _own_kind(guide.kinds[name], cells.numbers) for name, cells in own.items()}
        more = Guide(kinds, bases=[_partner_name(at) for at in partners])
        own_teacher = replace(teacher.at(f"test {place}"), most_rows=most)
        chain = fit_chain(own_teacher, lesson, guide.extended(more), test.owners)
        return Series(levels[place], partners, chain)

    return list(parallel_map(fit, range(len(tests))))


def _partners(test: _Test, earlier: Sequence[_Test]) -> list[int]:
    """The earlier tests that say most about this one."""
    rows = np.arange(0, len(test.rows), len(test.rows) // _STUDIED_ROWS + 1)
    own, strengths = test.numbers[rows], np.zeros(len(earlier))
    for place, other in enumerate(earlier):
        theirs, _ = test.nearest(other, rows)
        both = ~np.isnan(own + theirs)
        ranks = [np.sort(numbers[both]).searchsorted(numbers[both]) for numbers in (own, theirs)]
        if all(one.any() for one in ranks):
            # What the correlation explains, beyond what chance would.
            strengths[place] = np.corrcoef(*ranks)[0, 1] ** 2 * both.sum() - 10
    best = np.argsort(-strengths, kind="stable")[:_PARTNERS]
    return sorted(best[strengths[best] > 0].tolist())


def _own_kind(kind: AnyKind, numbers: Floats) -> AnyKind:
    """A column has the decimals of its finest test, and a pulse needs none of them."""
    numbers = numbers[~np.isnan(numbers)]
    if isinstance(kind, Number) and len(numbers):
        for decimals in range(min(kind.decimals or 0, 8)):
            if np.mean(numbers.round(decimals) == numbers) > 0.995:
                return Number(decimals=decimals, marks=kind.marks)
    return kind
