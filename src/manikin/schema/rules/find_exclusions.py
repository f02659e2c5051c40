"""Finds what never goes together: skip patterns, cells empty together, impossible combinations."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np

from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.schema.kinds.base import Learned
from manikin.schema.rules.evidence import (
    SLIP_COST,
    Evidence,
    Proposal,
    slips_allowed,
    surprise_needed,
)
from manikin.schema.rules.rule import Rule
from manikin.schema.rules.syntax import column_text, literal_text

TOLERANCE = 0.005
_MOST_EVENTS = 2500
_MOST_LEVELS = 200
_MOST_NUMBERS = 12  # a column with more is cut at thresholds, and not taken a number at a time
_EDGE, _BEYOND = 16, 64  # how many rows next to a limit show that it is sharp
_FEWEST_HITS = 40  # with fewer than _EDGE + _BEYOND, all that there are must do


@dataclass(eq=False)
class _Event:
    """Something that can be so of one column's cell."""

    column: str
    text: str
    opposite: str
    rows: Flags
    value: str | None = None  # as a literal, if the event is `column == value`
    ruled_out: int = 0  # the rows where the rules so far forbid it, as bits
    bits: int = field(init=False)

    def __post_init__(self) -> None:
        self.bits = int.from_bytes(np.packbits(self.rows).tobytes())

    @property
    def whole(self) -> bool:
        """Whether it is about having a value at all."""
        return self.text.endswith(")")


_Pair = tuple[float, _Event, _Event]


def find_exclusions(evidence: Evidence, settled: Collection[frozenset[str]]) -> list[Proposal]:
    """`settled` are pairs of columns whose values another rule already ties together."""
    events = [event for name in evidence.kinds for event in _events(evidence, name)]
    events = sorted(events, key=lambda event: -event.bits.bit_count())[:_MOST_EVENTS]
    if not events:
        return []
    needed = surprise_needed(len(events) ** 2 / 2)
    pairs = [*_exclusive_pairs(events, needed), *_limits(evidence, events, needed)]
    pairs = [
        (expected, first, second)
        for expected, first, second in pairs
        if frozenset((first.column, second.column)) not in settled or first.whole or second.whole
    ]
    return _as_rules(_informative(pairs, events, evidence.rows, needed), list(evidence.kinds))


def _events(evidence: Evidence, name: str) -> Iterator[_Event]:
    cells, column = evidence.values[name], column_text(name)
    empty, measured = cells.has(None), np.isfinite(cells.numbers)
    if empty.sum() >= MIN_PATIENTS:
        yield _Event(name, f"empty({column})", f"filled({column})", empty)
        yield _Event(name, f"filled({column})", f"empty({column})", ~empty)
    if not isinstance(evidence.kinds[name], Learned):
        return
    if measured.any() and (~measured & ~empty).sum() >= MIN_PATIENTS:
        yield _Event(name, f"measured({column})", f"not measured({column})", measured)
    keys = evidence.cells[name]
    counts = np.bincount(keys[~empty], minlength=len(cells.levels))
    if len(counts) - len(cells.levels) > _MOST_NUMBERS:
        counts[len(cells.levels) :] *= counts[len(cells.levels) :] > 0.2 * measured.sum()
    for key in np.argsort(-counts, kind="stable")[:_MOST_LEVELS]:
        if 2 * MIN_PATIENTS <= counts[key] < evidence.rows:
            rows = keys == key
            if key < len(cells.levels):
                value = literal_text(str(cells.levels[key]))
            else:
                value = evidence.literal(name, float(cells.numbers[rows.argmax()]))
            yield _Event(name, f"{column} == {value}", f"{column} != {value}", rows, value)


def _exclusive_pairs(events: list[_Event], needed: float) -> Iterator[_Pair]:
    matrix = np.array([event.rows for event in events], np.float32)
    counts = matrix.sum(axis=1)
    # Events come commonest first, and two rare ones could never be expected together often.
    common = int((counts**2 >= needed * matrix.shape[1]).sum())
    together = matrix[:common] @ matrix.T
    expected = np.outer(counts[:common], counts) / matrix.shape[1]
    rare = (expected >= needed) & (together <= slips_allowed(expected))
    for first, second in zip(*np.nonzero(np.triu(rare)), strict=True):
        if events[first].column != events[second].column:
            yield expected[first, second], events[first], events[second]


