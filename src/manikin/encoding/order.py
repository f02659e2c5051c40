"""The order in which columns are drawn."""

from collections.abc import Mapping


def drawing_order(columns: list[str], needs: Mapping[str, list[str]]) -> list[str]:
    """The table's own order, except that a column comes after those it needs.

    People put who the patient is before what happened to them, and orders by entropy did worse.
    In a circle of needs, the one that closes it is passed over.
    """
    order: dict[str, None] = {}
    entered: set[str] = set()
    for name in columns:
        path = [name]
        while path:
            entered.add(path[-1])
            if waiting := [need for need in needs[path[-1]] if need not in entered]:
                path.append(waiting[0])
            else:
                order[path.pop()] = None
    return list(order)
