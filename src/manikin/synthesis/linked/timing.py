"""When each parent's moments are: the first, and then gap by gap."""

import msgspec
import numpy as np

from manikin.encoding.alphabet import Alphabet, build_alphabet
from manikin.encoding.binning import learn_bins
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Floats, Integers
from manikin.runtime.randomness import stream
from manikin.schema.kinds.base import Measured
from manikin.schema.rules.syntax import column_text
from manikin.schema.values import NO_LABEL, Values
from manikin.synthesis.linked.facts import Facts, as_values, ranks_within
from manikin.synthesis.linked.moments import Moments
from manikin.synthesis.linked.orders import ceiling_name
from manikin.synthesis.linked.stage import FIRST, LATER, Run, Stage
from manikin.synthesis.linked.teaching import Guide, Lesson, Teacher

_PREVIOUS, _LATEST = "(previous time)", "(latest time)"
_FEW_TIMES = 24  # so few are a schedule, and are drawn themselves instead of their gaps


class Clock(msgspec.Struct, frozen=True):
    column: str
    step: float
    alphabet: Alphabet  # of all the times

    def ends(self, owners: Facts) -> Floats:
        """The latest possible time for each parent."""
        name = ceiling_name(self.column)
        ceilings = owners.numbers(name) if name in owners else np.full(len(owners), np.nan)
        return np.fmin(ceilings, self.alphabet.bin_ranges[1][-1])

    def first_facts(self, owners: Facts, counts: Integers) -> Facts:
        latest = self.ends(owners) - (counts - 1) * self.step
        return owners.adding({_LATEST: latest}, "hidden")

    def gap_facts(
        self, owners: Facts, counts: Integers, position: Integers, earlier: Floats
    ) -> Facts:
        """`earlier` has the first time, and then the three latest, latest first."""
        first, previous = earlier[:2]
        ends, left = self.ends(owners), counts - 1 - position
        facts = {
            _PREVIOUS: previous,
            "(position)": position * 1.0,
            "(moments left)": left * 1.0,
            "(last gap)": previous - earlier[2],
            "(gap before last)": earlier[2] - earlier[3],
            "(mean gap)": np.where(position > 1, previous - first, np.nan) / (position - 1 + 1e-9),
            "(time left)": ends - previous,
            "(time left for each)": (ends - previous) / (left + 1.5),
        }
        return owners.adding(facts).adding({_LATEST: ends - left * self.step}, "hidden")


class Timing(msgspec.Struct, frozen=True):
    clock: Clock
    first: Stage
    later: Stage | None

    def draw(self, owners: Facts, counts: Integers, run: Run) -> Moments:
        """A sequence ends early where no time is left for it."""
        earlier = np.full((4, len(owners)), np.nan)
        active = np.flatnonzero(counts)
        found: list[tuple[Integers, Floats]] = [(active[:0], np.empty(0))]
        for position in range(counts.max(initial=0) if self.later else 1):
            if not len(active := active[counts[active] > position]):
                break
            facts, own = owners.take(active), counts[active]
            if position and self.later:
                at = np.full(len(active), position)
                facts = self.clock.gap_facts(facts, own, at, earlier[:, active])
                rows, values = self.later.draw(facts, run, LATER)
            else:
                rows, values = self.first.draw(self.clock.first_facts(facts, own), run)
            times = values[self.clock.column].numbers
            active, times = active[rows[~np.isnan(times)]], times[~np.isnan(times)]
            earlier[2:, active], earlier[1, active] = earlier[1:3, active], times
            earlier[0, active] = np.fmin(earlier[0, active], times)
            found.append((active, times))
        rows, times = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(rows, kind="stable")
        return Moments(rows[order], times[order])


def learn_clock(column: str, kind: Measured, times: Floats, patients: Integers, seed: int) -> Clock:
    bins = learn_bins(times, patients, kind.step, kind.scale)
    numbers = Values(times, np.full(len(times), NO_LABEL), ())
    return Clock(column, kind.step, build_alphabet(numbers, bins, stream(seed, "clock")))


def fit_timing(
    teacher: Teacher, clock: Clock, moments: Moments, owners: Lesson, guide: Guide
) -> Timing:
    position, name = ranks_within(moments.owners), column_text(clock.column)
    counts = np.bincount(moments.owners)[moments.owners]
    guide = guide.extended(Guide({}, [f"{name} <= {column_text(_LATEST)}"]))

    def lesson(rows: Integers, facts: Facts, phase: int) -> Lesson:
        values = {clock.column: as_values(moments.times[rows])}
        return Lesson(
            values, facts, owners.patients[moments.owners[rows]], np.full(len(rows), phase)
        )

    rows = np.flatnonzero(position == 0)
    facts = clock.first_facts(owners.facts.take(moments.owners[rows]), counts[rows])
    first = teacher.at("first time").fit(lesson(rows, facts, FIRST), guide)
    rows = np.flatnonzero(position)
    if len(np.unique(owners.patients[moments.owners[rows]])) < MIN_PATIENTS:
        return Timing(clock, first, None)
    back = np.array([position[rows], *(np.full(len(rows), steps) for steps in (1, 2, 3))])
    earlier = np.where(back <= position[rows], moments.times.take(rows - back, mode="clip"), np.nan)
    facts = owners.facts.take(moments.owners[rows])
    facts = clock.gap_facts(facts, counts[rows], position[rows], earlier)
    guide = guide.extended(Guide({}, [f"{column_text(_PREVIOUS)} < {name}"]))
    if not (clock.alphabet.is_exact and clock.alphabet.size <= _FEW_TIMES):
        # The few patients with a second visit would not span the times of all.
        follows, alphabets = {clock.column: _PREVIOUS}, {clock.column: clock.alphabet}
        guide = guide.extended(Guide({}, follows=follows, alphabets=alphabets))
    return Timing(clock, first, teacher.at("gaps").fit(lesson(rows, facts, FIRST), guide))
