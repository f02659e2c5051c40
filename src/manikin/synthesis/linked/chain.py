"""Rows drawn one after another, each given its history. All sequences take a step together."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

import msgspec
import numpy as np
from msgspec import structs

from manikin.runtime.arrays import Flags, Integers
from manikin.schema.kinds import Category
from manikin.schema.values import Values
from manikin.synthesis.linked.facts import (
    Fact,
    Facts,
    Role,
    as_values,
    concatenate,
    ranks_within,
    rows_by_number,
)
from manikin.synthesis.linked.habits import find_habits
from manikin.synthesis.linked.history import History, Memory
from manikin.synthesis.linked.moments import CLOSES
from manikin.synthesis.linked.stage import SAME_MOMENT, Drawn, Run, Stage, Wish
from manikin.synthesis.linked.teaching import Guide, Lesson, Teacher

_FEWEST_STEPS = 30  # rows with a history, below which none is kept
_ROLES: tuple[Role, ...] = ("core", "background", "hidden")


class Chain(msgspec.Struct, frozen=True):
    memory: Memory
    novelty: Stage | None
    stage: Stage

    def step(
        self, history: History, groups: Integers, known: Facts, phases: Integers, run: Run
    ) -> Drawn:
        """The next row of each of these sequences, which is added to its history."""
        facts = known | history.facts(groups, known)
        wishes = {}
        if self.novelty:
            _, novelties = self.novelty.draw(facts, run, phases, history.possible_novelties(groups))
            facts, wishes = facts.adding(novelties), history.wishes(groups, novelties)
        rows, values = drawn = self.stage.draw(facts, run, phases, wishes)
        opens, closes = phases[rows] != SAME_MOMENT, closing(values, len(rows))
        history.push(groups[rows], values, known.take(rows), opens, closes)
        return drawn


def stretches(owners: Integers, length: int) -> Integers:
    """Numbers the sequences, when each parent's moments are taken so many at a time."""
    return np.cumsum(ranks_within(owners) % length == 0) - 1


def closing(values: Mapping[str, Values], size: int) -> Flags:
    """Whether each row is the last of its moment."""
    return values[CLOSES].numbers != 0 if CLOSES in values else np.ones(size, bool)


def fit_chain(
    teacher: Teacher, lesson: Lesson, guide: Guide, groups: Integers, test: str | None = None
) -> Chain:
    """`groups` numbers each row's sequence, and the rows of each stand together in order."""
    if np.count_nonzero(lesson.phases) < _FEWEST_STEPS:
        flat = replace(lesson, phases=np.zeros_like(lesson.phases))
        _, habits = find_habits(lesson, guide, groups, test)
        return Chain(Memory(), None, teacher.fit(flat, guide.extended(habits)))
    memory, habits = find_habits(lesson, guide, groups, test)
    lesson, novelties = _replay(lesson, memory, groups, teacher.choose_rows(lesson))
    novelty = None
    if novelties:
        kinds = dict.fromkeys(novelties, Category())
        novelty = teacher.at("novelty").fit(replace(lesson, values=novelties), Guide(kinds))
    lesson = replace(lesson, facts=lesson.facts.adding(novelties))
    stage = teacher.fit(lesson, guide.extended(habits))
    return Chain(_with_limits(memory, stage), novelty, stage)


def _with_limits(memory: Memory, stage: Stage) -> Memory:
    """An age that reaches the oldest that may be shown stays there, and its rows go on."""
    paces = {}
    for codec in (
        one for one in stage.codecs if one.name in memory.paces and one.alphabet.has_numbers
    ):
        lows, highs = codec.alphabet.bin_ranges
        limits = float(lows[0]), float(highs[-1])
        paces[codec.name] = structs.replace(memory.paces[codec.name], limits=limits)
    return structs.replace(memory, paces=memory.paces | paces)


def _replay(
    lesson: Lesson, memory: Memory, groups: Integers, chosen: Integers
) -> tuple[Lesson, dict[str, Values]]:
    """The chosen rows with their histories, and their novelties."""
    noted: dict[Role, dict[str, list[Fact]]] = {role: defaultdict(list) for role in _ROLES}
    novelties: dict[str, list[Fact]] = defaultdict(list)
    wishes: dict[str, list[Wish]] = defaultdict(list)
    order = []
    for history, rows in _steps(lesson, memory, groups, chosen):
        order.append(rows)
        facts, own = history.facts(groups[rows], lesson.facts.take(rows)), groups[rows]
        for role in _ROLES:
            for name in facts.names(role):
                noted[role][name].append(facts.get(name))
        found = history.novelties(own, {n: lesson.values[n].take(rows) for n in memory.recurring})
        for name, cells in found.items():
            novelties[name].append(cells)
        for name, wish in (history.possible_novelties(own) | history.wishes(own, found)).items():
            wishes[name].append(wish)
    lesson = lesson.take(np.concatenate(order))
    facts = lesson.facts
    for role in _ROLES:
        facts = facts.adding({name: concatenate(some) for name, some in noted[role].items()}, role)
    whole = {
        name: Wish(parts[0].levels, np.vstack([part.flags for part in parts]))
        for name, parts in wishes.items()
    }
    drawn_first = {name: as_values(concatenate(parts)) for name, parts in novelties.items()}
    return replace(lesson, facts=facts, wishes=whole), drawn_first


def _steps(
    lesson: Lesson, memory: Memory, groups: Integers, chosen: Integers
) -> Iterator[tuple[History, Integers]]:
    """The history as it stood before each step, and that step's chosen rows."""
    history, wanted = History(memory, groups.max() + 1), np.zeros(len(lesson), bool)
    wanted[chosen] = True
    for rows in rows_by_number(ranks_within(groups)):
        if wanted[rows].any():
            yield history, rows[wanted[rows]]
        step = lesson.take(rows)
        opens, closes = step.phases != SAME_MOMENT, closing(step.values, len(rows))
        history.push(groups[rows], step.values, step.facts, opens, closes)
