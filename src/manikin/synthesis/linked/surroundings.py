"""What is known of each parent when a table's turn comes: the rows above it, and its siblings."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

import msgspec
import numpy as np

from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.schema.course import LongColumns
from manikin.schema.values import Values
from manikin.synthesis.linked.facts import NO_ROW, Fact, Facts, Levels, Source, places_in
from manikin.synthesis.linked.family import Rows, World, cells_above, reach
from manikin.synthesis.linked.hints import common_levels
from manikin.synthesis.linked.moments import MOMENT
from manikin.synthesis.linked.orders import Order, limit_name

_MOST_LEVELS, _MOST_TESTS = 80, 20
_PATIENTS_A_LEVEL = 4


def fact_name(table: str, column: str) -> str:
    return f"({table}) {column}"


class Digest(msgspec.Struct, frozen=True):
    """How a table's rows are summed up, for the tables that are drawn after it."""

    table: str
    time: str | None
    levels: dict[str, Levels]  # whose rows are counted
    numeric: list[str]
    long: LongColumns | None

    def figures(self, rows: Rows, groups: Integers, size: int) -> dict[str, Callable[[], Floats]]:
        """Each gives a number for every group."""
        grouped = groups != NO_ROW

        def count(chosen: Flags) -> Floats:
            return np.bincount(groups[chosen & grouped], minlength=size) * 1.0

        def mean(name: str, chosen: Flags) -> Floats:
            numbers = rows.values[name].numbers
            chosen = chosen & grouped & ~np.isnan(numbers)
            totals = np.bincount(groups[chosen], numbers[chosen], size)
            return np.divide(totals, count(chosen), np.full(size, np.nan), where=count(chosen) > 0)

        def of_level(figure: Callable[[Flags], Floats], name: str, level: str | None) -> Floats:
            return figure(places_in(rows.values[name], (level,)) == 0)

        def extreme(choose: np.ufunc) -> Floats:
            found = np.full(size, np.nan)
            choose.at(found, groups[grouped], rows.values[str(self.time)].numbers[grouped])
            return found

        figures: dict[str, Callable[[], Floats]] = {"rows": partial(count, grouped)}
        figures |= {f"mean {name}": partial(mean, name, grouped) for name in self.numeric}
        for name, levels in self.levels.items():
            for place, level in enumerate(levels):
                figures[f"{name} {place}"] = partial(of_level, count, name, level)
                if self.long and name == self.long.test and place < _MOST_TESTS:
                    result = partial(mean, self.long.values[0])
                    figures[f"mean result {place}"] = partial(of_level, result, name, level)
        if self.time:
            figures |= {"first": partial(extreme, np.fmin), "last": partial(extreme, np.fmax)}
        return {fact_name(f"{self.table}, in all", name): one for name, one in figures.items()}


def learn_digest(
    table: str, rows: Rows, names: Sequence[str], time: str | None, long: LongColumns | None
) -> Digest:
    numeric = [name for name in names if not np.isnan(rows.values[name].numbers).all()]
    vocabularies = {
        name: common
        for name in names
        if name not in numeric
        and len(common := common_levels(rows.values[name], rows.patients)) > 1
    }
    room = min(_MOST_LEVELS, len(np.unique(rows.patients)) // _PATIENTS_A_LEVEL + 8)
    total = sum(map(len, vocabularies.values()))
    levels = {name: own[: max(2, len(own) * room // total)] for name, own in vocabularies.items()}
    return Digest(table, time, levels, [name for name in numeric if name != time], long)


def surround(
    world: World,
    owner: str,
    orders: Sequence[Order],
    copies: Mapping[str, tuple[str, str]],
    digests: Sequence[Digest],
) -> Facts:
    """The facts of each row of the owner's table."""
    rows = np.arange(len(world[owner]))
    above = reach(world, world[owner]) | {owner: rows}

    def cells(table: str, column: str) -> Values:
        return cells_above(world, above, table, column)

    background = {
        fact_name(table, column): _once(partial(cells, table, column))
        for table in above
        for column in world[table].values
        if column != MOMENT
    }
    limits: dict[str, Floats] = {}
    for order in (one for one in orders if one.table in above):
        own = order.limits(cells(order.table, order.bound).numbers)
        tighter = np.fmax if order.after else np.fmin
        limits[limit_name(order)] = tighter(limits.get(limit_name(order), own), own)
    copied = {name: cells(*source) for name, source in copies.items() if source[0] in above}
    facts = (
        Facts(len(rows)).adding(limits | copied, "hidden").reading(background, rows, "background")
    )
    for digest in digests:
        theirs = world[digest.table]
        # Siblings under the same admission say more than all of the patient's.
        shared = next(name for name in (owner, *reversed(world)) if _holds(name, above, theirs))
        figures = digest.figures(theirs, theirs.above[shared], len(world[shared]))
        sources = {name: _once(partial(_padded, one)) for name, one in figures.items()}
        facts = facts.reading(sources, above[shared], "background")
    return facts


def with_rows_so_far(facts: Facts, owners: Sequence[Integers]) -> Facts:
    """`owners` are the parents of the same table's rows that were drawn already."""
    counts = np.bincount(np.concatenate([np.empty(0, int), *owners]), minlength=len(facts))
    return facts.adding({"(rows so far)": counts * 1.0})


def _holds(name: str, above: Mapping[str, Integers], theirs: Rows) -> bool:
    both = name in above and name in theirs.above
    return both and bool(2 * (theirs.above[name] == NO_ROW).sum() <= len(theirs))


def _padded(figure: Callable[[], Floats]) -> Floats:
    return np.append(figure(), np.nan)


def _once(work_out: Callable[[], Fact]) -> Source:
    whole = cache(work_out)
    return lambda rows: whole().take(rows)
