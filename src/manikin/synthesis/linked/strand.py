"""The rows of a table that hang from one parent table: how many, when, and what."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec
import numpy as np

from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Floats, Integers
from manikin.schema.course import LongColumns
from manikin.schema.inventors.real import round_up
from manikin.schema.kinds import Number
from manikin.schema.kinds.base import Measured
from manikin.schema.values import Values
from manikin.synthesis.linked.chain import Chain, closing, fit_chain, stretches
from manikin.synthesis.linked.facts import Facts, as_values, assemble, ranks_within
from manikin.synthesis.linked.history import History
from manikin.synthesis.linked.moments import CLOSES, NEXT_TIME, PLACE_IN_MOMENT, Moments
from manikin.synthesis.linked.orders import floor_name, in_order, order_rule
from manikin.synthesis.linked.series import Series, Skeleton, draw_series, fit_series
from manikin.synthesis.linked.stage import SAME_MOMENT, Drawn, Run, Stage, joined
from manikin.synthesis.linked.teaching import Guide, Lesson, Teacher
from manikin.synthesis.linked.timing import Clock, Timing, fit_timing, learn_clock

_COUNT = "(moments)"
_BUSY = 3  # rows a moment
_FEWEST_STEPS, _ROWS_A_STEP = 50, 600
_LONG_RUN = 250  # rows of one parent
_LONGEST = 10**9


class StrandRows(NamedTuple):
    owners: Integers  # the parent row of each
    moments: Integers
    values: dict[str, Values]


class Strand(msgspec.Struct, frozen=True, kw_only=True):
    owner: str
    count: Stage
    constants: Stage | None  # the columns that all of a parent's rows share
    timing: Timing | None
    rows: Chain | None
    fullest: int  # the most rows of one moment
    stretch: int  # the most moments over which a history is kept
    long: LongColumns | None
    series: list[Series]

    def stages(self) -> Iterator[Stage]:
        timing = (self.timing.first, self.timing.later) if self.timing else ()
        chains = filter(None, (self.rows, *(one.chain for one in self.series)))
        yield from filter(None, (self.constants, *timing, *(chain.stage for chain in chains)))

    def draw(self, owners: Facts, barred: Integers, run: Run) -> StrandRows:
        """`barred` are the parents that can have no rows."""
        clock = self.timing.clock if self.timing else None
        owners, counts = _with_span(owners, clock), np.zeros(len(owners), int)
        rows, drawn = self.count.draw(owners, run)
        counts[rows] = np.nan_to_num(drawn[_COUNT].numbers)
        counts[barred] = 0
        owners, shared = owners.adding({_COUNT: counts * 1.0}), {}
        if self.constants:
            some = np.flatnonzero(counts)
            rows, drawn = self.constants.draw(owners.take(some), run)
            counts[np.delete(some, rows)] = 0
            shared = {
                name: assemble([(some[rows], one)], len(owners)) for name, one in drawn.items()
            }
            owners = owners.adding(shared)
        if self.timing:
            moments = self.timing.draw(owners, counts, run)
        else:
            moments = Moments(
                np.repeat(np.arange(len(owners)), counts), np.full(counts.sum(), np.nan)
            )
        facts = _moment_facts(owners, moments, clock)
        at, values = self._draw_rows(moments, facts, run)
        if self.long:
            skeleton = _skeleton(self.long, moments, at, facts, values)
            kept, results = draw_series(self.series, self.long.values, skeleton, run)
            at, values = at[kept], {name: one.take(kept) for name, one in values.items()} | results
        values |= {name: cells.take(moments.owners[at]) for name, cells in shared.items()}
        if clock:
            values[clock.column] = as_values(moments.times[at])
        return StrandRows(moments.owners[at], at, values)

    def _draw_rows(
        self, moments: Moments, facts: Facts, run: Run
    ) -> tuple[Integers, dict[str, Values]]:
        """Each row's moment, and its cells."""
        if not self.rows:
            return np.arange(len(moments)), {}
        sequences = stretches(moments.owners, self.stretch)
        later = np.append(np.diff(sequences) == 0, False)
        at = np.flatnonzero(ranks_within(sequences) == 0)
        groups, places, begun = np.arange(len(at)), np.zeros_like(at), np.zeros_like(at)
        history, parts = History(self.rows.memory, len(at)), []
        while len(at):
            phases = np.where(places > 0, SAME_MOMENT, begun)
            known = facts.take(at).adding({PLACE_IN_MOMENT: places * 1.0})
            kept, values = self.rows.step(history, groups, known, phases, run)
            parts.append(Drawn(at[kept] * self.fullest + places[kept], values))
            closes = np.ones(len(at), bool)
            closes[kept] = closing(values, len(kept)) | (places[kept] + 1 >= self.fullest)
            begun[kept] = 1
            going = later[at] | ~closes
            at, places = (at + closes)[going], np.where(closes, 0, places + 1)[going]
            groups, begun = groups[going], begun[going]
        names = [codec.name for codec in self.rows.stage.codecs if codec.name != CLOSES]
        rows, values = joined(parts, names)
        return rows // self.fullest, {name: values[name] for name in names}


