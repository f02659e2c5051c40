"""Orders between times: within a row, with the next row, and with the rows above."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations, product

import msgspec
import numpy as np

from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.schema.course import BIRTH, DEATH, TIMELY
from manikin.schema.dataset import Table
from manikin.schema.kinds.base import Measured
from manikin.schema.recognition.header import Header
from manikin.schema.rules.syntax import column_text
from manikin.synthesis.linked.family import Rows, World, cells_above, reach

# The share of real rows that may break an order that is kept all the same:
_SLIPS = 0.02
_SLIPS_IN_A_PARENT = 0.05  # such as an admission
_SLIPS_IN_A_LIFE = 0.1
_FOLLOW_UP = r"futime|fu|follow\w*|surv\w*|censor\w*"
_EVIDENCE = 2 * MIN_PATIENTS
_HAIR = 1e-9


class Order(msgspec.Struct, frozen=True):
    """A column that is never before, or never after, one of a row above its own."""

    column: str
    table: str
    bound: str
    after: bool
    by_day: float = 0  # where only the days are in order, the column's step

    def limits(self, bounds: Floats) -> Floats:
        if not self.by_day:
            return bounds
        return np.floor(bounds + _HAIR) + (0 if self.after else 1 - self.by_day)

    def broken(self, numbers: Floats, bounds: Floats) -> Flags:
        return (self.limits(bounds) - numbers) * (1 if self.after else -1) > _HAIR


def floor_name(column: str) -> str:
    return f"(earliest) {column}"


def ceiling_name(column: str) -> str:
    return f"(latest) {column}"


def limit_name(order: Order) -> str:
    return floor_name(order.column) if order.after else ceiling_name(order.column)


def order_rule(lesser: str, greater: str) -> str:
    return f"{column_text(lesser)} <= {column_text(greater)}"


def limit_rules(orders: Sequence[Order]) -> list[str]:
    pairs = ((limit_name(order), order.column)[:: 1 if order.after else -1] for order in orders)
    return [order_rule(*pair) for pair in pairs]


def breaking(world: World, rows: Rows, orders: Sequence[Order]) -> Flags:
    """The rows that break any of the orders."""
    above, broken = reach(world, rows), np.zeros(len(rows), bool)
    for order in (one for one in orders if one.table in above):
        bounds = cells_above(world, above, order.table, order.bound).numbers
        broken |= order.broken(rows.values[order.column].numbers, bounds)
    return broken


def timely_columns(table: Table, time: str | None) -> dict[str, Measured]:
    """The dates, and what else is on the scale of the table's time."""
    measured = {n: kind for n, kind in table.schema.columns.items() if isinstance(kind, Measured)}
    scale = measured[time].scale if time else "instant"
    return {
        name: kind
        for name, kind in measured.items()
        if kind.scale == "instant"
        or name == time
        or (kind.scale == scale and (scale == "clock" or Header.of(name).ends(r"\w*(stop|end)")))
    }


def find_orders(
    world: World, tables: Mapping[str, Table], rows: Rows, timely: Mapping[str, Measured]
) -> list[Order]:
    return [
        order
        for table, above in reach(world, rows).items()
        for (bound, kind), (column, own) in product(
            tables[table].schema.columns.items(), timely.items()
        )
        if isinstance(kind, Measured) and kind.scale == own.scale and bound in world[table].values
        for order in _orders(
            Order(column, table, bound, after=True),
            own,
            rows,
            cells_above(world, {table: above}, table, bound).numbers,
            _SLIPS if table == next(iter(world)) else _SLIPS_IN_A_PARENT,
        )
    ]


def _orders(
    pair: Order, kind: Measured, rows: Rows, bounds: Floats, slips: float
) -> Iterator[Order]:
    numbers, header = rows.values[pair.column].numbers, Header.of(pair.bound)
    known = np.flatnonzero(~np.isnan(numbers + bounds))
    numbers, bounds, patients = numbers[known], bounds[known], rows.patients[known]
    for after in True, False:
        order = msgspec.structs.replace(pair, after=after)
        vital = header.has(BIRTH if after else f"{DEATH}|{_FOLLOW_UP}")
        if len(np.unique(patients)) < (1 if vital and kind.scale == "instant" else _EVIDENCE):
            continue
        broken = order.broken(numbers, bounds)
        if kind.scale == "instant" and broken.mean() > _SLIPS:
            loose = msgspec.structs.replace(order, by_day=kind.step)
            if (fewer := loose.broken(numbers, bounds)).sum() < broken.sum() / 2:
                order, broken = loose, fewer
        if broken.mean() <= (_SLIPS_IN_A_LIFE if vital else slips) and (
            kind.scale == "instant" or _no_chance(order, numbers, bounds, patients, vital)
        ):
            yield order


def _no_chance(
    order: Order, numbers: Floats, bounds: Floats, patients: Integers, vital: bool
) -> bool:
    """Plain numbers may be on unlike scales. Other patients' bounds must fit far worse."""
    crossed = order.broken(numbers, np.roll(bounds, len(bounds) // 2))
    surely = crossed.sum() >= 3 * order.broken(numbers, bounds).sum()
    named = vital or Header.of(order.bound).has(TIMELY)
    return bool(surely and len(np.unique(patients[crossed])) >= (1 if named else 5 * _EVIDENCE))


def in_order(lesser: Floats, greater: Floats, patients: Integers) -> bool:
    known = ~np.isnan(lesser + greater)
    enough = len(np.unique(patients[known])) >= _EVIDENCE
    return bool(enough and (lesser > greater + _HAIR).sum() <= _SLIPS * known.sum())


def orders_within(rows: Rows, timely: Mapping[str, Measured]) -> list[str]:
    """As rules. A table's own rules rest on one row a patient, which may be too few."""
    return [
        order_rule(lesser, greater)
        for lesser, greater in permutations(timely, 2)
        if timely[lesser].scale == timely[greater].scale
        and in_order(rows.values[lesser].numbers, rows.values[greater].numbers, rows.patients)
    ]