def _limits(evidence: Evidence, events: list[_Event], needed: float) -> Iterator[_Pair]:
    """Events that stop sharply at some number of another column, such as an age."""
    events = [event for event in events if event.bits.bit_count() >= _FEWEST_HITS]
    matrix = np.array([event.rows for event in events]).reshape(-1, evidence.rows).T.copy()
    for name, numbers in zip(evidence.measured, evidence.numbers, strict=True):
        order = np.argsort(numbers, kind="stable")[: np.isfinite(numbers).sum()]
        if len(order) < 2 * (_EDGE + _BEYOND) or len(np.unique(numbers[order])) <= _MOST_NUMBERS:
            continue
        occurs = matrix.take(order, axis=0).view(np.uint8)
        rates = occurs.sum(axis=0, dtype=np.uint16) / len(order)
        for sign in 1, -1:
            ranked, along = numbers[order[::sign]] * sign, occurs[::sign]
            for place in _rare_at_first(along, rates, needed):
                hits = np.flatnonzero(along[:, place])
                start = _sharp_start(hits, ranked, needed)
                if start and events[place].column != name:
                    ends = sorted(ranked[[_leeway(hits, ranked, start), start]] * sign)
                    outside = numbers * sign < ranked[start]
                    limit = _limit_event(name, evidence.cut_between(name, *ends), sign, outside)
                    yield start * rates[place], events[place], limit


def _rare_at_first(along: Integers, rates: Floats, needed: float) -> Iterator[int]:
    """Events all but absent from the shortest run of first rows in which that would be notable."""
    lengths = np.ceil(needed / np.maximum(rates, 1e-9))
    for length in 2 ** np.arange(3, np.log2(len(along)), dtype=int):
        places = np.flatnonzero((lengths >= length) & (lengths < 2 * length))
        yield from places[along[:length, places].sum(axis=0) <= 1].tolist()


def _sharp_start(hits: Integers, ranked: Floats, needed: float) -> int | None:
    """The rank at which the event sets in at full strength, with at most a few slips before."""
    for slips in range(min(MIN_PATIENTS, len(hits) - _FEWEST_HITS)):
        start = int(np.searchsorted(ranked, ranked[hits[slips]]))
        edge = hits[slips + _EDGE] - start
        further = hits[slips + _EDGE :][: _BEYOND + 1]
        expected = start * _EDGE / edge
        sharp = edge / _EDGE <= 1.8 * np.diff(further).mean() and expected >= needed
        if (
            sharp
            and slips <= slips_allowed(expected)
            and (not slips or hits[slips - 1] < start - edge)
        ):
            return start
    return None


def _leeway(hits: Integers, ranked: Floats, start: int) -> int:
    """How far out the limit may be rounded, so that it is not one patient's own number."""
    first = np.searchsorted(hits, start)
    if ranked[hits[first + MIN_PATIENTS - 1]] == ranked[start]:
        return start - 1
    return max(2 * start - 1 - int(hits[first + MIN_PATIENTS - 1]), 0)


def _limit_event(name: str, cut: str, sign: int, rows: Flags) -> _Event:
    text, opposite = (f"{column_text(name)} {compare} {cut}" for compare in ("<", ">=")[::sign])
    return _Event(name, text, opposite, rows)


def _informative(pairs: list[_Pair], events: list[_Event], rows: int, needed: float) -> list[_Pair]:
    """The strongest first, and then only those that forbid what the others still allow."""
    by_column = defaultdict(list)
    for event in events:
        by_column[event.column].append(event)

    def news(event: _Event, other: _Event) -> float:
        fresh = (other.bits & ~event.ruled_out).bit_count()
        return fresh * event.bits.bit_count() / max(rows - event.ruled_out.bit_count(), 1)

    kept = []
    for expected, first, second in sorted(pairs, key=lambda pair: -pair[0]):
        sides = [(e, o) for e, o in ((first, second), (second, first)) if e in by_column[e.column]]
        slips = (first.bits & second.bits).bit_count()
        # Cells that are always empty together each need a rule, even if another implies it.
        combine = max if not slips and first.whole and second.whole else min
        if combine(news(*side) for side in sides) >= needed + SLIP_COST * slips:
            kept.append((expected, first, second))
            for event, other in sides:
                for narrower in by_column[event.column]:
                    if not narrower.bits & ~event.bits:
                        narrower.ruled_out |= other.bits
    return kept


def _as_rules(pairs: list[_Pair], columns: list[str]) -> list[Proposal]:
    """One rule for all the values of a column that exclude the same thing."""
    place = {name: position for position, name in enumerate(columns)}
    groups: dict[tuple[int, int, str, str], list[_Event]] = defaultdict(list)
    for _, *events in pairs:
        # It reads best from a value or a limit to whether a cell is filled.
        cause, effect = sorted(events, key=lambda e: (e.whole, place[e.column]))
        shared = "" if cause.value else cause.text
        groups[place[effect.column], place[cause.column], effect.opposite, shared].append(cause)
    proposals = []
    for (_, _, consequence, _), causes in sorted(groups.items()):
        condition = causes[0].text
        if len(causes) > 1:
            values = ", ".join(sorted(str(cause.value) for cause in causes))
            condition = f"{column_text(causes[0].column)} in [{values}]"
        skips = consequence.startswith(("empty(", "filled(", "not measured("))
        reason = "A skip pattern." if skips else "Chance alone would often break it."
        proposals.append(Proposal(Rule(f"if {condition} then {consequence}", reason), TOLERANCE))
    return proposals
