"""The orders between tables that a model keeps, and the rows that break them."""

from collections.abc import Iterator, Mapping, Sequence

from manikin.runtime.arrays import Flags
from manikin.schema.dataset import Dataset
from manikin.synthesis.linked.orders import Order, breaking
from manikin.synthesis.linked.patients import gather_patients
from manikin.synthesis.linked.real_events import RealEvents, walk_events


def kept_orders(real: Dataset) -> dict[str, list[Order]]:
    """By table. The orders within a row are the table's rules."""
    return {
        events.name: [order for order in events.orders if _in_input(order, real)]
        for events in _walk(real)
    }


def broken_orders(dataset: Dataset, orders: Mapping[str, Sequence[Order]]) -> dict[str, Flags]:
    """By table, the rows that break any."""
    walked = list(_walk(dataset))
    # The last table's world has every other, whichever came first in the real data.
    world = {name: rows for events in walked for name, rows in events.world.items()}
    world |= {events.name: events.rows for events in walked}
    return {one.name: breaking(world, one.rows, orders.get(one.name, ())) for one in walked}


def _walk(dataset: Dataset) -> Iterator[RealEvents]:
    return walk_events(dataset, gather_patients(dataset), {})


def _in_input(order: Order, dataset: Dataset) -> bool:
    table = dataset.tables.get(order.table)
    return table is not None and order.bound in table.schema.columns
