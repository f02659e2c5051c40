"""Finds how columns behave along a sequence, where that can be kept exactly."""

from collections.abc import Iterator, Mapping

import numpy as np

from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.schema.kinds import AnyKind
from manikin.schema.kinds.base import Labelled, Measured
from manikin.schema.rules.forms import dependence
from manikin.schema.rules.syntax import column_text, literal_text
from manikin.schema.values import Values
from manikin.synthesis.linked.hints import common_levels
from manikin.synthesis.linked.history import MOST_LEVELS, Memory, Pace, expected_name, last_name
from manikin.synthesis.linked.moments import CLOSES, IS_LAST, SINCE_FIRST
from manikin.synthesis.linked.teaching import Guide, Lesson

_EVIDENCE = 12  # patients who must show a habit, each of whom might by chance half the time
_RECURRING_LEVELS = 5  # with fewer, the last label says enough
_MOST_RECURRING = 6
_FEW_VALUES = 10


def find_habits(
    lesson: Lesson, guide: Guide, groups: Integers, test: str | None
) -> tuple[Memory, Guide]:
    """`groups` numbers each row's sequence, and the rows of each stand together in order."""
    derived = _derived(guide, list(lesson.values))
    free = {name: cells for name, cells in lesson.values.items() if name not in {*derived, CLOSES}}
    numeric = [name for name, cells in free.items() if not np.isnan(cells.numbers).all()]
    vocabularies = {
        name: levels
        for name, cells in free.items()
        if name not in numeric
        and len(levels := common_levels(cells, lesson.patients)[:MOST_LEVELS]) > 1
    }
    many = [name for name, levels in vocabularies.items() if len(levels) >= _RECURRING_LEVELS]
    recurring = sorted(many, key=lambda name: -len(vocabularies[name]))[:_MOST_RECURRING]
    rules = list(_endings(lesson, guide.kinds, groups))
    paces = {}
    for name in (name for name in numeric if name not in guide.near):
        kind = guide.kinds[name]
        assert isinstance(kind, Measured)
        rules += _direction(name, free[name].numbers, groups, lesson.patients)
        if pace := _pace(free[name].numbers, kind.step, groups, lesson):
            paces[name] = pace
    follows = {name: expected_name(name) for name in paces}
    found = Guide({}, rules, follows)
    return Memory(numeric, vocabularies, recurring, test, paces), found


def _derived(guide: Guide, names: list[str]) -> set[str]:
    """Columns that others of the same row settle, and so need no history."""
    derived = set()
    for found in filter(None, map(dependence, guide.rules)):
        if (found.column in names and found.form == "formula") or (
            found.column in names and found.inputs[0] in names[: names.index(found.column)]
        ):
            derived.add(found.column)
    return derived


def _enough(patients: Integers) -> bool:
    return len(np.unique(patients)) >= _EVIDENCE


def _direction(name: str, numbers: Floats, groups: Integers, patients: Integers) -> list[str]:
    """A running total never falls, and what has happened once stays so."""
    rows = np.flatnonzero(~np.isnan(numbers))
    steps = np.diff(numbers[rows]) * (np.diff(groups[rows]) == 0)
    for sign, along in ("<=", steps), (">=", -steps):
        if not (along < 0).any() and _enough(patients[rows[1:][along > 0]]):
            return [f"{column_text(last_name(name))} {sign} {column_text(name)}"]
    return []


def _pace(numbers: Floats, step: float, groups: Integers, lesson: Lesson) -> Pace | None:
    rows = np.flatnonzero(~np.isnan(numbers))
    firsts = rows[np.searchsorted(groups[rows], groups[rows])]
    rows, firsts = rows[rows != firsts], firsts[rows != firsts]
    moved = numbers[rows] - numbers[firsts]
    for clock in (None, SINCE_FIRST)[: 1 + (SINCE_FIRST in lesson.facts)]:
        times = lesson.facts.numbers(clock) if clock else np.arange(len(numbers), dtype=float)
        passed = times[rows] - times[firsts]
        rate = float(f"{moved @ passed / (passed @ passed or 1):.6g}")
        # By the clock, a whole number of years may be up to one behind.
        slack = np.maximum(step * (1.01 if clock else 0.01), 0.01 * np.abs(moved))
        telling = np.abs(rate * passed) > 1.5 * slack
        close = np.abs(moved - rate * passed) <= slack
        if _enough(lesson.patients[rows[telling]]) and close[telling].mean() > 0.97 < close.mean():
            return Pace(clock, rate)
    return None


def _endings(lesson: Lesson, kinds: Mapping[str, AnyKind], groups: Integers) -> Iterator[str]:
    """Values that only a last moment has, such as a death."""
    if IS_LAST not in lesson.facts:
        return
    last = lesson.facts.numbers(IS_LAST) == 1
    telling = last & (np.bincount(groups, ~last) > 0)[groups]

    def ends(rows: Flags) -> bool:
        return not (rows & ~last).any() and _enough(lesson.patients[rows & telling])

    for name, cells in lesson.values.items():
        unless = f"{column_text(IS_LAST)} == 1 or"
        if ends(~cells.has(None)):
            yield f"{unless} empty({column_text(name)})"
        else:
            for rows, text in _few_values(cells, kinds[name]):
                if ends(rows):
                    yield f"{unless} {column_text(name)} != {text}"


def _few_values(cells: Values, kind: AnyKind) -> Iterator[tuple[Flags, str]]:
    if isinstance(kind, Labelled):
        for label, level in enumerate(cells.levels[:MOST_LEVELS]):
            if level is not None:
                yield cells.labels == label, literal_text(level)
    elif len(numbers := np.unique(cells.numbers)) <= _FEW_VALUES:
        for number in numbers[~np.isnan(numbers)].tolist():
            yield cells.numbers == number, literal_text(number)