@dataclass(frozen=True)
class RealStrand:
    owner: str
    parents: Lesson  # every row of the parent table, with no values
    owners: Integers  # by row, rising, and then in the order of time
    values: Mapping[str, Values]
    time: str | None
    constants: list[str]
    long: LongColumns | None


def fit_strand(teacher: Teacher, real: RealStrand, guide: Guide) -> Strand:
    patients, clock = real.parents.patients[real.owners], None
    times = real.values[real.time].numbers if real.time else np.full(len(patients), np.nan)
    opens = (np.diff(real.owners, prepend=-1) != 0) | (np.diff(times, prepend=np.nan) != 0)
    at, moments = np.cumsum(opens) - 1, Moments(real.owners[opens], times[opens])
    if real.time:
        kind = guide.kinds[real.time]
        assert isinstance(kind, Measured)
        clock = learn_clock(real.time, kind, moments.times, patients[opens], teacher.seed)
    parents = replace(real.parents, facts=_with_span(real.parents.facts, clock))
    count, constants, parents = _fit_parents(teacher, real, parents, moments, guide)
    facts = _moment_facts(parents.facts, moments, clock)
    results = real.long.values if real.long else []
    apart = {real.time, *real.constants, *results}
    values = {name: cells for name, cells in real.values.items() if name not in apart}
    series = []
    if real.long:
        skeleton = _skeleton(real.long, moments, at, facts, values)
        own = {name: real.values[name] for name in results}
        series = fit_series(teacher.at("series"), skeleton, own, patients, guide)
    places = ranks_within(at)
    if (fullest := _fullest(places, patients)) > 1:
        values[CLOSES] = as_values(np.append(opens[1:], True) * 1.0)
    stretch = _stretch(real.owners, len(moments), long=bool(real.long))
    groups = stretches(moments.owners, stretch)[at]
    phases = np.where(opens, np.minimum(ranks_within(groups), 1), SAME_MOMENT)
    lesson = Lesson(
        values, facts.take(at).adding({PLACE_IN_MOMENT: places * 1.0}), patients, phases
    )
    more = Guide({CLOSES: Number(decimals=0)}, _ends_before_next(lesson, guide))
    test = real.long.test if real.long else None
    return Strand(
        owner=real.owner,
        count=count,
        constants=constants,
        timing=fit_timing(teacher, clock, moments, parents, guide) if clock else None,
        rows=fit_chain(teacher, lesson, guide.extended(more), groups, test) if values else None,
        fullest=fullest,
        stretch=stretch,
        long=real.long,
        series=series,
    )


def _fit_parents(
    teacher: Teacher, real: RealStrand, parents: Lesson, moments: Moments, guide: Guide
) -> tuple[Stage, Stage | None, Lesson]:
    """What is drawn once for each parent, and the parents with that among their facts."""
    counts = np.bincount(moments.owners, minlength=len(parents)) * 1.0
    counted = replace(parents, values={_COUNT: as_values(counts)})
    count = teacher.at("count").fit(counted, Guide({}))
    parents = replace(parents, facts=parents.facts.adding({_COUNT: counts}))
    if not real.constants:
        return count, None, parents
    some, firsts = np.unique(real.owners, return_index=True)
    shared = {name: real.values[name].take(firsts) for name in real.constants}
    constants = teacher.at("constants").fit(replace(parents.take(some), values=shared), guide)
    spread = {name: assemble([(some, cells)], len(parents)) for name, cells in shared.items()}
    return count, constants, replace(parents, facts=parents.facts.adding(spread))


def _ends_before_next(lesson: Lesson, guide: Guide) -> list[str]:
    """A stay that is over before the next begins."""
    if NEXT_TIME not in lesson.facts:
        return []
    following = lesson.facts.numbers(NEXT_TIME)
    return [
        order_rule(name, NEXT_TIME)
        for name, cells in lesson.values.items()
        if name in guide.near and in_order(cells.numbers, following, lesson.patients)
    ]


def _with_span(owners: Facts, clock: Clock | None) -> Facts:
    if not clock or floor_name(clock.column) not in owners:
        return owners
    return owners.adding({"(span)": clock.ends(owners) - owners.numbers(floor_name(clock.column))})


def _moment_facts(owners: Facts, moments: Moments, clock: Clock | None) -> Facts:
    ends: Floats = clock.ends(owners) if clock else np.empty(0)
    return owners.take(moments.owners) | moments.facts(clock.column if clock else None, ends)


def _skeleton(
    long: LongColumns, moments: Moments, at: Integers, facts: Facts, values: Mapping[str, Values]
) -> Skeleton:
    return Skeleton(values[long.test], moments.owners[at], at, facts.take(at).adding(values))


def _stretch(owners: Integers, moments: int, *, long: bool) -> int:
    """Each step has a fixed cost, so a few long runs of busy moments are drawn side by side."""
    rows = len(owners)
    if not (long or rows >= _BUSY * moments) or np.bincount(owners).max() < _LONG_RUN:
        return _LONGEST
    return round_up(max(_FEWEST_STEPS, rows // _ROWS_A_STEP) * moments // rows + 1)


def _fullest(places: Integers, patients: Integers) -> int:
    """The most rows in a moment that five patients reach."""
    most = np.zeros(patients.max() + 1, int)
    np.maximum.at(most, patients, places + 1)
    return int(np.sort(most)[-MIN_PATIENTS])
